"""Frames that decode without an error but show blocks, smears or a covered lens."""

from collections.abc import Callable

import numpy as np
from scipy import ndimage

from enface.arrays import Booleans, Floats, Integers, Picture

WINDOW_S = 20.0  # frames are compared with their neighbours, as light and fit change slowly
# An odd frame differs by this many times the usual amount, and by this share of its brightness.
TIMES_USUAL = 2.5
BRIGHTNESS_SHARE = 0.1
# In multiples of that limit: a step that no face makes in one frame, and a look that none has.
SUDDEN, ALIEN = 0.4, 2.0


def garbled(
    frames: Integers, colours: Callable[[Integers], Picture], layout: Floats, rate: float
) -> Booleans:
    """Which frames' colours (N, P, C), seen at the same places (P, D) of a face, fit no light."""
    places = (layout - layout.mean(0)) / (layout.std(0) + 1e-6)
    shadings = np.column_stack([np.ones(len(places)), places, places**2])
    windows = map(colours, np.array_split(frames, max(1, round(len(frames) / rate / WINDOW_S))))
    oddness = np.concatenate([_oddness(window.astype(np.float32), shadings) for window in windows])
    # A wide turn or a grimace is odd too, and precious. But it comes and goes smoothly.
    before, after = np.diff(oddness, prepend=oddness[0]), -np.diff(oddness, append=oddness[-1])
    telling = (np.maximum(before, after) > SUDDEN) | (oddness > ALIEN)
    spoilt: Booleans = ndimage.binary_propagation(telling & (oddness > 1), mask=oddness > 1)
    return spoilt


def _oddness(colours: Floats, shadings: Floats) -> Floats:
    """For each frame, what no smooth light on the usual face explains. The limit is 1."""
    usual = np.median(colours, 0)
    errors = []
    for channel in range(colours.shape[2]):
        lit = np.linalg.qr(shadings * usual[:, channel, None])[0]
        errors.append(colours[..., channel] - colours[..., channel] @ lit @ lit.T)
    error = np.linalg.norm(errors, axis=0).mean(1)
    brightness = np.linalg.norm(colours, axis=2).mean(1)
    limit = np.maximum(TIMES_USUAL * np.median(error), BRIGHTNESS_SHARE * brightness) + 1e-6
    # A flat frame is explained well by flat light, but has lost the face's detail.
    flat = colours.std(1).mean(1) < 0.2 * usual.std(0).mean()
    return np.where(flat, 2 * ALIEN, error / limit)
