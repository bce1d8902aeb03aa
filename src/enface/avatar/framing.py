"""The square picture of a person, placed in a frame of any shape as a webcam would show them.

The square fills the frame's height, so only its sides can show a cut. Shoulders and hair that
reach a side are carried on past it, and curve down out of the frame.
"""

import cv2
import numpy as np

from enface.arrays import Floats, Picture
from enface.errors import EnfaceError

SIDES = range(64, 3841, 2)  # of a frame. Video encoders need even ones
# As shares of the square's side: the room for a shoulder, and the strip that lends it its look.
MARGIN_SHARE, STRIP_SHARE = 0.3, 0.08
SLOPE_RANGE = (0.4, 4.0)  # of the outline, where it meets the side
Area = tuple[slice, slice]


def check_frame_size(size: tuple[int, int] | None, default_side: int) -> tuple[int, int]:
    width, height = size or (default_side, default_side)
    if width not in SIDES or height not in SIDES:
        raise EnfaceError(
            f"--frame is {width}x{height}; give even numbers from {SIDES[0]} to {SIDES[-1]}"
        )
    return width, height


class Framing:
    def __init__(self, sample: Picture, size: tuple[int, int] | None = None) -> None:
        """`sample` is any RGBA picture of the person. With no `size`, the frame is the square."""
        side = len(sample)
        self.size = width, height = check_frame_size(size, side)
        self._scale = height / side
        self._margin = round(MARGIN_SHARE * side) if width > height else 0
        x, y = _carried_on(sample[..., 3], self._margin)[..., ::-1].copy()
        self._left = x, y
        x, y = _carried_on(sample[:, ::-1, 3], self._margin)
        self._right = side - 1 - x, y

    def placed(self, person: Picture) -> tuple[Picture, Area]:
        """Premultiplied RGBA -> the same at the frame's scale, and where in the frame it lies."""
        if person.shape[1::-1] == self.size:
            return person, np.s_[:, :]
        if self._margin:
            left, right = (
                cv2.remap(person, *places, cv2.INTER_LINEAR) for places in (self._left, self._right)
            )
            person = cv2.hconcat([left, person, right])
        width = round(person.shape[1] * self._scale)
        method = cv2.INTER_CUBIC if self._scale > 1 else cv2.INTER_AREA
        large = cv2.resize(person, (width, self.size[1]), interpolation=method)
        spare = self.size[0] - width
        if spare < 0:
            return large[:, -spare // 2 :][:, : self.size[0]], np.s_[:, :]
        return large, np.s_[:, spare // 2 : spare // 2 + width]


def _carried_on(alpha: Picture, margin: int) -> Floats:
    """Places (2, side, margin) in the square for the columns beyond its left, nearest first."""
    side = len(alpha)
    strip = round(STRIP_SHARE * side)
    heights = alpha[:, [0, strip]].sum(0) / 255
    slope = np.clip((heights[1] - heights[0]) / strip, *SLOPE_RANGE)
    rows, beyond = np.indices((side, margin))
    beyond += 1
    swing = np.abs((beyond - 1 + strip) % (2 * strip) - strip)  # to and fro across the strip
    inside = swing * (SLOPE_RANGE[0] / slope) ** 2  # a steep outline would come back as spikes
    fall = slope * (beyond + inside) + side * (beyond / max(margin, 1)) ** 4
    return np.array([inside, rows - fall], np.float32)
