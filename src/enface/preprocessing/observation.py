"""One frame at the working size, and what anatomy says about each of its pixels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from enface.arrays import Floats, Picture
from enface.preprocessing.filters import apply_ramp
from enface.preprocessing.head_frame import HeadFrame


@dataclass(frozen=True)
class Observation:
    """The regions are (H, W) weights from 0 to 1. Their dimensions are in eye spans."""

    rgb: Picture
    head: HeadFrame
    coordinates: Floats  # (H, W, 2): head coordinates
    skull: Floats  # the face, and an ellipse that is smaller than an adult's skull
    chest: Floats  # the neck and chest of an upright person with narrow shoulders
    shoulder_lift: float = 0.0  # how much higher the shoulders are than an upright person's

    @classmethod
    def create(cls, rgb: Picture, head: HeadFrame, shoulder_lift: float = 0.0) -> Self:
        coordinates = head.compute_coordinates((rgb.shape[1], rgb.shape[0]))
        x, y = cv2.split(coordinates)
        x = abs(x)
        height = (y + 0.2) / 1.1
        skull = apply_ramp(
            (x / 0.8) ** 2 + height * height * np.where(height < 0, -height, 1), 1.0, 0.7
        )
        head.fill_face(skull, 1)
        chest = apply_ramp(np.minimum(y - 1.65 - 0.35 * x * x, 1.6 - x), 0, 0.2)
        neck = apply_ramp(np.minimum(0.35 - x, y), 0, 0.1)
        return cls(rgb, head, coordinates, skull, np.maximum(chest, neck), shoulder_lift)

    @cached_property
    def torso(self) -> Floats:
        """Where the outline is that of the shoulders and arms."""
        x, y = cv2.split(self.coordinates)
        return apply_ramp(y + self.shoulder_lift + 0.8 * (abs(x) - 0.8).clip(0, 1), 0.6, 1.0)

    @cached_property
    def shoulders(self) -> Floats:
        """The torso without the corners between the neck and the shoulders."""
        return np.asarray(self.torso * apply_ramp(abs(self.coordinates[..., 0]), 0.85, 1.2))

    @property
    def sleeves(self) -> Floats:
        return apply_ramp(self.coordinates[..., 1], 1.0, 1.4)

    @property
    def collar(self) -> Floats:
        """The cone below the jaw, where a collar or long hair may rest."""
        x, y = cv2.split(self.coordinates)
        return apply_ramp(y - np.maximum(0.8, 0.1 + 1.2 * abs(x)), 0, 0.2)

    @property
    def accessories(self) -> Floats:
        """The region around the face that glasses and their camera can reach."""
        x, y = cv2.split(self.coordinates)
        return apply_ramp(np.maximum(abs(x) - 1.6, abs(y - 0.2) - 0.7), 0.1, 0)

    @property
    def crown(self) -> Floats:
        """The region above the forehead."""
        return apply_ramp(self.coordinates[..., 1], -0.8, -1.0)
