"""Cameras that the system knows, through FFmpeg's device for each system."""

import re
import sys
from typing import NamedTuple

import av
from av.container import Flags, InputContainer

from enface.addresses import without_secrets
from enface.errors import EnfaceError
from enface.media.cameras import v4l2
from enface.media.cameras.demuxing import shots_of
from enface.media.cameras.source import STALL_S, CameraFault, Shots


class Backend(NamedTuple):
    format: str
    prefix: str  # before a device's identifier
    modes: tuple[dict[str, str], ...]  # tried in turn


BACKEND = {
    # AVFoundation takes only a rate that the camera names, and its default is 29.97.
    "darwin": Backend(
        "avfoundation", "", tuple({"framerate": r} for r in ("30", "60", "25", "15"))
    ),
    "win32": Backend("dshow", "video=", ({"framerate": "30"}, {})),
    # Uncompressed, USB 2 carries few large frames a second.
}.get(sys.platform, Backend("v4l2", "", ({"input_format": "mjpeg"}, {})))
SCREENS = "Capture screen"  # which AVFoundation lists among the cameras


class Device(NamedTuple):
    number: int
    label: str
    identifier: str


def usb_cameras() -> list[Device]:
    """On Linux, N is the number of /dev/videoN. Elsewhere it is the place in the system's list."""
    try:
        found = av.enumerate_input_devices(BACKEND.format)
    except av.FFmpegError:  # DirectShow's answer where there is no camera
        return []
    cameras = [each for each in found if each.media_types != ["audio"]]
    return sorted(
        Device(_number(each.name, place), each.description, each.name)
        for place, each in enumerate(cameras)
        if not (each.description.startswith(SCREENS) or v4l2.is_for_other_data(each.name))
    )


def _number(identifier: str, place: int) -> int:
    node = re.fullmatch(r"/dev/video(\d+)", identifier)
    return int(node[1]) if node else place


class UsbCamera:
    def __init__(self, wanted: str, size: tuple[int, int]) -> None:
        """`wanted` is a number, a device's path, or part of a name. `size` is only a wish."""
        self.device, self._size = _chosen(wanted, usb_cameras()), size
        self.name = self.device.label

    def shots(self) -> Shots:
        # Plugged in again, it may have another number, and another camera may have its old one.
        namesakes = [each for each in usb_cameras() if each.label == self.device.label]
        if not namesakes:
            raise CameraFault("is unplugged", pause_s=0.4)
        if self.device not in namesakes:
            self.device = namesakes[0]
        try:
            with self._opened() as container:
                container.flags |= Flags.non_block.value  # so that a stall can be seen
                v4l2.stop_blocking(self.device.identifier)
                yield from shots_of(container)
        except av.FFmpegError as error:
            raise CameraFault(
                f"cannot be read ({error.strerror}); close other programs that use it, "
                "and allow this one to use cameras",
                pause_s=0.4,
            ) from error

    def _opened(self) -> InputContainer:
        sizes: list[dict[str, str]] = [{"video_size": "{}x{}".format(*self._size)}, {}]
        *tries, last = (size | mode for size in sizes for mode in BACKEND.modes)
        for options in tries:
            try:
                return self._open(options)
            except av.FFmpegError:
                continue
        return self._open(last)

    def _open(self, options: dict[str, str]) -> InputContainer:
        address = BACKEND.prefix + self.device.identifier
        return av.open(
            address, "r", BACKEND.format, container_options=options, timeout=(None, STALL_S)
        )


def _chosen(wanted: str, cameras: list[Device]) -> Device:
    folded = wanted.casefold()
    matches = [
        each
        for each in cameras
        if folded in (str(each.number), each.identifier, each.label.casefold())
    ]
    if not matches and wanted.strip() and not wanted.isdigit():
        matches = [each for each in cameras if folded in each.label.casefold()]
    labels = list(dict.fromkeys(each.label for each in matches))
    if len(labels) > 1:
        raise EnfaceError(
            f"{wanted} could be {' or '.join(labels)}; give a whole name, or a number"
        )
    if not matches:
        present = ", ".join(f"{each.number} ({each.label})" for each in cameras)
        raise EnfaceError(
            f"there is no camera or file {without_secrets(wanted)!r}; "
            + (f"choose from {present}, or" if cameras else "plug one in, or")
            + " give an http:// or rtsp:// address, a serial port or a video"
        )
    return matches[0]
