// Step 3: checking a take, training on it, and the result.

import { clock, fill, make, only, part, picture, say, sentence, state } from "./dom.js";
import { showInLive } from "./live.js";
import { RoomChoice } from "./room.js";
import { about, act, attempt, get, known, warn } from "./server.js";

const PANELS = ["none", "working", "halted", "take", "result"].map((name) => `train-${name}`);
const DOING = {
  Tracking: "Finding your face in each frame",
  Matting: "Cutting you out of the background",
  Filming: "Filming the synthetic person",
  Loading: "Loading the frames",
  "Unwrapping faces": "Measuring your face in each frame",
  "Encoding the plates": "Storing the calm frames",
  Training: "Learning your face",
};
const TONES = { good: "good", fair: "fair", poor: "bad" };
const haltedRoom = new RoomChoice(part("halted-room"));
const takeRoom = new RoomChoice(part("take-room"));
let haltedKey = null; // of the recording whose options the halted form shows
let chosen = null; // a kind and a name
let shown = null; // the same, with its entry in the library
let followed = null;
let reported = null;

export function showInTrain(kind, name) {
  chosen = { kind, name };
  location.hash = "train";
}

export function draw(isShown) {
  const { desk: { job }, library } = known;
  const isWorking = Boolean(job && !job.outcome);
  const key = job && `${job.kind} ${job.name}`;
  if (job && key !== followed) chosen = { kind: job.kind, name: job.name };
  followed = key;
  if (!isShown) return;
  const isJobs = (each) => each?.kind === job?.kind && each?.name === job?.name;
  const entryOf = ({ kind, name }) => library[`${kind}s`].find((each) => each.name === name);
  const hasFailedEarly = job && isJobs(chosen) && job.outcome === "failed";
  if (!(chosen && (entryOf(chosen) || hasFailedEarly)) && !isWorking) {
    chosen = library.takes[0] ? { kind: "take", name: library.takes[0].name } : null;
  }
  const entry = chosen && entryOf(chosen);
  const own = job && isJobs(chosen) ? job : null;
  shown = { ...chosen, entry };
  let panel = "none";
  if (chosen?.kind === "avatar" && entry?.is_ready) panel = drawResult(entry, own);
  else if (isWorking) panel = drawWorking(job);
  else if (entry?.is_ready) panel = drawTake(entry, own);
  else if (chosen) panel = drawHalted(chosen, entry, own);
  only(`train-${panel}`, PANELS);
}

function drawWorking(job) {
  const isTraining = job.kind === "avatar";
  say(part("working-title"), `${isTraining ? "Training" : "Preparing"} “${job.name}”`);
  say(part("working-doing"), DOING[job.doing] ?? job.doing);
  say(part("working-left"), job.left_s === null ? "" : `${clock(job.left_s)} left${isTraining ? "" : " in this part"}`);
  if (job.share === null) part("working-bar").removeAttribute("value");
  else part("working-bar").value = job.share;
  part("working-screen").hidden = !isTraining;
  picture(part("working-preview"), known.desk.preview && about("preview.jpg", job.name, known.desk.preview));
  return "working";
}

function drawHalted({ kind, name }, entry, job) {
  const isTake = kind === "take";
  const trouble = job?.trouble ?? entry?.trouble;
  const canGoOn = isTake ? entry?.videos.length : entry?.plan && !entry.trouble;
  const kept = isTake ? "Its videos are kept." : "It goes on from where it last saved.";
  const title = isTake ? (trouble ? "could not be prepared" : "is not prepared yet") : trouble ? "could not be trained" : "is not finished";
  say(part("halted-title"), `“${name}” ${title}`);
  say(part("halted-words"), [trouble && sentence(trouble), canGoOn && kept].filter(Boolean).join(" "));
  say(part("halted-go"), trouble ? "Try again" : isTake ? "Prepare" : "Resume");
  part("halted-go").hidden = !canGoOn;
  part("halted-offset").hidden = !(isTake && trouble && entry?.videos.includes("ego"));
  const canPrepare = Boolean(isTake && canGoOn);
  part("halted-room").hidden = !canPrepare;
  part("halted-plate").hidden = !(canPrepare && entry.has_clean_plate);
  haltedRoom.drawPreviews(canPrepare && { name, version: entry.changed_s });
  const key = canPrepare && JSON.stringify([name, entry.changed_s, entry.options]);
  if (key && key !== haltedKey) {
    haltedRoom.keepBackground = entry.options.keep_background;
    part("train-halted").use_clean_plate.checked = entry.options.use_clean_plate;
  }
  haltedKey = key;
  return "halted";
}

function drawTake(take, job) {
  const hasGlasses = Boolean(take.glasses);
  say(part("take-title"), `Check “${take.name}”`);
  say(part("take-lead"), hasGlasses ? "In each pair, both views should show the same expression." : "Each picture should show the same person, cut cleanly out of the room.");
  picture(part("contact"), about("contact.jpg", take.name, take.changed_s));
  part("resync").hidden = !take.videos.includes("ego");
  part("change-room").hidden = !take.videos.includes("front");
  part("take-plate").hidden = !take.has_clean_plate;
  takeRoom.drawPreviews(part("change-room").open && { name: take.name, version: take.changed_s });
  say(part("plan-room"), take.has_background ? "This take holds your room, and so will the avatar." : "This take is cut out, and the avatar will hold nothing of your room.");
  const form = part("plan");
  form.consent.required = !hasGlasses;
  const risk = "Such an avatar could be used to impersonate them, so it always carries a label.";
  say(part("consent-words"), `${risk} ${hasGlasses ? "Without this, only the glasses camera drives it." : "A take with no glasses view needs this."}`);
  const others = known.library.takes.filter((each) => each !== take && each.is_ready && Boolean(each.glasses) === hasGlasses && each.is_synthetic === take.is_synthetic);
  part("more-takes").hidden = !others.length;
  fill(part("more-takes").lastElementChild, others.map((each) => each.name), (name) => make("label", { className: "check" }, make("input", { type: "checkbox", name: "more", value: name }), name));
  const address = about("take.json", take.name, `${take.changed_s} ${job?.outcome}`);
  if (address !== reported) {
    reported = address;
    form.reset(); // consent is for one person
    part("change-room").open = false;
    takeRoom.keepBackground = take.has_background;
    part("change-room-form").use_clean_plate.checked = take.options.use_clean_plate;
    const taken = known.library.avatars.map((each) => each.name.toLowerCase());
    const names = [...taken, ""].map((_, place) => `${take.is_synthetic ? "Synthetic" : "Me"}${place ? ` ${place + 1}` : ""}`);
    form.elements.title.value = names.find((name) => !taken.includes(name.toLowerCase()));
    if (job?.trouble) warn(`${sentence(job.trouble)} The take is as it was.`);
    drawReport({ facts: [], coverage: [] }, []);
    get(address).then((report) => address === reported && drawReport(report, job?.notes ?? []), (error) => warn(error.message));
  }
  return "take";
}

function drawReport({ facts, coverage }, notes) {
  fill(part("take-facts"), [...facts, ...notes], (fact) => make("li", {}, fact));
  const missing = coverage.filter((each) => each.times < each.wanted).map((each) => each.label.toLowerCase());
  say(part("take-missing"), missing.length ? `This take has too few of these: ${missing.join(", ")}. You can train anyway.` : "");
}

function drawResult(avatar, job) {
  const verdict = avatar.plan?.verdict;
  say(part("result-title"), `“${avatar.name}” is ready`);
  picture(part("result-picture"), about("avatar.jpg", avatar.name, avatar.changed_s));
  part("result-room").hidden = !avatar.has_background;
  for (const result of ["recorded", "cutout"]) {
    picture(part(`result-${result}`), avatar.has_background && about(`avatar-${result}.jpg`, avatar.name, avatar.changed_s));
  }
  const unchecked = job?.trouble ? sentence(job.trouble) : "It has not been checked. Go live to see it.";
  state(part("result-waiting"), verdict ? "" : job && !job.outcome ? "Checking it now. You need not wait for that." : unchecked);
  fill(part("findings"), verdict?.findings ?? [], ({ grade, words, figure }) => make("li", { className: `state ${TONES[grade]}` }, words, make("small", {}, figure)));
  fill(part("advice"), verdict?.advice ?? [], (words) => make("li", {}, words));
  part("better").hidden = !verdict?.advice.length;
  return "result";
}

function popOffset(form) {
  const { value } = form.offset;
  form.offset.value = "";
  return value === "" ? null : Number(value);
}

function prepareTake(offset_s, keep_background, use_clean_plate) {
  return act("prepare", { name: shown.name, offset_s, options: { keep_background, use_clean_plate } });
}

part("working-stop").onclick = attempt(() => act("stop_job"));
part("resync-form").onsubmit = attempt(({ target }) => prepareTake(popOffset(target), shown.entry.has_background, shown.entry.options.use_clean_plate));
part("change-room-form").onsubmit = attempt(({ target }) => prepareTake(shown.entry.given_offset_s, takeRoom.keepBackground, target.use_clean_plate.checked));
part("train-halted").onsubmit = attempt(({ target }) => (shown.kind === "take" ? prepareTake(popOffset(target), haltedRoom.keepBackground, target.use_clean_plate.checked) : act("resume", { name: shown.name })));
part("plan").onsubmit = attempt(async ({ target }) => {
  const given = new FormData(target);
  const plan = { takes: [shown.name, ...given.getAll("more")], consent: given.has("consent"), minutes: Number(given.get("minutes")) };
  await act("train", { name: given.get("title"), plan });
  reported = null;
});
part("result-live").onclick = () => showInLive(shown.name);
