"""From the glasses camera's picture to an expression code."""

from collections.abc import Callable

import cv2
import numpy as np

from enface.arrays import Floats, Picture
from enface.avatar.driving import Reading, Status
from enface.avatar.light import LightReader
from enface.avatar.realigning import Realigner
from enface.errors import EnfaceError
from enface.manifests import EgoView
from enface.media.pictures import halved, resized, square_of

GLASSES_PX = 480  # the longer side that the glasses view is decoded at; the driver needs fewer
HALVED_FROM = 3  # camera pixels along one of the crop's
BLANK_CELLS = 8
BLANK_LEVELS = 1.5  # how far the cells stray from smooth shading, at most, under a covered lens

_y, _x = np.indices((BLANK_CELLS, BLANK_CELLS)).reshape(2, -1)
_SHADINGS = np.linalg.qr(np.column_stack([_x**0, _x, _y, _x * _x, _x * _y, _y * _y]))[0]


class EgoDriver:
    def __init__(
        self,
        encode: Callable[[Picture], Floats],
        view: EgoView,
        usual_crop: Picture,
        realigns: bool,
    ) -> None:
        """It reads one stream."""
        self._encode, self.view = encode, view
        self._realigner, self._realigns = Realigner(view, usual_crop), realigns
        self._size = len(usual_crop)
        self.light: LightReader | None = None  # whose numbers then follow each code

    def check_camera(self, size: tuple[int, int], name: str) -> None:
        if not self.view.fits(size):
            raise EnfaceError(self.other_shape(size, name))

    def other_shape(self, size: tuple[int, int], name: str) -> str:
        width, height = self.view.camera_size
        return (
            f"{name} is {size[0]}x{size[1]}, and this avatar's glasses camera was "
            f"{width}x{height}; use that camera, in the same shape and the same way up, "
            "or --driver face for a view from the front"
        )

    def read(self, rgb: Picture, time_s: float) -> Reading | Status:
        self.check_camera((rgb.shape[1], rgb.shape[0]), "the camera picture")
        if self._realigns:
            # Halving reads the frame in order, which is far quicker than a warp's scattered reads.
            while self.view.crop[2] * rgb.shape[1] > HALVED_FROM * self._size:
                rgb = halved(rgb)
            crop = self._realigner.crop(rgb, self._size, time_s)
        else:
            crop = square_of(rgb, self.view.crop, self._size)
        if is_blank(crop):
            return Status.CAMERA_BLANK
        if self._realigner.advice:
            return self._realigner.advice
        code = self._encode(crop)
        return Reading(np.append(code, self.light.read(crop, time_s)) if self.light else code)

    def likeness(self, rgb: Picture) -> float:
        return self._realigner.likeness(rgb)


def is_blank(crop: Picture) -> bool:
    cells = resized(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), (BLANK_CELLS, BLANK_CELLS)).ravel()
    detail = cells - _SHADINGS @ (cells @ _SHADINGS)
    return bool(detail @ detail < len(cells) * BLANK_LEVELS**2)
