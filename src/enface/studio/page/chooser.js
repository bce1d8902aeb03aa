// The controls that choose one camera.

import { allowCamera, cameras } from "./cameras.js";
import { offer, part } from "./dom.js";
import { attempt } from "./server.js";

const valueOf = (kind, name) => (kind === "address" ? kind : `${kind}:${name}`);

export class Chooser {
  /** `none` labels the choice of no camera, if there is one. */
  constructor(element, none = null) {
    element.append(part("chooser").content.cloneNode(true));
    for (const control of element.querySelectorAll("[name]")) this[control.name] = control;
    this.turning = element.querySelector("details");
    this.none = none;
    this.recordings = [];
    this.label = "";
    this.find.onclick = attempt(() => allowCamera(""));
  }

  draw() {
    const labels = new Set([...cameras.map((each) => each.label), this.label].filter(Boolean));
    offer(this.camera, [
      ...(this.none ? [["none", this.none]] : []),
      [valueOf("browser", ""), "The browser's usual camera"],
      ...[...labels].map((label) => [valueOf("browser", label), label]),
      ["address", "Wi-Fi, serial or other…"],
      ...this.recordings.map((name) => [valueOf("recording", name), `The recording “${name}”`]),
    ]);
    this.find.hidden = cameras.length > 0;
    this.address.parentElement.hidden = this.camera.value !== "address";
    this.turning.hidden = this.camera.value === "none";
  }

  set(choice) {
    this.label = choice?.kind === "browser" ? choice.name : "";
    this.draw();
    this.camera.value = choice ? valueOf(choice.kind, choice.name) : "none";
    this.address.value = choice?.kind === "address" ? choice.name : "";
    this.rotate.value = choice?.rotate ?? "";
    this.flip.value = choice?.flip ?? "";
    this.draw();
  }

  get isComplete() {
    return this.camera.value !== "address" || this.address.value.trim() !== "";
  }

  /** Null for none. Throws, with what to do, if the camera cannot be used. */
  async choice() {
    const [kind, ...rest] = this.camera.value.split(":");
    if (kind === "none") return null;
    if (!this.isComplete) throw new Error("the camera has no address; type one, or choose another camera");
    const name = kind === "address" ? this.address.value : rest.join(":");
    return {
      kind,
      name: kind === "browser" ? await allowCamera(name) : name,
      rotate: this.rotate.value ? Number(this.rotate.value) : null,
      flip: this.flip.value || null,
    };
  }
}
