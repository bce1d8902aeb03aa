"""The camera that call apps pick: v4l2loopback on Linux, and OBS's on Windows and macOS."""

import os
import sys
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from enface.arrays import Picture
from enface.errors import EnfaceError
from enface.media.writing import Sink

IS_LINUX = sys.platform == "linux"
VIRTUAL_DEVICES, NODES = Path("/sys/devices/virtual/video4linux"), Path("/dev")
FRAME, RATE = (1280, 720), 30  # what call apps expect
LOOPBACK_FORMAT, LABEL = "v4l2", "enface"
# Chrome, and so Meet and Teams, lists only a device with exclusive_caps.
GET_LOOPBACK = (
    "install v4l2loopback (v4l2loopback-dkms on Debian and Ubuntu), then run "
    f"`sudo modprobe v4l2loopback exclusive_caps=1 card_label={LABEL}`"
)
GET_OBS = "install OBS Studio, and start and stop its virtual camera once"


class VirtualCamera(NamedTuple):
    name: str
    sink: Sink


@contextmanager
def virtual_camera(
    size: tuple[int, int], rate: int, device: str | None = None, spared: Collection[str] = ()
) -> Iterator[VirtualCamera]:
    """`device`, or the first free one that is not `spared`. The error says how to get one."""
    with _loopback(size, rate, device, spared) if IS_LINUX else _obs(size, rate, device) as camera:
        yield camera


def loopback_devices() -> dict[str, str]:
    """Each device's label by its path. One that is labelled for enface comes first."""
    labels = {
        str(NODES / mark.parent.name): mark.with_name("name").read_text().strip()
        for mark in sorted(VIRTUAL_DEVICES.glob("video*/max_openers"))  # v4l2loopback's own file
    }
    return dict(sorted(labels.items(), key=lambda item: item[1] != LABEL))


@contextmanager
def _loopback(
    size: tuple[int, int], rate: int, device: str | None, spared: Collection[str]
) -> Iterator[VirtualCamera]:
    labels = loopback_devices()
    paths = [path for path in labels if path not in spared]
    if device:
        paths = [
            path for path in paths if path == os.path.realpath(device) or labels[path] == device
        ]
    if not paths:
        raise EnfaceError(
            f"there is no virtual camera{f' {device}' if device else ''}; {GET_LOOPBACK}"
        )
    refusals = []
    for path in paths:
        with ExitStack() as stack:
            try:
                sink = stack.enter_context(_loopback_sink(path, size, rate))
            except av.FFmpegError as error:
                refusals.append(f"{path}: {error.strerror}")
                continue
            yield VirtualCamera(f"{labels[path]} ({path})", sink)
            return
    raise EnfaceError(
        f"no virtual camera can be used ({', '.join(refusals)}); "
        "stop any program that feeds it, and check that you are in the group video"
    )


class _LoopbackSink:
    def __init__(self, container: av.container.OutputContainer, stream: av.VideoStream) -> None:
        self._container, self._stream = container, stream

    def write(self, picture: Picture, time_s: float) -> None:
        # BT.601 in the limited range, which is what apps assume of a webcam.
        planes: Picture = cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420)
        self._container.mux(self._stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))


@contextmanager
def _loopback_sink(path: str, size: tuple[int, int], rate: int) -> Iterator[Sink]:
    container = av.open(path, "w", LOOPBACK_FORMAT)
    try:
        stream = container.add_stream("rawvideo", rate)
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        (codec.width, codec.height), codec.pix_fmt = size, "yuv420p"
        sink = _LoopbackSink(container, stream)
        sink.write(
            np.zeros((size[1], size[0], 3), np.uint8), 0
        )  # a busy device may open, and fail here
        yield sink
    finally:
        with suppress(av.FFmpegError):
            container.close()


@contextmanager
def _obs(size: tuple[int, int], rate: int, device: str | None) -> Iterator[VirtualCamera]:
    try:
        import pyvirtualcam  # an extra, as its licence is the GPL
    except ImportError:
        raise EnfaceError(
            f"there is no virtual camera; run `pip install pyvirtualcam`, {GET_OBS}"
        ) from None
    try:
        camera = pyvirtualcam.Camera(*size, rate, device=device)
    except RuntimeError as error:
        cause = " ".join(str(error).split())
        raise EnfaceError(f"there is no free virtual camera ({cause}); {GET_OBS}") from error

    class ObsSink:
        def write(self, picture: Picture, time_s: float) -> None:
            camera.send(picture)

    with camera:
        yield VirtualCamera(camera.device, ObsSink())
