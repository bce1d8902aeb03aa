"""Chromium with a file as its camera, and the studio as a command. The tests use them too."""

import shutil
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread
from urllib.request import urlopen

import av
import cv2
import numpy as np
from playwright.sync_api import Page, sync_playwright

from benchmarks.wifi_camera import MjpegCamera, stream_parts, until
from enface.arrays import Picture
from enface.media.pictures import covering, resized

CHROMIUM = shutil.which("chromium")
BITS = 13
# Of a 0 and a 1. With more contrast, the number would count as a visitor in a kept room.
BIT_INTENSITIES = np.array([116, 138], np.uint8)
WATCHED, MOST_LEAD = 15, 3  # frames


def as_camera(pictures: Iterable[Picture], size: tuple[int, int], rate: int, path: Path) -> Path:
    """Chromium plays a .y4m file over and over. Each frame gets its number, for `in_step`."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("wrapped_avframe", rate)
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.width, stream.codec_context.height = size
        stream.codec_context.pix_fmt = "yuv420p"
        for number, picture in enumerate(pictures):
            rgb = covering(picture, size)
            bits = BIT_INTENSITIES[number >> np.arange(BITS) & 1]
            corner = rgb[_corner(rgb)]
            corner[:] = bits[np.arange(corner.shape[1]) * BITS // corner.shape[1], None]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, "rgb24")))
    return path


@contextmanager
def in_step(glasses: MjpegCamera, studio_url: str) -> Iterator[None]:
    """The glasses are put right whenever the browser's camera has fallen behind them for good."""
    frames, matched, done = len(glasses.jpegs), Event(), Event()

    def follow() -> None:
        leads: list[int] = []
        with urlopen(f"{studio_url}front.mjpg", timeout=5) as response, suppress(OSError):
            for part in stream_parts(response):
                grey = cv2.imdecode(np.frombuffer(part, np.uint8), cv2.IMREAD_GRAYSCALE)
                assert grey is not None
                bits = resized(grey[_corner(grey)], (BITS, 1))[0] > 127
                lead = glasses.sent - int(bits @ 2 ** np.arange(BITS))
                leads = [*leads[1 - WATCHED :], (lead + frames // 2) % frames - frames // 2]
                if done.is_set():
                    return
                if len(leads) == WATCHED and abs(min(leads)) > MOST_LEAD:
                    glasses.sent, leads = glasses.sent - min(leads), []
                elif len(leads) == WATCHED:
                    matched.set()

    Thread(target=follow, daemon=True).start()
    until(matched.is_set, 120)
    yield
    done.set()


def _corner(picture: Picture) -> tuple[slice, slice]:
    """Where a frame shows its number."""
    return np.s_[: len(picture) // 30, : picture.shape[1] // 5]


@contextmanager
def chromium(camera: Path | None = None, is_allowed: bool = True) -> Iterator[Page]:
    flags = ["--use-fake-device-for-media-stream"]
    flags.append("--use-fake-ui-for-media-stream" if is_allowed else "--deny-permission-prompts")
    if camera:
        flags.append(f"--use-file-for-fake-video-capture={camera}")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        yield browser.new_context(viewport={"width": 1200, "height": 860}).new_page()
        browser.close()


@contextmanager
def studio_command(library: Path) -> Iterator[str]:
    """Gives the page's address."""
    command = [sys.executable, "-m", "enface", "studio", "--library", str(library), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            yield process.stdout.readline().split()[-1]
        finally:
            process.send_signal(signal.SIGTERM)
    if process.returncode:
        raise SystemExit("enface studio failed")


def turn_on_cameras(page: Page, glasses_url: str) -> None:
    glasses = page.get_by_role("group", name="Glasses camera")
    glasses.get_by_role("combobox", name="Camera").select_option("address")
    glasses.get_by_label("Address").fill(glasses_url)
    page.get_by_role("button", name="Turn on the cameras").click()
