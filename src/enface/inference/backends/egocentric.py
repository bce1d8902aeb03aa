"""The avatars of the recipes `egocentric` and `pix2pix`."""

from functools import partial

import numpy as np

from enface.arrays import Floats
from enface.avatar.conditioning import posed_face
from enface.avatar.driving import Drives
from enface.avatar.ego_driver import EgoDriver
from enface.avatar.file import GENERATOR, AvatarParts
from enface.avatar.graph import Graph
from enface.avatar.manifest import Window
from enface.avatar.poses import PoseModel
from enface.avatar.window import WindowPainter, masked
from enface.inference.backends.base import Renderer, RenderOptions
from enface.inference.backends.square import SquareRenderer, paint_sample


class EgocentricBackend:
    supports_code_smoothing = False
    blink_offset: Floats | None = None

    def __init__(self, parts: AvatarParts, name: str, graphs: dict[str, Graph]) -> None:
        self.arrays = arrays = parts.people[name]
        window, view = parts.manifest.layout, parts.manifest.views[name]
        assert isinstance(window, Window) and view and arrays.usual_crop is not None
        assert arrays.texture is not None and arrays.ego_mask is not None
        self.pose_model = PoseModel.from_recording(arrays, parts.manifest.motion_rate)
        self.supports_pose = window.conditioning != "none"
        face = posed_face(window.conditioning, arrays.neutral, arrays.texture)
        encode = partial(masked, mask=arrays.ego_mask)
        self._create_painter = partial(WindowPainter, graphs[GENERATOR], window, face)
        # The paper does not realign.
        self._create_driver = partial(EgoDriver, encode, view, arrays.usual_crop, realigns=False)
        code = np.maximum(arrays.rest_code, encode(arrays.usual_crop))
        self._sample = paint_sample(self._create_painter(), code, window.size)

    def create_ego_driver(self) -> EgoDriver | None:
        return self._create_driver()

    def create_face_driver(self) -> Drives | None:
        return None

    def create_renderer(self, options: RenderOptions) -> Renderer:
        return SquareRenderer(self._create_painter(), self._sample, options, has_alpha=False)
