"""How well the `fast` recipe's avatars follow faces that they have never seen."""

import json
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, median
from typing import Any

from benchmarks.commands import enface
from benchmarks.report import Figure, show
from benchmarks.sitting import REAL, Sitting, videos_in
from benchmarks.step import step_speed

# The clips of each person in grid-speakers, but for the two whom the avatars show.
SPEAKERS = (
    ("*_ex2", "*s30*"),
    ("*_ex1", "*s33*"),
    ("pwij3p", "id2_*"),
    ("id23_*", "lrwp9a"),
    ("lbax4n",),
    ("swiz3n",),
)
DRIVING_SEEDS = (6, 7)
TURNING_SEED = 2
OTHER_ACTIONS = ("jaw", "smile", "brows", "blink", "gaze")


def face_driving(work: Path, data: Path | None) -> list[bool]:
    turning = Sitting(work / f"synthetic {TURNING_SEED}", ["--seed", TURNING_SEED], ("--consent",))
    real = {name: frontal_avatar(work, data, name) for name in REAL if data}
    videos = [
        Sitting(work / f"faces/synthetic-{seed}", ["--seed", seed]).footage / "front.mp4"
        for seed in DRIVING_SEEDS
    ]
    synthetic = driven([*real.values(), turning.ready_avatar], [[video] for video in videos])
    met = []
    if data:
        people = driven(list(real.values()), speakers(data))
        columns = {
            name: [
                *figures(people[path], targets=True),
                *blinks(people[path] + synthetic[path], "With synthetic people, blinks", True),
            ]
            for name, path in real.items()
        }
        met.append(show("Driven by real people", columns))
    own = synthetic[turning.avatar]
    pose = Figure("Pose error, degrees", fmean(each["pose_error_deg"] for each in own), highest=3)
    column = [*figures(own), *blinks(own), pose]
    met.append(show("Driven by synthetic people", {f"synthetic {TURNING_SEED}": column}))
    return [*met, show("One frame", {"face": step_speed(turning.avatar, videos[0], "face")})]


def frontal_take(work: Path, data: Path, name: str) -> Path:
    take = work / "faces" / name / "take"
    if not take.exists():
        enface("prepare", "--front", *videos_in(data / name), "--size", 256, "-o", take)
    return take


def frontal_avatar(work: Path, data: Path, name: str) -> Path:
    avatar = work / "faces" / name / "fast.avatar"
    if not avatar.exists():
        enface("train", frontal_take(work, data, name), "--consent", "-o", avatar)
    return avatar


def speakers(data: Path) -> list[list[Path]]:
    folder = data / "grid-speakers"
    return [sorted(v for name in names for v in folder.glob(f"{name}.mpg")) for names in SPEAKERS]


def driven(
    avatars: Sequence[Path], people: list[list[Path]], *options: object
) -> dict[Path, list[Any]]:
    """Each avatar's result for each driving person."""
    results = [
        json.loads(enface("evaluate", *avatars, "--driving", *videos, "--json", *options).output)
        for videos in people
    ]
    return {path: [each["avatars"][str(path)] for each in results] for path in avatars}


def figures(results: list[Any], targets: bool = False) -> list[Figure]:
    """Over the driving people. One for whom the result shows no face counts as 0."""

    def action(name: str, measure: str = "correlation") -> list[float]:
        return [each["actions"][name][measure] or 0 for each in results]

    def shape(key: str) -> float:
        return float(median(float("inf") if each[key] is None else each[key] for each in results))

    def lowest(bound: float) -> dict[str, Any]:
        return {"lowest": bound} if targets else {}

    return [
        Figure("Mouth correlation, median", median(action("lips")), 3, **lowest(0.9)),
        Figure("The worst person's", min(action("lips")), 3, **lowest(0.8)),
        Figure("Mouth slope, median", median(action("lips", "slope")), **lowest(0.6)),
        *(Figure(f"{name.capitalize()}, median", median(action(name))) for name in OTHER_ACTIONS),
        Figure("Frames with a face, %", _percent(results, "faces"), 0),
        Figure(
            "A closed mouth stays closed, %", _percent(results, "closed_mouth"), 1, **lowest(95)
        ),
        Figure(
            "Shape's distance from the target's, %",
            shape("shape_distance"),
            1,
            highest=2 if targets else float("inf"),
        ),
        Figure("The source's distance from it, %", shape("source_shape_distance"), 1),
    ]


def blinks(results: list[Any], name: str = "Blinks", targets: bool = False) -> list[Figure]:
    count, share = (50, 90) if targets else (-float("inf"),) * 2
    return [
        Figure(name, sum(each["blinks"]["of"] for each in results), 0, count),
        Figure("Reproduced, %", _percent(results, "blinks"), 0, share),
        Figure("Added", sum(each["added_blinks"] for each in results), 0),
    ]


def _percent(results: list[Any], key: str) -> float:
    kept, total = (sum(each[key][part] for each in results) for part in ("kept", "of"))
    return float(100 * kept / max(1, total))
