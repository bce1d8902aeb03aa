"""What FFmpeg leaves undone for Linux's cameras. On other systems these do nothing."""

import os
import struct
import sys
from contextlib import suppress
from pathlib import Path

QUERY_CAPABILITIES = 0x80685600  # VIDIOC_QUERYCAP
CAPABILITIES = struct.Struct("88xI12x")  # struct v4l2_capability, for its device_caps
VIDEO_CAPTURE = 0x1


def is_for_other_data(node: str) -> bool:
    """A USB camera has a second node, for metadata, which FFmpeg lists as a camera."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError), Path(node).open("rb", buffering=0) as device:
            answer = fcntl.ioctl(device, QUERY_CAPABILITIES, bytes(CAPABILITIES.size))
            return not CAPABILITIES.unpack(answer)[0] & VIDEO_CAPTURE
    return False


def stop_blocking(node: str) -> None:
    """FFmpeg opens the node so that a read waits for ever, and has no option against it."""
    for link in Path("/proc/self/fd").glob("*"):
        with suppress(OSError):  # it was closed meanwhile
            if link.readlink() == Path(node):
                os.set_blocking(int(link.name), False)
