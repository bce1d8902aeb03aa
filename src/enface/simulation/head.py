"""A tracked face as a solid head, in head-fixed millimetres."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import Delaunay

from enface.arrays import Floats, Integers
from enface.face.points import (
    CHIN,
    FOREHEAD,
    INNER_LIPS,
    MESH_POINT_COUNT,
    OUTER_EYE_CORNERS,
    OUTLINE,
    RIGID,
    eye_span,
)
from enface.face.pose import expressions, fit_neutral, fit_pose, pivot, posed

EYE_SPAN_MM = 90.0
# Rings beyond the outline: how far each lies outwards and back, and how far down the neck.
RINGS_MM = ((8.0, 8.0, 8.0), (16.0, 35.0, 45.0), (16.0, 110.0, 100.0))
NECK_AXIS_MM, NECK_RADIUS_MM = 75.0, 55.0
LIP_ONSET_MM = (42.0, 62.0)  # y, from the tip of the nose to the upper lip
SMOOTHING_FRAMES = 3  # on each side
SHAPE_SPREAD_FRAMES = 1.5
JITTER_MM = 1.0  # a head that moves further than this between frames really moves


class Moment(NamedTuple):
    pose: Floats  # (6,): carries head-fixed millimetres to the clip's pixels
    vertices_mm: Floats  # (V, 3)
    texture_px: Floats  # (V, 2): where the frame shows each vertex


class Head:
    def __init__(self, samples: Floats) -> None:
        """`samples` (N, 478, 3) are tracked points, from pictures of any size."""
        centred = samples - samples[:, RIGID].mean(1, keepdims=True)
        self._neutral = _levelled(fit_neutral(centred / eye_span(samples)[:, None, None]))
        outline = self._neutral[OUTLINE, :2] - self._neutral[OUTLINE, :2].mean(0)
        outwards = outline / np.linalg.norm(outline, axis=1, keepdims=True)
        on_jaw = np.interp(outwards[:, 1:], (0.0, 0.35), (0, 1))
        self._ring_offsets = np.array(
            [
                (1 - on_jaw) * np.column_stack([outwards * out, np.full(len(OUTLINE), back)])
                + on_jaw * (self._neck(down) - self._neutral[OUTLINE])
                for out, back, down in RINGS_MM
            ]
        )
        # Tracked depth is a guess that wavers, and the side view shows it as sideways motion.
        # Above the mouth no expression changes depth, so there the neutral face's is kept.
        self._freedom = np.ones((MESH_POINT_COUNT, 3))
        self._freedom[:, 2] = np.interp(self._neutral[:MESH_POINT_COUNT, 1], LIP_ONSET_MM, (0, 1))
        self.triangles = _triangles(self._neutral, outwards)

    def _neck(self, down_mm: float) -> Floats:
        """A point (36, 3) on the neck's cylinder for each one of the outline."""
        outline = self._neutral[OUTLINE]
        across = outline[:, 0] / np.abs(outline[:, 0]).max()
        depth = NECK_AXIS_MM - NECK_RADIUS_MM * np.sqrt(1 - across**2)
        return np.column_stack([across * NECK_RADIUS_MM, outline[:, 1] + down_mm, depth])

    def moment(self, window: Floats, middle: int) -> Moment:
        """The head in frame `middle` of `window` (N, 478, 3), steadied by the frames around it.

        The texture is projected onto the steadied shape, so a blink loses none of its speed.
        """
        found = ~np.isnan(window[:, 0, 0])
        points, frames_away = window[found], np.flatnonzero(found) - middle
        own = window[middle]
        moved = np.linalg.norm((points - own)[:, RIGID, :2].mean(1), axis=1)
        moved_mm = moved * EYE_SPAN_MM / eye_span(own)
        near = np.exp(-0.5 * (frames_away / SHAPE_SPREAD_FRAMES) ** 2)
        still = near * np.exp(-0.5 * (moved_mm / JITTER_MM) ** 2)
        pose = np.average(fit_pose(points, self._neutral), 0, still)
        face = np.average(expressions(points, self._neutral), 0, near)[:MESH_POINT_COUNT]
        texture_px = posed(self._with_rings(face), pose, pivot(self._neutral))[:, :2]
        rest = self._neutral[:MESH_POINT_COUNT]
        return Moment(pose, self._with_rings(rest + (face - rest) * self._freedom), texture_px)

    def _with_rings(self, face: Floats) -> Floats:
        return np.vstack([face, *(face[OUTLINE] + self._ring_offsets)])


def _levelled(face: Floats) -> Floats:
    """A face (478, 3) in any pose and unit -> head-fixed millimetres."""
    left, right = face[OUTER_EYE_CORNERS]
    back = np.cross(right - left, face[CHIN] - face[FOREHEAD])
    axes = np.array([right - left, np.cross(back, right - left), back])
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    level: Floats = (face - (left + right) / 2) @ axes.T * (EYE_SPAN_MM / eye_span(face))
    return level


def _triangles(neutral: Floats, outwards: Floats) -> Integers:
    """Join the points with the mouth open, so that no triangle spans both lips' flesh."""
    flat = neutral[:MESH_POINT_COUNT, :2].copy()
    upper_lip, lower_lip = INNER_LIPS[:11], INNER_LIPS[11:]
    below = flat[:, 1] > np.interp(flat[:, 0], *flat[upper_lip].T)
    below[upper_lip], below[lower_lip] = False, True
    flat[below, 1] += 6 * np.exp(-((flat[below, 0] / 25) ** 2))
    rings = [flat[OUTLINE] + outwards * 12 * (ring + 1) for ring in range(len(RINGS_MM))]
    flat = np.vstack([flat, *rings])
    triangles: Integers = Delaunay(flat).simplices
    inside: Integers = triangles[triangles.min(1) < len(flat) - len(OUTLINE)]
    return inside
