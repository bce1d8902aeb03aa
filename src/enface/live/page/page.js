const POLL_MS = 500;
const DESCRIPTIONS = { stream: "The avatar", front: "The frontal camera", ego: "The glasses camera" };
const part = (id) => document.getElementById(id);
let isConnected = false;

// As an OBS browser source, the page shows the picture alone.
document.body.classList.toggle("bare", "obsstudio" in window);

function say(id, text) {
  if (part(id).textContent !== text) part(id).textContent = text;
}

function picture(name) {
  const image = new Image();
  image.alt = DESCRIPTIONS[name];
  image.onerror = () => (isConnected = false);
  image.src = `${name}.mjpg?${Date.now()}`;
  const figure = document.createElement("figure");
  const caption = document.createElement("figcaption");
  caption.textContent = image.alt;
  figure.append(image, caption);
  return figure;
}

function button([action, label]) {
  const control = document.createElement("button");
  control.textContent = label;
  control.onclick = () => fetch(action, { method: "POST" });
  return control;
}

async function refresh() {
  let status = { state: "enface is not running", is_well: false, figures: "", notes: [], buttons: {} };
  try {
    status = await (await fetch("status.json")).json();
    if (!isConnected) part("pictures").replaceChildren(...status.streams.map(picture));
    isConnected = true;
  } catch {
    isConnected = false;
  }
  say("state", status.state);
  say("figures", status.figures);
  say("notes", status.notes.join("\n"));
  part("state").classList.toggle("well", status.is_well);
  if (part("buttons").textContent !== Object.values(status.buttons).join("")) {
    part("buttons").replaceChildren(...Object.entries(status.buttons).map(button));
  }
  setTimeout(refresh, POLL_MS);
}

refresh();
