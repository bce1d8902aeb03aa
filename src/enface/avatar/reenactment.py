"""The three networks of *ReenactGAN* at test time (figure 2). Its code is the boundary maps."""

import cv2

from enface.arrays import Floats, Picture
from enface.avatar.driving import Reading, Status
from enface.avatar.graph import Graph
from enface.face.boundaries import aligned, alignment, landmarks
from enface.face.tracker import FaceTracker


class BoundaryDriver:
    def __init__(self, encoder: Graph, transformer: Graph | None, mean_face: Floats) -> None:
        self._encoder, self._transformer, self._mean_face = encoder, transformer, mean_face
        self._tracker = FaceTracker()

    def read(self, rgb: Picture, time_s: float) -> Reading | Status:
        if (points := self._tracker.track(rgb)) is None:
            return Status.FACE_LOST
        crop = aligned(rgb, alignment(landmarks(points)[:, :2], self._mean_face))
        maps = self._encoder.first(crop)
        return Reading(self._transformer.first(maps) if self._transformer else maps)


class BoundaryPainter:
    def __init__(self, decoder: Graph) -> None:
        self._decoder = decoder

    def paint(self, code: Floats, pose: Floats, time_s: float) -> Picture:
        """Opaque RGBA over black. The maps hold the pose."""
        return cv2.cvtColor(self._decoder.first(code), cv2.COLOR_RGB2RGBA)
