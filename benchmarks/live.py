"""`enface live` as a user runs it, fed by a camera on loopback."""

import json
import random
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import numpy as np
import psutil

from benchmarks.report import Figure, show
from benchmarks.sitting import Sitting
from benchmarks.steadiness import steadiness
from benchmarks.wifi_camera import MjpegCamera, jpegs_of, stream_parts, until
from enface.media.pictures import covering

STEADY_S, WATCHED_S, SOAK_MINUTES, FAULTS = 40, 10, 20, 100
FAULT_RANGE_S = (0.6, 2.5)
# Rates that are no multiple of 30, so that frames arrive at every moment between two pictures.
CAMERAS = {
    "Glasses, 640x480 at 47": ("ego", "ego.mp4", (640, 480), 47.0),
    "Face, 640x480 at 29": ("face", "front.mp4", (640, 480), 29.0),
    "Face, 1280x720 at 29": ("face", "front.mp4", (1280, 720), 29.0),
}


@dataclass(frozen=True)
class Call:
    process: psutil.Popen
    page: str
    first_picture_s: float

    def status(self) -> Any:
        with urlopen(self.page + "status.json") as response:
            return json.load(response)

    def is_live(self) -> bool:
        return bool(self.status()["is_well"])

    def megabytes(self) -> float:
        return self.process.memory_info().rss / 1e6

    def watch(self, seconds: float) -> float:
        """Gives the pictures a second that reach a viewer."""
        with urlopen(self.page + "stream.mjpg") as response:
            parts, count = stream_parts(response), 0
            next(parts), next(parts)
            began_s = time.perf_counter()
            while (spent_s := time.perf_counter() - began_s) < seconds:
                count += bool(next(parts))
        return count / spent_s

    def core_share(self, work: Callable[[], object]) -> float:
        self.process.cpu_percent()
        work()
        return self.process.cpu_percent()


@contextmanager
def calling(avatar: Path, camera: MjpegCamera, *options: object) -> Iterator[Call]:
    words = ["live", avatar, "--camera", camera.url, "--no-virtual-camera", *options]
    began_s = time.perf_counter()
    process = psutil.Popen(
        [sys.executable, "-m", "enface", *map(str, words)],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )
    try:
        page = process.stdout.readline().split()[1]
        until(Call(process, page, 0).is_live)
        with urlopen(page + "stream.mjpg") as response:
            next(stream_parts(response))
        yield Call(process, page, time.perf_counter() - began_s)
    finally:
        process.terminate()
        process.wait()
        camera.unplug()


def calls(sitting: Sitting) -> list[bool]:
    avatar, columns = sitting.ready_avatar, {}
    for name, (driver, video, size, rate) in CAMERAS.items():
        jpegs = jpegs_of(sitting.footage / video, 1000, edit=partial(covering, size=size))
        with calling(avatar, MjpegCamera(jpegs, rate), "--driver", driver) as call:
            columns[name] = _steady(call)
    return [
        show("A call", columns),
        show("Faults", _faults(avatar, sitting.footage / "ego.mp4"), across=True),
        show("Smoothing", steadiness(avatar, sitting.footage)),
    ]


def _steady(call: Call) -> list[Figure]:
    alone, rates = call.core_share(lambda: time.sleep(STEADY_S)), []
    watched = call.core_share(lambda: rates.append(call.watch(WATCHED_S)))
    status = call.status()
    return [
        Figure("First driven picture, s", call.first_picture_s, highest=2),
        Figure("Pictures a second, at a viewer", rates[0], 1, lowest=29.9),
        Figure("Share of one core, %", alone, 0, highest=50),
        Figure("With the stream's JPEG encoding, %", watched, 0),
        Figure("Arrival to picture, median ms", status["work_ms"]["median"], 1),
        Figure("Its slowest 1 in 100, ms", status["work_ms"]["slowest_in_100"], 1, highest=15),
        Figure("Wait for pacing, median ms", status["wait_ms"]["median"], 1),
        Figure("The wait's slowest 1 in 100, ms", status["wait_ms"]["slowest_in_100"], 1),
        Figure("Memory, MB", call.megabytes(), 0, highest=400),
    ]


def _faults(avatar: Path, video: Path) -> dict[str, list[Figure]]:
    chance, good = random.Random(0), jpegs_of(video, 200)
    camera = MjpegCamera(good, 47)

    def sending(jpegs: list[bytes]) -> tuple[Callable[[], None], Callable[[], None]]:
        return partial(setattr, camera, "jpegs", jpegs), partial(setattr, camera, "jpegs", good)

    def failing(fault: str) -> tuple[Callable[[], None], Callable[[], None]]:
        return partial(setattr, camera, "fault", fault), partial(setattr, camera, "fault", None)

    kinds = {
        "A pause": failing("stall"),
        "A dead connection": failing("hang"),
        "Closed connections": failing("close"),
        "Switched off": (camera.unplug, camera.plug_in),
        "Noise for a stream": failing("noise"),
        "Noise for JPEGs": sending([chance.randbytes(9000) for _ in range(9)]),
        "Cut JPEGs": sending([each[: chance.randrange(len(each) * 3 // 4)] for each in good]),
        "Covered": sending(jpegs_of(video, 9, edit=lambda rgb: rgb // 64)),
        "Another shape": sending(jpegs_of(video, 9, (640, 360))),
        "Another resolution": sending(jpegs_of(video, 9, (1280, 960))),
    }
    order, seen = list(kinds) * (FAULTS // len(kinds)), defaultdict(list)
    chance.shuffle(order)
    with calling(avatar, camera) as call:
        for name in order:
            (begin, end), before, began_s = kinds[name], call.status(), time.perf_counter()
            begin()
            time.sleep(chance.uniform(*FAULT_RANGE_S))
            rested = not call.status()["is_well"]
            end()
            ended_s = time.perf_counter()
            until(call.is_live)
            now_s, pictures = time.perf_counter(), call.status()["pictures"] - before["pictures"]
            seen[name].append((rested, now_s - ended_s, pictures, now_s - began_s))
            time.sleep(0.1)
    rows = {name: np.array(seen[name]).T for name in kinds}
    return {
        name: [
            Figure("Survived", len(rested), 0),
            Figure("At rest", rested.sum(), 0),
            Figure("Live again, slowest s", back_s.max(), highest=2),
            Figure("Pictures a second", pictures.sum() / spans_s.sum(), 1, lowest=29),
        ]
        for name, (rested, back_s, pictures, spans_s) in rows.items()
    }


def soak(sitting: Sitting) -> bool:
    """With a viewer and a recording, and with the camera gone for a moment each minute."""
    camera = MjpegCamera(jpegs_of(sitting.footage / "ego.mp4", 1000), 47)
    recording, megabytes = ("-o", sitting.folder / "call.mp4", "--force"), []
    with calling(sitting.ready_avatar, camera, *recording) as call:
        for _ in range(SOAK_MINUTES):
            camera.unplug()
            call.watch(1)
            camera.plug_in()
            call.watch(59)
            megabytes.append(call.megabytes())
    column = [
        Figure("After 1 minute, MB", megabytes[0], 0),
        Figure("After 10, MB", megabytes[9], 0),
        Figure(f"After {SOAK_MINUTES}, MB", megabytes[-1], 0, highest=400),
        Figure("Growth, %", 100 * (max(megabytes) / megabytes[0] - 1), 1, highest=5),
    ]
    return show("A long call", {"Glasses": column})
