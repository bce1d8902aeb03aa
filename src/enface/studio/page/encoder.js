// A worker that asks the page for a camera's frames, and sends each to the studio as a JPEG.

const ASK_EVERY_MS = 8;
const QUALITY = 0.92;
const SENT_ELSEWHERE = 4000;
const canvas = new OffscreenCanvas(1, 1);
const context = canvas.getContext("2d", { alpha: false, willReadFrequently: true });
let link = null;
let isBusy = false;

onmessage = async ({ data }) => {
  if (typeof data === "string") {
    link = new WebSocket(data);
    link.onclose = ({ code }) => postMessage(code === SENT_ELSEWHERE ? "taken" : "closed");
    link.onopen = () => setInterval(() => isBusy || link.bufferedAmount || postMessage("next"), ASK_EVERY_MS);
    return;
  }
  isBusy = true;
  if (canvas.width !== data.displayWidth || canvas.height !== data.displayHeight) {
    [canvas.width, canvas.height] = [data.displayWidth, data.displayHeight];
  }
  context.drawImage(data, 0, 0);
  data.close();
  const jpeg = await canvas.convertToBlob({ type: "image/jpeg", quality: QUALITY });
  if (link.readyState === WebSocket.OPEN) link.send(await jpeg.arrayBuffer());
  isBusy = false;
};
