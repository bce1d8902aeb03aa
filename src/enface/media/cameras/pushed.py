"""A camera that another program holds, such as a browser, and whose JPEGs it hands over."""

from enface.media.cameras.source import STALL_S, STALLED, CameraFault, Jpegs, Shot, Shots
from enface.media.mailbox import Mailbox

BACKLOG = 8  # frames, as they can come in bursts


class PushedCamera:
    def __init__(self, name: str) -> None:
        self.name = name
        self.size: tuple[int, int] | None = None  # that its reader would like
        self._jpegs, self._shots = Jpegs(), Mailbox[Shot](BACKLOG)
        self._has_begun = False

    def push(self, jpeg: bytes) -> None:
        self._has_begun = True
        self._shots.put(self._jpegs.shot(jpeg))

    def shots(self) -> Shots:
        while shot := self._shots.take(STALL_S):
            yield shot
        raise CameraFault(STALLED if self._has_begun else "is starting", pause_s=0)
