"""Turning lit, textured triangles into a picture.

Colours are packed into one integer each, and indices are unsigned, which spares numba's check for
negative ones: these loops are most of the time that a simulation takes.
"""

from typing import Any, NamedTuple

import numba
import numpy as np

from enface.arrays import Floats, Integers, Picture
from enface.face.raster import NOTHING, corner_weights, nearest_triangles

_CREASE_MM = 2.5  # a larger step in depth within a pixel is an edge


class Painted(NamedTuple):
    screen: Floats  # (V, 3), as the rasteriser takes them
    triangles: Integers  # (T, 3)
    # (V, 6): x and y in the atlas, the gains of its red, green and blue, and a highlight to add.
    paint: Floats
    surface_of: Integers  # (V,)


def draw(mesh: Painted, atlas: Picture, size: tuple[int, int], smooth_edges: bool) -> Picture:
    """An RGBA picture with straight alpha."""
    width, height = size
    picture = np.zeros((height, width, 4), np.uint8)
    x, y, depth = mesh.screen.T
    left, top = int(max(np.nanmin(x, initial=width), 0)), int(max(np.nanmin(y, initial=height), 0))
    right = int(min(np.nanmax(x, initial=0) + 2, width))
    if right <= left or top >= height:
        return picture
    samples = 2 if smooth_edges else 1  # across a pixel
    screen = np.empty((len(x), 3), np.float32)
    screen.T[:] = (x - left + 0.5) * samples - 0.5, (y - top + 0.5) * samples - 0.5, depth
    window = ((right - left) * samples, (height - top) * samples)
    nearest, depths = nearest_triangles(screen, mesh.triangles, window)
    pixels = np.zeros((height - top, right - left), np.uint32)
    texels = atlas.view(np.uint32)[..., 0]
    if smooth_edges:
        _shade_smoothly(screen, *mesh[1:], texels, nearest, depths, pixels)
    else:
        _shade(screen, mesh.triangles, mesh.paint, texels, nearest, pixels)
    picture.view(np.uint32)[top:, left:right, 0] = pixels
    return picture


@numba.njit(cache=True, nogil=True, inline="always")
def _between(first: int, second: int, share: int) -> int:
    """Mixes two colours, red and blue in one multiplication. `share` is out of 256."""
    red_blue = ((first & 0xFF00FF) * (256 - share) + (second & 0xFF00FF) * share) >> 8
    green = ((first & 0xFF00) * (256 - share) + (second & 0xFF00) * share) >> 8
    return (red_blue & 0xFF00FF) | (green & 0xFF00)


@numba.njit(cache=True, nogil=True, inline="always")
def _paint_at(
    screen: Floats, triangles: Integers, paint: Floats, index: int, x: int, y: int
) -> tuple[int, int, int, int, int, int]:
    """A triangle's paint at a sample, in 65536ths."""
    t = np.uintp(index)
    corners: Any = np.uintp(triangles[t, 0]), np.uintp(triangles[t, 1]), np.uintp(triangles[t, 2])
    a, b, c = corners
    u, v, w = corner_weights(screen, a, b, c, x, y)

    def mixed(k: int) -> int:
        return int((u * paint[a, k] + v * paint[b, k] + w * paint[c, k]) * np.float32(65536))

    return mixed(0), mixed(1), mixed(2), mixed(3), mixed(4), mixed(5)


@numba.njit(cache=True, nogil=True, inline="always")
def _colour(texels: Integers, x: int, y: int, red: int, green: int, blue: int, shine: int) -> int:
    column = np.uintp(min(max(x >> 16, 0), texels.shape[1] - 2))
    row, one = np.uintp(min(max(y >> 16, 0), texels.shape[0] - 2)), np.uintp(1)
    upper = _between(texels[row, column], texels[row, column + one], x >> 8 & 255)
    lower = _between(texels[row + one, column], texels[row + one, column + one], x >> 8 & 255)
    texel = _between(upper, lower, y >> 8 & 255)

    def lit(level: int, gain: int) -> int:
        return min(max((level & 255) * gain + shine >> 16, 0), 255)

    return lit(texel, red) | lit(texel >> 8, green) << 8 | lit(texel >> 16, blue) << 16


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _shade(
    screen: Floats,
    triangles: Integers,
    paint: Floats,
    texels: Integers,
    nearest: Integers,
    pixels: Integers,
) -> None:
    """One sample a pixel. Along a run of one triangle, the paint changes by equal steps."""
    for y in range(nearest.shape[0]):
        current = NOTHING
        u = v = r = g = b = s = du = dv = dr = dg = db = ds = 0
        for x in range(nearest.shape[1]):
            index = nearest[y, x]
            if index != current and index != NOTHING:
                u, v, r, g, b, s = _paint_at(screen, triangles, paint, index, x, y)
                du, dv, dr, dg, db, ds = _paint_at(screen, triangles, paint, index, x + 1, y)
                du, dv, dr, dg, db, ds = du - u, dv - v, dr - r, dg - g, db - b, ds - s
            current = index
            if index != NOTHING:
                pixels[y, x] = _colour(texels, u, v, r, g, b, s) | 255 << 24
                u, v, r, g, b, s = u + du, v + dv, r + dr, g + dg, b + db, s + ds


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _shade_smoothly(
    screen: Floats,
    triangles: Integers,
    paint: Floats,
    surface_of: Integers,
    texels: Integers,
    nearest: Integers,
    depths: Floats,
    pixels: Integers,
) -> None:
    """Four samples a pixel, of which only one is shaded where no edge runs between them."""
    for row in range(pixels.shape[0]):
        for column in range(pixels.shape[1]):
            x, y = 2 * column, 2 * row
            first = nearest[y, x]
            right, below, across = nearest[y, x + 1], nearest[y + 1, x], nearest[y + 1, x + 1]
            mixed = (first ^ right) | (first ^ below) | (first ^ across)
            if not mixed and first == NOTHING:
                continue
            count = 1
            for sample in range(1, 4 if mixed else 1):
                sx, sy = x + (sample & 1), y + (sample >> 1)
                index = nearest[sy, sx]
                if index != first and (
                    min(index, first) == NOTHING
                    or abs(depths[sy, sx] - depths[y, x]) > _CREASE_MM
                    or surface_of[triangles[index, 0]] != surface_of[triangles[first, 0]]
                ):
                    count = 4
            colour = covered = 0
            for sample in range(count):
                sx, sy = x + (sample & 1), y + (sample >> 1)
                index = nearest[sy, sx]
                if index != NOTHING:
                    u, v, r, g, b, s = _paint_at(screen, triangles, paint, index, sx, sy)
                    share = (256, 128, 85, 64)[covered]  # of a running mean
                    colour = _between(colour, _colour(texels, u, v, r, g, b, s), share)
                    covered += 1
            alpha = covered * 255 if count == 1 else covered * 255 >> 2
            pixels[row, column] = colour | alpha << 24
