// The controls that capture a clean plate before a recording.

import { part, picture, say, sentence, state } from "./dom.js";
import { act, attempt, known } from "./server.js";

const BEEP = { frequencyHz: 880, durationS: 0.25, gain: 0.15 };
let audioContext = null; // browsers allow audio only after a click
let wasCapturing = false;
let captureCount = 0;

export const isCapturing = (sitting) => sitting.clean_plate.countdown_s !== null;

/** The user cannot see the screen while out of view. */
function playBeep() {
  if (!audioContext) return;
  const oscillator = new OscillatorNode(audioContext, { frequency: BEEP.frequencyHz });
  oscillator.connect(new GainNode(audioContext, { gain: BEEP.gain })).connect(audioContext.destination);
  oscillator.start();
  oscillator.stop(audioContext.currentTime + BEEP.durationS);
}

export function drawCleanPlate(sitting) {
  const { is_captured, error } = sitting.clean_plate;
  const isRunning = isCapturing(sitting);
  if (wasCapturing && (is_captured || error)) playBeep();
  if (wasCapturing && !isRunning) captureCount += 1;
  wasCapturing = isRunning;
  part("clean-plate").hidden = sitting.is_recording;
  part("capture-plate").hidden = isRunning;
  part("capture-plate").disabled = !sitting.aims.front.has_picture;
  say(part("capture-plate"), is_captured ? "Capture it again" : "Capture the empty room");
  part("discard-plate").hidden = !(isRunning || is_captured);
  say(part("discard-plate"), isRunning ? "Cancel" : "Discard it");
  picture(part("plate-image"), is_captured && `clean-plate.jpg?${known.desk.opening}-${captureCount}`);
  state(part("plate-state"), error ? sentence(error) : is_captured ? "Captured. Do not move the camera or change the light." : "", error ? "bad" : "good");
}

part("capture-plate").onclick = attempt(() => {
  audioContext ??= new AudioContext();
  return act("capture_clean_plate");
});
part("discard-plate").onclick = attempt(() => act("discard_clean_plate"));
