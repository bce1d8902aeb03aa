"""What an animator asks of a driver."""

from enum import StrEnum
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from enface.arrays import Floats, Picture
from enface.errors import EnfaceError


class Status(StrEnum):
    WAITING = "waiting for the camera"
    LIVE = "live"
    CAMERA_LOST = "at rest: the camera is lost"
    CAMERA_BLANK = "at rest: the camera's picture is blank"
    FACE_LOST = "at rest: no face is in view"
    # Directions are those of the camera's own picture.
    AIM_LEFT = "at rest: the face is leaving the picture; aim the camera further left"
    AIM_RIGHT = "at rest: the face is leaving the picture; aim the camera further right"
    AIM_UP = "at rest: the face is leaving the picture; aim the camera further up"
    AIM_DOWN = "at rest: the face is leaving the picture; aim the camera further down"


class Reading(NamedTuple):
    code: Floats
    angles: Floats | None = None  # the head's yaw, pitch and roll, if the camera shows them


class Drives(Protocol):
    def read(self, rgb: Picture, time_s: float) -> Reading | Status:
        """The status says why there is nothing to read."""


def checked_picture(rgb: Picture) -> Picture:
    rgb = np.asarray(rgb)
    if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or not rgb.size:
        raise EnfaceError(
            f"the camera picture is {rgb.dtype} {rgb.shape}; give uint8 RGB (height, width, 3)"
        )
    return rgb


def no_face_in(path: Path) -> EnfaceError:
    return EnfaceError(
        f"{path} shows no face to drive with; give a video of a face from the front, in fair light"
    )
