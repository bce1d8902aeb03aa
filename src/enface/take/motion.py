"""The head's motion through a take."""

import numpy as np
from scipy.ndimage import median_filter
from scipy.signal import savgol_filter

from enface.arrays import Booleans, Floats, Integers
from enface.face.points import eye_span
from enface.face.pose import fit_neutral, fit_pose
from enface.take.rows import Rows
from enface.take.stored import chunks, spread

NEUTRAL_FRAMES = 2_000
SMOOTHING_S = 0.28  # takes out the tracker's jitter and keeps a nod
CUT_SPANS = 0.04  # a sudden step of this many eye spans is a cut, not a movement


def fit_head(points: Rows) -> tuple[Floats, Floats]:
    """The neutral face (478, 3), and the tracked pose of each frame (N, 6)."""
    frames = np.arange(len(points))
    neutral = fit_neutral(points[spread(frames, NEUTRAL_FRAMES)])
    return neutral, np.vstack([fit_pose(points[chunk], neutral) for chunk in chunks(frames)])


def find_runs(poses: Floats, neutral: Floats, follows_on: Booleans) -> Integers:
    """Number the stretches with no cut. `follows_on` is false after a dropped frame."""
    per_unit = np.array([np.radians(0.5)] * 3 + [1 / eye_span(neutral)] * 2 + [0.5])
    steps = np.diff(poses, axis=0, prepend=poses[:1]) * per_unit
    sudden = np.linalg.norm(steps - median_filter(steps, (5, 1)), axis=1) > CUT_SPANS
    starts = sudden | ~follows_on
    starts[0] = False
    return np.cumsum(starts, dtype=np.int32)


def smoothed(poses: Floats, runs: Integers, rate: float) -> Floats:
    window = max(5, round(SMOOTHING_S * rate) | 1)
    pieces = np.split(poses, np.flatnonzero(np.diff(runs)) + 1)
    return np.vstack(
        [savgol_filter(p, window, 2, axis=0) if len(p) >= window else p for p in pieces],
        dtype=np.float32,
    )
