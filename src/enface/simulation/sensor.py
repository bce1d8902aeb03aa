"""What a cheap camera does to light and to sound."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from enface.arrays import Floats, Picture

METERED_LEVEL = 118.0
SETTLING_S = 0.8
GAIN_RANGE = (0.6, 2.0)
NOISE_SPREAD = 32.0  # the standard deviation of the stored noise, about a level of 128
NOISE_MARGIN_PX = 128
MICROPHONE_NOISE = 0.002  # of full scale


class Quality(NamedTuple):
    blur_px: float  # standard deviation, in a picture 480 high
    noise_levels: float  # standard deviation, at a gain of 1
    correction: float  # the share of an exposure error that the camera takes out


GLASSES_CAMERA = Quality(blur_px=0.9, noise_levels=3.0, correction=0.7)
WEBCAM = Quality(blur_px=0.5, noise_levels=1.5, correction=0.3)


class Sensor:
    """Blur, auto-exposure and noise, for frames in order."""

    def __init__(
        self, size: tuple[int, int], rate: float, quality: Quality, random: np.random.Generator
    ) -> None:
        self._quality = quality
        self._random = random
        self._blur_px = quality.blur_px * min(size) / 480
        self._follow = 1 - np.exp(-1 / rate / SETTLING_S)
        self._gain: float | None = None
        # Fresh noise would cost more than the rest of a frame: each takes a window of this.
        shape = (size[1] + NOISE_MARGIN_PX, size[0] + NOISE_MARGIN_PX, 3)
        grain = 0.8 * random.standard_normal((*shape[:2], 1), np.float32)
        grain = grain + 0.6 * random.standard_normal(shape, np.float32)
        self._noise = np.rint(128 + NOISE_SPREAD * grain).clip(0, 255).astype(np.uint8)

    def expose(self, scene: Picture) -> Picture:
        error = METERED_LEVEL / max(float(scene[::8, ::8].mean()), 1)
        wanted = float(np.clip(error**self._quality.correction, *GAIN_RANGE))
        gain = wanted if self._gain is None else self._gain
        self._gain = gain + self._follow * (wanted - gain)
        top, left = self._random.integers(NOISE_MARGIN_PX, size=2)
        noise = self._noise[top : top + scene.shape[0], left : left + scene.shape[1]]
        weight = gain * self._quality.noise_levels / NOISE_SPREAD
        blurred = cv2.GaussianBlur(scene, (0, 0), self._blur_px)
        return cv2.addWeighted(blurred, gain, noise, weight, -128 * weight)


def overheard(sound: Iterable[Floats], random: np.random.Generator) -> Iterator[Floats]:
    """Stereo blocks as a second, mono microphone records them, with its own gain and hiss."""
    gain = random.uniform(0.5, 0.9)
    for block in sound:
        heard = gain * block.mean(0) + random.normal(0, MICROPHONE_NOISE, block.shape[1])
        yield np.tile(heard.clip(-1, 1), (2, 1))
