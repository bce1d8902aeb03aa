"""Following the light: a few numbers read off the glasses view, which shade the texture."""

import math

import cv2
import numpy as np

from enface.arrays import Floats, Picture
from enface.avatar.easing import eased
from enface.avatar.file import PersonArrays
from enface.media.pictures import resized

LIGHTS = ("recorded", "follow")
CELLS = 8
SETTLING_S = 0.25  # so that speech, which moves a few cells' colours, does not flicker the light


def colours_of(crop: Picture) -> Floats:
    """(CELLS * CELLS * 3 + 1,): logarithms of the crop's coarse colours, and a one."""
    return np.append(np.log(resized(crop, (CELLS, CELLS)).astype(np.float32) + 4), np.float32(1))


class LightReader:
    """Reads one stream."""

    def __init__(self, weights: Floats, limits: Floats) -> None:
        self._weights, self._limits = weights, limits
        self.usual = np.zeros(weights.shape[1], np.float32)
        self._light, self._last_s = self.usual, -math.inf

    @classmethod
    def from_arrays(cls, arrays: PersonArrays) -> LightReader | None:
        weights, limits = arrays.light_weights, arrays.light_range
        return None if weights is None or limits is None else cls(weights, limits)

    def read(self, crop: Picture, time_s: float) -> Floats:
        seen = (colours_of(crop) @ self._weights).clip(*self._limits)
        self._light = eased(self._light, seen, time_s - self._last_s, SETTLING_S)
        self._last_s = time_s
        return self._light


def lit(texture: Picture, light: Floats, shadings: Floats) -> Picture:
    """Premultiplied RGBA under a light (L,), given how each of its numbers shades (L, n, n, 3)."""
    gains = np.ones((*shadings.shape[1:3], 4), np.float32)
    gains[..., :3] += np.tensordot(light, shadings, 1)
    return cv2.multiply(texture, cv2.resize(gains, texture.shape[:2]), dtype=cv2.CV_8U)
