"""One camera frame in, one finished picture out."""

import math
from collections.abc import Sequence

from enface.arrays import Floats, Picture
from enface.avatar.driving import Drives, Status, checked_picture
from enface.avatar.easing import eased
from enface.avatar.ego_driver import EgoDriver
from enface.avatar.poses import HeadPoser
from enface.avatar.steadier import Steadier
from enface.errors import EnfaceError
from enface.inference.backends.base import Renderer
from enface.inference.blinking import compute_lid_closure

EASING_S = 0.15  # the time constant with which a face that has lost its camera comes to rest


class Animator:
    """Made by `Avatar.animator`. It keeps the state of one stream."""

    def __init__(
        self,
        driver: Drives,
        renderer: Renderer,
        poser: HeadPoser,
        rest_code: Floats,
        blink_offset: Floats | None,
        glasses: EgoDriver | None,
        steadier: Steadier | None,
    ) -> None:
        self.status = Status.WAITING
        self.size = renderer.size
        self.poser, self._steadier = poser, steadier
        self.glasses = glasses  # what reads the camera, if that is a glasses camera
        self._driver, self._renderer = driver, renderer
        self._blink_offset, self._resting_s = blink_offset, 0.0
        self._code = self._rest_code = rest_code
        self._last_s: float | None = None

    def continue_from(self, previous: Animator) -> None:
        """Take over the stream of another animator of the same avatar."""
        self._renderer.continue_from(previous._renderer)

    def step(
        self,
        camera_rgb: Picture | None,
        time_s: float,
        pose: Sequence[float] | Floats | None = None,
    ) -> Picture:
        """The picture for this moment: uint8 RGB, or RGBA if there is no background.

        `camera_rgb` is uint8 (H, W, 3), or None if the camera is lost. `pose` stands in for the
        animator's own: yaw, pitch and roll in degrees, then x, y and zoom if they are known.
        """
        if not math.isfinite(time_s):
            raise EnfaceError(f"time_s is {time_s}; give the frame's time in seconds")
        reading = (
            Status.CAMERA_LOST
            if camera_rgb is None
            else self._driver.read(checked_picture(camera_rgb), time_s)
        )
        elapsed_s = 0.0 if self._last_s is None else abs(time_s - self._last_s)
        if isinstance(reading, Status):
            self.status, angles = reading, None
            code = eased(self._code, self._rest_code, elapsed_s, EASING_S)
            self._resting_s += elapsed_s
        else:
            self.status, (code, angles) = Status.LIVE, reading
            self._resting_s = 0.0
        head = self.poser.at(time_s, pose, angles)
        if self._steadier:
            code, head = self._steadier.step(code, head, time_s)
        self._code, self._last_s = code, time_s
        if self._blink_offset is not None:
            code = code + compute_lid_closure(self._resting_s) * self._blink_offset
        # At rest even a still avatar breathes, or the call would seem to have frozen.
        is_frozen = self.poser.is_still and self.status is Status.LIVE
        return self._renderer.render_frame(code, head, time_s, is_frozen)
