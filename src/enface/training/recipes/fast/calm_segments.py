"""Choosing the segments of a take that an avatar can play in a call."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import binary_dilation, binary_opening, uniform_filter1d

from enface.arrays import Booleans, Floats, Integers, Picture
from enface.face.points import BROWS, OUTER_LIPS, eye_span
from enface.face.pose import expressions
from enface.media.pictures import premultiplied, shrunk
from enface.progress import log
from enface.take.stored import Part, Take, chunks, spread


class CalmLimits(NamedTuple):
    """Distances are in eye spans."""

    angle_deg: float  # from the rest pose
    distance: float  # of the head, from the position that the segments share
    speed: float  # per second
    expression: float  # RMS offset of the lips and brows from neutral
    min_duration_s: float
    sufficient_s: float  # with this much in all, looser limits are not tried


LIMIT_TIERS = (
    CalmLimits(6, 0.2, 0.25, 0.025, 1.5, 14),
    CalmLimits(8, 0.3, 0.45, 0.045, 1.0, 10),
    CalmLimits(10, 0.3, 0.7, 0.07, 0.8, 2),
    CalmLimits(11, 0.5, 1.5, 0.12, 0.3, 0),
)
MIN_SEGMENT_FRAMES = 4
MAX_SEGMENT_S = 8.0
MAX_TOTAL_S = 20.0
MAX_CANDIDATE_S = 36.0  # which are decoded to look for hands
MAX_SEARCHED_FRAMES = 40_000
ANCHOR_COUNT = 100
THUMBNAIL_SPAN_PX = 12  # per eye span
# An intrusion differs by this many levels from everything within this distance in the median image.
INTRUSION_LEVELS = 28
INTRUSION_REACH = 0.25
MAX_OUTLIER_FRACTION = 0.15  # of the frames, at one position in the room
MIN_INTRUSION_AREA = 0.06  # in eye spans squared


@dataclass(frozen=True)
class HeadMotion:
    """A row for each frame of the take."""

    positions: Floats  # (N, 6): the pose, as the distance in eye spans that it moves the head by
    angles_deg: Floats
    speeds: Floats
    expressions: Floats  # infinite for frames that must not be played

    @classmethod
    def from_take(cls, take: Take) -> HeadMotion:
        """Only training frames can be played, so that no held-out frame is its own plate."""
        frames = np.intersect1d(take.frames_of(Part.TRAIN), take.find_plate_candidates())[
            :MAX_SEARCHED_FRAMES
        ]
        span = float(eye_span(take.neutral))
        positions = take.poses * np.array([*np.radians([0.7] * 3), 1 / span, 1 / span, 1.5])
        speeds = np.zeros(len(positions))
        strengths = np.full(len(positions), np.inf)
        for run in take.runs_in(frames):
            if len(run) >= MIN_SEGMENT_FRAMES:
                steps = np.linalg.norm(np.gradient(positions[run], axis=0), axis=1)
                speeds[run] = uniform_filter1d(steps, 3) * take.manifest.rate
                for chunk in chunks(run):
                    offsets = expressions(take.points(chunk), take.neutral) - take.neutral
                    squares = (offsets[:, [*OUTER_LIPS, *BROWS], :2] ** 2).sum(2)
                    strengths[chunk] = np.sqrt(squares.mean(1)) / span
        return cls(positions, np.linalg.norm(take.poses[:, :3], axis=1), speeds, strengths)

    def compute_cost(self, frames: Integers) -> float:
        """Lower for a head that faces the camera, moves little and is quiet."""
        limits = LIMIT_TIERS[0]
        angles, speeds = (
            self.angles_deg[frames] / limits.angle_deg,
            self.speeds[frames] / limits.speed,
        )
        return float((angles + speeds + 2 * self.expressions[frames] / limits.expression).mean())


def select_calm_segments(take: Take, motion: HeadMotion, limits: CalmLimits) -> list[Integers]:
    """Runs of consecutive frames within `limits`, or none if they would be too short in all."""
    fps, candidates = take.manifest.rate, _find_candidates(take, motion, limits)
    if sum(map(len, candidates)) <= limits.sufficient_s * fps:
        return []
    calm = np.sort(np.concatenate(_keep_best(candidates, motion, MAX_CANDIDATE_S * fps)))
    segments = _split_into_segments(take, calm[~_detect_intrusions(take, calm)], limits)
    if not segments and limits is LIMIT_TIERS[-1]:  # no frame is cleaner than the others
        log.warning(
            "%s: every calm frame may show a hand or an object; check the avatar.", take.path
        )
        segments = _split_into_segments(take, calm, limits)
    return _keep_best(segments, motion, MAX_TOTAL_S * fps)


def _find_candidates(take: Take, motion: HeadMotion, limits: CalmLimits) -> list[Integers]:
    """The segments within `limits`, around the head position that gives the most frames."""
    frames = np.flatnonzero(
        (motion.angles_deg <= limits.angle_deg)
        & (motion.speeds <= limits.speed)
        & (motion.expressions <= limits.expression)
    )
    positions = motion.positions[frames, 3:]
    options = (
        frames[np.linalg.norm(positions - anchor, axis=1) <= limits.distance]
        for anchor in spread(positions, ANCHOR_COUNT)
    )
    segments = (_split_into_segments(take, nearby, limits) for nearby in options)
    return max(segments, key=lambda option: sum(map(len, option)), default=[])


def _split_into_segments(take: Take, frames: Integers, limits: CalmLimits) -> list[Integers]:
    fps = take.manifest.rate
    return [
        segment
        for run in take.runs_in(frames)
        if len(run) >= max(MIN_SEGMENT_FRAMES, limits.min_duration_s * fps)
        for segment in np.array_split(run, 1 + int(len(run) / fps / MAX_SEGMENT_S))
    ]


def _keep_best(segments: list[Integers], motion: HeadMotion, max_frames: float) -> list[Integers]:
    ranked = sorted(segments, key=motion.compute_cost)
    return ranked[: np.searchsorted(np.cumsum([len(s) for s in ranked]), max_frames, "right")]


def _detect_intrusions(take: Take, frames: Integers) -> Booleans:
    """The frames that show what the others do not: a hand, a cup or, in a kept room, a visitor."""
    geometry = take.geometry
    scale = THUMBNAIL_SPAN_PX / take.eye_span_px
    size = max(8, round(scale * geometry.size[0])), max(8, round(scale * geometry.size[1]))
    streams = [take.iterate_frames(name, frames) for name in take.stream_names]
    thumbnails = np.array([_make_thumbnail(size, *images) for images in zip(*streams, strict=True)])
    head_shifts = take.poses[frames, 3:5] * (scale * geometry.square[2] / 2)
    head_shifts -= np.median(head_shifts, 0)
    centered = [
        cv2.warpAffine(
            image, np.column_stack([np.eye(2), -shift]), size, borderMode=cv2.BORDER_REPLICATE
        )
        for image, shift in zip(thumbnails, head_shifts, strict=True)
    ]
    # The room keeps its place and the head does not, so either view may explain a pixel.
    medians = [
        np.median(spread(np.array(images), 100), 0).astype("f") for images in (thumbnails, centered)
    ]
    outliers = []
    for thumbnail, shift in zip(thumbnails, head_shifts, strict=True):
        moved = cv2.warpAffine(
            medians[1], np.column_stack([np.eye(2), shift]), size, borderMode=cv2.BORDER_REPLICATE
        )
        outliers.append(_find_outliers(thumbnail, medians[0]) & _find_outliers(thumbnail, moved))
    # A screen or a fan in the room is never at rest, and is no intrusion.
    is_room = thumbnails[..., 3] < 128
    is_dynamic = binary_dilation((outliers & is_room).mean(0) > MAX_OUTLIER_FRACTION, iterations=2)
    solid = binary_opening(outliers & ~(is_room & is_dynamic), np.ones((1, 2, 2)))
    areas = solid.sum((1, 2)) / THUMBNAIL_SPAN_PX**2
    # A hand is in view a little before and after it is large enough to detect.
    margin = 2 * round(0.2 * take.manifest.rate) + 1
    is_detected = np.greater(areas, MIN_INTRUSION_AREA).astype(float)
    return np.asarray(uniform_filter1d(is_detected, margin) > 0.5 / margin)


def _find_outliers(thumbnail: Picture, median: Floats) -> Booleans:
    reach = np.ones((2 * round(INTRUSION_REACH * THUMBNAIL_SPAN_PX) + 1,) * 2, np.uint8)
    is_lit = median[..., :3] > INTRUSION_LEVELS
    ratios = thumbnail[..., :3][is_lit] / median[..., :3][is_lit]
    levels = thumbnail.astype(np.float32)
    levels[..., :3] /= max(0.5, np.median(ratios)) if len(ratios) else 1  # the exposure
    excess = np.maximum(cv2.erode(median, reach) - levels, levels - cv2.dilate(median, reach))
    return np.asarray(excess.max(2) > INTRUSION_LEVELS)


def _make_thumbnail(
    size: tuple[int, int], foreground: Picture, alpha: Picture, recorded: Picture | None = None
) -> Picture:
    rgba = cv2.merge(
        [shrunk(foreground if recorded is None else recorded, size), shrunk(alpha, size)]
    )
    return premultiplied(rgba) if recorded is None else rgba
