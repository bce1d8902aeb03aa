"""The renderer of the backends whose networks draw one square image."""

from typing import Protocol

from enface.arrays import Floats, Picture
from enface.avatar.compositing import Compositor
from enface.avatar.framing import Framing
from enface.face.pose import REST_POSE
from enface.forms import Form
from enface.inference.backends.base import RenderOptions


class SquarePainter(Protocol):
    def paint(self, code: Floats, pose: Floats, time_s: float) -> Picture:
        """Premultiplied RGBA."""


def paint_sample(painter: SquarePainter, code: Floats, size: int) -> Picture:
    sample = painter.paint(code, REST_POSE, 0)
    if not Form("uint8", size, size, 4).fits(sample):
        raise ValueError(f"the image is {sample.dtype} {sample.shape}, not {size} px RGBA")
    return sample


class SquareRenderer:
    def __init__(
        self, painter: SquarePainter, sample: Picture, options: RenderOptions, has_alpha: bool
    ) -> None:
        self.painter = painter
        framing = Framing(sample, options.frame)
        self._compositor = Compositor(
            framing, options.background, options.blur, options.label, has_alpha
        )
        self.size = framing.size

    def render_frame(
        self, code: Floats, pose: Floats | None, time_s: float, is_frozen: bool = False
    ) -> Picture:
        assert pose is not None
        return self._compositor.finish(self.painter.paint(code, pose, time_s))

    def continue_from(self, previous: object) -> None:
        """It has no playback: the pose says everything."""
