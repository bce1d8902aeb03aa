"""The cut-out of the person in each frame of one recording."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from enface.arrays import Floats, Picture
from enface.media.pictures import halved, remapped
from enface.preprocessing.alpha_refinement import Hair, Matte, refine_alpha
from enface.preprocessing.clean_plate import CleanPlate
from enface.preprocessing.filters import (
    KERNEL_3X3,
    apply_ramp,
    compute_squared_norm,
    make_pixel_grid,
)
from enface.preprocessing.head_frame import HeadFrame
from enface.preprocessing.observation import Observation
from enface.preprocessing.segmentation import Evidence, SegmentationModel
from enface.preprocessing.total_variation import regularize_logits

WORKING_SPAN_PX = 48  # the eye span at the working size
MAX_WORKING_PIXEL_COUNT = 100_000
# Only keyframes are segmented. Between them, optical flow carries the mask.
KEYFRAME_INTERVAL = 4
MAX_KEYFRAME_MOTION_PX = 4.0  # of the head, at the working size
MAX_LOST_FRACTION = 0.15  # of the outline, where the flow does not explain the image
HISTORY_WEIGHT = 0.65  # of the previous keyframe's logits, where the image is unchanged
MASK_INERTIA = 0.5  # of the previous frame's mask, which spreads a keyframe's change over time
CHANGE_LEVELS = 10.0  # the change of a pixel's color, after the flow, that halves both
HAIR_WINDOW_PX = (21, 21)
BUMP_WINDOW_PX = (21, 21)
SHOULDER_BLUR_PX = 2.5


def choose_working_size(size: tuple[int, int], eye_span_px: float) -> tuple[int, int]:
    """Return the size at which frames of `size` are segmented."""
    area_limit = (MAX_WORKING_PIXEL_COUNT / (size[0] * size[1])) ** 0.5
    scale = min(1, WORKING_SPAN_PX / eye_span_px, area_limit)
    return round(scale * size[0]), round(scale * size[1])


@dataclass
class _Track:
    """The state that moves with the image. Arrays are (H, W), at the working size."""

    rgb: Picture
    logits: Floats  # filtered over the keyframes
    target_mask: Floats  # from the last keyframe
    mask: Floats
    hair: Hair
    keyframe_head: HeadFrame
    age: int = 0  # frames since the last keyframe


class VideoMatter:
    """Fits a model to sample frames, then mattes the frames in order. Not thread-safe."""

    def __init__(
        self,
        samples: Iterable[tuple[Picture, Floats]],
        working_size: tuple[int, int],
        clean_plate: CleanPlate | None = None,
    ) -> None:
        """Each of `samples` is an RGB frame and its landmarks (478, 3) in pixels."""
        self._working_size = working_size
        observations = [Observation.create(*self._reduce(*sample)) for sample in samples]
        self._model = SegmentationModel(observations, clean_plate)
        self._optical_flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._pixel_grid = make_pixel_grid(working_size)
        self._track: _Track | None = None

    def compute_matte(self, rgb: Picture, landmarks: Floats, is_cut: bool = False) -> Matte:
        """`is_cut` says that `rgb` does not follow the frame of the previous call."""
        small, head = self._reduce(rgb, landmarks)
        track = None if is_cut else self._track
        if track is None:
            frame = Observation.create(small, head, self._model.shoulder_lift)
            evidence = self._model.compute_evidence(frame)
            mask, hair = _extract_mask(evidence, frame)
            track = _Track(small, evidence.logits, mask, mask, hair, head)
        else:
            similarity = self._advance_track(track, small)
            motion = np.abs(head.face_outline - track.keyframe_head.face_outline).mean(0).max()
            is_outline = abs(track.mask - 0.5) < 0.45
            is_lost = (is_outline & (similarity < 0.1)).sum() > MAX_LOST_FRACTION * is_outline.sum()
            if track.age >= KEYFRAME_INTERVAL or motion > MAX_KEYFRAME_MOTION_PX or is_lost:
                frame = Observation.create(small, head, self._model.shoulder_lift)
                evidence = self._model.compute_evidence(frame)
                history = HISTORY_WEIGHT * similarity * (track.logits - evidence.logits)
                evidence = evidence._replace(logits=evidence.logits + history)
                track.logits = evidence.logits
                track.target_mask, track.hair = _extract_mask(evidence, frame)
                track.keyframe_head, track.age = head, 0
            else:
                self._relabel_changed_pixels(track, head, similarity)
            lag = MASK_INERTIA * similarity * (track.mask - track.target_mask)
            track.mask = track.target_mask + lag
        self._track = track
        return refine_alpha(rgb, small, track.mask, track.hair, self._model.background.plainness)

    def _reduce(self, rgb: Picture, landmarks: Floats) -> tuple[Picture, HeadFrame]:
        scale = self._working_size[0] / rgb.shape[1]
        while rgb.shape[1] >= 2 * self._working_size[0]:
            rgb = halved(rgb)
        head = HeadFrame.from_landmarks((landmarks + 0.5) * scale - 0.5)
        return cv2.resize(rgb, self._working_size), head

    def _advance_track(self, track: _Track, rgb: Picture) -> Floats:
        """Warp `track` onto the frame `rgb`, and return how well each pixel matches, 0 to 1."""
        gray, previous_gray = (
            cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in (rgb, track.rgb)
        )
        no_initial_flow: Any = None
        sources = self._pixel_grid + self._optical_flow.calc(gray, previous_gray, no_initial_flow)
        difference = cv2.absdiff(rgb, remapped(track.rgb, sources)).astype(np.float32)
        track.logits, track.target_mask, track.mask = (
            remapped(layer, sources) for layer in (track.logits, track.target_mask, track.mask)
        )
        track.rgb, track.age = rgb, track.age + 1
        return np.asarray(1 / (1 + compute_squared_norm(difference) / (3 * CHANGE_LEVELS**2)))

    def _relabel_changed_pixels(self, track: _Track, head: HeadFrame, similarity: Floats) -> None:
        """Flow fails where the person covers or uncovers the room, so there the colors decide."""
        is_near_outline = abs(cv2.blur(track.target_mask, (7, 7)) - 0.5) < 0.45
        pixels = np.flatnonzero(is_near_outline & (similarity < 0.5))
        coordinates = head.compute_coordinates(self._working_size).reshape(-1, 2)[pixels]
        logits = self._model.classify_pixels(track.rgb.reshape(-1, 3)[pixels], pixels, coordinates)
        weights = apply_ramp(similarity.flat[pixels], 0.5, 0.2) * apply_ramp(abs(logits), 1.5, 3)
        for layer, values in ((track.target_mask, logits > 0), (track.logits, logits)):
            layer.flat[pixels] += weights * (values - layer.flat[pixels])


def _extract_mask(evidence: Evidence, frame: Observation) -> tuple[Floats, Hair]:
    """Return the soft mask of the person, and the weights of hair near its outline."""
    mask = apply_ramp(regularize_logits(evidence.logits, frame.rgb, frame.shoulders), -1, 1)
    mask = _keep_head_component(mask, frame)
    hair_area = cv2.blur(mask * evidence.hair_color, HAIR_WINDOW_PX)
    body_area = cv2.blur(mask * (evidence.body_color + 0.05), HAIR_WINDOW_PX)
    hair = apply_ramp(hair_area / (hair_area + body_area + 1e-3), 0.35, 0.65)
    # Thin hair has neither color, as the room shows through it.
    impurity = cv2.blur(mask * (1 - evidence.hair_color - evidence.body_color), (5, 5))
    thin_hair = hair * apply_ramp(impurity, 0.2, 0.6)
    # A light stripe on a chair has a gray shirt's color, but a shoulder has no bumps.
    cloth = frame.shoulders * (1 - hair)
    body = mask
    for _ in range(2):
        median = apply_ramp(cv2.blur(body, BUMP_WINDOW_PX), 0.47, 0.53)
        body = np.minimum(body, cv2.dilate(median, KERNEL_3X3))
    mask += cloth * cv2.dilate(evidence.shirt_color, KERNEL_3X3) * (body - mask)
    smooth = apply_ramp(cv2.GaussianBlur(mask, (0, 0), SHOULDER_BLUR_PX), 0.35, 0.65)
    return mask + cloth * (smooth - mask), Hair(hair, thin_hair)


def _keep_head_component(mask: Floats, frame: Observation) -> Floats:
    """Clear the parts of `mask` that are not connected to the head, such as a passer-by."""
    mask = np.maximum(mask, frame.skull == 1)
    _, labels = cv2.connectedComponents((mask > 0.5).view(np.uint8), connectivity=4)
    is_kept = labels == labels.flat[frame.skull.argmax()]
    return np.asarray(mask * cv2.dilate(is_kept.view(np.uint8), KERNEL_3X3))
