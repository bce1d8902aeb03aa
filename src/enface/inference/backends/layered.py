"""The `fast` recipe's avatars of format 1, whose graph adds layers to one texture and warps it."""

from enface.arrays import Floats
from enface.avatar.file import RENDERER, AvatarParts
from enface.avatar.graph import Graph
from enface.avatar.manifest import Layout
from enface.avatar.painter import Painter
from enface.avatar.poses import PoseModel
from enface.inference.backends.base import Renderer, RenderOptions
from enface.inference.backends.fast_drivers import FastDrivers
from enface.inference.backends.square import SquareRenderer, paint_sample


class LayeredBackend(FastDrivers):
    blink_offset: Floats | None = None

    def __init__(self, parts: AvatarParts, name: str, graphs: dict[str, Graph]) -> None:
        super().__init__(parts, name, graphs)
        layout, texture = parts.manifest.layout, self.arrays.texture
        assert isinstance(layout, Layout) and texture is not None
        self.pose_model = PoseModel.from_recording(self.arrays, parts.manifest.motion_rate)
        self._painter = Painter(graphs[RENDERER], texture, layout)
        self._lit_painter = Painter(graphs[RENDERER], texture, layout, self.arrays.shadings)
        code = self.compute_probe_code()
        paint_sample(self._lit_painter, code, layout.size)
        self._sample = paint_sample(self._painter, code[: len(self.arrays.rest_code)], layout.size)

    def create_renderer(self, options: RenderOptions) -> Renderer:
        painter = self._lit_painter if options.follows_light else self._painter
        return SquareRenderer(painter, self._sample, options, has_alpha=True)
