"""What an animator needs of each kind of avatar."""

from dataclasses import dataclass
from typing import Protocol

from enface.arrays import Floats, Picture
from enface.avatar.compositing import DEFAULT_BACKGROUND, Background
from enface.avatar.driving import Drives
from enface.avatar.ego_driver import EgoDriver
from enface.avatar.file import PersonArrays
from enface.avatar.poses import PoseModel


@dataclass(frozen=True)
class RenderOptions:
    background: Background = DEFAULT_BACKGROUND
    frame: tuple[int, int] | None = None
    blur: bool = False
    label: bool = True
    follows_light: bool = False  # each code then ends in the light's coefficients
    smooth: bool = False


class Renderer(Protocol):
    size: tuple[int, int]

    def render_frame(
        self, code: Floats, pose: Floats | None, time_s: float, is_frozen: bool = False
    ) -> Picture:
        """A finished frame. `pose` is None only where the `PoseModel` has no loop.

        `is_frozen` stops whatever moves without a code or a pose.
        """

    def continue_from(self, previous: Renderer) -> None:
        """Take over the playback of another renderer of the same avatar, so that nothing jumps."""


class Backend(Protocol):
    """One person of an avatar. Each driver and renderer that it creates serves one stream.

    Its constructor runs each network and decoder once, so that a mismatch fails on loading.
    """

    arrays: PersonArrays
    pose_model: PoseModel
    supports_pose: bool
    supports_code_smoothing: bool  # the papers' codes are images, which must not be smoothed
    blink_offset: Floats | None  # added to the rest code, it closes the eyes

    def create_ego_driver(self) -> EgoDriver | None: ...

    def create_face_driver(self) -> Drives | None: ...

    def create_renderer(self, options: RenderOptions) -> Renderer: ...
