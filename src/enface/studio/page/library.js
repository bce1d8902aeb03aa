// The shelves of avatars and takes.

import { clock, fill, make, part, picture, say, sentence, size, state } from "./dom.js";
import { showInLive } from "./live.js";
import { about, act, attempt, known, upload } from "./server.js";
import { showInTrain } from "./train.js";

const DRIVERS = { ego: "glasses", face: "any face" };
const LOSSES = {
  avatar: "The avatar and its training previews are removed from this machine. Its takes stay.",
  take: "The take, its videos and any picture of the empty room are removed from this machine. Avatars that were trained on it stay.",
};

function described(kind, entry) {
  if (entry.trouble) return sentence(entry.trouble);
  if (!entry.is_ready) return `${kind === "take" ? "Not prepared yet" : "Not finished"} · ${size(entry.bytes)}`;
  const what = kind === "take" ? `${clock(entry.seconds)}, ${entry.glasses ? "two cameras" : "frontal camera"}` : `Driven by ${entry.drivers.map((name) => DRIVERS[name]).join(" or ")}`;
  return `${what} · ${entry.size_px} px · ${size(entry.bytes)} · ${entry.has_background ? "Holds the room" : "Cut out, no room"}`;
}

/** It stays open, with the reason, if `work` is refused. */
function ask(dialog, work) {
  const form = dialog.querySelector("form");
  const refusal = dialog.querySelector(".state");
  state(refusal, "");
  form.onsubmit = attempt(() => work(form).then(() => dialog.close(), (error) => state(refusal, sentence(error.message), "bad")));
  dialog.showModal();
}

function rename(kind, name) {
  const input = part("rename").querySelector("input");
  input.value = name;
  ask(part("rename"), () => act("rename", { kind, name, new_name: input.value }));
  input.select();
}

function remove(kind, name) {
  say(part("delete-title"), `Delete “${name}”?`);
  say(part("delete-words"), `${LOSSES[kind]} This cannot be undone.`);
  ask(part("delete"), () => act("delete", { kind, name }));
}

function card(kind, entry) {
  const { name, is_ready } = entry;
  const control = (tag, words, properties) => make(tag, { className: "plain button", ariaLabel: `${words} ${name}`, ...properties }, words);
  const image = make("img", { alt: "", loading: "lazy" });
  picture(image, (is_ready || kind === "take") && about(`${kind}.jpg`, name, entry.changed_s));
  const isLive = kind === "avatar" && is_ready;
  const open = control("button", isLive ? "Go live" : is_ready ? "Train" : "Continue", { className: "", onclick: () => (isLive ? showInLive(name) : showInTrain(kind, name)) });
  const actions = make(
    "div",
    { className: "actions" },
    !(entry.trouble && kind === "avatar") && open,
    isLive && entry.plan?.verdict && control("button", "Result", { onclick: () => showInTrain(kind, name) }),
    control("button", "Rename", { onclick: () => rename(kind, name) }),
    is_ready && control("a", "Export", { href: about(`export/${kind}`, name), download: "" }),
    control("button", "Delete", { onclick: () => remove(kind, name) }),
  );
  const words = make("div", {}, make("strong", {}, name), make("p", { className: "quiet" }, described(kind, entry)), actions);
  return make("li", { className: "card" }, make("div", { className: "screen square" }, image), words);
}

export function draw(isShown) {
  if (!isShown) return;
  say(part("folder"), known.library.folder);
  for (const kind of ["avatar", "take"]) {
    const entries = known.library[`${kind}s`];
    part(`no-${kind}s`).hidden = entries.length > 0;
    fill(part(`${kind}s`), entries, (entry) => card(kind, entry));
  }
}

part("import").onclick = () => part("import-file").click();
part("import-file").onchange = attempt(async ({ target }) => {
  const [file] = target.files;
  target.value = "";
  if (file) await upload("export", { file });
});
