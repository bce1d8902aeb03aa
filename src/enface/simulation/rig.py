"""Where the glasses hold their camera, and how they slip."""

import cv2
import numpy as np

from enface.arrays import Floats
from enface.simulation.subject import Mount
from enface.simulation.synthetic.curves import Drift

AIM_MM = np.array([8.0, 38.0, -8.0])  # for a camera on the +x side; mirrored for the other
EARS_MM = np.array([0.0, 0.0, 80.0])  # slipping glasses turn about the point between the ears
SLIP_PERIOD_S = 8.0
SLIP_SPREAD_RAD = (2.0, 0.6)  # around the face, and towards or away from it


class Rig:
    def __init__(
        self,
        camera_mm: tuple[float, float, float],
        slip_mm: float,
        duration_s: float,
        random: np.random.Generator,
        slip_deg: float = 0.0,
    ) -> None:
        self._position_mm = np.array(camera_mm, float)
        self._axes = _looking(AIM_MM * (np.sign(camera_mm[0]), 1, 1) - self._position_mm)
        self._slip_mm = slip_mm
        self._first_bearing = random.uniform(0, 2 * np.pi)
        self._drift = Drift(random, 2, SLIP_PERIOD_S, duration_s)
        self._slip_rad, self._first_axis = np.radians(slip_deg), random.uniform(0, 2 * np.pi)
        self._axis_drift = Drift(random, 2, SLIP_PERIOD_S, duration_s)

    def mount(self, time_s: float) -> Mount:
        slip_mm = self._slip_mm * _direction(self._drift.at(time_s), self._first_bearing)
        turn = self._slip_rad * _direction(self._axis_drift.at(time_s), self._first_axis)
        lever_mm = self._position_mm - EARS_MM
        tilt = cv2.Rodrigues(np.cross(lever_mm, slip_mm) / (lever_mm @ lever_mm))[0]
        return Mount(
            self._position_mm + slip_mm, cv2.Rodrigues(turn)[0] @ self._axes @ tilt.T, slip_mm
        )


def _direction(drift: Floats, first_bearing: float) -> Floats:
    # Angles wander, not a vector: one that passed near zero would flip its direction.
    bearing, depth = drift * SLIP_SPREAD_RAD + (first_bearing, 0)
    return np.array(
        [np.cos(bearing) * np.cos(depth), np.sin(bearing) * np.cos(depth), np.sin(depth)]
    )


def _looking(towards: Floats) -> Floats:
    """The axes of an upright camera."""
    right = np.cross((0, 1, 0), towards)
    axes = np.array([right, np.cross(towards, right), towards])
    unit: Floats = axes / np.linalg.norm(axes, axis=1, keepdims=True)
    return unit
