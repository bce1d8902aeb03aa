"""Detection of black bars, and of a screen recorder's dark border, around a recording."""

import numpy as np

from enface.arrays import Floats
from enface.media.reading import Box

MAX_BAR_LUMA = 40
MIN_DARK_FRACTION = 0.75  # of a bar's row or column, which may hold icons or captions
MIN_STEP_LUMA = 16  # from a bar to the image
MIN_STEP_FRACTION = 0.5  # of the bar's inner edge
TRANSITION_PX = 2  # blurred rows or columns at that edge
MIN_BAR_PX = 2
MIN_CONTENT_FRACTION = 0.2  # of each side


def find_content_box(mean_luma: Floats, size: tuple[int, int]) -> Box:
    """Return the part of a frame of `size` inside any bars, given its mean (H, W) at any scale."""
    height, width = mean_luma.shape
    left, right = _measure_bar(mean_luma.T), _measure_bar(mean_luma.T[::-1])
    if width - left - right < MIN_CONTENT_FRACTION * width:
        left = right = 0
    columns = mean_luma[:, left : width - right]
    top, bottom = _measure_bar(columns), _measure_bar(columns[::-1])
    if height - top - bottom < MIN_CONTENT_FRACTION * height:
        top = bottom = 0
    scales = np.tile((size[0] / width, size[1] / height), 2)
    left, top, right, bottom = np.ceil(scales * (left, top, right, bottom)).astype(int).tolist()
    return Box(left, top, size[0] - left - right, size[1] - top - bottom)


def _measure_bar(luma: Floats) -> int:
    """Return how many of the first rows to remove. A dark room has no straight, sharp edge."""
    is_dark = (luma < MAX_BAR_LUMA).mean(1) >= MIN_DARK_FRACTION
    end = int(is_dark.argmin())
    if end < MIN_BAR_PX or end + TRANSITION_PX >= len(luma):
        return 0
    steps = luma[end + TRANSITION_PX] - luma[max(0, end - 1 - TRANSITION_PX)]
    return end + TRANSITION_PX if (steps > MIN_STEP_LUMA).mean() >= MIN_STEP_FRACTION else 0
