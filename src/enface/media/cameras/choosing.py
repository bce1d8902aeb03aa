"""From what the user typed to a source."""

import os

from serial.tools.list_ports import comports

from enface.media.cameras.network import NetworkCamera
from enface.media.cameras.openiris import SerialCamera
from enface.media.cameras.playback import Playback
from enface.media.cameras.pushed import PushedCamera
from enface.media.cameras.source import Source
from enface.media.cameras.usb import UsbCamera
from enface.outputs import PathLike

type GivenCamera = PathLike | int | PushedCamera


def source_of(given: GivenCamera, size: tuple[int, int]) -> Source:
    """`size` is asked of a USB or a pushed camera. The others send what they are set to."""
    if isinstance(given, PushedCamera):
        given.size = size
        return given
    text = str(given)
    if "://" in text:
        return NetworkCamera(text)
    if text.upper().startswith("COM") and text.upper() in (port.device for port in comports()):
        return SerialCamera(text)
    # os.path answers no where Path raises, as for a name that is too long.
    is_video = os.path.isfile(text) or os.path.isdir(text)  # noqa: PTH112, PTH113
    real = os.path.realpath(text)
    if real.startswith("/dev/video"):
        return UsbCamera(real, size)
    if real.startswith("/dev/") and os.path.exists(real) and not is_video:  # noqa: PTH110
        return SerialCamera(text)
    return Playback(text) if is_video and not text.isdigit() else UsbCamera(text, size)
