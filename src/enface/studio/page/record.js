// Step 2: the cues and the meter.

import { drawCleanPlate, isCapturing } from "./clean-plate.js";
import { clock, fill, make, only, part, picture, say, sentence, state } from "./dom.js";
import { RoomChoice } from "./room.js";
import { act, attempt, known, streamOf } from "./server.js";

const KINDS = { read: "Read aloud", do: "Do this", listen: "As if someone were talking to you" };
const CAMERAS = { front: "Frontal camera", ego: "Glasses camera" };
const PREVIEW_INTERVAL_MS = 3000;
const roomChoice = new RoomChoice(part("record-room"));

function meterRow({ label, times, wanted, is_seen }) {
  const dots = Array.from({ length: wanted }, (_, place) => make("i", { className: place >= times ? "" : is_seen ? "seen" : "asked" }));
  const count = make("span", { className: "dots", role: "img", ariaLabel: `${times} of ${wanted}` }, ...dots);
  return make("li", { className: times === wanted ? "full" : "" }, label, count);
}

/** The kicker, the heading and the line below them. */
function getPrompt(sitting) {
  const { is_recording, cue, next_cue, clean_plate } = sitting;
  if (isCapturing(sitting)) {
    const seconds = Math.ceil(clean_plate.countdown_s);
    return ["The empty room", seconds ? `Step out of view: ${seconds}` : "Stay out of view", "Come back at the beep."];
  }
  if (!is_recording) {
    return ["Ready when you are", "Listen, read the sentences and pull the faces", "It takes three and a half minutes, and is saved as you go. Keep your hands down, and relax your face between the cues."];
  }
  const next = next_cue ? `Next: ${next_cue.kind === "read" ? "a sentence" : next_cue.words.toLowerCase()}` : "That is the last one";
  return [KINDS[cue.kind], cue.words, cue.hint ?? next];
}

function drawRoomChoice(sitting, isShown) {
  part("record-room").hidden = sitting.is_recording;
  part("record-coverage").hidden = !sitting.is_recording;
  if (!part("record-room").ariaBusy) roomChoice.keepBackground = sitting.keep_background;
  const hasPreview = isShown && !sitting.is_recording && sitting.aims.front.has_picture;
  roomChoice.drawPreviews(hasPreview && { version: Math.floor(Date.now() / PREVIEW_INTERVAL_MS) });
}

export function draw(isShown) {
  const { sitting } = known.desk;
  only(sitting ? "record-on" : "record-off", ["record-on", "record-off"]);
  for (const view in CAMERAS) picture(part(`record-${view}`), isShown && sitting?.aims[view]?.has_picture && streamOf(view));
  if (!sitting) return;
  const { is_recording, cue, aims } = sitting;
  const [kicker, heading, detail] = getPrompt(sitting);
  say(part("cue-kind"), kicker);
  say(part("cue"), heading);
  say(part("next-cue"), detail);
  drawRoomChoice(sitting, isShown);
  drawCleanPlate(sitting);
  part("cue-bar").hidden = !is_recording;
  part("cue-bar").value = 1 - sitting.cue_left_s / cue.seconds;
  say(part("clock"), is_recording ? `${clock(sitting.elapsed_s)} of ${clock(sitting.length_s)}` : "");
  say(part("record-button"), is_recording ? "Finish now" : "Start recording");
  part("record-button").classList.toggle("primary", !is_recording);
  part("record-button").disabled = !is_recording && (isCapturing(sitting) || !Object.values(aims).every((each) => each.has_picture));
  const [view, aim] = Object.entries(aims).find(([, each]) => each.advice) ?? [];
  state(part("record-advice"), aim ? `${CAMERAS[view]}: ${sentence(aim.advice)}` : "Your face is well lit and in view.", aim ? "fair" : "good");
  part("record-advice").hidden = isCapturing(sitting);
  fill(part("record-meter"), sitting.coverage, meterRow);
}

part("record-room").onchange = attempt(() => act("set_keep_background", { keep_background: roomChoice.keepBackground }));
part("record-button").onclick = attempt(() => act(known.desk.sitting.is_recording ? "finish" : "record"));
