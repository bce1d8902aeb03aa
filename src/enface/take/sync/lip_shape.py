"""The shape of the lips as a cue, for a glasses view that the three openings do not explain.

A camera under a headset sees no eyes, which leaves one opening of the three. Lips that smile,
pucker or move sideways do not change that one either.
"""

from collections.abc import Iterator

import numpy as np

from enface.arrays import Floats
from enface.face.points import CHIN, FOREHEAD, INNER_LIPS, NOSE_BASE, OUTER_EYE_CORNERS, OUTER_LIPS
from enface.take.rows import Rows
from enface.take.sync.motion import MotionCue
from enface.take.sync.signals import Signal
from enface.take.trace import Trace

LIP_POINTS = [*OUTER_LIPS[::2], *INNER_LIPS[::2], CHIN]
CHUNK_FRAMES = 1000


class LipShapeCue(MotionCue):
    """Its frontal channels are the three leading principal components of the lips' motion."""

    band_s = (0.04, 0.2)  # lips change shape more slowly than eyes blink
    channel_weights = (1.0, 1.0, 1.0)
    chance_correlation = 0.6  # the lower band has fewer independent samples
    min_overlap_s = 10.0  # two similar sentences match, with no blinks to distinguish them

    def __init__(self, front: Trace, ego: Trace, lip_offsets: Floats) -> None:
        changes = Signal.of_frames(front.times_s, lip_offsets).band_passed(*self.band_s).values
        changes = np.nan_to_num(changes)
        axes = np.linalg.eigh(changes.T @ changes)[1][:, :-4:-1]
        # Scaled to the RMS displacement of one point, in eye spans like an opening.
        super().__init__(front, ego, lip_offsets @ axes / np.sqrt(len(LIP_POINTS)))


def create_motion_cues(
    front: Trace, ego: Trace, openings: Floats, lip_offsets: Floats | None
) -> Iterator[MotionCue]:
    """Yield the cue of the openings and then, if the lips move, the cue of their shape."""
    yield MotionCue(front, ego, openings)
    if lip_offsets is not None and (cue := LipShapeCue(front, ego, lip_offsets)).face_moves:
        yield cue


def measure_lip_offsets(points: Rows | Floats) -> Floats:
    """Return x and y of `LIP_POINTS` in the head's frame: (N, 478, 3) -> (N, 2 P) float32.

    The origin is the base of the nose, and the unit is the eye span. NaN rows stay NaN.
    """
    starts = range(0, len(points), CHUNK_FRAMES)
    return np.vstack([_project_lips(points[start : start + CHUNK_FRAMES]) for start in starts])


def _project_lips(points: Floats) -> Floats:
    left, right = OUTER_EYE_CORNERS
    origins = points[:, NOSE_BASE].mean(1)
    x_axes, y_axes = points[:, right] - points[:, left], origins - points[:, FOREHEAD]
    spans = np.linalg.norm(x_axes, axis=1, keepdims=True)
    x_axes /= spans
    y_axes -= x_axes * (x_axes * y_axes).sum(1, keepdims=True)
    y_axes /= np.linalg.norm(y_axes, axis=1, keepdims=True)
    offsets = (points[:, LIP_POINTS] - origins[:, None]) @ np.stack([x_axes, y_axes], axis=2)
    return np.asarray(offsets.reshape(len(points), -1) / spans, np.float32)
