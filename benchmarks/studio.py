"""The studio in Chromium, from the command through a whole recording to a live avatar."""

import shutil
import time
from itertools import islice
from pathlib import Path
from statistics import median

from playwright.sync_api import Page

from benchmarks.browser import as_camera, chromium, in_step, studio_command, turn_on_cameras
from benchmarks.report import Figure, show
from benchmarks.sitting import Sitting
from benchmarks.wifi_camera import MjpegCamera, jpegs_of
from enface.media.reading import Video
from enface.take.manifest import read_take_manifest

FRAMES, RATE = 3000, 30  # which the cameras repeat
STARTS = 5
PATIENCE_MS = 900_000
# The pictures a second that the page shows. The head always moves, so each differs from the last.
SHOWN_RATE = """async (image) => {
  const context = new OffscreenCanvas(32, 18).getContext("2d", { willReadFrequently: true });
  const began = performance.now();
  let [count, last] = [0, ""];
  while (performance.now() - began < 10000) {
    await new Promise((resolve) => setTimeout(resolve, 8));
    context.drawImage(image, 624, 300, 32, 18, 0, 0, 32, 18);
    const seen = context.getImageData(0, 0, 32, 18).data.join();
    [count, last] = [count + (seen !== last), seen];
  }
  return count / 10;
}"""


def studio(sitting: Sitting, folder: Path) -> bool:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    library, front = folder / "library", Video.open(sitting.footage / "front.mp4")
    pictures = (frame.rgb for frame in islice(front.frames(), FRAMES))
    webcam = as_camera(pictures, front.size, RATE, folder / "webcam.y4m")
    glasses = MjpegCamera(jpegs_of(sitting.footage / "ego.mp4", FRAMES), RATE)
    with chromium(webcam) as page:
        page.set_default_timeout(PATIENCE_MS)
        usable_s = median(_start_s(page, library) for _ in range(STARTS))
        with studio_command(library) as url:
            page.goto(url)
            figures = _to_a_call(page, url, glasses)
    glasses.unplug()
    webcam.unlink()
    take = read_take_manifest(library / "takes/Take")
    first = [
        Figure("From the command to a usable page, s", usable_s, 1, highest=2),
        Figure("Frames in the take", take.frames, 0),
        Figure("Its size, px", take.size, 0),
    ]
    return show("Studio", {sitting.folder.name: first + figures})


def _start_s(page: Page, library: Path) -> float:
    began_s = time.perf_counter()
    with studio_command(library) as url:
        page.goto(url)
        page.wait_for_function("() => !document.getElementById('setup-view').hidden")
        return time.perf_counter() - began_s


def _to_a_call(page: Page, url: str, glasses: MjpegCamera) -> list[Figure]:
    def press(name: str) -> None:
        page.get_by_role("button", name=name, exact=True).click()

    turn_on_cameras(page, glasses.url)
    page.get_by_role("link", name="Continue").click()
    with in_step(glasses, url):
        press("Start recording")
        page.wait_for_function("() => location.hash === '#train'")
    ended_s = time.perf_counter()
    page.locator("#train-take:visible, #train-halted:visible").wait_for()
    if page.locator("#train-halted").is_visible():
        raise SystemExit(page.locator("#halted-words").inner_text())
    press("Train")
    prepared_s = time.perf_counter()
    press("Go live")
    press("Start")
    page.locator("#live-state.good").wait_for()
    live_s = time.perf_counter()
    page.wait_for_function("() => document.getElementById('live-avatar').naturalWidth")
    while not page.request.get(f"{url}state.json").json()["job"]["outcome"]:
        time.sleep(1)
    evaluated_s = time.perf_counter()
    shown_rate = page.locator("#live-avatar").evaluate(SHOWN_RATE)
    return [
        Figure("Preparing, s", prepared_s - ended_s, 0),
        Figure(
            "From the recording's end to a live avatar, min", (live_s - ended_s) / 60, 1, highest=7
        ),
        Figure("Then until the evaluation is there, s", evaluated_s - live_s, 0),
        Figure("The preview's pictures a second", shown_rate, 1, lowest=29.5),
    ]
