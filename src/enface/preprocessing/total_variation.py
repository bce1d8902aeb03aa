"""Weighted total-variation denoising. The zero level set of its result is a minimum graph cut."""

import cv2
import numba
import numpy as np

from enface.arrays import Floats, Picture
from enface.preprocessing.color_model import RGB_TO_FEATURES
from enface.preprocessing.filters import compute_squared_norm

STEP_SIZE = 0.125  # the inverse of the largest eigenvalue of the grid's Laplacian
ITERATION_COUNT = 60
MARGIN_PX = 8  # around the pixels that may be the person
# The costs, in logits, of a cut between two neighbors.
FLAT_COST = 16.0  # of the same color
EDGE_COST = 1.2  # across a strong edge
SHOULDER_COST = 10.0  # added between horizontal neighbors, against bumps on the shoulders
EDGE_CONTRAST = 8.0  # the color distance that halves FLAT_COST


def regularize_logits(logits: Floats, rgb: Picture, shoulders: Floats) -> Floats:
    """Smooth `logits` (H, W) so that their sign changes along short paths and edges of `rgb`."""
    left, top, width, height = cv2.boundingRect((cv2.blur(logits, (5, 5)) > 0).view(np.uint8))
    box = np.s_[
        max(0, top - MARGIN_PX) : top + height + MARGIN_PX,
        max(0, left - MARGIN_PX) : left + width + MARGIN_PX,
    ]
    features = cv2.transform(rgb[box].astype(np.float32), RGB_TO_FEATURES / EDGE_CONTRAST)
    horizontal, vertical = np.zeros((2, *features.shape[:2]), np.float32)
    for costs, pixels, axis in ((horizontal, np.s_[:, :-1], 1), (vertical, np.s_[:-1, :], 0)):
        contrast = compute_squared_norm(np.diff(features, axis=axis))
        costs[pixels] = EDGE_COST + (FLAT_COST - EDGE_COST) / (1 + contrast)
    horizontal[:, :-1] += SHOULDER_COST * shoulders[box][:, :-1]
    result: Floats = np.minimum(logits, -2)
    result[box] = denoise_total_variation(logits[box].copy(), horizontal, vertical, ITERATION_COUNT)
    return result


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def denoise_total_variation(
    values: Floats, horizontal_weights: Floats, vertical_weights: Floats, iteration_count: int
) -> Floats:
    """Minimize `sum((u - values)**2) / 2 + sum(weight * abs(u[neighbor] - u))` over `u`.

    All arrays are contiguous float32 (H, W). A weight joins a pixel to its right or lower neighbor,
    and must be 0 in the last column or row. The solver is FISTA on the dual problem.
    """
    width, count = values.shape[1], values.size
    data, result = values.ravel(), np.zeros(count + width, np.float32)
    weights = (horizontal_weights.ravel(), vertical_weights.ravel())
    flows = np.zeros((2, count), np.float32)
    extrapolated = np.zeros((2, width + count), np.float32)  # after one row of padding
    right, left = extrapolated[0, width:], extrapolated[0, width - 1 :]
    down, up = extrapolated[1, width:], extrapolated[1]
    step_size = np.float32(STEP_SIZE)
    for iteration in range(iteration_count + 1):
        for i in range(count):
            result[i] = data[i] + right[i] - left[i] + down[i] - up[i]
        if iteration == iteration_count:
            break
        is_last = iteration == iteration_count - 1
        momentum = np.float32(0 if is_last else iteration / (iteration + 3))
        for axis in range(2):
            neighbors, limits = result[width if axis else 1 :], weights[axis]
            flow, ahead = flows[axis], extrapolated[axis, width:]
            for i in range(count):
                updated = ahead[i] + step_size * (neighbors[i] - result[i])
                updated = min(max(updated, -limits[i]), limits[i])
                ahead[i] = updated + momentum * (updated - flow[i])
                flow[i] = updated
    return result[:count].reshape(values.shape)
