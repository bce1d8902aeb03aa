"""ESP32 cameras with OpenIris firmware, over a serial port."""

import sys
import time

import serial

from enface.media.cameras.source import STALL_S, STALLED, CameraFault, Jpegs, Shots

BAUD = 115_200 if sys.platform == "darwin" else 3_000_000
MARK = b"\xff\xa0\xff\xa1"  # then a JPEG's length in two bytes, the low one first, and the JPEG
HEADER = len(MARK) + 2
BOOT_S = 4.0  # opening the port resets some boards


class Unframer:
    """Finds the JPEGs in bytes that may begin anywhere, hold logs, and have gaps."""

    def __init__(self) -> None:
        self._held = b""

    def feed(self, received: bytes) -> list[bytes]:
        """A frame that has lost bytes comes out empty."""
        held, jpegs = self._held + received, []
        while (start := held.find(MARK)) >= 0:
            held = held[start:]
            end = HEADER + int.from_bytes(held[len(MARK) : HEADER], "little")
            # A JPEG's data never holds the mark, so one there shows that bytes were lost.
            if (cut := held.find(MARK, len(MARK), end + len(MARK) - 1)) >= 0:
                end = cut
            elif len(held) < end:
                break
            jpegs.append(b"" if cut >= 0 else held[HEADER:end])
            held = held[end:]
        self._held = held if start >= 0 else held[1 - len(MARK) :]
        return jpegs


class SerialCamera:
    def __init__(self, port: str) -> None:
        self.name = port

    def shots(self) -> Shots:
        unframer, jpegs = Unframer(), Jpegs()
        try:
            with serial.Serial(self.name, BAUD, timeout=0.1, exclusive=True) as port:
                deadline_s = time.perf_counter() + BOOT_S
                while time.perf_counter() < deadline_s:
                    for jpeg in unframer.feed(port.read(max(1, port.in_waiting))):
                        yield jpegs.shot(jpeg)
                        deadline_s = time.perf_counter() + STALL_S
        except (OSError, ValueError) as error:
            raise CameraFault(f"cannot be read ({error})") from error
        raise CameraFault(STALLED)
