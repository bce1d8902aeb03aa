// Step 1: cameras, videos from elsewhere, or a synthetic person.

import { Chooser } from "./chooser.js";
import { part, picture, say, sentence, size, state } from "./dom.js";
import { playFlash } from "./flash.js";
import { act, attempt, known, streamOf, upload } from "./server.js";
import { showInTrain } from "./train.js";

const WELL = { front: "Your face is well lit and in view.", ego: "Check that an eye and your whole mouth are in view." };
const choosers = {
  front: new Chooser(part("front-card").querySelector(".chooser")),
  ego: new Chooser(part("ego-card").querySelector(".chooser"), "None: a webcam will drive it"),
};
let isSet = false;

export function draw(isShown) {
  const { desk, library } = known;
  if (!isSet) {
    choosers.front.set(library.cameras.front ?? { kind: "browser", name: "" });
    choosers.ego.set(library.cameras.ego);
    isSet = true;
  }
  for (const [view, chooser] of Object.entries(choosers)) {
    const card = part(`${view}-card`);
    const aim = desk.sitting?.aims[view];
    chooser.draw();
    picture(card.querySelector("img"), isShown && aim?.has_picture && streamOf(view));
    const tone = aim?.advice ? "fair" : view === "front" ? "good" : "";
    state(card.querySelector(".state"), aim ? sentence(aim.advice ?? WELL[view]) : "", tone);
  }
  const hint = choosers.ego.camera.value === "none" ? "For hands-free calls. Without one, any webcam can drive your avatar" : "Aimed at one eye and your mouth";
  say(part("ego-card").querySelector(".screen p"), hint);
  say(part("aim"), desk.sitting ? "Turn off the cameras" : "Turn on the cameras");
  part("aim").classList.toggle("primary", !desk.sitting);
  part("aim").hidden = Boolean(desk.sitting?.is_recording);
  part("to-record").hidden = !desk.sitting;
  say(part("limit"), size(library.most_bytes));
}

async function aim() {
  await act("aim", { front: await choosers.front.choice(), ego: await choosers.ego.choice() });
}

function showFiles() {
  for (const input of part("videos").querySelectorAll("input")) say(input.previousElementSibling, input.files[0]?.name ?? "");
}

part("aim").onclick = attempt(() => (known.desk.sitting ? act("finish") : aim()));
for (const view in choosers) {
  part(`${view}-card`).onchange = attempt(async () => {
    choosers[view].draw();
    if (known.desk.sitting && choosers[view].isComplete) await aim();
  });
}
part("videos").onchange = showFiles;
part("videos").onsubmit = attempt(async ({ target: form }) => {
  const { kind, name } = await upload("recording", { front: form.front.files[0], ego: form.ego.files[0], clean_plate: form.clean_plate.files[0] });
  form.reset();
  showFiles();
  showInTrain(kind, name);
});
part("film").onclick = attempt(async () => {
  await act("film");
  location.hash = "train";
});
part("flash-open").onclick = () => playFlash(known.library.flash_period_s);
