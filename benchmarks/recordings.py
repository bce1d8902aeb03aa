"""Avatars from recordings that are not as the manual asks."""

import math
from pathlib import Path

import cv2
import numpy as np

from benchmarks.acting import Acting
from benchmarks.blemishes import other_look
from benchmarks.commands import enface
from benchmarks.quality import follows
from benchmarks.report import Figure, show
from benchmarks.sitting import REAL, Sitting, clips_in, evaluated, other_day, synthetic
from enface.arrays import Picture
from enface.take.stored import Part, Take

SEED = 2
CLOSE_GREY = ("--ego-size", "240x240", "--camera-mm", 45, 25, -45)
EARLIER_CLIPS = 24  # three times the other day's


def unusual(work: Path) -> dict[str, Sitting]:
    seed = ["--seed", SEED]
    return {
        "Slipping, in changing light": Sitting(
            work / "unsteady", [*seed, "--slip-mm", 5], edits={"front": _relit, "ego": _relit}
        ),
        "Grey, sideways and close": Sitting(
            work / "odd-camera", [*seed, *CLOSE_GREY], edits={"ego": _grey_and_sideways}
        ),
    }


def recordings(work: Path, data: Path | None) -> list[bool]:
    usual, (unsteady, odd) = synthetic(work, SEED), unusual(work).items()
    known, tested = Take.open(unsteady[1].ready_take), Take.open(usual.ready_take)
    trained_s = known.times_s[known.frames_of(Part.TRAIN)]
    if np.isin(tested.times_s[tested.frames_of(Part.TEST)], trained_s).any():
        raise SystemExit(f"{known.path} is split differently, so training saw the test frames")
    scores = {
        "As usual": evaluated(usual.ready_avatar, usual.take)[0],
        unsteady[0]: evaluated(unsteady[1].ready_avatar, usual.take)[0],
        odd[0]: evaluated(odd[1].ready_avatar, odd[1].ready_take)[0],
    }
    error = scores["As usual"]["face_error"]["mean"]
    rows = {
        name: [
            *follows(each, 0.95),
            Figure("Face error ÷ usual", each["face_error"]["mean"] / error, highest=1.15),
            Figure("Sharpness", each["sharpness"]),
        ]
        for name, each in scores.items()
    }
    met = [show("Recorded", rows, across=True)]
    if data:
        met.append(show("Two takes", {"grid-s1": _two_takes(work, data)}, across=True))
    return met


def two_days(work: Path, data: Path) -> tuple[Sitting, Sitting, Path]:
    """The shorter take comes first, so its look is the avatar's, and the harder one to keep."""
    earlier = Sitting(work / "two-days", clips_in(data / REAL[1])[: 1 + EARLIER_CLIPS])
    return other_day(work, data), earlier, earlier.avatar


def _two_takes(work: Path, data: Path) -> list[Figure]:
    *days, avatar = two_days(work, data)
    first, second = (Take.open(day.ready_take) for day in days)
    if not avatar.exists():
        enface("train", first.path, second.path, "-o", avatar)
    scores, _ = evaluated(avatar, first.path)
    ghost = other_look(Acting(avatar, first.path), first, second)
    return [
        *follows(scores, 0.95),
        Figure("Sharpness", scores["sharpness"]),
        Figure("The second take's look, %", ghost, 1, highest=5),
    ]


def _relit(rgb: Picture, time_s: float) -> Picture:
    brightness, warmth = (math.sin(2 * math.pi * time_s / period_s) for period_s in (37, 23))
    gains = np.exp(0.25 * brightness + 0.1 * warmth * np.array([1, 0, -1]))
    return cv2.transform(rgb, np.diag(gains))


def _grey_and_sideways(rgb: Picture, _: float) -> Picture:
    grey = cv2.rotate(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.ROTATE_90_CLOCKWISE)
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
