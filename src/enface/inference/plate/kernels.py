"""The plate renderer's per-pixel loops. Numba checks no bounds, so callers pass matching shapes.

"Packed" images are RGBA with one uint32 for a pixel, which lets LLVM vectorize the loops.
"""

from typing import Any

import numba
import numpy as np

from enface.arrays import Floats, Integers, Picture

ZERO_LEVEL = 128  # a face texture stores a signed skin offset around this level
FULL_LAYERING_PX = 3  # a smaller head displacement also stretches the room

_compile = numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


def view_packed(rgba: Picture) -> Integers:
    """A packed (H, W) view of a contiguous (H, W, 4) image."""
    return rgba.view("<u4")[..., 0]


@numba.njit(cache=True, nogil=True, error_model="numpy")
def rasterize_map(vertices: Floats, triangles: Integers, values: Floats, output: Floats) -> None:
    """Interpolate `values` (V, 2) over triangles with `vertices` (V, 2) into `output` (H, W, 2).

    Later triangles cover earlier ones. Those with a negative area face away and are skipped.
    """
    height, width = output.shape[:2]
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        ax, ay = vertices[a, 0], vertices[a, 1]
        bx, by = vertices[b, 0] - ax, vertices[b, 1] - ay
        cx, cy = vertices[c, 0] - ax, vertices[c, 1] - ay
        area = bx * cy - cx * by
        if not 1e-4 < area < 1e9:  # false of NaN too
            continue
        bu, bv = values[b, 0] - values[a, 0], values[b, 1] - values[a, 1]
        cu, cv = values[c, 0] - values[a, 0], values[c, 1] - values[a, 1]
        du_dx, du_dy = (bu * cy - cu * by) / area, (cu * bx - bu * cx) / area
        dv_dx, dv_dy = (bv * cy - cv * by) / area, (cv * bx - bv * cx) / area
        top = int(np.ceil(min(max(ay + min(0, by, cy), 0), height)))
        bottom = int(np.floor(max(min(ay + max(0, by, cy), height - 1), -1)))
        for y in range(top, bottom + 1):
            dy = np.float32(y) - ay
            low, high = np.float32(-1e9), np.float32(1e9)
            for x0, y0, x1, y1 in (
                (ax - ax, ay - ay, bx, by),
                (bx, by, cx, cy),
                (cx, cy, ax - ax, ay - ay),
            ):
                if y1 > y0:
                    high = min(high, x0 + (dy - y0) * (x1 - x0) / (y1 - y0))
                elif y1 < y0:
                    low = max(low, x0 + (dy - y0) * (x1 - x0) / (y1 - y0))
            # The tolerance keeps rounding from opening a crack along a shared edge.
            left = int(np.ceil(min(max(ax + low - 1e-3, 0), width)))
            right = int(np.floor(max(min(ax + high + 1e-3, width - 1), -1)))
            u = values[a, 0] + dy * du_dy - ax * du_dx
            v = values[a, 1] + dy * dv_dy - ax * dv_dx
            row = output[y]
            for x in range(np.uintp(left), np.uintp(right + 1)):
                row[x, 0] = u + np.float32(x) * du_dx
                row[x, 1] = v + np.float32(x) * dv_dx


@_compile
def add_weighted_basis(basis: Integers, weights: Floats, output: Floats) -> None:
    """`output` (D,) += `weights` (K,) @ int8 `basis` (K, D), without a float copy of the basis."""
    grouped_count = len(basis) // 4 * 4
    for k in range(0, grouped_count, 4):
        b0, b1, b2, b3 = basis[k], basis[k + 1], basis[k + 2], basis[k + 3]
        w0, w1, w2, w3 = weights[k], weights[k + 1], weights[k + 2], weights[k + 3]
        for j in range(len(output)):
            output[j] += (
                w0 * np.float32(b0[j])
                + w1 * np.float32(b1[j])
                + w2 * np.float32(b2[j])
                + w3 * np.float32(b3[j])
            )
    for k in range(grouped_count, len(basis)):
        for j in range(len(output)):
            output[j] += weights[k] * np.float32(basis[k, j])


@_compile
def insert_patch(
    patch: Floats, gain: Floats, mask: Picture, left: int, top: int, texture: Picture
) -> None:
    """Blend `patch` * `gain` (h, w, 3) into the RGBA `texture`, whose alpha becomes `mask`."""
    for y in range(mask.shape[0]):
        row = texture[top + y, left:]
        for x in range(mask.shape[1]):
            if mask[y, x]:
                weight = np.float32(mask[y, x]) * np.float32(1 / 255)
                for c in range(3):
                    color = min(max(patch[y, x, c] * gain[y, x, c], np.float32(0)), np.float32(255))
                    old = np.float32(row[x, c])
                    row[x, c] = np.uint8(old + weight * (color - old) + np.float32(0.5))
                row[x, 3] = max(row[x, 3], mask[y, x])


@numba.njit(inline="always")
def _get_channel(pixel: Any, channel: int) -> Any:
    return np.int32((pixel >> np.uint32(8 * channel)) & np.uint32(255))


@numba.njit(inline="always")
def _pack_channel(value: Any, channel: int) -> Any:
    return np.uint32(
        np.uint32(min(max(np.int32(value), np.int32(0)), np.int32(255))) << np.uint32(8 * channel)
    )


@numba.njit(inline="always")
def _mix_pixels(first: Any, second: Any, weight: Any) -> Any:
    """`first` at `weight` 0 and `second` at 255. Two channels share each multiplication."""
    mask, eight = np.uint32(0x00FF00FF), np.uint32(8)
    high = np.uint32(weight + (weight >> 7))
    low = np.uint32(256 - high)
    even = np.uint32((first & mask) * low + (second & mask) * high + np.uint32(0x00800080))
    odd = np.uint32(
        ((first >> eight) & mask) * low + ((second >> eight) & mask) * high + np.uint32(0x00800080)
    )
    return np.uint32(((even >> eight) & mask) | (odd & (mask << eight)))


@_compile
def set_alpha(alpha: Picture, image: Integers) -> None:
    for y in range(len(image)):
        row, source = image[y], alpha[y]
        for x in range(len(row)):
            row[x] = (row[x] & np.uint32(0x00FFFFFF)) | (np.uint32(source[x]) << np.uint32(24))


@_compile
def sharpen_resampled(warped: Integers, offsets: Floats, output: Integers) -> None:
    """Undo the blur of bilinear sampling at `offsets` (h, w, 2), as a cubic kernel would.

    Sampling at a fraction f of a pixel adds f * (1 - f) / 2 times the second derivative.
    """
    height, width = warped.shape
    for y in range(height):
        above, row, below = warped[max(y - 1, 0)], warped[y], warped[min(y + 1, height - 1)]
        result, shifts = output[y], offsets[y].reshape(-1)
        result[0], result[width - 1] = row[0], row[width - 1]
        for x in range(np.uintp(max(width - 2, 0))):
            i, j, k = np.uintp(x), np.uintp(x + np.uintp(1)), np.uintp(x + np.uintp(2))
            fx, fy = shifts[np.uintp(2) * j], shifts[np.uintp(2) * j + np.uintp(1)]
            fx, fy = fx - np.floor(fx), fy - np.floor(fy)
            ax, ay = np.float32(0.5) * (fx - fx * fx), np.float32(0.5) * (fy - fy * fy)
            pixel = np.uint32(row[j] & np.uint32(0xFF000000))
            for c in range(3):
                center = np.float32(_get_channel(row[j], c))
                across = np.float32(np.int32(_get_channel(row[i], c) + _get_channel(row[k], c)))
                down = np.float32(np.int32(_get_channel(above[j], c) + _get_channel(below[j], c)))
                value = center + ax * (center + center - across) + ay * (center + center - down)
                pixel = np.uint32(pixel | _pack_channel(value + np.float32(0.5), c))
            result[j] = pixel


@_compile
def blend_face(face: Integers, grain: Floats, left: int, top: int, image: Integers) -> None:
    """Apply the warped texture `face` (h, w) to `image`, whose alpha stays.

    At alpha 255 the texture replaces the image, with `grain` (h, w) added. At 0 it is an offset.
    """
    for y in range(len(face)):
        row, source, noise = image[top + y, left:], face[y], grain[y]
        for x in range(len(source)):
            weight = np.float32(_get_channel(source[x], 3)) * np.float32(1 / 255)
            added = weight * noise[x] + np.float32(0.5)
            pixel = np.uint32(row[x] & np.uint32(0xFF000000))
            for c in range(3):
                kept = np.float32(_get_channel(row[x], c)) - np.float32(ZERO_LEVEL)
                value = np.float32(_get_channel(source[x], c)) + (np.float32(1) - weight) * kept
                pixel = np.uint32(pixel | _pack_channel(value + added, c))
            row[x] = pixel


@_compile
def composite_over(background: Integers, left: int, top: int, image: Integers) -> None:
    """Put the part of `background` from (left, top) on behind `image`, whose alpha is straight."""
    for y in range(len(image)):
        row, behind = image[y], background[top + y, left:]
        for x in range(len(row)):
            row[x] = _mix_pixels(behind[x], row[x], _get_channel(row[x], 3))


@_compile
def restore_room(
    warped: Integers, offsets: Floats, empty_room: Integers, left: int, top: int, image: Integers
) -> None:
    """Draw the `warped` person (h, w) into `image`, and leave the room where it is.

    Each alpha covers the person, and `empty_room` shows what they hid. Its own alpha covers the
    stray hairs around them.
    """
    for y in range(len(warped)):
        row, room = image[top + y, left:], empty_room[top + y, left:]
        source, shifts = warped[y], offsets[y].reshape(-1)
        for x in range(np.uintp(len(source))):
            distance = abs(shifts[np.uintp(2) * x]) + abs(shifts[np.uintp(2) * x + np.uintp(1)])
            layering = min(distance * np.float32(1 / FULL_LAYERING_PX), np.float32(1))
            old_alpha, new_alpha = _get_channel(row[x], 3), _get_channel(source[x], 3)
            erased = max(min(np.int32(8 * old_alpha), np.int32(255)), _get_channel(room[x], 3))
            hidden = np.int32(layering * np.float32(erased))
            stretched = np.int32((np.float32(1) - layering) * np.float32(255))
            background = _mix_pixels(row[x], room[x], hidden)
            weight = max(new_alpha, stretched) if erased | new_alpha else np.int32(0)
            row[x] = _mix_pixels(background, source[x], np.int32(weight))
