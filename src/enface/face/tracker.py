"""Following one face through a video."""

from collections.abc import Iterator

import cv2
import numpy as np

from enface.arrays import Floats, Picture
from enface.face.detector import FaceDetector, Square
from enface.face.landmarks import INPUT_PX, LandmarkModel
from enface.face.patterns import colours_at, patterns
from enface.face.points import OUTER_EYE_CORNERS

CROP_GROWTH = 1.5
# Faces score 15 to 28; things that only resemble one, up to about 8.
NEW_FACE_LOGIT, KNOWN_FACE_LOGIT = 9.0, 0.0
THOROUGH_EVERY = 8  # frames without a face; a search for small faces takes 30 ms
# The points depend a little on the crop, so a face that has moved further is read again.
SETTLED_SHARE = 0.04
LOOK_AROUND_EVERY = 30  # frames with a face, between searches for other people
PATIENCE = 150  # frames: without an end, a face that has left would shut the others out for good
OTHER_RATIO = 2.0  # of strangeness, past which a face in the same place is someone else's
SMALL_SHARE = 0.25  # of the picture's shorter side: a face that the quick search can miss


class FaceTracker:
    """Points are (478, 3) in pixels: x to the right, y down, z away from the camera."""

    def __init__(self, patience: int = PATIENCE) -> None:
        """Someone who was seen beside the face takes its place only after `patience` frames."""
        self._detector = FaceDetector()
        self._landmarks = LandmarkModel()
        self._patience = patience
        self._last: Square | None = None
        self._patterns: list[Floats] = []  # the face's own and the others', if there were any
        self._hits = self._misses = 0

    def track(self, rgb: Picture) -> Floats | None:
        """The face of the last frame in this one; failing that the largest face, or None."""
        points = self._settle(rgb, self._last, KNOWN_FACE_LOGIT) if self._last else None
        if points is None or self._strangeness(rgb, points) > OTHER_RATIO:
            points, self._hits = self._find(rgb), 0
        if points is None:
            self._last, self._misses = None, self._misses + 1
            return None
        self._last, self._misses = square_around(points), 0
        if self._hits % LOOK_AROUND_EVERY == 0:
            self._look_around(rgb, points)
        self._hits += 1
        return points

    def _find(self, rgb: Picture) -> Floats | None:
        faces = self._faces(rgb, self._misses % THOROUGH_EVERY == 0, [])
        if not self._patterns:
            return next(faces, None)
        judged = ((self._strangeness(rgb, face), face) for face in faces)
        strangeness, points = min(judged, key=lambda pair: pair[0], default=(0, None))
        if strangeness > 1:
            if self._misses < self._patience:
                return None
            self._patterns = []
        return points

    def _look_around(self, rgb: Picture, points: Floats) -> None:
        own = square_around(points)
        faces = self._faces(rgb, own.side < SMALL_SHARE * min(rgb.shape[:2]), [own])
        if others := [_pattern(rgb, face) for face in faces] or self._patterns[1:]:
            self._patterns = [_pattern(rgb, points), *others]

    def _faces(self, rgb: Picture, small_too: bool, known: list[Square]) -> Iterator[Floats]:
        for square in self._detector.candidates(rgb, small_too):
            if all(np.linalg.norm(square.centre - each.centre) > each.side / 2 for each in known):
                points = self._settle(rgb, square, NEW_FACE_LOGIT)
                if points is not None:
                    known = [*known, square_around(points)]
                    yield points

    def _strangeness(self, rgb: Picture, points: Floats) -> float:
        """How many times further this face is from the followed one than from another person."""
        if not self._patterns:
            return 0.0
        own, *others = 1.001 - np.array(self._patterns) @ _pattern(rgb, points)
        return float(own / min(others))

    def read(self, rgb: Picture, square: Square) -> tuple[Floats, float]:
        """The points of whatever is in `square`, and the logit that it is a face."""
        scale = square.side * CROP_GROWTH / INPUT_PX
        cos, sin = np.cos(square.angle_rad), np.sin(square.angle_rad)
        axes = scale * np.array([[cos, -sin], [sin, cos]])
        origin = square.centre - axes.sum(1) * INPUT_PX / 2
        crop = cv2.warpAffine(
            rgb,
            np.column_stack([axes, origin + axes.sum(1) / 2]),
            (INPUT_PX, INPUT_PX),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        points, logit = self._landmarks(crop)
        points[:, :2] = points[:, :2] @ axes.T + origin
        points[:, 2] *= scale
        return points, logit

    def _settle(self, rgb: Picture, square: Square, min_logit: float) -> Floats | None:
        for _ in range(3):
            points, logit = self.read(rgb, square)
            if logit < 0:
                return None
            before, square = square, square_around(points)
            moved = np.linalg.norm(square.centre - before.centre) + abs(square.side - before.side)
            if moved < SETTLED_SHARE * square.side:
                break
        return points if logit >= min_logit else None


def _pattern(rgb: Picture, points: Floats) -> Floats:
    pattern: Floats = patterns(colours_at(rgb, points)[None], points)[0]
    return pattern


def square_around(points: Floats) -> Square:
    left, right = points[OUTER_EYE_CORNERS, :2]
    low, high = points[:, :2].min(0), points[:, :2].max(0)
    angle_rad = np.arctan2(right[1] - left[1], right[0] - left[0])
    return Square((low + high) / 2, float((high - low).max()), float(angle_rad))
