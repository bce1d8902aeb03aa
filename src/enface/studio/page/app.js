// Which step is shown, and keeping it up to date.

import { sendCameras } from "./cameras.js";
import { only, part, say } from "./dom.js";
import * as library from "./library.js";
import * as live from "./live.js";
import * as record from "./record.js";
import { act, attempt, changes, known, refresh, warn } from "./server.js";
import * as setup from "./setup.js";
import * as train from "./train.js";

const STEPS = { setup, record, train, live, library };
const SECTIONS = ["offline", ...Object.keys(STEPS).map((name) => `${name}-view`)];
const POLL_MS = { cues: 150, usual: 400 };
let wasRecording = false;
let toldTrouble = null;

function firstStep({ desk, library }) {
  if (desk.sitting?.is_recording) return "record";
  if (desk.job && !desk.job.outcome && !desk.call) return "train";
  if (library.avatars.some((each) => each.is_ready)) return "live";
  return library.takes.length ? "train" : "setup";
}

function activity({ sitting, call, job }) {
  if (call) return call.is_paused ? "Paused" : "Live";
  if (sitting) return sitting.is_recording ? "Recording" : "Cameras on";
  return job && !job.outcome ? "Working" : "";
}

function draw() {
  const { desk, isOnline } = known;
  sendCameras(isOnline && desk ? desk.asked : {});
  say(part("activity"), isOnline && desk ? activity(desk) : "");
  if (!isOnline) return only("offline", SECTIONS);
  if (!desk) return;
  if (!Object.hasOwn(STEPS, location.hash.slice(1))) history.replaceState(null, "", `#${firstStep(known)}`);
  // The recording's page has nothing to show once it has ended.
  if (location.hash === "#record" && !desk.sitting && (wasRecording || (desk.job && !desk.job.outcome))) {
    location.replace("#train");
  }
  wasRecording = Boolean(desk.sitting?.is_recording);
  if (desk.trouble && desk.trouble !== toldTrouble) warn(desk.trouble);
  toldTrouble = desk.trouble;
  const shown = location.hash.slice(1);
  only(`${shown}-view`, SECTIONS);
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${shown}` ? "page" : null;
  for (const [name, step] of Object.entries(STEPS)) step.draw(name === shown);
}

async function poll() {
  await refresh();
  setTimeout(poll, known.desk?.sitting ? POLL_MS.cues : POLL_MS.usual);
}

changes.addEventListener("change", draw);
addEventListener("hashchange", () => {
  if (!known.desk?.trouble) warn(null);
  draw();
  [...document.querySelectorAll("h1")].find((each) => each.offsetParent)?.focus();
  refresh(true);
});
// A file that misses its box must not replace the page.
for (const kind of ["dragover", "drop"]) {
  addEventListener(kind, (event) => event.target.type === "file" || event.preventDefault());
}
for (const button of document.querySelectorAll(".closes")) button.onclick = () => button.closest("dialog").close();
part("alert-close").onclick = attempt(() => act("dismiss"));
poll();
