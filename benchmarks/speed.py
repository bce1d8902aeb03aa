"""Each command and Python function, on a small recording and on one ten times the usual length."""

import json
import math
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median

import av

from benchmarks.commands import Run, enface
from benchmarks.report import Figure, show
from benchmarks.sitting import Sitting

SEED, SMALL_S, USUAL_S, REPEATS = 11, 12, 120, 10
STARTS = 7
# In a new process, as a program meets them.
TIMING = """
import json, sys, time
marks = {"": time.perf_counter()}
from enface import Avatar, Take
marks["Importing `Avatar` and `Take`"] = time.perf_counter()
Take.open(sys.argv[1])
marks["`Take.open`"] = time.perf_counter()
avatar = Avatar.load(sys.argv[2])
marks["`Avatar.load`"] = time.perf_counter()
avatar.animator().step(None, 0)
marks["`animator` and a first `step`"] = time.perf_counter()
print(json.dumps({name: end - start for (name, end), start in
    zip(list(marks.items())[1:], marks.values())}))
"""


def speed(usual: Sitting, work: Path) -> list[bool]:
    small, long = work / "small", work / "long"
    filmed = enface("simulate", "--seed", SEED, "--seconds", SMALL_S, "-o", small, "--force")
    long.mkdir(exist_ok=True)
    for name in ("front.mp4", "ego.mp4"):
        _repeat(usual.footage / name, long / name)
    runs = {SMALL_S: _commands(small), REPEATS * USUAL_S: _commands(long)}
    columns = {}
    for (length_s, own), folder in zip(runs.items(), (small, long), strict=True):
        figures = _starts(folder)
        for name, run in own.items():
            figures += [Figure(f"{name}, s", run.seconds, 1), Figure("Its MB", run.peak_mb, 0)]
        # Start-up is most of the small one's time.
        lowest = 8 if folder is long else -math.inf
        pace = length_s / own["`render`"].seconds
        columns[f"{length_s} s"] = [*figures, Figure("`render`, times real time", pace, 1, lowest)]
    shutil.rmtree(long / "take")
    filming = [Figure("Seconds", filmed.seconds, 1), Figure("MB", filmed.peak_mb, 0)]
    return [
        show("Speed", dict(reversed(columns.items()))),
        show("`simulate`", {f"{SMALL_S} s": filming}, across=True),
    ]


def _commands(folder: Path) -> dict[str, Run]:
    front, ego, take, avatar = (folder / n for n in ("front.mp4", "ego.mp4", "take", "me.avatar"))
    writing = {
        "`prepare`": ("prepare", "--front", front, "--ego", ego, "-o", take),
        "`train --minutes 1`": ("train", take, "--minutes", 1, "--consent", "-o", avatar),
        "`render`": ("render", avatar, ego, "-o", folder / "result.mp4"),
        "`render --driver face`": (
            *("render", avatar, front, "--driver", "face"),
            *("-o", folder / "result.mp4"),
        ),
    }
    runs = {name: enface(*words, "--force") for name, words in writing.items()}
    return runs | {"`evaluate`": enface("evaluate", avatar, "--take", take, "--no-lpips")}


def _starts(folder: Path) -> list[Figure]:
    take, avatar = folder / "take", folder / "me.avatar"
    quick: dict[str, list[object]] = {
        "`--help`": ["--help"],
        "`info AVATAR`": ["info", avatar],
        "`info TAKE`": ["info", take],
    }
    figures = [
        Figure(f"{name}, s", median(enface(*words).seconds for _ in range(STARTS)), highest=0.3)
        for name, words in quick.items()
    ]
    command = [sys.executable, "-c", TIMING, str(take), str(avatar)]
    timings = [json.loads(subprocess.check_output(command)) for _ in range(STARTS)]
    return figures + [
        Figure(f"{name}, ms", 1000 * median(each[name] for each in timings), 0)
        for name in timings[0]
    ]


def _repeat(source: Path, path: Path) -> None:
    """Filming twenty minutes would take longer than all the rest."""
    with av.open(str(path), "w") as joined:
        with av.open(str(source)) as first:
            streams = [joined.add_stream_from_template(stream) for stream in first.streams]
        for start_s in range(0, REPEATS * USUAL_S, USUAL_S):
            with av.open(str(source)) as part:
                for packet in part.demux():
                    if packet.pts is not None and packet.dts is not None and packet.pts >= 0:
                        ticks = round(start_s / packet.time_base)
                        packet.pts, packet.dts = packet.pts + ticks, packet.dts + ticks
                        packet.stream = streams[packet.stream_index]
                        joined.mux(packet)
