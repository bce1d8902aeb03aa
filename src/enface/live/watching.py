"""The picture that may drive an avatar now, or the reason why there is none."""

import time

from enface.arrays import Picture
from enface.avatar.ego_driver import GLASSES_PX, EgoDriver
from enface.face.points import TRACKING_PX
from enface.live.matching import Matcher
from enface.live.stream import Stream
from enface.manifests import Orientation
from enface.media.cameras.camera import Arrival, Camera
from enface.media.cameras.choosing import GivenCamera, source_of
from enface.media.cameras.playback import Playback
from enface.media.pictures import oriented

HOLD_S = 0.3  # for so long, the last picture stands in for those that are late or broken
WEBCAM_SIZE = (640, 480)


class Watcher:
    def __init__(
        self, given: GivenCamera, glasses: EgoDriver | None, orientation: Orientation | None
    ) -> None:
        """With no `orientation`, a glasses camera gets the one that it was recorded with."""
        remembered = glasses.view.orientation if glasses else Orientation()
        turn = orientation or remembered
        self.source = source = source_of(
            given, turn.turned(glasses.view.camera_size) if glasses else WEBCAM_SIZE
        )
        if isinstance(source, Playback):
            if source.video.capture and not orientation:  # `record` has turned it already
                turn = Orientation()
            if glasses:
                glasses.check_camera(turn.turned(source.video.size), source.name)
        self.camera = Camera(source, GLASSES_PX if glasses else TRACKING_PX)
        self.picture: Picture | None = None
        self.view = Stream()  # of every picture, to aim by
        self._orientation, self._arrived_s = turn, 0.0
        self._matcher = Matcher(glasses, turn, source.name) if glasses else None
        self._mismatch: str | None = None

    @property
    def trouble(self) -> str:
        """Why there is no picture."""
        return self._mismatch or self.camera.trouble

    @property
    def doubt(self) -> str | None:
        return self._matcher.doubt if self._matcher else None

    def update(self, timeout_s: float) -> Arrival | None:
        """Gives the new frame, if one came in time and is now the picture."""
        if arrival := self.camera.take(timeout_s):
            self._arrived_s = arrival.shot.arrived_s
            self._mismatch = self._matcher.mismatch(arrival) if self._matcher else None
            self.view.write(upright := oriented(arrival.rgb, self._orientation), 0)
            self.picture = None if self._mismatch else upright
        elif time.perf_counter() - self._arrived_s > HOLD_S:
            self.picture = self._mismatch = None
        return None if self._mismatch else arrival
