"""From a mask at the working size to alpha and foreground colors at the frame's size.

Near the outline, each pixel is solved for `pixel = alpha * person + (1 - alpha) * room`, with the
two colors estimated from the pixels on each side. A cell is one pixel of the working size.
"""

from typing import Any, NamedTuple

import cv2
import numba
import numpy as np

from enface.arrays import Booleans, Floats, Picture
from enface.preprocessing.filters import apply_ramp

# How many cells the alpha ramp may reach from the mask's outline: at a solid edge, and in hair.
INNER_BAND_CELLS = (1.5, 4.0)
THIN_HAIR_CELLS = 5.0  # added to the inner band
OUTER_BAND_CELLS = (1.6, 6.0)
# The rows and columns from which a cell samples its two colors.
TAP_OFFSETS = np.array([-9, -6, -4, -2, -1, 0, 1, 2, 4, 6, 9])
TAP_AREAS = np.outer(np.gradient(TAP_OFFSETS), np.gradient(TAP_OFFSETS))
TAP_SQUARED_RADII = np.add.outer(TAP_OFFSETS**2, TAP_OFFSETS**2)
NEAR_TAP_WEIGHTS = (TAP_AREAS / (2 + TAP_SQUARED_RADII) ** 3).astype(np.float32)
# Loose hair mixes with the room over many cells, so its samples must come from further away.
FAR_TAP_WEIGHTS = (TAP_AREAS / (40 + TAP_SQUARED_RADII) / 100).astype(np.float32)
MIN_CONTRAST = 28.0  # at a smaller color distance, the shape of the mask decides
ANTIALIAS_STD_CELLS = 0.18
HAIR_LUMA_DISCOUNT = 0.65  # in squared color distances: strands vary in luma, but not in chroma
FILL_LEVEL = 96  # the gray that is stored far from the person
FILL_STEP_CELLS = 4
# Channels of the table of estimates.
PERSON, ROOM, DIRECTION = 0, 3, 6
OFFSET, TRUST, SHAPE, LOWER, UPPER = range(9, 14)
CHANNEL_COUNT = 16  # padded for SIMD


class Matte(NamedTuple):
    foreground: Picture  # (H, W, 3), straight color
    alpha: Picture  # (H, W)


class Hair(NamedTuple):
    """Weights from 0 to 1, at the working size."""

    region: Floats  # the nearby outline is that of hair
    thin: Floats  # the room shows through the hair


def refine_alpha(
    rgb: Picture, small_rgb: Picture, mask: Floats, hair: Hair, plain_room: Floats
) -> Matte:
    """Return the matte of the frame `rgb`. The other arguments have the working size.

    `mask` and `plain_room` are weights from 0 to 1. Stray hairs are kept only in front of a
    plain room. Where alpha is 0, the color is a blur of the person that fades to gray.
    """
    distance = _compute_signed_distance(mask)
    strands = hair.region * plain_room
    inner = INNER_BAND_CELLS[0] + hair.region * (INNER_BAND_CELLS[1] - INNER_BAND_CELLS[0])
    inner += THIN_HAIR_CELLS * hair.thin
    outer = OUTER_BAND_CELLS[0] + strands * (OUTER_BAND_CELLS[1] - OUTER_BAND_CELLS[0])
    lower = apply_ramp((distance - inner) / (1 + hair.region), -1, 0)
    upper = apply_ramp((distance + outer) / (1 + 2 * strands), 0, 1)
    # A quad is the square between four cell centers, and has the index of its top left cell.
    kernel = np.ones((2, 2), np.uint8)
    is_band_quad = (cv2.erode(lower, kernel, anchor=(0, 0)) < 1) & (
        cv2.dilate(upper, kernel, anchor=(0, 0)) > 0
    )
    is_corner = cv2.dilate(is_band_quad.view(np.uint8), kernel, anchor=(1, 1))
    table = _estimate_colors(small_rgb, distance, *hair, strands, lower, upper, is_corner)

    size = rgb.shape[1], rgb.shape[0]
    foreground = cv2.resize(_extend_colors(small_rgb, apply_ramp(distance, 1, 2)), size)
    is_solid = (lower == 1).view(np.uint8) * np.uint8(255)
    alpha = cv2.resize(is_solid, size, interpolation=cv2.INTER_NEAREST_EXACT)
    cv2.copyTo(rgb, alpha, foreground)
    _solve_pixels(rgb, table, is_band_quad, foreground, alpha)
    if (std_px := ANTIALIAS_STD_CELLS * size[0] / mask.shape[1]) > 0.4:
        cv2.GaussianBlur(alpha, (3, 3), std_px, alpha)
    return Matte(foreground, alpha)


def _compute_signed_distance(mask: Floats) -> Floats:
    """Return each cell's distance from the outline, which is positive inside the person."""
    is_person = (mask > 0.5).view(np.uint8)
    inside, outside = (cv2.distanceTransform(m, cv2.DIST_L2, 3) for m in (is_person, 1 - is_person))
    coarse = (inside - outside + 0.5 - is_person).clip(-99, 99)
    # Next to the outline, the blurred mask has sub-pixel precision.
    fine = 2.7 * (cv2.GaussianBlur(mask, (5, 5), 1.0) - 0.5)
    return np.asarray(coarse + (abs(coarse) < 1) * (fine - coarse), np.float32)


def _extend_colors(rgb: Picture, weights: Floats) -> Picture:
    """Return a smooth extension of the weighted colors, which a codec stores without fringes."""
    size = tuple(max(1, side // FILL_STEP_CELLS) for side in weights.shape[::-1])
    rgba = cv2.merge([rgb, cv2.convertScaleAbs(weights, alpha=255)])
    weighted = cv2.blur(cv2.cvtColor(rgba, cv2.COLOR_RGBA2mRGBA), (FILL_STEP_CELLS,) * 2)
    cells = cv2.resize(weighted, size).astype(np.float32)
    cells *= cells[..., 3:] > 16  # fainter cells hold mostly rounding error
    total = cv2.GaussianBlur(cells, (0, 0), 0.6) + 0.05 * cv2.GaussianBlur(cells, (9, 9), 1.5)
    colors = (255 * total[..., :3] + 0.1 * FILL_LEVEL) / (total[..., 3:] + 0.1)
    return np.asarray(cv2.convertScaleAbs(colors))


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _estimate_colors(
    rgb: Picture,
    distance: Floats,
    hair: Floats,
    thin: Floats,
    strands: Floats,
    lower: Floats,
    upper: Floats,
    is_used: Picture,
) -> Floats:
    """Return the table (h, w, CHANNEL_COUNT) for `_solve_pixels`, defined where `is_used`."""
    height, width = distance.shape
    # Cells next to the outline are mixed, and count only where there are no others.
    purity = np.empty((height, width), np.float32)
    for y in range(height):
        for x in range(width):
            depth = min(
                abs(distance[y, x]) / np.float32(1.4 + 2 * hair[y, x] + 4 * strands[y, x]), 1
            )
            purity[y, x] = (depth * (1 - np.float32(0.75) * thin[y, x] * (distance[y, x] > 0))) ** 6
    table = np.empty((height, width, CHANNEL_COUNT), np.float32)
    for y in range(height):
        for x in range(width):
            if not is_used[y, x]:
                continue
            discount = np.float32(HAIR_LUMA_DISCOUNT / 3) * hair[y, x]
            # Weighted sums of red, green, blue, the squared norm and 1: the person's, the room's.
            pr = pg = pb = pn = rr = rg = rb = rn = np.float32(0)
            pw = rw = np.float32(1e-20)
            spread = strands[y, x] * strands[y, x]
            margin = 2 if abs(distance[y, x]) + 3 * hair[y, x] < 2.5 else 0
            for i in range(margin, len(TAP_OFFSETS) - margin):
                v = np.uint64(min(max(y + TAP_OFFSETS[i], 0), height - 1))
                for j in range(margin, len(TAP_OFFSETS) - margin):
                    u = np.uint64(min(max(x + TAP_OFFSETS[j], 0), width - 1))
                    w = (NEAR_TAP_WEIGHTS[i, j] + spread * FAR_TAP_WEIGHTS[i, j]) * purity[v, u]
                    r, g = np.float32(rgb[v, u, 0]), np.float32(rgb[v, u, 1])
                    b = np.float32(rgb[v, u, 2])
                    wr, wg, wb = w * r, w * g, w * b
                    norm = wr * r + wg * g + wb * b - discount * (wr + wg + wb) * (r + g + b)
                    if distance[v, u] > 0:
                        pr, pg, pb, pn, pw = pr + wr, pg + wg, pb + wb, pn + norm, pw + w
                    else:
                        rr, rg, rb, rn, rw = rr + wr, rg + wg, rb + wb, rn + norm, rw + w
            person, room = (pr / pw, pg / pw, pb / pw), (rr / rw, rg / rw, rb / rw)
            mean_squares = pn / pw, rn / rw
            _fill_cell(table[y, x], person, room, mean_squares, distance[y, x], hair[y, x])
            table[y, x, LOWER], table[y, x, UPPER] = lower[y, x], upper[y, x]
            table[y, x, UPPER + 1 :] = 0
    return table


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy", inline="always")
def _fill_cell(
    cell: Floats,
    person: tuple[Any, Any, Any],
    room: tuple[Any, Any, Any],
    mean_squares: tuple[Any, Any],
    distance: float,
    hair: float,
) -> None:
    """Store the colors, and alpha as a linear function of a pixel's color."""
    person_variance, room_variance = mean_squares
    discount = HAIR_LUMA_DISCOUNT / 3 * hair
    person_sum, room_sum = person[0] + person[1] + person[2], room[0] + room[1] + room[2]
    person_variance += discount * person_sum**2
    room_variance += discount * room_sum**2
    contrast = 1e-2 - discount * (person_sum - room_sum) ** 2  # squared
    for channel in range(3):
        cell[PERSON + channel], cell[ROOM + channel] = person[channel], room[channel]
        person_variance -= person[channel] ** 2
        room_variance -= room[channel] ** 2
        contrast += (person[channel] - room[channel]) ** 2
    person_variance, room_variance = max(person_variance, 0) + 4, max(room_variance, 0) + 4
    # Each end of the ramp has a dead zone, so that texture and noise give exactly 0 or 1.
    low = min(0.05 + 1.2 * np.sqrt(room_variance / contrast), 0.45) + 0.1 * (1 - hair)
    high = 1 - min(0.03 + np.sqrt(person_variance / contrast), 0.3)
    cell[OFFSET] = -low / (high - low)
    for channel in range(3):
        difference = person[channel] - room[channel] - discount * (person_sum - room_sum)
        slope = difference / contrast / (high - low)
        cell[DIRECTION + channel] = slope
        cell[OFFSET] -= slope * room[channel]
    noise = MIN_CONTRAST**2 + 2 * (person_variance + room_variance)
    cell[TRUST] = min(max(1.7 * contrast / (contrast + noise) - 0.5, 0), 1)
    cell[SHAPE] = 0.5 + (distance - 0.3) / (0.9 + 0.6 * hair)


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _solve_pixels(
    rgb: Picture, table: Floats, is_band_quad: Booleans, foreground: Picture, alpha: Picture
) -> None:
    """Write `foreground` and `alpha` in each quad of the band."""
    (height, width), (rows, columns) = alpha.shape, is_band_quad.shape
    # The first pixel at or after each cell's center. The outer quads extend to the frame's edges.
    tops = np.ceil((np.arange(rows) + 0.5) * height / rows - 0.5).astype(np.int64)
    lefts = np.ceil((np.arange(columns) + 0.5) * width / columns - 0.5).astype(np.int64)
    tops[0], tops[-1], lefts[0], lefts[-1] = 0, height, 0, width
    start, step, cell = np.empty((3, CHANNEL_COUNT), np.float32)
    zero, one = np.float32(0), np.float32(1)
    for j in range(rows - 1):
        for i in range(columns - 1):
            if not is_band_quad[j, i]:
                continue
            for y in range(tops[j], tops[j + 1]):
                down = np.float32(min(max((y + 0.5) * rows / height - 0.5 - j, 0), 1))
                for k in range(CHANNEL_COUNT):
                    start[k] = table[j, i, k] + down * (table[j + 1, i, k] - table[j, i, k])
                    right = table[j, i + 1, k]
                    step[k] = right + down * (table[j + 1, i + 1, k] - right) - start[k]
                for x in range(lefts[i], lefts[i + 1]):
                    across = np.float32(min(max((x + 0.5) * columns / width - 0.5 - i, 0), 1))
                    for k in range(CHANNEL_COUNT):
                        cell[k] = start[k] + across * step[k]
                    by_color = at_person = at_room = cell[OFFSET]
                    for channel in range(3):
                        by_color += cell[DIRECTION + channel] * np.float32(rgb[y, x, channel])
                        at_person += cell[DIRECTION + channel] * cell[PERSON + channel]
                        at_room += cell[DIRECTION + channel] * cell[ROOM + channel]
                    room_fraction = (at_person - by_color) / max(at_person - at_room, one)
                    by_shape = min(max(cell[SHAPE], zero), one)
                    by_color = min(max(by_color, cell[LOWER]), cell[UPPER])
                    opacity = by_shape + cell[TRUST] * (by_color - by_shape)
                    alpha[y, x] = np.uint8(255 * opacity + 0.5)
                    if not alpha[y, x]:
                        continue
                    # Subtract the room's part of the color. In faint pixels the rest is mostly
                    # error, so they take the person's local color.
                    spill = min(max(room_fraction, zero), one) * (one - cell[LOWER])
                    for channel in range(3):
                        person = cell[PERSON + channel]
                        color = rgb[y, x, channel] - spill * (cell[ROOM + channel] - person)
                        color = person + opacity * (color - person)
                        foreground[y, x, channel] = np.uint8(min(max(color + 0.5, 0), 255))
