"""The avatars of the recipe `reenactgan`."""

import numpy as np

from enface.arrays import Floats
from enface.avatar.driving import Drives
from enface.avatar.ego_driver import EgoDriver
from enface.avatar.file import ENCODER, AvatarParts, own_graphs
from enface.avatar.graph import Graph
from enface.avatar.poses import PoseModel
from enface.avatar.reenactment import BoundaryDriver, BoundaryPainter
from enface.face.boundaries import CROP_PX
from enface.inference.backends.base import Renderer, RenderOptions
from enface.inference.backends.square import SquareRenderer, paint_sample


class ReenactGanBackend:
    supports_pose = False
    supports_code_smoothing = False
    blink_offset: Floats | None = None

    def __init__(self, parts: AvatarParts, name: str, graphs: dict[str, Graph]) -> None:
        self.arrays = parts.people[name]
        self.pose_model = PoseModel.from_recording(self.arrays, parts.manifest.motion_rate)
        decoder, transformer = own_graphs(list(parts.manifest.views).index(name))
        self._encoder, self._transformer = graphs[ENCODER], graphs.get(transformer)
        self._painter = BoundaryPainter(graphs[decoder])
        maps = self._encoder.first(np.zeros((CROP_PX, CROP_PX, 3), np.uint8))
        maps = self._transformer.first(maps) if self._transformer else maps
        code = np.max([self.arrays.rest_code, maps], 0)
        self._sample = paint_sample(self._painter, code, parts.manifest.layout.size)

    def create_ego_driver(self) -> EgoDriver | None:
        return None

    def create_face_driver(self) -> Drives | None:
        assert self.arrays.mean_face is not None
        return BoundaryDriver(self._encoder, self._transformer, self.arrays.mean_face)

    def create_renderer(self, options: RenderOptions) -> Renderer:
        return SquareRenderer(self._painter, self._sample, options, has_alpha=False)
