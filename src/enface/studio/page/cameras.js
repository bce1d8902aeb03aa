// The browser's cameras. Those that the studio asks for are sent to it as JPEGs.

import { warn } from "./server.js";

const BLOCKED = "the browser may not use the camera; allow it with the camera icon by the address bar, and in your system's privacy settings, then try again";
const ABSENT = "that camera is not there; plug it in, or choose another";
const REFUSALS = {
  NotAllowedError: BLOCKED,
  SecurityError: BLOCKED,
  NotFoundError: ABSENT,
  OverconstrainedError: ABSENT,
  NotReadableError: "the camera cannot be read; close other programs that use it, and try again",
};
const RETRY_MS = 2000;
const senders = new Map(); // by view
export let cameras = []; // they have labels only once the browser may use them

async function list() {
  const devices = (await navigator.mediaDevices?.enumerateDevices()) ?? [];
  const found = devices.filter((each) => each.kind === "videoinput" && each.label);
  cameras = found.map(({ label, deviceId }, place) => {
    const namesakes = found.slice(0, place).filter((each) => each.label === label).length;
    return { label: namesakes ? `${label} (${namesakes + 1})` : label, deviceId };
  });
}

async function open(label, size) {
  const video = { frameRate: 30, ...(size && { width: size[0], height: size[1] }) };
  if (label) {
    await list();
    if (!cameras.length) await allowCamera("");
    const camera = cameras.find((each) => each.label === label);
    if (!camera) throw new Error(ABSENT);
    video.deviceId = { exact: camera.deviceId };
  }
  try {
    const stream = await navigator.mediaDevices.getUserMedia({ video });
    await list();
    return stream;
  } catch (error) {
    throw new Error(REFUSALS[error.name] ?? `the camera does not start (${error.name}); choose another`);
  }
}

const stop = (stream) => stream?.getTracks().forEach((track) => track.stop());

/** Throws, with what to do, unless it can be opened. Gives the camera's label. */
export async function allowCamera(label) {
  if (label && [...senders.values()].some((each) => each.label === label && each.stream?.active)) return label;
  const stream = await open(label);
  const { deviceId } = stream.getVideoTracks()[0].getSettings();
  stop(stream);
  return cameras.find((each) => each.deviceId === deviceId)?.label ?? label;
}

class Sender {
  constructor(view, asked) {
    this.label = asked.label;
    this.key = JSON.stringify(asked);
    this.start(view, asked).catch((error) => this.fail(error.message));
  }

  async start(view, { label, size }) {
    this.stream = await open(label, size);
    if (this.isClosed) return this.close();
    this.stream.getVideoTracks()[0].onended = () => this.fail(ABSENT);
    const video = Object.assign(document.createElement("video"), { srcObject: this.stream, muted: true });
    await video.play();
    if (this.isClosed) return;
    // A hidden tab, as this one is in a call, gets no frame callbacks and few timers. A worker's
    // timer keeps its pace, so that asks for each frame.
    this.worker = new Worker("encoder.js");
    this.worker.postMessage(new URL(`camera/${view}`, location.href.replace(/^http/, "ws")).href);
    let lastStamp = null;
    this.worker.onmessage = ({ data }) => {
      if (data !== "next") return this.fail(data === "taken" ? "another tab is sending this camera; use that one, or close it" : null);
      const frame = new VideoFrame(video);
      if (frame.timestamp === lastStamp) return frame.close();
      lastStamp = frame.timestamp;
      this.worker.postMessage(frame, [frame]);
    };
  }

  fail(message) {
    if (message && !this.isClosed) warn(message);
    this.failedAt = performance.now();
    this.close();
  }

  close() {
    this.isClosed = true;
    this.worker?.terminate();
    stop(this.stream);
  }
}

/** `asked` has a label and a size for each view. */
export function sendCameras(asked) {
  for (const [view, sender] of senders) {
    if (sender.key !== JSON.stringify(asked[view]) || performance.now() - sender.failedAt > RETRY_MS) {
      sender.close();
      senders.delete(view);
    }
  }
  for (const view in asked) if (!senders.has(view)) senders.set(view, new Sender(view, asked[view]));
}

list();
navigator.mediaDevices?.addEventListener("devicechange", list);
