"""What every kind of camera offers."""

import time
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Any, Protocol

import av

STALL_S = 1.2  # with no frame for so long, a connection is given up and made again
MOST_PIXELS = 4096 * 4096
# Without `explode`, FFmpeg paints over a JPEG that is cut short. A small hole can pass even so.
STRICT_JPEG = {"err_detect": "explode", "max_pixels": str(MOST_PIXELS)}
STALLED, ENDED = "has stalled", "has closed the connection"


class CameraFault(Exception):
    """Why a connection ended, as words that follow the camera's name."""

    def __init__(self, cause: str, pause_s: float = 0.15) -> None:
        super().__init__(cause)
        self.pause_s = pause_s  # before the next try


@dataclass(frozen=True)
class Shot:
    """One frame. It is decoded only if it is used, where its format allows."""

    decode: Callable[[], av.VideoFrame | None]  # None if it is broken
    arrived_s: float = field(default_factory=time.perf_counter)
    ready_s: float = field(default_factory=time.perf_counter)

    @classmethod
    def of_frame(cls, frame: av.VideoFrame, arrived_s: float) -> Shot:
        return cls(lambda: None if frame.is_corrupt else frame, arrived_s)


Shots = Generator[Shot]


class Source(Protocol):
    name: str  # safe to print

    def shots(self) -> Shots:
        """One connection's frames, as they come. It ends with a `CameraFault`; a file just ends."""


def packet_of(content: bytes) -> av.Packet[Any]:
    """A copy, with the padding that FFmpeg's decoders read into."""
    packet = av.Packet(len(content))
    packet.update(content)
    return packet


class Jpegs:
    """One connection's decoder."""

    def __init__(self) -> None:
        self._decoder = av.VideoCodecContext.create("mjpeg", "r")
        self._decoder.options, self._decoder.thread_count = dict(STRICT_JPEG), 1

    def shot(self, jpeg: bytes) -> Shot:
        return Shot(lambda: self._decoded(jpeg))

    def _decoded(self, jpeg: bytes) -> av.VideoFrame | None:
        try:  # an empty packet would mean the stream's end
            return next(iter(self._decoder.decode(packet_of(jpeg or b"\0"))), None)
        except av.FFmpegError:
            return None
