// The page's copy of what the studio knows, and the ways to ask it for more.

import { part, say, sentence, size } from "./dom.js";

export const known = { desk: null, library: null, isOnline: true };
export const changes = new EventTarget();
let libraryKey = null;
let polling = Promise.resolve();

export async function get(address, options) {
  const response = await fetch(address, options);
  if (response.status === 403) throw new TypeError("this page is from an earlier run of the studio");
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

export function about(address, name, version = "") {
  return `${address}?${new URLSearchParams({ name, version })}`;
}

export function streamOf(name) {
  return `${name}.mjpg?${known.desk.opening}`;
}

/** One at a time, so that an old answer never replaces a newer one. */
export function refresh(libraryToo = false) {
  return (polling = polling.then(async () => {
    try {
      const desk = await get("state.json");
      const key = JSON.stringify([desk.job?.name, desk.job?.doing, desk.job?.outcome, !desk.sitting]);
      const library = libraryToo || key !== libraryKey ? await get("library.json") : known.library;
      libraryKey = key;
      Object.assign(known, { desk, library, isOnline: true });
    } catch (error) {
      known.isOnline = !(error instanceof TypeError); // as fetch throws when nothing answers
      if (known.isOnline) warn(error.message);
    }
    changes.dispatchEvent(new Event("change"));
  }));
}

export async function act(action, asked = {}) {
  try {
    await get(`do/${action}`, { method: "POST", body: JSON.stringify(asked) });
  } finally {
    await refresh(true);
  }
}

export function warn(message) {
  say(part("alert-words"), message ? sentence(message) : "");
  part("alert").hidden = !message;
}

/** A handler that shows its control as busy, and its failure as an alert. */
export function attempt(work) {
  return async (event) => {
    if (event.type === "submit") event.preventDefault();
    const control = event.submitter ?? event.currentTarget;
    // A double click on Start would end what it began.
    if (event.detail > 1 || (control.ariaBusy && event.type !== "change")) return;
    control.ariaBusy = "true";
    warn(null);
    try {
      await work(event);
    } catch (error) {
      if (error.name !== "AbortError") warn(error.message);
    } finally {
      control.ariaBusy = null;
    }
  };
}

/** `files` are by their field. Only XMLHttpRequest tells an upload's progress. */
export async function upload(what, files) {
  const form = new FormData();
  const given = Object.entries(files).filter(([, file]) => file);
  for (const [field, file] of given) form.append(field, file);
  const bytes = given.reduce((sum, [, file]) => sum + file.size, 0);
  const most = known.library.most_bytes;
  if (bytes > most) throw new Error(`that is over the limit of ${size(most)}; a few minutes of video are enough`);
  const request = new XMLHttpRequest();
  say(part("uploading-words"), `Copying ${size(bytes)} into the library`);
  part("uploading-bar").removeAttribute("value");
  part("uploading").hidden = false;
  part("uploading-stop").onclick = () => request.abort();
  request.upload.onprogress = ({ loaded, total }) => (part("uploading-bar").value = loaded / total);
  try {
    return await new Promise((resolve, reject) => {
      request.responseType = "json";
      request.onload = () => (request.status === 200 ? resolve(request.response) : reject(new Error(request.response?.error ?? "the upload was refused")));
      request.onerror = () => reject(new Error("the copy broke off; check that the disk has room for it, and try again"));
      request.onabort = () => reject(new DOMException("", "AbortError"));
      request.open("POST", `upload/${what}`);
      request.send(form);
    });
  } finally {
    part("uploading").hidden = true;
    await refresh(true);
  }
}
