"""The part of a plate that an output frame shows."""

import cv2
import numpy as np

from enface.arrays import Floats, Picture
from enface.manifests import FrameGeometry
from enface.media.pictures import halved

MIN_HEIGHT_SPANS = 2.9  # the head with its hair, in eye spans
EYE_LINE = 0.42  # from the top, as a fraction of the height
FADE_FRACTION = 0.06  # of the height: where a plate ends inside the frame, a cut-out fades


class Viewport:
    def __init__(
        self, geometry: FrameGeometry, size: tuple[int, int], eye_center: Floats, eye_span_px: float
    ) -> None:
        """A square `size` shows the take's square; any other as much of the plate as fits.

        Where that would cut the head, as in a portrait recording, the plate fills only the middle.
        """
        plate_size, aspect = np.array(geometry.size), size[0] / size[1]
        if aspect == 1:
            corner, extent = np.array(geometry.square[:2]), np.array([geometry.square[2]] * 2)
        else:
            height = min(plate_size[1], plate_size[0] / aspect)
            if height < MIN_HEIGHT_SPANS * eye_span_px:
                height = min(plate_size[1], max(height, geometry.square[2]))
            extent = np.array([height * aspect, height])
            slack = plate_size - extent
            centered = (eye_center - extent * (0.5, EYE_LINE)).clip(0, np.maximum(slack, 0))
            corner = np.where(slack < 0, slack / 2, centered)
        low = np.rint(corner).clip(0, plate_size - 1).astype(int)
        high = np.rint(corner + extent).clip(low + 1, plate_size).astype(int)
        self._source = np.s_[low[1] : high[1], low[0] : high[0]]
        scale, limit = size / extent, np.array(size)
        start = np.where(low > 0, 0, np.rint(-corner * scale)).clip(0, limit - 1).astype(int)
        end = np.where(high < plate_size, limit, np.rint((high - corner) * scale))
        end = end.clip(start + 1, limit).astype(int)
        self.left, self.top = start.tolist()
        self._size: tuple[int, int] = tuple((end - start).tolist())
        self.fills_frame = self._size == size
        self.area = np.s_[start[1] : end[1], start[0] : end[0]]
        self._fade: Picture | None = None
        if self._size[0] < size[0]:
            x = np.arange(self._size[0])
            distances = np.minimum(
                x + size[0] * (start[0] == 0), x[::-1] + size[0] * (end[0] == size[0])
            )
            ramp = np.rint(255 * (distances / (FADE_FRACTION * size[1])).clip(0, 1))
            self._fade = np.full((*self._size[::-1], 4), 255, np.uint8)
            self._fade[..., 3] = ramp

    def project(self, plate: Picture) -> Picture:
        """The visible part of `plate` at the output's scale, which belongs at `area`."""
        image = plate[self._source]
        while image.shape[1] >= 1.6 * self._size[0] and min(image.shape[:2]) > 2:
            image = halved(image)
        if image.shape[1::-1] == self._size:
            return np.ascontiguousarray(image)
        is_enlarged = self._size[0] > 1.3 * image.shape[1]
        method = cv2.INTER_CUBIC if is_enlarged else cv2.INTER_LINEAR
        return cv2.resize(image, self._size, interpolation=method)

    def fade_sides(self, rgba: Picture) -> Picture:
        """For a projected cut-out."""
        return rgba if self._fade is None else cv2.multiply(rgba, self._fade, scale=1 / 255)
