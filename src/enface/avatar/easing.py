"""Moving part of the way to a value, alike at any frame rate."""

import math

from enface.arrays import Floats


def eased[Value: (float, Floats)](
    present: Value, wanted: Value, step_s: float, time_constant_s: float
) -> Value:
    moved: Value = wanted + math.exp(-abs(step_s) / time_constant_s) * (present - wanted)
    return moved
