"""The person's own head motion, as one endless loop and as a range."""

import numpy as np

from enface.arrays import Floats, Integers
from enface.face.points import eye_span
from enface.face.pose import REST_POSE
from enface.take.stored import Take

MOTION_RATE = 25.0
FADE_S = 1.0
LONGEST_S = 600.0
SEATED_SPANS = 0.75  # further from their usual place, the person was getting up or reaching


def motion_loop(takes: list[Take], chosen: list[Integers] | None = None) -> Floats:
    """Poses (N, 6) at `MOTION_RATE`, from the `chosen` frames of each take, or from all.

    Each recorded run fades into the next, the last into the first.
    """
    rate, chosen = MOTION_RATE, chosen or [np.arange(take.manifest.frames) for take in takes]
    runs = [
        run
        for take, frames in zip(takes, chosen, strict=True)
        for run in _runs(take, frames, takes[0].neutral)
    ]
    fade = min(round(FADE_S * rate), max(map(len, runs)) // 3)
    runs = [run[: round(LONGEST_S * rate)] for run in runs if len(run) >= 2 * fade]
    if fade < 2:
        return REST_POSE[None]
    runs = runs[: 1 + np.searchsorted(np.cumsum([len(run) for run in runs]), LONGEST_S * rate)]
    weight = (1 - np.cos(np.pi * (np.arange(fade)[:, None] + 0.5) / fade)) / 2
    pieces = []
    for run, following in zip(runs, runs[1:] + runs[:1], strict=True):
        pieces += [run[fade:-fade], (1 - weight) * run[-fade:] + weight * following[:fade]]
    return np.vstack(pieces, dtype=np.float32)


def pose_range(poses: Floats) -> Floats:
    return np.stack([poses.min(0), poses.max(0)])


def _runs(take: Take, frames: Integers, neutral: Floats) -> list[Floats]:
    poses, runs = take.poses_from(neutral, frames), []
    shifts = np.linalg.norm(poses[:, 3:5] - np.median(poses[:, 3:5], 0), axis=1)
    seated = frames[shifts <= max(SEATED_SPANS * eye_span(neutral), np.median(shifts))]
    for run in take.runs_in(seated):
        times_s = take.times_s[run]
        ticks_s = np.arange(times_s[0], times_s[-1] + 0.5 / MOTION_RATE, 1 / MOTION_RATE)
        axes = poses[np.searchsorted(frames, run)].T
        runs.append(np.column_stack([np.interp(ticks_s, times_s, axis) for axis in axes]))
    return runs
