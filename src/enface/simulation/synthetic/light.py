"""The room's light: a soft lamp that slowly moves and changes, and a fill from everywhere."""

from typing import NamedTuple

import numpy as np

from enface.arrays import Floats
from enface.simulation.synthetic.chance import stream
from enface.simulation.synthetic.curves import Drift
from enface.simulation.synthetic.surfaces import unit

_WARMTH = np.array([0.07, 0.0, -0.1])


class Light(NamedTuple):
    direction: Floats  # (3,) towards the lamp, along the frontal camera's axes
    lamp_rgb: Floats  # linear
    fill_rgb: Floats


class Lighting:
    def __init__(self, seed: int, duration_s: float) -> None:
        self._side = stream(seed, "lamp").uniform(-0.55, 0.55)
        self._drift = Drift(stream(seed, "light"), 4, 7, duration_s)

    def at(self, time_s: float) -> Light:
        across, up, warmth, strength = np.tanh(self._drift.at(time_s))
        direction = unit(np.array([self._side + 0.35 * across, -0.42 - 0.15 * up, -1]))
        lamp = 0.72 * (1 + 0.15 * strength) * (1 + _WARMTH * (0.3 + warmth))
        return Light(direction, lamp, 0.45 * (1 - 0.4 * _WARMTH))
