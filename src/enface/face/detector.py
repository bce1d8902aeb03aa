"""Finding a face in a picture, with MediaPipe's short-range detector."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from enface.arrays import Floats, Picture
from enface.assets import FACE_DETECTOR
from enface.face.litert import Model
from enface.media.pictures import resized

INPUT_PX = 128
MIN_LOGIT = 0.0


class Square(NamedTuple):
    """A turned square around a face, in pixels whose centres are whole numbers."""

    centre: Floats  # (2,)
    side: float
    angle_rad: float


def _anchors() -> Floats:
    """(896, 2) centres in input pixels: 2 to a cell of a 16x16 grid, then 6 to one of 8x8."""
    layers = []
    for cells, repeats in ((16, 2), (8, 6)):
        centres = (np.arange(cells) + 0.5) * INPUT_PX / cells
        layers.append(np.stack(np.meshgrid(centres, centres), -1).reshape(-1, 2).repeat(repeats, 0))
    return np.concatenate(layers)


class FaceDetector:
    def __init__(self) -> None:
        self._model = Model(FACE_DETECTOR.read())
        self._anchors = _anchors()

    def candidates(self, rgb: Picture, small_too: bool) -> Iterator[Square]:
        """Likely faces, those that fill more of the picture first."""
        height, width = rgb.shape[:2]
        # The model sees only near faces, so smaller ones are looked for in overlapping tiles.
        sides = [max(height, width), min(height, width), max(1, min(height, width) // 2)]
        for side in dict.fromkeys(sides if small_too else sides[:2]):
            found = [
                square
                for top in _tile_starts(height, side)
                for left in _tile_starts(width, side)
                for square in self._detect(rgb, left, top, side)
            ]
            yield from sorted(found, key=lambda square: -square.side)[:3]

    def _detect(self, rgb: Picture, left: int, top: int, side: int) -> list[Square]:
        tile = rgb[top : top + side, left : left + side]
        scale = INPUT_PX / side
        height, width = (max(1, round(length * scale)) for length in tile.shape[:2])
        padded = cv2.copyMakeBorder(
            resized(tile, (width, height)), 0, INPUT_PX - height, 0, INPUT_PX - width, 0
        )
        boxes, logits = self._model(padded.astype(np.float32) / 127.5 - 1)
        found: list[Square] = []
        likely = np.flatnonzero(logits[:, 0] > MIN_LOGIT)
        for index in likely[np.argsort(-logits[likely, 0])]:
            box = boxes[index]  # centre, size, then six key points starting with the eyes
            centre = (box[:2] + self._anchors[index]) / scale + (left, top)
            if all(np.linalg.norm(centre - other.centre) > other.side / 2 for other in found):
                across = box[6:8] - box[4:6]
                angle_rad = float(np.arctan2(across[1], across[0]))
                found.append(Square(centre, float(box[2:4].max() / scale), angle_rad))
        return found


def _tile_starts(length: int, side: int) -> list[int]:
    spare = max(0, length - side)
    return [round(start) for start in np.linspace(0, spare, 1 + int(np.ceil(2 * spare / side)))]
