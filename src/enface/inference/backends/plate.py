"""The `fast` recipe's avatars of format 2."""

import numpy as np

from enface.avatar.file import AvatarParts
from enface.avatar.graph import Graph
from enface.avatar.poses import PoseModel
from enface.face.points import eye_span
from enface.inference.backends.base import Renderer, RenderOptions
from enface.inference.backends.fast_drivers import FastDrivers

# A warp of one frame stays clean this far: degrees, then eye spans, then log scale.
MAX_POSE = np.array([15, 15, 15, 0.35, 0.3, 0.12])
# The head turns about the neck, which lies this many eye spans behind and below the face.
NECK_DEPTH = 0.65
NECK_HEIGHT = 0.95


class PlateBackend(FastDrivers):
    def __init__(self, parts: AvatarParts, name: str, graphs: dict[str, Graph]) -> None:
        super().__init__(parts, name, graphs)
        assert parts.plates
        self._contents = parts.plates
        self.blink_offset: np.ndarray | None = parts.plates.blink_offset
        span = float(eye_span(self.arrays.neutral))
        limits = MAX_POSE * (1, 1, 1, span, span, 1)
        angles_to_shift = np.array([[NECK_DEPTH, 0, 0], [0, -NECK_DEPTH, 0], [NECK_HEIGHT, 0, 0]])
        self.pose_model = PoseModel((-limits, limits), np.radians(span * angles_to_shift))
        code, shadings = self.compute_probe_code(), self.arrays.shadings
        light_count = 0 if shadings is None else parts.plates.graph.lights.shape[1]
        if len(code) != len(self.arrays.rest_code) + light_count or (
            shadings is not None and len(shadings) != light_count
        ):
            raise ValueError("the light's arrays do not match")
        for stream_name in parts.plates.streams:
            parts.plates.create_decoder(stream_name).read(0)

    def create_renderer(self, options: RenderOptions) -> Renderer:
        from enface.inference.plate.renderer import PlateRenderer  # Numba is slow to import

        return PlateRenderer(
            self._contents,
            options.background,
            frame=options.frame,
            blur=options.blur,
            label=options.label,
            shadings=self.arrays.shadings if options.follows_light else None,
            smooth=options.smooth,
        )
