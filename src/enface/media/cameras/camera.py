"""A source that is read without pause, and connected again whenever it fails."""

import time
from contextlib import closing
from threading import Event, Thread
from typing import NamedTuple, Self

import av

from enface.arrays import Picture
from enface.media.cameras.source import STALLED, CameraFault, Shot, Source
from enface.media.filtering import Converter
from enface.media.mailbox import Mailbox

CONNECTING, BROKEN = "has sent nothing yet", "sends broken pictures"
CLOSING_S = 0.5


class Arrival(NamedTuple):
    rgb: Picture
    size: tuple[int, int]  # as the camera sent it
    shot: Shot


class Camera:
    """One thread takes its pictures. Up to `backlog` wait for it, and older ones are dropped."""

    def __init__(self, source: Source, longest: int, backlog: int = 1, loops: bool = True) -> None:
        """Pictures are shrunk to `longest`. A file that `loops` begins again at its end."""
        self.name = source.name
        self._fault, self._fault_s, self._good_s = CONNECTING, 0.0, -1.0
        self.received = self.broken = 0
        self._source, self._loops = source, loops
        self._shots, self._convert = Mailbox[Shot](backlog), Converter(longest)
        self._closed = Event()
        self._thread = Thread(target=self._read, name="camera", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._thread.join(CLOSING_S)  # a stalled read ends by itself

    @property
    def dropped(self) -> int:
        return self._shots.dropped

    @property
    def trouble(self) -> str:
        """Why no good picture has come since the last."""
        return f"{self.name} {self._fault if self._fault_s > self._good_s else STALLED}"

    @property
    def has_ended(self) -> bool:
        return not self._thread.is_alive()

    def take(self, timeout_s: float) -> Arrival | None:
        """None if no picture comes in time, or if it is broken."""
        if (shot := self._shots.take(timeout_s)) is None:
            return None
        try:
            if frame := shot.decode():
                rgb, self._good_s = self._convert(frame), shot.arrived_s
                return Arrival(rgb, (frame.width, frame.height), shot)
        except av.FFmpegError:
            pass
        self.broken += 1
        self._fault, self._fault_s = BROKEN, time.perf_counter()
        return None

    def _read(self) -> None:
        while not self._closed.is_set():
            try:
                with closing(self._source.shots()) as shots:
                    for shot in shots:
                        if self._closed.is_set():
                            return
                        self.received += 1
                        self._shots.put(shot)
                if not self._loops:
                    return
            except CameraFault as fault:
                self._fault, self._fault_s = str(fault), time.perf_counter()
                self._closed.wait(fault.pause_s)
            except Exception as error:  # a driver's own error must not end the retries
                self._fault = f"fails ({type(error).__name__})"  # its text may hold the address
                self._fault_s = time.perf_counter()
                self._closed.wait(CLOSING_S)
