// Text reaches the page through textContent alone, so a name is never markup.

export const part = (id) => document.getElementById(id);

export function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** `tone` is "good", "fair", "bad" or nothing. */
export function state(element, text, tone = "") {
  say(element, text);
  element.className = `state ${tone}`;
}

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

const builtFrom = new WeakMap();

/** Only when `data` has changed, so that focus and choices survive each poll. */
export function fill(element, data, build) {
  const key = JSON.stringify(data);
  if (builtFrom.get(element) === key) return;
  builtFrom.set(element, key);
  element.replaceChildren(...data.map(build));
}

/** `options` are pairs of a value and its label. */
export function offer(select, options) {
  const chosen = select.value;
  fill(select, options, ([value, label]) => new Option(label, value));
  if (options.some(([value]) => value === chosen) && select.value !== chosen) select.value = chosen;
}

/** With no `address` it is hidden, and any stream is let go: a page may hold only six. */
export function picture(image, address) {
  if ((image.dataset.address ?? "") === (address || "")) return;
  image.dataset.address = address || "";
  image.onerror = () => (image.hidden = true);
  image.hidden = !address;
  if (address) image.src = address;
  else image.removeAttribute("src");
}

/** Show one of `ids` and hide the others. */
export function only(id, ids) {
  for (const each of ids) part(each).hidden = each !== id;
}

/** The library's messages are one line, as a terminal has them. */
export function sentence(message) {
  const start = /^[a-z]+ /.test(message) && !message.startsWith("enface");
  const words = start ? message[0].toUpperCase() + message.slice(1) : message;
  return /[.…?]$/.test(words) ? words : `${words}.`;
}

export function clock(seconds) {
  const whole = Math.round(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

export function size(bytes) {
  return bytes < 1e9 ? `${Math.ceil(bytes / 1e6)} MB` : `${+(bytes / 1e9).toFixed(1)} GB`;
}
