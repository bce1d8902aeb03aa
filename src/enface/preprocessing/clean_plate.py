"""An image of the empty room: its validation, and its registration to a recording."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from enface.arrays import Floats, Picture
from enface.errors import EnfaceError
from enface.face.tracker import FaceTracker
from enface.media.pictures import read_picture, resized
from enface.media.reading import Video
from enface.preprocessing.filters import blur_weighted, compute_squared_norm
from enface.preprocessing.head_frame import HeadFrame

ASPECT_TOLERANCE = 0.02
MAX_SHIFT_FRACTION = 0.03  # of the width: a camera that was nudged between plate and recording
MAX_STRUCTURE_ERROR = 0.4  # identical images score 0, and unrelated ones 1
STRUCTURE_FLOOR = 0.012  # in log intensity: a plain wall has less structure than this
MAX_GAIN, MAX_COLOR_CAST = 4.0, 1.5  # ratios: of any channel, and between the channels' gains
MIN_VISIBLE_FRACTION = 0.02
HINT = "capture it again with the frontal camera, unmoved, while you are out of view"


@dataclass(frozen=True)
class CleanPlate:
    path: Path
    rgb: Picture

    @classmethod
    def read(cls, path: Path, videos: list[Video]) -> Self:
        """Read the image at `path`, which must have the aspect ratio of each of `videos`."""
        rgb = read_picture(path)
        height, width = rgb.shape[:2]
        for video in videos:
            if abs(np.log(width / height * video.size[1] / video.size[0])) > ASPECT_TOLERANCE:
                raise EnfaceError(
                    f"--clean-plate {path} is {width}x{height}, another aspect ratio than the "
                    f"{video.size[0]}x{video.size[1]} of {video.path}; {HINT}"
                )
        return cls(path, resized(rgb, videos[0].size))

    def check_is_empty(self, center: Floats, span: float) -> None:
        """Refuse a face of about the eye `span` near `center`, in pixels. Posters may remain."""
        if (landmarks := FaceTracker().track(self.rgb)) is not None:
            head = HeadFrame.from_landmarks(landmarks)
            if np.linalg.norm(head.center - center) < 2 * span and head.span > 0.6 * span:
                raise EnfaceError(f"--clean-plate {self.path} shows a person; {HINT}")

    def register(self, room: Floats, weights: Floats) -> Floats:
        """Return the plate with the size, position and exposure of `room` (H, W, 3).

        `weights` (H, W) are 1 where `room` is known, and 0 where the person always hides it.
        """
        plate: Floats = resized(self.rgb, (room.shape[1], room.shape[0])).astype(np.float32)
        is_known = weights > 0.5
        if is_known.mean() < MIN_VISIBLE_FRACTION:
            return plate
        gains = (np.median(room[is_known], 0) + 8) / (np.median(plate[is_known], 0) + 8)
        error, plate = min(
            (
                (_compare_structure(p, room, weights), p)
                for p in (plate, _align(plate, room, weights))
            ),
            key=lambda pair: pair[0],
        )
        if (
            error > MAX_STRUCTURE_ERROR
            or abs(np.log(gains)).max() > np.log(MAX_GAIN)
            or gains.max() > MAX_COLOR_CAST * gains.min()
        ):
            raise EnfaceError(
                f"--clean-plate {self.path} does not match the room in the recording; {HINT}"
            )
        plate *= gains.astype(np.float32)
        # The light may differ across the room, as the person casts a shadow.
        inliers = weights * (compute_squared_norm(np.log((room + 8) / (plate + 8))) < 0.4)
        return np.asarray(plate * blur_weighted((room + 8) / (plate + 8), inliers, 16))


def _extract_structure(image: Floats, weights: Floats) -> Floats:
    """Return a band-pass of the log intensity, which does not depend on exposure."""
    logarithm = np.log(image + 16)
    detail = blur_weighted(logarithm, weights, 1.5) - blur_weighted(logarithm, weights, 8)
    return np.asarray(detail.mean(2))


def _compare_structure(plate: Floats, room: Floats, weights: Floats) -> float:
    first, second = (_extract_structure(image, weights) for image in (plate, room))
    energy = np.average(first**2 + second**2, weights=weights) + STRUCTURE_FLOOR**2
    return float(np.average((first - second) ** 2, weights=weights) / energy)


def _align(plate: Floats, room: Floats, weights: Floats) -> Floats:
    """Return `plate` shifted onto `room` by ECC maximization, or unchanged if that fails."""
    height, width = weights.shape
    room_gray, plate_gray = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in (room, plate))
    mask = cv2.erode((weights > 0.5).view(np.uint8), np.ones((9, 9), np.uint8))
    criteria = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-5)
    with suppress(cv2.error):  # raised when the images are uncorrelated
        start = np.eye(2, 3, dtype=np.float32)
        _, shift = cv2.findTransformECC(
            plate_gray, room_gray, start, cv2.MOTION_TRANSLATION, criteria, mask, 7
        )
        if 0.25 < np.linalg.norm(shift[:, 2]) < MAX_SHIFT_FRACTION * width:
            return cv2.warpAffine(plate, shift, (width, height), borderMode=cv2.BORDER_REPLICATE)
    return plate
