"""Textured triangle meshes, and the geometry that they are all built with."""

from dataclasses import dataclass
from enum import Enum, auto

import numba
import numpy as np

from enface.arrays import Booleans, Floats, Integers


class Place(Enum):
    """Where a surface is, which decides what moves it and what shades it."""

    BODY = auto()
    EYE = auto()
    MOUTH = auto()
    GLASSES = auto()


@dataclass(frozen=True)
class Surface:
    points: Floats  # (V, 3), head-fixed
    triangles: Integers  # (T, 3), anticlockwise from outside
    texture: Floats  # (H, W, 3) sRGB from 0 to 255, or one colour (3,)
    uv: Floats | float = 0.5  # (V, 2), from 0 to 1 across and down the texture
    gloss: Floats | float = 0.0  # (V,): the brightness of a highlight, from 0 to 1
    morphs: Floats | None = None  # (52, V, 3): how far each face unit moves the points
    follows_head: Floats | float = 1.0  # (V,): 0 stays with the shoulders
    two_sided: Booleans | bool = False  # (V,)
    place: Place = Place.BODY


def ramp(value: Floats | float, start: Floats | float, end: Floats | float) -> Floats:
    """Eases from 0 at `start` to 1 at `end`, whichever is the larger."""
    share = np.clip((value - start) / (end - start), 0, 1)
    eased: Floats = share * share * (3 - 2 * share)
    return eased


def unit(vectors: Floats) -> Floats:
    result: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)
    return result


def blend(under: Floats, over: Floats | tuple[int, int, int], cover: Floats) -> Floats:
    """Colours (..., 3) with another laid over them by `cover` (...)."""
    mixed: Floats = under + (np.asarray(over, np.float32) - under) * cover[..., None]
    return mixed


def split_quads(quads: Integers) -> Integers:
    return np.concatenate([quads[:, [0, 1, 2]], quads[:, [0, 2, 3]]])


def sheet(grid: Floats) -> tuple[Floats, Integers]:
    """The points and triangles of grids (..., rows, columns, 3).

    From outside, rows follow each other downwards and columns to the right.
    """
    index = np.arange(grid.size // 3).reshape(grid.shape[:-1])
    corners = [index[..., :-1, :-1], index[..., 1:, :-1], index[..., 1:, 1:], index[..., :-1, 1:]]
    return grid.reshape(-1, 3), split_quads(np.stack(corners, -1).reshape(-1, 4))


def sheet_uv(rows: int, columns: int) -> Floats:
    """Texture coordinates (rows * columns, 2) that stretch a texture over a sheet."""
    return np.dstack(np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows))).reshape(
        -1, 2
    )


def globe(rows: int, columns: int) -> Floats:
    """A grid of directions from the top down, and around from the back through the front."""
    polar = np.linspace(0, np.pi, rows)[:, None]
    around = np.linspace(-np.pi, np.pi, columns)
    x, z = np.sin(polar) * np.sin(around), -np.sin(polar) * np.cos(around)
    return np.dstack([x, np.broadcast_to(-np.cos(polar), x.shape), z])


def tube(path: Floats, radius_mm: Floats | float, across: Floats, sides: int = 6) -> Floats:
    """A grid around `path` (N, 3), which must nowhere run along the direction `across`."""
    along = unit(np.gradient(path, axis=0))
    first = unit(np.cross(along, across))
    angles = np.linspace(0, 2 * np.pi, sides + 1)[:, None]
    ring = first[:, None] * np.cos(angles) + np.cross(first, along)[:, None] * np.sin(angles)
    grid: Floats = path[:, None] + ring * np.reshape(radius_mm, (-1, 1, 1))
    return grid


@numba.njit(cache=True, nogil=True, inline="always")
def face_normal(points: Floats, a: int, b: int, c: int, axis: int) -> float:
    """One component of a triangle's outward normal, whose length is twice its area."""
    i, j = (axis + 1) % 3, (axis + 2) % 3
    forward = (points[b, i] - points[a, i]) * (points[c, j] - points[a, j])
    cross: float = forward - (points[b, j] - points[a, j]) * (points[c, i] - points[a, i])
    return cross


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def vertex_normals(points: Floats, triangles: Integers) -> Floats:
    """Unit outward normals (V, 3); zero for a vertex in no triangle."""
    normals = np.zeros_like(points)
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        for k in range(3):
            cross = face_normal(points, a, b, c, k)
            normals[a, k] += cross
            normals[b, k] += cross
            normals[c, k] += cross
    for v in range(len(normals)):
        length = np.sqrt(normals[v, 0] ** 2 + normals[v, 1] ** 2 + normals[v, 2] ** 2) + 1e-12
        for k in range(3):
            normals[v, k] /= length
    return normals
