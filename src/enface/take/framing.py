"""A steady square around the head and shoulders."""

import numpy as np

from enface.arrays import Booleans, Floats
from enface.media.reading import Box

SIDE_SPANS = 3.9  # in eye spans, for a head that keeps still
EYE_LINE = 0.42  # from the top, as a share of the side
ALIKE_SHARE = 0.15
OFF_CENTRE_SHARE = 0.15
FEATURE_SPANS = np.array([[-0.75, -0.35], [0.75, 1.0]])  # from between the eyes


def front_crops(eyes: list[Floats], sizes: list[tuple[int, int]]) -> list[Box]:
    """A crop for each file, from its eyes' places and spans (N, 3) and its picture's size.

    Files that are framed alike share one, so that the shoulders stay in place between them.
    """
    shared = {
        size: _crop(np.vstack([e for e, s in zip(eyes, sizes, strict=True) if s == size]), size)
        for size in set(sizes)
    }
    own = [_crop(rows, size) for rows, size in zip(eyes, sizes, strict=True)]
    return [
        shared[size]
        if np.abs(np.subtract(box, shared[size])).max() < ALIKE_SHARE * box.width
        else box
        for box, size in zip(own, sizes, strict=True)
    ]


def in_view(eyes: Floats, crop: Box) -> Booleans:
    """Which faces (N, 3) lie in the crop from cheek to cheek and from brows to lips."""
    low, high = (eyes[:, :2] + eyes[:, 2:] * corner - crop[:2] for corner in FEATURE_SPANS)
    inside: Booleans = ((low >= 0) & (high <= crop[2:])).all(1)
    return inside


def is_off_centre(eyes: Floats, crop: Box) -> bool:
    return bool(abs((np.median(eyes[:, 0]) - crop.left) / crop.width - 0.5) > OFF_CENTRE_SHARE)


def _crop(eyes: Floats, size: tuple[int, int]) -> Box:
    x, y, span = np.median(eyes, 0)
    roaming = np.ptp(np.quantile(eyes[:, :2], [0.05, 0.95], axis=0), axis=0).max()
    side = min(round(SIDE_SPANS * span + min(roaming, 2 * span) / 2), size[1])
    # A portrait frame may be narrower than the square that holds the whole head.
    overhang = max(0, side - size[0]) / 2
    left = round(np.clip(x - side / 2, -overhang, size[0] - side + overhang))
    top = round(np.clip(y - side * EYE_LINE, 0, size[1] - side))
    return Box(left, top, side, side)
