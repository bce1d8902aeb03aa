"""The size at which a take keeps the detail that its footage has."""

from itertools import batched

import cv2
import numpy as np

from enface.arrays import Picture
from enface.manifests import MAX_FRAME_SHORT_SIDE, MAX_FRAME_SIDE
from enface.media.pictures import crop_with_padding, resized
from enface.take.selection import Pair

USUAL_PX, LARGE_PX = 256, 512
MOST_ENLARGEMENT = 1.1
# Footage that was enlarged, or is out of focus, has many pixels and little between them. It scores
# under 0.15, and sharp footage of real people from 0.3.
LEAST_DETAIL = 0.22
SAMPLES, SAMPLE_STEP = 8, 40


def compute_storage_scale(size: tuple[int, int]) -> float:
    """The factor that fits frames of `size` into the largest that a take stores."""
    return min(1, MAX_FRAME_SIDE / max(size), MAX_FRAME_SHORT_SIDE / min(size))


def size_for_detail(pairs: list[Pair]) -> int:
    """The longest recording speaks for all, but none is enlarged by much."""
    sides = (pair.crop.width * compute_storage_scale(pair.front.view.size) for pair in pairs)
    if MOST_ENLARGEMENT * min(sides) < LARGE_PX:
        return USUAL_PX
    pair = max(pairs, key=lambda each: len(each.kept))
    firsts = np.minimum(pair.kept[::SAMPLE_STEP][:SAMPLES], len(pair.garbled) - 2)
    squares = (
        resized(crop_with_padding(rgb, pair.crop, cv2.BORDER_REPLICATE), (LARGE_PX, LARGE_PX))
        for rgb in pair.front.view.read_frames(np.union1d(firsts, firsts + 1))
    )
    details = [_detail(*both) for both in batched(squares, 2, strict=True)]
    # Speech and blinks only ever lower a score.
    return LARGE_PX if np.quantile(details, 0.75) >= LEAST_DETAIL else USUAL_PX


def _detail(first: Picture, second: Picture) -> float:
    """The face's contrast that only the large size holds, against that of coarser features.

    It counts what two frames in a row share, which noise is not.
    """
    middle, side = slice(LARGE_PX // 4, -LARGE_PX // 4), LARGE_PX // 2
    window = cv2.createHanningWindow((side, side), cv2.CV_32F)
    greys = (cv2.cvtColor(rgb[middle, middle], cv2.COLOR_RGB2GRAY) for rgb in (first, second))
    before, after = (window * (grey - np.float32(grey.mean())) for grey in greys)
    (x, y), _ = cv2.phaseCorrelate(before, after)
    across, down = np.meshgrid(*[np.fft.fftfreq(side)] * 2)
    moved_back = np.fft.fft2(after) * np.exp(2j * np.pi * (x * across + y * down))
    shared = (moved_back * np.fft.fft2(before).conj()).real
    least_px = 2 * LARGE_PX * np.maximum(abs(across), abs(down))  # of a picture that holds each
    fine, coarse = (shared[(least_px > low) & (least_px <= 2 * low)].sum() for low in (256, 64))
    return float(np.sqrt(max(0, fine) / (abs(coarse) + 1e-9)))
