"""Random numbers that depend on the seed and on nothing else."""

import zlib

import cv2
import numpy as np

from enface.arrays import Floats


def stream(seed: int, purpose: str) -> np.random.Generator:
    """Each purpose has its own, so drawing more for one changes no other."""
    return np.random.default_rng([seed % 2**64, zlib.crc32(purpose.encode())])


def mottle(
    random: np.random.Generator, shape: tuple[int, int], grain_px: float | tuple[float, float]
) -> Floats:
    """Smooth noise (H, W) of about unit spread. The grain can differ down and across."""
    cells = np.ceil(np.divide(shape, grain_px)).astype(int)
    coarse = random.standard_normal(tuple(cells), np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)
