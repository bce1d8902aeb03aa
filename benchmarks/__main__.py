"""Measure quality, speed and memory against their targets. Exits with 1 if any is missed."""

import argparse
from pathlib import Path

from benchmarks.costs import costs
from benchmarks.everyone import everyone
from benchmarks.faces import face_driving
from benchmarks.live import calls, soak
from benchmarks.papers import ablations, comparison
from benchmarks.quality import quality
from benchmarks.recordings import recordings
from benchmarks.reenactgan import against_reenactgan
from benchmarks.report import show
from benchmarks.sitting import REAL, Sitting, clips_in, real, synthetic
from benchmarks.speed import speed
from benchmarks.step import step_speed
from benchmarks.wearing import wearings
from benchmarks.webcam import measure_webcam

PARTS = (
    "webcam",
    "costs",
    "large",
    "speed",
    "quality",
    "everyone",
    "wearing",
    "recordings",
    "live",
    "soak",
    "studio",
    "step",
    "papers",
    "ablations",
    "faces",
    "reenactgan",
    "losses",
)
SEEDS = (2, 3)  # the defaults were chosen on seed 1, and on validation frames
SHARPEST = "The woman at her default size"
PAPER_CAMERAS = ("--front-size", "1920x1080", "--ego-size", "1280x960")
BRIEFLY = ("--minutes", 1)  # where only speed and memory are measured


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for footage, avatars and videos")
    parser.add_argument("--data", type=Path, help=f"the folder that holds {' and '.join(REAL)}")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    work, data, met = arguments.work, arguments.data, []

    people = {name: real(work, data, name) for name in REAL if data}
    people |= {f"synthetic {seed}": synthetic(work, seed) for seed in SEEDS}
    if data:
        people[SHARPEST] = Sitting(work / "sharpest", clips_in(data / REAL[0]), preparing=())
    if "webcam" in arguments.only and data:
        met += measure_webcam(work, data)
    if "costs" in arguments.only:
        met.append(show("Costs", {name: costs(each) for name, each in people.items()}))
    if "large" in arguments.only:
        large = Sitting(work / "large", ["--seed", 4, "--seconds", 60, *PAPER_CAMERAS], BRIEFLY)
        met.append(show("Large cameras", {"synthetic 4": costs(large, slowest_prepare=30)}))
    if "speed" in arguments.only:
        met += speed(synthetic(work, SEEDS[1]), work / "speed")

    if "quality" in arguments.only:
        met.append(show("Quality", {name: quality(each) for name, each in people.items()}))
    if "everyone" in arguments.only:
        met += everyone(work)
    if "wearing" in arguments.only:
        met += wearings(work, data)
    if "recordings" in arguments.only:
        met += recordings(work, data)

    caller = synthetic(work, SEEDS[0])
    if "live" in arguments.only:
        met += calls(caller)
    if "soak" in arguments.only:
        met.append(soak(caller))
    if "studio" in arguments.only:
        from benchmarks.studio import studio  # the other parts need no browser

        met.append(studio(caller, work / "studio"))
    if "step" in arguments.only:
        steps = {
            name: step_speed(each.ready_avatar, each.footage / "ego.mp4")
            for name, each in people.items()
            if name in (caller.folder.name, REAL[0], SHARPEST)
        }
        met.append(show("One frame", steps))

    compared = {"synthetic 2": Sitting(work / "papers/synthetic-2", ["--seed", 2])}
    if data:
        clips = clips_in(data / REAL[1])
        split = Sitting(work / "papers/grid-s1", clips, preparing=("--split", "paper"))
        compared = {REAL[1]: split} | compared
    if "papers" in arguments.only:
        met += [comparison(name, sitting) for name, sitting in compared.items()]
    if "ablations" in arguments.only and data:
        ablations(split)
    if "faces" in arguments.only:
        met += face_driving(work, data)
    if "reenactgan" in arguments.only and data:
        against_reenactgan(work, data)
    if "losses" in arguments.only and data:
        from benchmarks.face_losses import face_losses  # last, as it imports torch

        face_losses(work, data)
    return int(not all(met))


raise SystemExit(main())
