"""What a still camera's frames say about the room. All images have the working size."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from enface.arrays import Booleans, Floats, Picture
from enface.preprocessing.clean_plate import CleanPlate
from enface.preprocessing.filters import (
    KERNEL_3X3,
    apply_ramp,
    blur_weighted,
    compute_gradient_norm,
    compute_squared_norm,
)

STATIC_FRAME_FRACTION = 0.85
MIN_ANCHOR_PIXEL_COUNT = 50
GAIN_STRIDE = 6
NOISE_FLOOR = 1.0  # in levels
EDGE_TOLERANCE_PX = 0.2  # compression and camera vibration move static edges by this much
UNRELIABLE_STD = 8.0  # in levels: a background that varies by this much gives half the evidence
PLAIN_GRADIENTS = (10.0, 5.0)  # in levels per pixel: from a plainness of 0 to one of 1
MATCH_LOGIT, MISMATCH_LOGIT = -2.5, 1.2


def find_static_pixels(images: list[Picture], is_background: Booleans) -> Booleans:
    """Return the pixels that keep their color and connect to `is_background` through such pixels.

    The outline of a moving person changes, so it separates uniform hair or cloth from the room.
    """
    median = np.median(images, axis=0).astype(np.float32)
    gradient = cv2.dilate(compute_gradient_norm(median), KERNEL_3X3)
    tolerance = 3.5 + 0.02 * median.mean(2) + EDGE_TOLERANCE_PX * gradient
    match_count = np.zeros(is_background.shape, np.float32)
    for image in images:
        difference = match_exposure(image, median, is_background) - median
        match_count += cv2.blur(compute_squared_norm(difference), (2, 2)) < 3 * tolerance**2
    is_static = (match_count >= STATIC_FRAME_FRACTION * len(images)).astype(np.uint8)
    is_static_area = cv2.morphologyEx(is_static, cv2.MORPH_OPEN, KERNEL_3X3)
    count, labels = cv2.connectedComponents(is_static_area, connectivity=4)
    anchor_counts = np.bincount(labels[is_background].astype(np.intp), minlength=count)
    is_anchored = anchor_counts >= MIN_ANCHOR_PIXEL_COUNT
    is_anchored[0] = False
    return np.asarray(is_anchored[labels.astype(np.intp)])


def match_exposure(image: Picture, reference: Floats, mask: Booleans) -> Floats:
    """Scale each channel of `image` so that it agrees with `reference` inside `mask`."""
    grid = np.s_[::GAIN_STRIDE, ::GAIN_STRIDE]
    ratios = (reference[grid][mask[grid]] + 1) / (image[grid][mask[grid]] + np.float32(1))
    gains = np.median(ratios, axis=0) if len(ratios) else np.ones(3)
    return cv2.transform(image.astype(np.float32), np.diag(gains))


@dataclass(frozen=True)
class BackgroundModel:
    """A Gaussian for each pixel. It gives no evidence where the room moves or was never visible."""

    mean: Floats  # (H, W, 3)
    variance: Floats  # (H, W), summed over the channels
    confidence: Floats  # (H, W), from 0 to 1
    plainness: Floats  # (H, W): 0 near the room's edges, and where it moves
    always_visible: Booleans  # (H, W): where exposure is measured

    @classmethod
    def fit(
        cls, images: list[Picture], masks: list[Booleans], clean_plate: CleanPlate | None = None
    ) -> Self:
        """`masks` mark the room in `images`. `clean_plate` fills in what they never show."""
        always_visible = np.all(masks, axis=0)
        reference = images[0].astype(np.float32)
        total, counts = np.zeros_like(reference), np.sum(masks, axis=0, dtype=np.float32)
        squares = np.zeros_like(counts)
        for image, mask in zip(images, masks, strict=True):
            matched = match_exposure(image, reference, always_visible)
            cv2.accumulate(matched, total, mask.view(np.uint8))
            cv2.accumulate(compute_squared_norm(matched), squares, mask.view(np.uint8))
        mean = total / np.maximum(counts, 1)[..., None]
        variance = (squares - counts * compute_squared_norm(mean)) / np.maximum(counts - 1, 1)
        confidence = apply_ramp(counts, 1, 5)
        variance = cv2.blur(variance.clip(0) * confidence, (3, 3))
        variance /= cv2.blur(confidence, (3, 3)) + 1e-6
        if clean_plate is not None:
            # Where the plate is wrong, as after the chair has moved, it is also distrusted in the
            # hidden pixels nearby.
            plate = clean_plate.register(mean, confidence)
            error = compute_squared_norm(mean - plate) + variance
            nearby_error = blur_weighted(cv2.merge([error] * 3), confidence, 4)[..., 0]
            mean += (1 - confidence[..., None]) * (plate - mean)
            variance += (1 - confidence) * (nearby_error - variance)
            confidence = np.ones_like(confidence)
        confidence = cv2.erode(confidence, KERNEL_3X3)
        is_known = cv2.erode(confidence, KERNEL_3X3) == 1
        confidence = confidence / (1 + variance / (3 * UNRELIABLE_STD**2))
        gradient = compute_gradient_norm(mean)
        motion = np.sqrt(np.quantile(variance[is_known], 0.75)) / 3 if is_known.any() else 0
        edges = is_known * np.maximum(gradient, np.sqrt(variance) / 8)
        activity: Floats = cv2.dilate(edges, KERNEL_3X3, iterations=3)
        # An edge probably continues into the pixels that were never visible.
        continued = ~is_known * cv2.dilate(activity, KERNEL_3X3, iterations=4)
        activity = np.maximum(activity, continued) + np.float32(motion)
        plainness = apply_ramp(cv2.blur(activity, (5, 5)), *PLAIN_GRADIENTS)
        variance += 3 * (NOISE_FLOOR**2 + (EDGE_TOLERANCE_PX * gradient) ** 2)
        return cls(mean, variance, confidence, plainness, always_visible)

    def compute_logits(self, image: Picture) -> Floats:
        """Return the evidence (H, W) for the person: positive where `image` is not the room."""
        difference = match_exposure(image, self.mean, self.always_visible) - self.mean
        squared_scores: Floats = compute_squared_norm(difference) / self.variance
        # Textured cloth has the wall's color in scattered pixels, which the closing fills.
        squared_scores = cv2.morphologyEx(squared_scores, cv2.MORPH_CLOSE, KERNEL_3X3)
        mismatch = apply_ramp(np.sqrt(squared_scores), 1, 4)
        return self.confidence * (MATCH_LOGIT + (MISMATCH_LOGIT - MATCH_LOGIT) * mismatch)
