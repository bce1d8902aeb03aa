"""Which frames train, and which are held out.

Neighbouring frames are near copies of each other, so frames are held out in blocks.
"""

import numpy as np

from enface.arrays import Integers
from enface.errors import EnfaceError
from enface.take.stored import Part

BLOCK_S = 3.0
GAP_S = 0.3
HELD_OUT_SHARE = 0.25
HELD_OUT_ORDER = (Part.TEST, Part.VALIDATION, Part.TEST, Part.VALIDATION, Part.TEST)
PAPER_TRAIN_FRAMES, PAPER_VALIDATION_FRAMES = 7_500, 2_500


def block_split(count: int, rate: float) -> Integers:
    """Evenly spread blocks: about 15% test and 10% validation, with a gap on each side."""
    block = max(2, min(round(BLOCK_S * rate), count // 8))
    gap = max(1, min(round(GAP_S * rate), block // 3))
    blocks = max(2, round(HELD_OUT_SHARE * count / block))
    parts = np.full(count, Part.TRAIN, np.uint8)
    for index in range(blocks):
        start = round((index + 0.5) * count / blocks - block / 2)
        parts[start - gap : start + block + gap] = Part.GAP
        parts[start : start + block] = HELD_OUT_ORDER[index % len(HELD_OUT_ORDER)]
    return parts


def paper_split(count: int) -> Integers:
    needed = PAPER_TRAIN_FRAMES + PAPER_VALIDATION_FRAMES
    if count <= needed:
        raise EnfaceError(
            f"the paper's split needs more than {needed:,} usable frames and there are at most "
            f"{count:,}; record for longer or leave out --split paper"
        )
    parts = np.full(count, Part.TEST, np.uint8)
    parts[:PAPER_TRAIN_FRAMES] = Part.TRAIN
    parts[PAPER_TRAIN_FRAMES:needed] = Part.VALIDATION
    return parts
