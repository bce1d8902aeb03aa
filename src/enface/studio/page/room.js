// The choice of whether a take keeps its room, with a preview of each result.

import { part, picture } from "./dom.js";

export class RoomChoice {
  constructor(element) {
    element.append(part("room-choice").content.cloneNode(true));
    this.element = element;
  }

  get keepBackground() {
    return this.element.querySelector(":checked").value === "recorded";
  }

  set keepBackground(isKept) {
    this.element.querySelector(`[value=${isKept ? "recorded" : "cutout"}]`).checked = true;
  }

  /** `query` selects the frame: a recording's `name`, or none for the open camera. Falsy hides the previews. */
  drawPreviews(query) {
    for (const option of this.element.querySelectorAll("label")) {
      picture(option.querySelector("img"), query && `room/${option.querySelector("input").value}.jpg?${new URLSearchParams(query)}`);
    }
  }
}
