// The paper's sync signal: a dark screen that is white for one camera frame at even steps.

import { part, say } from "./dom.js";

const FIRST_MS = 3000;
const LIT_MS = 1000 / 30;

export function playFlash(periodS) {
  const screen = part("flash");
  say(part("flash-words"), `This screen flashes white every ${periodS} seconds. Keep it in view of both cameras while you record.`);
  screen.showModal();
  const began = performance.now();
  let [shown, litAt] = [-1, -Infinity];
  function paint(now) {
    const due = Math.floor((now - began - FIRST_MS) / (1000 * periodS));
    if (due > shown) [shown, litAt] = [due, now];
    // A screen's frames come a little early or late.
    screen.classList.toggle("lit", screen.open && now - litAt < LIT_MS - 4);
    if (screen.open) requestAnimationFrame(paint);
  }
  requestAnimationFrame(paint);
}
