"""Drawing triangles with a depth buffer.

`screen` is (V, 3): x and y in pixels whose centres are whole numbers, and depth, which is smaller
when nearer. A triangle with a NaN corner is left out.
"""

import numba
import numpy as np

from enface.arrays import Floats, Integers

NOTHING = -1


def rasterise(
    screen: Floats, triangles: Integers, attributes: Floats, size: tuple[int, int]
) -> tuple[Floats, Floats]:
    """Interpolate the nearest triangle's vertex attributes (V, C) at each pixel.

    Gives the attributes (H, W, C), and the depth (H, W), infinite where nothing was drawn.
    """
    screen = np.ascontiguousarray(screen, np.float32)
    triangles = np.ascontiguousarray(triangles, np.int32)
    nearest, depth = nearest_triangles(screen, triangles, size)
    drawn = np.zeros((*depth.shape, attributes.shape[1]), np.float32)
    _interpolate(screen, triangles, np.ascontiguousarray(attributes, np.float32), nearest, drawn)
    return drawn, depth


def nearest_triangles(
    screen: Floats, triangles: Integers, size: tuple[int, int]
) -> tuple[Integers, Floats]:
    """The triangle (H, W) seen at each pixel, or `NOTHING`, and its depth (H, W), or infinity."""
    width, height = size
    nearest = np.full((height, width), NOTHING, np.int32)
    depth = np.full((height, width), np.inf, np.float32)
    _fill(
        np.ascontiguousarray(screen, np.float32),
        np.ascontiguousarray(triangles, np.int32),
        nearest,
        depth,
    )
    return nearest, depth


@numba.njit(cache=True, nogil=True, inline="always", error_model="numpy")
def corner_weights(
    screen: Floats, a: int, b: int, c: int, x: float, y: float
) -> tuple[float, float, float]:
    """The barycentric coordinates of a pixel in the triangle of vertices a, b and c."""
    ax, ay = screen[a, 0], screen[a, 1]
    bx, by = screen[b, 0] - ax, screen[b, 1] - ay
    cx, cy = screen[c, 0] - ax, screen[c, 1] - ay
    px, py = np.float32(x) - ax, np.float32(y) - ay
    per_area = np.float32(1) / (bx * cy - cx * by)
    v, w = (px * cy - cx * py) * per_area, (bx * py - px * by) * per_area
    return np.float32(1) - v - w, v, w


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _fill(screen: Floats, triangles: Integers, nearest: Integers, depth: Floats) -> None:
    height, width = depth.shape
    slack = 1e-4  # pixels, so that rounding opens no crack along a shared edge
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        if screen[a, 1] > screen[b, 1]:
            a, b = b, a
        if screen[b, 1] > screen[c, 1]:
            b, c = c, b
        if screen[a, 1] > screen[b, 1]:
            a, b = b, a
        ax, ay, az = screen[a, 0], screen[a, 1], screen[a, 2]
        bx, by, bz = screen[b, 0] - ax, screen[b, 1] - ay, screen[b, 2] - az
        cx, cy, cz = screen[c, 0] - ax, screen[c, 1] - ay, screen[c, 2] - az
        area = bx * cy - cx * by
        if not abs(area) > 1e-6:  # true of NaN too
            continue
        top = int(np.ceil(min(max(ay, 0), height)))
        bottom = int(np.floor(max(min(screen[c, 1], height - 1), -1)))
        if top > bottom or ax + max(0, bx, cx) < 0 or ax + min(0, bx, cx) > width:
            continue
        z_per_x, z_per_y = (bz * cy - cz * by) / area, (cz * bx - bz * cx) / area
        long_slope, upper_slope = cx / cy, bx / max(by, 1e-9)
        lower_slope = (cx - bx) / max(cy - by, 1e-9)
        for y in range(top, bottom + 1):
            down = np.float32(y) - ay
            one = down * long_slope
            other = down * upper_slope if down < by else bx + (down - by) * lower_slope
            left = int(np.ceil(min(max(ax + min(one, other) - slack, 0), width)))
            right = int(np.floor(max(min(ax + max(one, other) + slack, width - 1), -1)))
            z = az + down * z_per_y + (np.float32(left) - ax) * z_per_x
            # Unsigned indices spare each pixel the check for Python's negative ones.
            row = np.uintp(y)
            for x in range(np.uintp(left), np.uintp(right + 1)):
                before, owner = depth[row, x], nearest[row, x]
                nearest[row, x] = np.int32(index) if z < before else owner
                depth[row, x] = min(z, before)
                z += z_per_x


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _interpolate(
    screen: Floats, triangles: Integers, attributes: Floats, nearest: Integers, drawn: Floats
) -> None:
    for y in range(nearest.shape[0]):
        for x in range(nearest.shape[1]):
            index = nearest[y, x]
            if index == NOTHING:
                continue
            a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
            u, v, w = corner_weights(screen, a, b, c, x, y)
            for k in range(attributes.shape[1]):
                drawn[y, x, k] = u * attributes[a, k] + v * attributes[b, k] + w * attributes[c, k]
