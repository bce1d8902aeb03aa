"""Soft shadows, from the directions in which each vertex can see out, found once."""

import numpy as np

from enface.arrays import Floats, Integers
from enface.face.raster import nearest_triangles
from enface.simulation.synthetic.surfaces import unit, vertex_normals

_DIRECTION_COUNT = 48
_TEXEL_MM = 2.0
_REACH_MM = 300  # from the eyes; nothing further off casts or takes a shadow
_LAMP_FOCUS = 14  # larger for a smaller lamp and harder shadows


class Shadows:
    def __init__(self, shapes: list[Floats], triangles: Integers) -> None:
        """`shapes` (V, 3) are expressions; skin that any of them bares counts as in the open."""
        self._directions = _spiral(_DIRECTION_COUNT)
        views = [_open_directions(points, triangles, self._directions) for points in shapes]
        self._open = np.max([clear for clear, _ in views], 0)
        self.fill: Floats = np.max([share for _, share in views], 0)  # (V,) from 0 to 1

    def lamp(self, direction: Floats) -> Floats:
        """The share (V,) of a lamp in `direction` that reaches each vertex."""
        weights = np.exp(_LAMP_FOCUS * (self._directions @ direction))
        # Not a matrix product: that would wake the linear algebra library's threads every frame.
        share: Floats = np.einsum("vd,d->v", self._open, (weights / weights.sum()).astype("f4"))
        return share


def _spiral(count: int) -> Floats:
    """Evenly spread directions (count, 3), leaving out those straight behind the head."""
    z = np.linspace(-1, 0.6, 2 * count + 1)[1::2]
    angle, radius = np.arange(count) * np.pi * (3 - 5**0.5), np.sqrt(1 - z**2)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle), z])


def _open_directions(
    points: Floats, triangles: Integers, directions: Floats
) -> tuple[Floats, Floats]:
    """Which directions are clear (V, D), and the share (V,) of light from all round they admit."""
    normals = vertex_normals(points, triangles)
    lifted = points + normals * _TEXEL_MM  # or a surface would shade itself
    side = int(2 * _REACH_MM / _TEXEL_MM)
    clear = np.empty((len(points), len(directions)), np.float32)
    for index, direction in enumerate(directions):
        across = unit(np.cross(direction, (0, 1, 0)))
        axes = np.column_stack(
            [across / _TEXEL_MM, np.cross(direction, across) / _TEXEL_MM, -direction]
        )
        _, depth = nearest_triangles(
            points @ axes + (side / 2, side / 2, 0), triangles, (side, side)
        )
        x, y, z = (lifted @ axes + (side / 2, side / 2, 0)).T
        row, column = (np.rint(c).astype(int).clip(0, side - 1) for c in (y, x))
        inside = np.maximum(np.abs(x - column), np.abs(y - row)) < 1
        clear[:, index] = np.where(inside, (1 + (depth[row, column] - z + 1) / 3).clip(0, 1), 1)
    facing = (normals @ directions.T).clip(0) + 1e-3
    return clear, ((clear * facing).sum(1) / facing.sum(1)).astype(np.float32)
