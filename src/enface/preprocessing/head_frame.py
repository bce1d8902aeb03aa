"""Coordinates that move with the head.

The origin is the center of the skull at eye level, the unit is the eye span, and y points down.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from enface.arrays import Floats
from enface.face.points import FOREHEAD, OUTLINE, eye_span

TEMPLES = [127, 356]
NOSE_BASE_CENTER = 2
SKULL_DEPTH_SPANS = 0.25  # from the temples back to the center of the skull
ROLL_FADE_SPANS = (1.0, 2.0)  # between these y values, the head's roll fades out
# The left, top, right and bottom of the region that models in head coordinates cover.
EXTENT_SPANS = (-5.0, -3.0, 5.0, 6.0)


@dataclass(frozen=True)
class HeadFrame:
    """The head's position in one image, in pixels."""

    center: Floats  # (2,)
    span: float
    roll_rad: float
    face_outline: Floats  # (36, 2)

    @classmethod
    def from_landmarks(cls, landmarks: Floats) -> Self:
        """`landmarks` is (478, 3), in pixels."""
        left, right = landmarks[TEMPLES]
        backward = np.cross(right - left, landmarks[NOSE_BASE_CENTER] - landmarks[FOREHEAD])
        span = float(eye_span(landmarks))
        center = (left + right) / 2 + SKULL_DEPTH_SPANS * span * backward / np.linalg.norm(backward)
        roll_rad = float(np.arctan2(right[1] - left[1], right[0] - left[0]))
        return cls(center[:2], span, roll_rad, landmarks[OUTLINE, :2])

    def compute_coordinates(self, size: tuple[int, int]) -> Floats:
        """Return the head coordinates (H, W, 2) of each pixel of an image of `size`."""
        x = ((np.arange(size[0]) - self.center[0]) / self.span).astype(np.float32)
        y = ((np.arange(size[1]) - self.center[1]) / self.span).astype(np.float32)[:, None]
        roll_rad = np.interp(y, ROLL_FADE_SPANS, (self.roll_rad, 0)).astype(np.float32)
        cos, sin = np.cos(roll_rad), np.sin(roll_rad)
        return np.asarray(cv2.merge([cos * x + sin * y, cos * y - sin * x]))

    def fill_face(self, image: Floats, value: float) -> None:
        """Set the inside of the face to `value`, less a margin for landmark error."""
        middle = self.face_outline.mean(0)
        corners = np.rint(middle + 0.88 * (self.face_outline - middle)).astype(np.int32)
        cv2.fillPoly(image, [corners], (value,))
