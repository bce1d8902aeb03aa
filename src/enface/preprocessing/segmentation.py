"""A segmentation model of one recording, fitted to its own frames by expectation-maximization.

All images have the working size, and all logits are log-odds of the person.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from enface.arrays import Booleans, Floats, Integers, Picture
from enface.preprocessing.background_model import BackgroundModel, find_static_pixels
from enface.preprocessing.clean_plate import CleanPlate
from enface.preprocessing.color_model import PALETTE_SIZE, RGB_TO_FEATURES, LocalHistograms, Palette
from enface.preprocessing.filters import KERNEL_3X3, apply_ramp, make_pixel_grid
from enface.preprocessing.head_frame import EXTENT_SPANS
from enface.preprocessing.observation import Observation
from enface.preprocessing.segmenter import MAX_LOGIT, PersonSegmenter
from enface.preprocessing.shape_prior import ShapePrior
from enface.preprocessing.total_variation import regularize_logits

EM_ITERATION_COUNT = 2
HISTOGRAM_CELL_SPANS = 1 / 6
PROBABILITY_FLOOR = 0.002  # of a palette color; a rarer color is no evidence
SHIRT_PROBABILITY = 0.005  # a palette color that is this common on the chest is half a shirt color
SHADED_SHIRT_WEIGHT = 0.5  # of the chest's colors under other light, anywhere on the torso
SHIRT_SAMPLE_WEIGHT = 0.3  # in the person's color model
SKULL_LOGIT, CHEST_LOGIT, STATIC_LOGIT = 4.0, 2.0, -3.0
SHIRT_LOGIT = 1.0  # where the segmenter and the colors agree on the shirt
SLEEVE_LOGIT = 1.0  # added below the shoulders, where the segmenter is more reliable
SHIRT_MATCH_DISCOUNT = 0.8  # of the background model's evidence against a static shirt
ACCESSORY_LOGIT = 7.0  # outweighs the shape prior and the segmenter
SEGMENTER_WEIGHT = 0.8
SUPPRESSION_LOGITS = (-0.3, -1.8)  # from showing a pixel to the segmenter, to painting over it
BACKDROP_COLORS = np.array([(170, 200, 230), (70, 110, 170), (130, 180, 120)], np.float32)
UPRIGHT_SHOULDER_SPANS = 1.05  # from the eyes down to the shoulders, beside the neck
MIN_GARMENT_SPANS = 0.5  # the width of the narrowest part of a torso
MIN_CHAIR_AREA_SPANS = 0.05  # in square eye spans
MAX_SHOULDER_LIFT_SPANS = 0.6
CLEAR_HEAD_MOTION_PX = 1.5
MIN_HEAD_MOTION_PX = 0.7  # with less, the person is as static as the room


class Evidence(NamedTuple):
    """What the model says about each pixel of one frame. Arrays are (H, W)."""

    logits: Floats  # before `regularize_logits`
    hair_color: Floats  # weights from 0 to 1
    body_color: Floats  # skin or clothes
    shirt_color: Floats


@dataclass
class _Sample:
    """A frame that the model is fitted to. Arrays are (H, W)."""

    frame: Observation
    indices: Integers  # into the palette
    raw_logits: Floats  # the segmenter's, on the unchanged frame
    static: Floats  # weights of pixels that stay still while the head moves, or match the plate
    probability: Floats  # of the person: the current estimate


class SegmentationModel:
    """A shape prior, local color models and a background model, around the segmenter."""

    def __init__(self, frames: list[Observation], clean_plate: CleanPlate | None = None) -> None:
        self._segmenter, self._clean_plate = PersonSegmenter(), clean_plate
        height, width = frames[0].rgb.shape[:2]
        span = float(np.median([frame.head.span for frame in frames]))
        self._room_extent = (0.0, 0.0, width / span, height / span)
        self._room_coordinates = make_pixel_grid((width, height)) / span
        samples = self._initialize(frames)
        self._fit(samples, is_initial=True)
        for iteration in range(EM_ITERATION_COUNT):
            for row, sample in enumerate(samples):
                frame, flip = sample.frame, (row + iteration) % 2 == 1
                logits = self._combine_evidence(frame, sample.indices, sample.raw_logits, flip)
                logits += STATIC_LOGIT * sample.static
                logits = regularize_logits(logits, frame.rgb, frame.shoulders)
                sample.probability = apply_ramp(logits, -1, 1)
            self._fit(samples, is_initial=False)
        self._hair_weights, self._body_weights = self._fit_hair_colors(samples)

    def compute_evidence(self, frame: Observation) -> Evidence:
        indices = self._palette.quantize(frame.rgb)
        raw_logits = self._segmenter.predict_logits(frame.rgb, frame.head)
        logits = self._combine_evidence(frame, indices, raw_logits)
        tables = (self._hair_weights, self._body_weights, self._shirt_weights)
        return Evidence(logits, *(weights.take(indices) for weights in tables))

    def classify_pixels(self, colors: Picture, pixels: Integers, coordinates: Floats) -> Floats:
        """Return the color models' logits (N,) for `colors` (N, 3) at flat `pixels` indices (N,).

        `coordinates` (N, 2) are their head coordinates.
        """
        indices = self._palette.quantize(colors[None])
        room_coordinates = self._room_coordinates.reshape(-1, 2)[pixels]
        person = self._person_colors.get_probabilities(coordinates[None], indices)[0]
        room = self._room_colors.get_probabilities(room_coordinates[None], indices)[0]
        return np.asarray(np.log((person + PROBABILITY_FLOOR) / (room + PROBABILITY_FLOOR)))

    def _combine_evidence(
        self, frame: Observation, indices: Integers, raw_logits: Floats, flip: bool = False
    ) -> Floats:
        person = self._person_colors.get_probabilities(frame.coordinates, indices)
        garment = self._locate_garment(frame, indices)
        person += SHADED_SHIRT_WEIGHT * frame.torso * garment * self._shirt_colors.take(indices)
        room = self._room_colors.get_probabilities(self._room_coordinates, indices)
        logits: Floats = np.log((person + PROBABILITY_FLOOR) / (room + PROBABILITY_FLOOR))
        logits += self._shape.sample_logits(frame.coordinates)
        room_logits = self.background.compute_logits(frame.rgb)
        # A static shirt of the wall's color can be learned as the wall, and then matches it.
        may_be_shirt = (
            self._shirt_weights.take(indices)
            * apply_ramp(raw_logits, -3.5, 0)
            * frame.torso
            * garment
        )
        logits += room_logits - self._match_discount * may_be_shirt * np.minimum(room_logits, 0)
        logits += SKULL_LOGIT * frame.skull + CHEST_LOGIT * frame.chest * (raw_logits > 0)
        shirt_logits = SHIRT_LOGIT + SLEEVE_LOGIT * frame.sleeves
        logits += shirt_logits * garment * self._weigh_shirt(frame, indices, raw_logits)
        # The glasses and their camera stick out from the head. Only the room's models see that.
        is_foreign = apply_ramp(room, PROBABILITY_FLOOR, 0) * apply_ramp(room_logits, 0.4, 0.9)
        logits += ACCESSORY_LOGIT * is_foreign * frame.accessories
        # With the known room painted over, the segmenter sees no chair, and rejects its remnants.
        # The opening removes lines: between black and white, pixels have a gray shirt's color.
        thick = cv2.morphologyEx(cv2.blur(logits, (2, 2)), cv2.MORPH_OPEN, KERNEL_3X3)
        hidden = apply_ramp(cv2.blur(thick, (2, 2), anchor=(0, 0)), *SUPPRESSION_LOGITS)
        isolated = cv2.blendLinear(self._backdrop, frame.rgb, hidden, 1 - hidden)
        isolated_logits = self._segmenter.predict_logits(isolated, frame.head, flip)
        # Its outline is about a pixel too wide.
        logits += SEGMENTER_WEIGHT * cv2.erode(isolated_logits, KERNEL_3X3)
        return logits

    def _locate_garment(self, frame: Observation, indices: Integers) -> Floats:
        """Return weights (H, W) of the chest's colors, without narrow areas like a chair's trim."""
        table = np.maximum(self._shirt_weights, self._chest_weights)
        colored = np.maximum(apply_ramp(table, 0.1, 0.5).take(indices), frame.chest)
        closed = cv2.morphologyEx(colored, cv2.MORPH_CLOSE, KERNEL_3X3)
        side = round(MIN_GARMENT_SPANS * frame.head.span) | 1
        opened = cv2.morphologyEx(closed, cv2.MORPH_OPEN, np.ones((side, side), np.uint8))
        return np.asarray(cv2.dilate(opened, KERNEL_3X3))

    def _weigh_shirt(self, frame: Observation, indices: Integers, raw_logits: Floats) -> Floats:
        """Return weights (H, W) of shirt-colored pixels that the segmenter takes for the torso."""
        is_person = apply_ramp(cv2.erode(raw_logits, KERNEL_3X3), 0, MAX_LOGIT - 1)
        return np.asarray(self._shirt_weights.take(indices) * is_person * frame.torso)

    def _initialize(self, frames: list[Observation]) -> list[_Sample]:
        """Fit the palette and the shirt's colors, and label `frames` for the first iteration."""
        # Mirroring alternate frames makes the segmenter's errors less systematic.
        raw_logits = [
            self._segmenter.predict_logits(frame.rgb, frame.head, flip=row % 2 == 1)
            for row, frame in enumerate(frames)
        ]
        frames = [
            replace(frame, chest=frame.chest * apply_ramp(logits, -1, 1))
            for frame, logits in zip(frames, raw_logits, strict=True)
        ]
        self._palette = _fit_palette(frames, raw_logits)
        self._backdrop = np.full_like(frames[0].rgb, _choose_backdrop_color(frames))
        indices = [self._palette.quantize(frame.rgb) for frame in frames]
        chest = _compute_histogram(indices, [frame.chest for frame in frames])
        dominant = chest**2 / ((chest**2).sum() + 1e-9)  # a print on the shirt counts little
        self._shirt_colors = dominant @ self._palette.shading
        self._shirt_weights = _weigh_common(self._shirt_colors, SHIRT_PROBABILITY) ** 2
        self._chest_weights = _weigh_common(chest @ self._palette.smoothing, PROBABILITY_FLOOR)
        shirts = [
            self._shirt_weights.take(i) * (raw > 0)
            for i, raw in zip(indices, raw_logits, strict=True)
        ]
        self.shoulder_lift = _measure_shoulder_lift(frames, shirts)
        frames = [replace(frame, shoulder_lift=self.shoulder_lift) for frame in frames]
        is_static = _find_static_room(frames, raw_logits)
        lower_chest = frames[0].chest * frames[0].sleeves
        has_static_torso = (
            not is_static.any() or (lower_chest * is_static).sum() > 0.3 * lower_chest.sum()
        )
        self._match_discount = SHIRT_MATCH_DISCOUNT if has_static_torso else 0.0
        # Below the shoulder line a static region may be a sleeve. It is the room only if it has a
        # color that the segmenter also keeps above that line, as a chair does.
        upper = [
            apply_ramp(frame.coordinates[..., 1] + self.shoulder_lift, 1.3, 1.1) for frame in frames
        ]
        kept = [
            is_static * above * (logits > 2) * (1 - frame.skull) * (1 - frame.collar)
            for frame, above, logits in zip(frames, upper, raw_logits, strict=True)
        ]
        chair_weights = _weigh_common(
            _compute_histogram(indices, kept) @ self._palette.shading, PROBABILITY_FLOOR
        )
        if (
            np.mean([weights.sum() for weights in kept])
            < MIN_CHAIR_AREA_SPANS * frames[0].head.span ** 2
        ):
            chair_weights[:] = 0
        if self._clean_plate:
            masks = [logits < -2 for logits in raw_logits]
            room = BackgroundModel.fit([frame.rgb for frame in frames], masks, self._clean_plate)
        samples = []
        for frame, index, logits, above in zip(frames, indices, raw_logits, upper, strict=True):
            # The torso may be as static as the room, so its region and its colors are exempt.
            has_chest_color = self._chest_weights.take(index) * self._locate_garment(frame, index)
            exempt = np.max([frame.skull, frame.chest, frame.collar, has_chest_color], axis=0)
            static = is_static * (1 - exempt) * np.maximum(above, chair_weights.take(index))
            if self._clean_plate:
                matches = apply_ramp(room.compute_logits(frame.rgb), -1.2, -2)
                static = np.maximum(static, cv2.erode(matches, KERNEL_3X3) * (1 - exempt))
            probability = (1 - static) * apply_ramp(logits + 2 * has_chest_color - 1, -2, 2)
            samples.append(_Sample(frame, index, logits, static, probability))
        return samples

    def _fit(self, samples: list[_Sample], is_initial: bool) -> None:
        """Fit the shape prior, the color models and the background model to the labels."""
        coordinates = [sample.frame.coordinates for sample in samples]
        self._shape = ShapePrior(
            [sample.probability for sample in samples], coordinates, self.shoulder_lift
        )
        self._person_colors = LocalHistograms(EXTENT_SPANS, HISTOGRAM_CELL_SPANS)
        self._room_colors = LocalHistograms(self._room_extent, HISTOGRAM_CELL_SPANS)
        room_masks, trusted_colors = [], 1 - self._weigh_chair_colors(samples)
        for sample in samples:
            frame, indices = sample.frame, sample.indices
            core = np.maximum(frame.skull, frame.chest)
            shirt = self._weigh_shirt(frame, indices, sample.raw_logits) * (1 - sample.static)
            shirt *= self._locate_garment(frame, indices)
            # A wrong label would confirm itself, so the person's colors come only from positions
            # that are the person in nearly every frame. At first that excludes the sides of the
            # neck, where the segmenter may keep a chair in every frame.
            constancy = apply_ramp(self._shape.sample_mean(frame.coordinates), 0.8, 0.95)
            constancy *= trusted_colors.take(indices)
            if is_initial:
                constancy *= frame.coordinates[..., 1] < 0
            person = apply_ramp(cv2.erode(sample.probability, KERNEL_3X3), 0.5, 1)
            person *= np.maximum(np.maximum(core, constancy), SHIRT_SAMPLE_WEIGHT * shirt)
            room = apply_ramp(cv2.dilate(sample.probability, KERNEL_3X3), 0.5, 0)
            room *= 1 - np.maximum(core, shirt)
            self._person_colors.add(frame.coordinates, indices, person)
            self._room_colors.add(self._room_coordinates, indices, room)
            room_masks.append(cv2.erode(room, KERNEL_3X3) > 0.7)
        self._person_colors.normalize(self._palette)
        self._room_colors.normalize(self._palette)
        images = [sample.frame.rgb for sample in samples]
        self.background = BackgroundModel.fit(images, room_masks, self._clean_plate)

    def _weigh_chair_colors(self, samples: list[_Sample]) -> Floats:
        """Return how typical each palette color is of the segmenter's false positives."""
        indices = [sample.indices for sample in samples]
        rejected = [
            (s.raw_logits > 0) * (1 - cv2.dilate(s.probability, KERNEL_3X3)) for s in samples
        ]
        cores = [s.frame.skull + s.frame.chest + s.frame.crown * s.probability for s in samples]
        chair = _compute_histogram(indices, rejected) @ self._palette.smoothing
        person = _compute_histogram(indices, cores) @ self._palette.smoothing
        return np.asarray(apply_ramp(chair / (chair + 5 * person + PROBABILITY_FLOOR), 0.4, 0.8))

    def _fit_hair_colors(self, samples: list[_Sample]) -> tuple[Floats, Floats]:
        """Return how typical each palette color is of opaque hair, and of skin or clothes."""
        indices = [sample.indices for sample in samples]
        interiors = [cv2.erode(s.probability, KERNEL_3X3, iterations=4) for s in samples]
        crowns = [interior * s.frame.crown for interior, s in zip(interiors, samples, strict=True)]
        hair = _compute_histogram(indices, crowns) @ self._palette.shading
        body = _compute_histogram(indices, [s.frame.chest for s in samples]) @ self._palette.shading
        total = hair + body + PROBABILITY_FLOOR
        return hair / total, body / total


def _fit_palette(frames: list[Observation], raw_logits: list[Floats]) -> Palette:
    """Fit to the colors of the person and of the room next to them."""
    colors = []
    for frame, logits in zip(frames, raw_logits, strict=True):
        is_near = cv2.dilate(logits + MAX_LOGIT * frame.skull, np.ones((15, 15), np.uint8)) > -2
        colors.append(frame.rgb[::3, ::3][is_near[::3, ::3]])
    return Palette(np.concatenate(colors))


def _choose_backdrop_color(frames: list[Observation]) -> Picture:
    """Return the one of `BACKDROP_COLORS` that is least like the person."""
    colors = np.concatenate([frame.rgb[frame.skull + frame.chest > 0.5][::16] for frame in frames])
    distances = np.linalg.norm((colors[:, None] - BACKDROP_COLORS) @ RGB_TO_FEATURES.T, axis=2)
    return np.asarray(BACKDROP_COLORS[np.quantile(distances, 0.1, axis=0).argmax()])


def _compute_histogram(indices: list[Integers], weights: list[Floats]) -> Floats:
    counts = np.zeros(PALETTE_SIZE)
    for index, weight in zip(indices, weights, strict=True):
        counts += np.bincount(index.ravel(), weight.ravel(), PALETTE_SIZE)
    return np.asarray(counts / (counts.sum() + 1), np.float32)


def _weigh_common(probabilities: Floats, midpoint: float) -> Floats:
    """Map `probabilities` to weights that are 0 at 0, a half at `midpoint`, and tend to 1."""
    return np.asarray(1 - 1 / (1 + (probabilities / midpoint) ** 2), np.float32)


def _measure_shoulder_lift(frames: list[Observation], shirts: list[Floats]) -> float:
    """Return how many eye spans the usual shoulder line is above an upright person's."""
    heights = []
    for frame, shirt in zip(frames, shirts, strict=True):
        x, y = cv2.split(frame.coordinates)
        is_beside_neck = (abs(abs(x) - 1.2) < 0.15) & (y > 0) & (y < UPRIGHT_SHOULDER_SPANS)
        heights.append(
            UPRIGHT_SHOULDER_SPANS * shirt[is_beside_neck].sum() / (is_beside_neck.sum() + 1)
        )
    return min(float(np.median(heights)), MAX_SHOULDER_LIFT_SPANS)


def _find_static_room(frames: list[Observation], raw_logits: list[Floats]) -> Booleans:
    """Return the pixels (H, W) that stay still while the head moves."""
    centers = np.array([frame.head.center for frame in frames])
    displacements = np.linalg.norm(centers - np.median(centers, axis=0), axis=1)
    motion_px = np.quantile(displacements, 0.7)
    is_room = np.mean(raw_logits, axis=0) < 1 - MAX_LOGIT
    is_static = find_static_pixels([frame.rgb for frame in frames], is_room)
    if motion_px >= CLEAR_HEAD_MOTION_PX:
        return is_static
    # With little motion, the head's own outline may be static: first its top, then all of it.
    skull, crown = frames[0].skull, frames[0].crown
    if motion_px < MIN_HEAD_MOTION_PX or np.average(is_static, weights=skull) > 0.05:
        return np.zeros_like(is_static)
    return np.asarray(is_static & (crown == 0))
