"""A gradual transition between two frames, along their optical flow."""

from typing import Any

import cv2
import numpy as np

from enface.arrays import Floats, Picture
from enface.media.pictures import remapped, resized

FLOW_SPAN_PX = 64  # the eye span at which flow is estimated, at most


class Morph:
    def __init__(self, first: Picture, second: Picture, eye_span_px: float) -> None:
        """`first` and `second` are RGB frames of the same size."""
        self._size = first.shape[1], first.shape[0]
        self._scale = min(1.0, FLOW_SPAN_PX / eye_span_px)
        size = (
            max(32, round(self._scale * self._size[0])),
            max(32, round(self._scale * self._size[1])),
        )
        self._span_px = self._scale * eye_span_px
        self._images = [resized(image, size) for image in (first, second)]
        greys = [cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in self._images]
        estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
        estimator.setFinestScale(0)
        no_initial_flow: Any = None  # OpenCV's stubs require an array
        self._forward = estimator.calc(greys[0], greys[1], no_initial_flow)
        self._backward = estimator.calc(greys[1], greys[0], no_initial_flow)

    def measure_displacement(self) -> float:
        """How far the image's fastest textured parts move, in eye spans."""
        difference = cv2.absdiff(*self._images).max(2)
        lengths = np.linalg.norm(self._forward, axis=2)[difference >= np.quantile(difference, 0.95)]
        return float(np.quantile(lengths, 0.8)) / self._span_px

    def measure_ghosting(self, ignored: Picture) -> float:
        """The area, in eye spans squared, that would show twice, outside the mask `ignored`."""
        first, second = self._align(self._images[0], self._images[1], 0.5)
        difference = cv2.blur(cv2.absdiff(first, second), (3, 3)).max(2)
        is_counted = resized(ignored, difference.shape[::-1]) == 0
        return float((is_counted & (difference > 32)).sum()) / self._span_px**2

    def blend(self, first: Picture, second: Picture, weight: float) -> Picture:
        """`first` at `weight` 0 and `second` at 1. Any layer of the two frames can be given."""
        first, second = self._align(first, second, weight)
        return cv2.addWeighted(first, 1 - weight, second, weight, 0)

    def _align(self, first: Picture, second: Picture, weight: float) -> tuple[Picture, Picture]:
        flow: Floats = (1 - weight) * self._forward - weight * self._backward
        relative = cv2.WARP_RELATIVE_MAP
        for _ in range(2):  # each flow is defined at its own frame's pixels, not at the blend's
            forward = remapped(self._forward, -weight * flow, cv2.INTER_LINEAR | relative)
            backward = remapped(self._backward, (1 - weight) * flow, cv2.INTER_LINEAR | relative)
            flow = (1 - weight) * forward - weight * backward
        size = first.shape[1], first.shape[0]
        flow = cv2.resize(flow * np.divide(size, flow.shape[1::-1], dtype=np.float32), size)
        return (
            remapped(first, -weight * flow, cv2.INTER_CUBIC | relative),
            remapped(second, (1 - weight) * flow, cv2.INTER_CUBIC | relative),
        )
