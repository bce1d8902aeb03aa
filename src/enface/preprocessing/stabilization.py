"""Estimation and removal of a handheld camera's motion.

Points are complex numbers `x + 1j * y` in frame pixels. A similarity transform is a pair `(a, b)`
that maps `z` to `a * z + b`, and a path is an (N, 2) array with one transform for each frame.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from enface.arrays import Floats, Picture
from enface.media.pictures import halved
from enface.media.reading import Box
from enface.preprocessing.head_frame import HeadFrame

type Complexes = NDArray[Any]

MAX_TRACKING_PX = 640  # images are halved until their longer side is within this
MAX_FEATURE_COUNT = 48
MIN_FEATURE_COUNT = 10
MIN_CORNER_STRENGTH = 3e-4  # cv2.cornerMinEigenVal; sensor noise on a plain wall stays below it
MIN_INLIER_FRACTION = 0.6  # of a keyframe's features; with fewer, the frame becomes a keyframe
INLIER_PX = 1.0
KEYFRAME_RETRY_INTERVAL = 15  # frames, after a frame with too few features
# Medians over the frames, in eye spans. A still camera stays below both.
MIN_DISPLACEMENT_SPANS = 0.015
MIN_TREMOR_SPANS = 0.007
TREMOR_STD_S = 0.08  # motion that a Gaussian of this width removes is tremor
MAX_MARGIN_FRACTION = 0.12  # of the width or height, cropped at each edge
FACE_BOX_SPANS = np.array([[-0.9, -0.8], [0.9, 1.4]])  # its corners, from between the eyes
OFFSET_SMOOTHING_STD_S = 0.2
SMOOTHING_STDS_S = (4.0, 2.0, 1.0, 0.5)  # tried in turn when a fixed view needs a larger margin


class CameraTracker:
    """Tracks corners from a keyframe with Lucas-Kanade flow, and fits their motion by RANSAC."""

    def __init__(self, frame_width: int) -> None:
        self._frame_width = frame_width
        self._keyframe: Picture | None = None
        self._features: Floats = np.empty((0, 2), np.float32)
        self._keyframe_transform = self._transform = (1 + 0j, 0j)
        self._relative: Floats = np.eye(2, 3)  # from the keyframe to the last frame
        self._is_on_room = False
        self._retry_index = 0
        self._rows: list[tuple[complex, complex, bool]] = []

    def add_frame(self, gray: Picture, landmarks: Floats | None) -> None:
        """`gray` is the next frame at any scale, and `landmarks` are in its pixels."""
        input_width = gray.shape[1]
        while max(gray.shape) > MAX_TRACKING_PX:
            gray = halved(gray)
        is_tracked = self._track_features(gray)
        if not is_tracked and landmarks is not None and len(self._rows) >= self._retry_index:
            head = HeadFrame.from_landmarks(landmarks * gray.shape[1] / input_width)
            self._start_keyframe(gray, head)
        a, b = self._transform
        self._rows.append((a, b * self._frame_width / gray.shape[1], self._is_on_room))

    @property
    def path(self) -> Complexes:
        """The transforms from the first frame to each frame."""
        return np.array(self._rows)[:, :2]

    @property
    def has_tracked_room(self) -> bool:
        """False if the room is plain or hidden, so that `path` may be the body's motion."""
        return bool(np.mean([row[2] for row in self._rows]) > 0.5)

    def _track_features(self, gray: Picture) -> bool:
        """Update the transform, and return whether the keyframe is still usable."""
        if self._keyframe is None:
            return False
        predicted = cv2.transform(self._features[None], self._relative)[0]
        # Auto-exposure would bias the flow.
        matched = cv2.convertScaleAbs(
            gray, alpha=cv2.mean(self._keyframe)[0] / max(cv2.mean(gray)[0], 1)
        )
        found, status, _ = cv2.calcOpticalFlowPyrLK(
            self._keyframe,
            matched,
            self._features,
            predicted,
            winSize=(15, 15),
            maxLevel=2,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        is_found = status.ravel() == 1
        if is_found.sum() < MIN_FEATURE_COUNT // 2:
            return False
        matrix, inliers = cv2.estimateAffinePartial2D(
            self._features[is_found], found[is_found], ransacReprojThreshold=INLIER_PX
        )
        if matrix is None or inliers.sum() < max(MIN_FEATURE_COUNT / 2, len(found) / 4):
            return False
        self._relative = matrix
        a, b = complex(*matrix[:, 0]), complex(*matrix[:, 2])
        self._transform = a * self._keyframe_transform[0], a * self._keyframe_transform[1] + b
        return bool(inliers.sum() >= MIN_INLIER_FRACTION * len(found))

    def _start_keyframe(self, gray: Picture, head: HeadFrame) -> None:
        x, y = np.moveaxis(head.compute_coordinates((gray.shape[1], gray.shape[0])), 2, 0)
        is_usable = cv2.cornerMinEigenVal(gray, 5) > MIN_CORNER_STRENGTH
        is_usable &= cv2.erode(gray, np.ones((9, 9), np.uint8)) > 8  # not at a black bar
        is_room = (abs(x) > np.where(y > 1.2, 3.3, 2.7)) | (y < -2)  # beyond the body and a chair
        is_off_head = (x / 1.2) ** 2 + (y / 1.6) ** 2 > 1
        for region in (is_room, is_off_head):
            mask = (is_usable & region).view(np.uint8)
            features = cv2.goodFeaturesToTrack(
                gray, MAX_FEATURE_COUNT, 0.01, max(gray.shape) / 40, mask=mask, blockSize=5
            )
            if features is not None and len(features) >= MIN_FEATURE_COUNT:
                self._keyframe, self._features = gray, features.reshape(-1, 2)
                self._keyframe_transform, self._relative = self._transform, np.eye(2, 3)
                self._is_on_room = region is is_room
                return
        self._keyframe, self._is_on_room = None, False
        self._retry_index = len(self._rows) + KEYFRAME_RETRY_INTERVAL


def is_handheld(path: Complexes, has_tracked_room: bool, eyes: Floats, fps: float) -> bool:
    """Return whether the camera moves, and the face moves with it.

    `eyes` (N, 3) holds each frame's face position and eye span, or NaN. A camera that is attached
    to a walking person sees the room move and the face stay, and needs no stabilization.
    """
    has_face = np.isfinite(eyes[:, 0])
    (a, b), (x, y, spans) = path[has_face].T, eyes[has_face].T
    face, span = x + 1j * y, np.median(spans)
    steady_face = (face - b) / a
    camera = a * _compute_median(steady_face) + b  # the face's path if only the camera moved
    if len(face) < 3:
        return False
    if has_tracked_room:
        is_moving = np.median(abs(camera - _compute_median(camera))) > MIN_DISPLACEMENT_SPANS * span
        return bool(is_moving and abs(np.diff(steady_face)).mean() < abs(np.diff(face)).mean())
    # A body sways slowly and nods at times, but only a hand shakes it all the time.
    camera_tremor, face_tremor, steady_tremor = (
        np.median(abs(points - _smooth(points, TREMOR_STD_S * fps)))
        for points in (camera, face, steady_face)
    )
    return bool(camera_tremor > MIN_TREMOR_SPANS * span and steady_tremor < 0.6 * face_tremor)


def plan_stabilization(
    path: Complexes, eyes: Floats, content: Box, fps: float
) -> tuple[Complexes, Box]:
    """Return the transforms from each frame to the steady view, and the box that they all fill."""
    left, top, width, height = content
    corners = left + 1j * top + np.array([0, width - 1, 1j * (height - 1), 0])
    corners[3] = corners[1] + corners[2] - corners[0]
    center = corners.mean()
    a, b = path.T
    position = a * center + b
    targets = [(_compute_median(a), _compute_median(position))]
    targets += [(_smooth(a, std * fps), _smooth(position, std * fps)) for std in SMOOTHING_STDS_S]
    for target_a, target_position in targets:
        scale = target_a / a
        transforms = np.column_stack([scale, target_position - scale * position])
        shifts = (transforms[:, :1] - 1) * corners + transforms[:, 1:]
        excess = np.maximum(abs(shifts.real) / width, abs(shifts.imag) / height).max(1)
        excess /= MAX_MARGIN_FRACTION
        if np.quantile(excess, 0.98) <= 1:
            break
    attenuation = 1 / np.maximum(excess, 1)[:, None]
    transforms = (1, 0) + attenuation * (transforms - (1, 0))
    bounds = _compute_inner_bounds(transforms, corners)
    face = transforms[:, 0] * (eyes[:, 0] + 1j * eyes[:, 1]) + transforms[:, 1]
    x, y, span = np.nanmedian([face.real, face.imag, eyes[:, 2]], axis=1)
    face_low, face_high = (x, y) + span * FACE_BOX_SPANS
    # The view gives way where a fixed one would crop the face, as far as the frames reach.
    low, high = bounds[:, 0].max(0), bounds[:, 1].min(0)
    low = np.minimum(low, np.maximum(face_low, np.median(bounds[:, 0], axis=0)))
    high = np.maximum(high, np.minimum(face_high, np.median(bounds[:, 1], axis=0)))
    min_shifts, max_shifts = high - bounds[:, 1], low - bounds[:, 0]
    window = round(4 * OFFSET_SMOOTHING_STD_S * fps) | 1
    offsets = maximum_filter1d(min_shifts.clip(0), window, axis=0)
    offsets -= maximum_filter1d((-max_shifts).clip(0), window, axis=0)
    transforms[:, 1] += _smooth(offsets @ (1, 1j), OFFSET_SMOOTHING_STD_S * fps)
    bounds = _compute_inner_bounds(transforms, corners)
    low, high = np.ceil(bounds[:, 0].max(0)), np.floor(bounds[:, 1].min(0))
    return transforms, Box(*map(int, (*low, *(high - low + 1))))


def _compute_inner_bounds(transforms: Complexes, corners: Complexes) -> Floats:
    """Return the low and high x and y (N, 2, 2) of an upright box inside each transformed frame."""
    moved = transforms[:, :1] * corners + transforms[:, 1:]
    low = moved[:, ::2].real.max(1), moved[:, :2].imag.max(1)
    high = moved[:, 1::2].real.min(1), moved[:, 2:].imag.min(1)
    return np.moveaxis(np.array([low, high]), 2, 0)


def _compute_median(points: Complexes) -> Complexes:
    return np.asarray(np.median(points.real) + 1j * np.median(points.imag))


def _smooth(points: Complexes, std_frames: float) -> Complexes:
    return np.asarray(gaussian_filter1d(points, std_frames, mode="nearest"))
