"""Head poses from a phone or a headset, in opentrack's UDP format."""

import math
import socket
import struct
from contextlib import suppress
from itertools import islice
from typing import Self

import numpy as np

from enface.arrays import Floats
from enface.errors import EnfaceError
from enface.live.server import LOOPBACK

DEFAULT_PORT = 4242
PACKET = struct.Struct("<6d")  # x, y and z in centimetres, then yaw, pitch and roll in degrees
# opentrack's yaw is to the wearer's right, which is the picture's left.
SIGNS = np.array([-1, 1, 1])
SILENT_S = 0.5
MOST_PACKETS = 1000  # for one frame, so that a flood cannot hold it up
# Someone who walks round a corner has not turned their head, and sensors drift. So the centre's
# yaw is dragged along by a wider turn than this, and follows any turn in time.
WIDEST_DEG, FOLLOWING_S = 35.0, 15.0


class OpenTrack:
    def __init__(self, address: str) -> None:
        """`address` is PORT or HOST:PORT. The first pose that comes is the centre."""
        host, _, port = address.rpartition(":")
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            self._socket.bind((host or LOOPBACK, int(port)))
        except (OSError, ValueError, TypeError, OverflowError) as error:
            self._socket.close()
            cause = error.strerror if isinstance(error, OSError) else "it is no address"
            raise EnfaceError(
                f"cannot listen for poses at {address} ({cause}); "
                "give --opentrack a free port, as in 4243 or 0.0.0.0:4243"
            ) from error
        self._socket.setblocking(False)
        self.url = "udp://{}:{}".format(*self._socket.getsockname())
        self.is_heard = False
        self._latest, self._centre, self._recentres = np.zeros(3), np.zeros(3), True
        self._heard_s, self._last_s = -math.inf, -math.inf

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    def recentre(self) -> None:
        self._recentres = True

    def angles(self, time_s: float) -> Floats | None:
        """Yaw, pitch and roll from the centre; None while the sensor is silent."""
        self._receive(time_s)
        self.is_heard = time_s - self._heard_s < SILENT_S
        step_s, self._last_s = time_s - self._last_s, time_s
        if not self.is_heard:
            return None
        if self._recentres:
            self._centre, self._recentres = self._latest.copy(), False
        angles: Floats = (self._latest - self._centre + 180) % 360 - 180
        yaw = np.clip(angles[0] * math.exp(-step_s / FOLLOWING_S), -WIDEST_DEG, WIDEST_DEG)
        self._centre[0], angles[0] = self._latest[0] - yaw, yaw
        return angles

    def _receive(self, time_s: float) -> None:
        with suppress(OSError):  # there are no more
            for packet in islice(iter(lambda: self._socket.recv(2048), None), MOST_PACKETS):
                # Some senders add a frame number.
                if len(packet) in (PACKET.size, PACKET.size + 4, PACKET.size + 8):
                    angles = np.array(PACKET.unpack_from(packet)[3:])
                    if (np.abs(angles) <= 720).all():  # refuses NaN too
                        self._latest, self._heard_s = SIGNS * angles, time_s
