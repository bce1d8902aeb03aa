// Step 4: the call.

import { Chooser } from "./chooser.js";
import { offer, only, part, picture, say, sentence, state } from "./dom.js";
import { about, act, attempt, known, streamOf, upload } from "./server.js";

const DRIVERS = { ego: "Glasses camera", face: "Webcam: any face" };
const VIEWS = { ego: "ego", face: "front" };
const GUIDES = { ego: "Set the glasses so that your face lies on its faint copy.", face: "Keep your face in the oval." };
const BACKGROUNDS = [["plain", "Plain"], ["colour", "Colour"], ["picture", "Picture"]];
const chooser = new Chooser(part("hookup").querySelector(".chooser"));
let wanted = null; // the name of an avatar that another step chose
let cameraFor = null;
let isSet = false;
let chosenBackground = null; // null for the avatar's default

export function showInLive(name) {
  wanted = name;
  location.hash = "live";
}

const chosenAvatar = () => known.library.avatars.find((each) => each.name === part("avatar").value);

function drawControls(avatars) {
  const { desk: { call }, library } = known;
  const restored = !isSet && call; // after a reload
  offer(part("avatar"), avatars.map(({ name }) => [name, name]));
  // A call that is under way changes its avatar only when that is asked for here.
  if (restored || (wanted && !call)) part("avatar").value = restored ? call.hookup.avatar : wanted;
  const avatar = chosenAvatar() ?? avatars[0];
  offer(part("driver"), avatar.drivers.map((name) => [name, DRIVERS[name]]));
  if (restored) part("driver").value = call.hookup.driver;
  const driver = part("driver").value;
  const view = VIEWS[driver];
  const takes = library.takes.filter((each) => each.videos.includes(view));
  chooser.recordings = takes.map((each) => each.name);
  const synthetic = takes.find((each) => each.is_synthetic && each.name === avatar.plan?.takes[0]);
  const key = `${view} ${synthetic?.name}`;
  if (restored || key !== cameraFor || (wanted && !call)) {
    const usual = library.cameras[view] ?? { kind: view === "ego" ? "address" : "browser", name: "" };
    chooser.set(restored ? call.hookup.camera : synthetic ? { kind: "recording", name: synthetic.name } : usual);
  }
  chooser.draw();
  offer(part("pose"), [["", driver === "face" ? "Follows you" : "Natural"], ...(driver === "face" ? [["natural", "Natural"]] : []), ["still", "Still"], ["opentrack", "Sensor (opentrack)"]]);
  offer(part("light"), [["recorded", "Recorded"], ...(driver === "ego" && avatar.follows_light ? [["follow", "The room's"]] : [])]);
  if (restored) {
    const { pose, light, blur, background } = call.looks;
    part("pose").value = pose ?? "";
    part("light").value = light;
    part("blur").checked = blur;
    chosenBackground = background.startsWith("#") ? "colour" : background === "default" ? null : background;
    if (background.startsWith("#")) part("colour").value = background;
    part("virtual").checked = call.hookup.virtual_camera;
  }
  const backgrounds = [...(avatar.has_background ? [["recorded", "My recorded room"]] : []), ...BACKGROUNDS];
  offer(part("background"), backgrounds);
  const [background] = backgrounds.find(([value]) => value === chosenBackground) ?? backgrounds[0];
  if (part("background").value !== background) part("background").value = background;
  part("colour-field").hidden = part("background").value !== "colour";
  part("picture-field").hidden = background !== "picture";
  part("blur-field").hidden = !["picture", "recorded"].includes(background);
  [isSet, wanted, cameraFor] = [true, null, key];
}

function drawGuide(call, isShown) {
  const avatar = known.library.avatars.find((each) => each.name === call?.hookup.avatar);
  const glasses = call?.hookup.driver === "ego" && avatar?.glasses;
  const guide = part("guide");
  guide.classList.toggle("oval", !glasses);
  picture(part("guide-picture"), isShown && glasses && about("guide.jpg", avatar.name, avatar.changed_s));
  // The crop is in shares of the picture's width.
  const [left, top, side] = glasses ? glasses.crop : [];
  const shape = glasses && glasses.camera_size[0] / glasses.camera_size[1];
  for (const [name, share] of Object.entries({ left, top: top * shape, width: side, height: side * shape })) {
    guide.style[name] = glasses ? `${100 * share}%` : "";
  }
  part("live-camera").classList.toggle("mirrored", !glasses);
}

function virtualState(call) {
  if (!part("virtual").checked) return "Off: call apps get no picture.";
  if (call?.virtual_camera) return `On. In your call app, choose ${call.virtual_camera}.`;
  return call?.no_virtual_camera ? sentence(call.no_virtual_camera) : "It starts when you go live.";
}

export function draw(isShown) {
  const { desk: { call }, library } = known;
  const avatars = library.avatars.filter((each) => each.is_ready);
  only(avatars.length ? "live-some" : "live-none", ["live-some", "live-none"]);
  picture(part("live-avatar"), isShown && call && streamOf("avatar"));
  picture(part("live-camera"), isShown && call && streamOf("camera"));
  if (!avatars.length || !isShown) return;
  drawControls(avatars);
  drawGuide(call, isShown);
  const avatar = chosenAvatar();
  const poster = avatar?.has_background ? `avatar-${part("background").value === "recorded" ? "recorded" : "cutout"}` : "avatar";
  part("live-poster").classList.toggle("wide", poster !== "avatar");
  picture(part("live-poster"), !call && avatar && about(`${poster}.jpg`, avatar.name, avatar.changed_s));
  part("live-view-box").hidden = !call;
  const status = call?.status;
  state(part("live-state"), status ? sentence(status.state === "live" ? "Live" : status.state).slice(0, -1) : "Not live", status ? (status.is_well ? "good" : "fair") : "");
  say(part("live-figures"), status ? `${Math.round(status.fps)} frames a second, ${Math.round(status.work_ms.now + status.wait_ms.now)} ms delay` : "");
  say(part("live-notes"), status ? status.notes.map(sentence).join(" ") || GUIDES[call.hookup.driver] : "");
  say(part("live-button"), call ? "End" : "Start");
  part("live-button").classList.toggle("primary", !call);
  part("pause").hidden = !call;
  say(part("pause"), call?.is_paused ? "Resume" : "Pause");
  part("pause").classList.toggle("primary", Boolean(call?.is_paused));
  part("recentre").hidden = !status?.buttons.recentre;
  say(part("virtual-state"), virtualState(call));
}

function looks() {
  // Until there is a picture the background is plain, as the default could show the room.
  const backgrounds = { recorded: "recorded", plain: "plain", colour: part("colour").value, picture: known.library.has_picture ? "picture" : "plain" };
  const background = chosenBackground ? backgrounds[part("background").value] : "default";
  return { pose: part("pose").value || null, background, blur: part("blur").checked, light: part("light").value };
}

async function start() {
  const hookup = { avatar: part("avatar").value, driver: part("driver").value, camera: await chooser.choice(), virtual_camera: part("virtual").checked };
  await act("go_live", { hookup, looks: looks() });
}

/** A change that a running call refuses must not stay in the controls. */
function changing(change) {
  return attempt(async (event) => {
    draw(true);
    try {
      await change(event);
    } catch (error) {
      isSet = false;
      throw error;
    }
  });
}

const restyle = () => act("restyle", { looks: looks() });
part("live-button").onclick = attempt(() => (known.desk.call ? act("end_call") : start()));
part("pause").onclick = attempt(() => act("pause", { is_paused: !known.desk.call.is_paused }));
part("recentre").onclick = attempt(() => act("recentre"));
part("hookup").onchange = changing(({ target }) => {
  const isStillChoosing = target.closest(".chooser") && !chooser.isComplete;
  return known.desk.call && !isStillChoosing && start();
});
part("background").oninput = ({ target }) => (chosenBackground = target.value);
part("looks").onchange = changing(restyle);
part("virtual").onchange = changing(() => act("switch_virtual_camera", { is_on: part("virtual").checked }));
part("picture").onchange = changing(async () => {
  if (!part("picture").files.length) return;
  await upload("background", { file: part("picture").files[0] });
  await restyle();
});
