"""Small image filters that the matting modules share. Images are float32."""

import cv2
import numpy as np

from enface.arrays import Floats

KERNEL_3X3 = np.ones((3, 3), np.uint8)
SUM_OF_CHANNELS = np.ones((1, 3), np.float32)


def make_pixel_grid(size: tuple[int, int]) -> Floats:
    """Return the x and y (H, W, 2) of each pixel of an image of `size`."""
    y, x = np.indices(size[::-1], np.float32)
    return np.dstack([x, y])


def compute_squared_norm(vectors: Floats) -> Floats:
    """(H, W, 3) -> (H, W). NumPy's sum over a short last axis is several times slower."""
    return cv2.transform(vectors * vectors, SUM_OF_CHANNELS)


def compute_gradient_norm(image: Floats) -> Floats:
    """Return the color gradient's length (H, W), in levels per pixel, of `image` (H, W, 3)."""
    dx, dy = (cv2.Sobel(image, -1, x, 1 - x, scale=1 / 8) for x in (1, 0))
    return np.sqrt(cv2.transform(dx * dx + dy * dy, SUM_OF_CHANNELS / 3))


def apply_ramp(values: Floats, zero_at: float, one_at: float) -> Floats:
    """Map `values` linearly so that `zero_at` gives 0 and `one_at` gives 1, and clip to those."""
    result = np.subtract(values, zero_at, dtype=np.float32)
    result *= 1 / (one_at - zero_at)
    return np.asarray(result.clip(0, 1, out=result))


def blur_weighted(image: Floats, weights: Floats, std_px: float) -> Floats:
    """Return the weighted local mean of `image` (H, W, 3), computed at reduced size."""
    height, width = weights.shape
    step = max(1, int(std_px / 2))
    small = cv2.resize(
        cv2.merge([image * cv2.merge([weights] * 3), weights]),
        (max(1, width // step), max(1, height // step)),
        interpolation=cv2.INTER_AREA,
    )
    total = cv2.GaussianBlur(small, (0, 0), std_px / step) + 0.01 * small.mean((0, 1))
    return cv2.resize(total[..., :3] / (total[..., 3:] + 1e-9), (width, height))
