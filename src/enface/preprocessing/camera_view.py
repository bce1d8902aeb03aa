"""The frames of a frontal recording without black bars or camera shake."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from enface.arrays import Floats, Integers, Picture
from enface.media.pictures import resized
from enface.media.reading import Box, Video
from enface.preprocessing.stabilization import Complexes


@dataclass(frozen=True)
class CameraView:
    video: Video
    box: Box  # the view, in the pixels of the video after `transforms`
    transforms: Complexes | None = None  # (N, 2): each frame's stabilizing similarity

    @property
    def size(self) -> tuple[int, int]:
        return self.box.width, self.box.height

    def read_frames(
        self, indices: Integers, size: tuple[int, int] | None = None
    ) -> Iterator[Picture]:
        """Yield the frames at the increasing `indices`, scaled to `size`."""
        size = size or self.size
        is_selected = np.bincount(indices) > 0
        if self.transforms is None:
            box = None if self.size == self.video.size else self.box
            frames = zip(is_selected, self.video.frames(size, box), strict=False)
            yield from (frame.rgb for selected, frame in frames if selected)
            return
        for index, (selected, frame) in enumerate(
            zip(is_selected, self.video.frames(), strict=False)
        ):
            if selected:
                rgb = cv2.warpAffine(
                    frame.rgb,
                    self._get_matrix(index),
                    self.size,
                    flags=cv2.INTER_CUBIC,
                    borderMode=cv2.BORDER_REPLICATE,
                )
                yield rgb if size == self.size else resized(rgb, size)

    def transform_landmarks(self, landmarks: Floats, index: int) -> Floats:
        """Map `landmarks` (P, 3) from the pixels of the video's frame `index` to the view's."""
        matrix = self._get_matrix(index)
        planar = landmarks[:, :2] @ matrix[:, :2].T + matrix[:, 2]
        return np.column_stack([planar, landmarks[:, 2] * np.hypot(*matrix[:, 0])])

    def crop_image(self, image: Picture) -> Picture:
        """Return the view's part of a still `image` of the whole frame, of any resolution."""
        whole = resized(image, self.video.size)
        matrix = np.array([[1.0, 0, -self.box.left], [0, 1, -self.box.top]])
        return cv2.warpAffine(whole, matrix, self.size, borderMode=cv2.BORDER_REPLICATE)

    def _get_matrix(self, index: int) -> Floats:
        a, b = (1 + 0j, 0j) if self.transforms is None else self.transforms[index]
        return np.array(
            [[a.real, -a.imag, b.real - self.box.left], [a.imag, a.real, b.imag - self.box.top]]
        )
