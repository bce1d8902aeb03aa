"""Lenses. Cameras look along +z, with x to the right of their picture and y down."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from enface.arrays import Floats


class Lens(Protocol):
    @property
    def size(self) -> tuple[int, int]: ...

    def project(self, points_mm: Floats) -> Floats:
        """Camera-fixed points (V, 3) -> pixel x, y and depth (V, 3); NaN where out of sight."""

    def rays(self) -> Floats:
        """The unit direction (H, W, 3) that each pixel looks in."""


@dataclass(frozen=True)
class Pinhole:
    size: tuple[int, int]
    vertical_view_deg: float

    @property
    def focal_px(self) -> float:
        return float(self.size[1] / 2 / np.tan(np.radians(self.vertical_view_deg / 2)))

    def project(self, points_mm: Floats) -> Floats:
        depth = np.where(points_mm[:, 2:] > 1, points_mm[:, 2:], np.nan)
        return np.hstack([points_mm[:, :2] * (self.focal_px / depth) + _centre(self.size), depth])

    def rays(self) -> Floats:
        offsets = _offsets(self.size)
        rays = np.dstack([offsets, np.full(offsets.shape[:2], self.focal_px)])
        unit: Floats = rays / np.linalg.norm(rays, axis=-1, keepdims=True)
        return unit


@dataclass(frozen=True)
class Fisheye:
    """Equidistant, and 180 degrees across the diagonal like the paper's camera."""

    size: tuple[int, int]

    @property
    def focal_px(self) -> float:
        return float(np.hypot(*self.size) / np.pi)

    def project(self, points_mm: Floats) -> Floats:
        off_axis = np.hypot(points_mm[:, 0], points_mm[:, 1]).clip(1e-6)
        angle = np.arctan2(off_axis, points_mm[:, 2])
        # Far behind the lens, a triangle's corners would land on opposite sides of the picture.
        angle[angle > np.radians(115)] = np.nan
        xy = points_mm[:, :2] * (self.focal_px * angle / off_axis)[:, None] + _centre(self.size)
        return np.column_stack([xy, np.hypot(off_axis, points_mm[:, 2])])

    def rays(self) -> Floats:
        offsets = _offsets(self.size)
        radius = np.linalg.norm(offsets, axis=-1, keepdims=True).clip(1e-6)
        angle = radius / self.focal_px
        return np.dstack([offsets / radius * np.sin(angle), np.cos(angle)])


def _centre(size: tuple[int, int]) -> Floats:
    centre: Floats = (np.array(size) - 1) / 2
    return centre


def _offsets(size: tuple[int, int]) -> Floats:
    grid: Floats = np.dstack(np.meshgrid(np.arange(size[0]), np.arange(size[1]))) - _centre(size)
    return grid
