"""What a face is doing, as distances between its upright landmarks, in eye spans."""

import numpy as np

from enface.arrays import Floats
from enface.face.boundaries import BROWS, EYE_CORNERS, LANDMARK_COUNT
from enface.face.points import at_rest

X, Y = 0, 1
UPPER_LIDS, LOWER_LIDS = [61, 62, 63, 69, 70, 71], [65, 66, 67, 73, 74, 75]
# Along which axis, from the mean of which landmarks, and to the mean of which.
DISTANCES = {
    "jaw": (Y, [57], [15, 16, 17]),
    "lips": (Y, [89, 90, 91], [93, 94, 95]),
    "smile": (X, [76], [82]),
    "brows": (Y, BROWS, EYE_CORNERS),
    "blink": (Y, UPPER_LIDS, LOWER_LIDS),
    "gaze": (X, EYE_CORNERS, [96, 97]),
}
ACTIONS = tuple(DISTANCES)
LIP_GAP, LID_GAP = ACTIONS.index("lips"), ACTIONS.index("blink")


def _weights() -> Floats:
    weights = np.zeros((LANDMARK_COUNT, 2, len(ACTIONS)), np.float32)
    for action, (axis, start, end) in enumerate(DISTANCES.values()):
        weights[start, axis, action], weights[end, axis, action] = -1 / len(start), 1 / len(end)
    return weights


_WEIGHTS = _weights()


def actions(marks: Floats) -> Floats:
    """(..., 98, 2) -> (..., 6)"""
    return np.tensordot(marks, _WEIGHTS, 2)


def resting(marks: Floats, angles: Floats) -> Floats:
    """One person's face with the lips together and the eyes open, from frames (N, 98, 2).

    Only the half nearest to their usual pose counts, as a turn bends what the tracker sees.
    """
    turns = np.linalg.norm(angles[:, :2] - np.median(angles[:, :2], 0), axis=1)
    facing = marks[turns <= np.median(turns)]
    rest: Floats = np.median(facing[at_rest(actions(facing)[:, [LIP_GAP, LID_GAP]])], 0)
    return rest
