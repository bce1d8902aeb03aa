"""Taking the jitter out of a stream of codes and poses, without dulling what is quick.

A change that is as small as the jitter is averaged away over a few frames. A larger one, such as
a blink or the closing of the lips, passes almost whole in the frame in which it comes.
"""

import math

import numpy as np

from enface.arrays import Floats

SETTLING_S = 0.12
CODE_JITTER = 0.5  # the length of the largest change of code that a still face shows
POSE_UNITS = np.array([1, 1, 1, 0.01, 0.01, 0.01])  # changes that look as large as one degree
POSE_JITTER = 1.0
FASTEST_POSE = 240.0  # units a second, so that the head glides when its pose jumps


class Steadier:
    def __init__(self, codes_too: bool) -> None:
        self._codes_too = codes_too
        self._last: tuple[Floats, Floats | None, float] | None = None

    def step(
        self, code: Floats, pose: Floats | None, time_s: float
    ) -> tuple[Floats, Floats | None]:
        if self._last and (step_s := time_s - self._last[2]) > 0:
            last_code, last_pose, _ = self._last
            if self._codes_too:
                code = last_code + _passed(code - last_code, CODE_JITTER, step_s)
            if pose is not None and last_pose is not None:
                move = _passed((pose - last_pose) / POSE_UNITS, POSE_JITTER, step_s)
                most = FASTEST_POSE * step_s
                pose = last_pose + POSE_UNITS * move * (most / max(most, math.hypot(*move)))
        self._last = code, pose, time_s
        return code, pose


def _passed(change: Floats, jitter: float, step_s: float) -> Floats:
    held = math.exp(-step_s / SETTLING_S) / (1 + float(change @ change) / jitter**2)
    return (1 - held) * change
