"""The person's mean silhouette in head coordinates."""

import cv2
import numpy as np

from enface.arrays import Floats
from enface.media.pictures import remapped
from enface.preprocessing.filters import apply_ramp
from enface.preprocessing.head_frame import EXTENT_SPANS

CELLS_PER_SPAN = 24
# A chair shows beside the head in only some frames, so there the threshold is higher.
HEAD_THRESHOLD, TORSO_THRESHOLD = 0.7, 0.5
HEAD_WEIGHT, TORSO_WEIGHT = 1.0, 0.3  # the torso follows the head only loosely
TO_CELLS = CELLS_PER_SPAN * np.array([[1, 0, -EXTENT_SPANS[0]], [0, 1, -EXTENT_SPANS[1]]])


class ShapePrior:
    def __init__(
        self, probabilities: list[Floats], coordinates: list[Floats], shoulder_lift: float
    ) -> None:
        """Average the person's `probabilities` (H, W) at their head `coordinates` (H, W, 2)."""
        width, height = (TO_CELLS @ (*EXTENT_SPANS[2:], 1)).astype(int)
        totals = np.zeros((2, height * width))
        for probability, positions in zip(probabilities, coordinates, strict=True):
            cells = (cv2.transform(positions, TO_CELLS) + 0.5).astype(np.int32).reshape(-1, 2)
            indices = cells[:, 1].clip(0, height - 1) * width + cells[:, 0].clip(0, width - 1)
            totals[0] += np.bincount(indices, probability.ravel(), height * width)
            totals[1] += np.bincount(indices, minlength=height * width)
        total, count = (cv2.GaussianBlur(t.reshape(height, width), (0, 0), 0.7) for t in totals)
        mean = (total + 0.005) / (count + 0.01)
        y = np.arange(height)[:, None] / CELLS_PER_SPAN + EXTENT_SPANS[1]
        x = np.arange(width) / CELLS_PER_SPAN + EXTENT_SPANS[0]
        is_head = apply_ramp(y + shoulder_lift + 0.8 * (abs(x) - 0.8).clip(0, 1), 0.9, 0.4)
        threshold = TORSO_THRESHOLD + is_head * (HEAD_THRESHOLD - TORSO_THRESHOLD)
        weight = TORSO_WEIGHT + is_head * (HEAD_WEIGHT - TORSO_WEIGHT)
        self._mean = mean.astype(np.float32)
        self._logits = (weight * np.clip(6 * (mean - threshold), -2.5, 1.5)).astype(np.float32)

    def sample_mean(self, coordinates: Floats) -> Floats:
        return _sample(self._mean, coordinates)

    def sample_logits(self, coordinates: Floats) -> Floats:
        return _sample(self._logits, coordinates)


def _sample(table: Floats, coordinates: Floats) -> Floats:
    return remapped(table, cv2.transform(coordinates, TO_CELLS))
