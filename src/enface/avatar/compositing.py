"""The background behind the person, and the label in front."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from PIL import ImageColor

from enface.arrays import Picture
from enface.avatar.framing import Framing
from enface.errors import EnfaceError
from enface.media.pictures import GREY, covering, over, read_picture, resized
from enface.outputs import PathLike

type Background = PathLike | Sequence[int] | Picture | None
DEFAULT_BACKGROUND = "default"
TRANSPARENT = "transparent"
RECORDED = "recorded"
LABEL = "AI avatar"
LABEL_SHARE = 1 / 16  # of the picture's shorter side
MIN_LABEL_PX = 11
BLUR_SHARE = 1 / 60


def is_named(background: Background, name: str) -> bool:
    return isinstance(background, str) and background == name


def is_transparent(background: Background) -> bool:
    return background is None or is_named(background, TRANSPARENT)


def load_background(background: Background, size: tuple[int, int], blur: bool) -> Picture | None:
    """A color or an image at `size`, or None for a transparent background."""
    if is_named(background, RECORDED):
        raise EnfaceError(
            "this avatar does not hold its room; give another --background, or prepare its take "
            "again with --keep-background and train with --recipe fast"
        )
    image = None if is_transparent(background) else _picture_of(background)
    if blur and (image is None or image.size == 3):
        raise EnfaceError(
            "--blur is for a picture or a recorded room; give one, as in --background room.jpg"
        )
    if image is None:
        return None
    return blur_background(covering(image, size)) if blur else covering(image, size)


def blur_background(image: Picture) -> Picture:
    return cv2.GaussianBlur(image, (0, 0), BLUR_SHARE * len(image))


class Compositor:
    def __init__(
        self,
        framing: Framing,
        background: Background = DEFAULT_BACKGROUND,
        blur: bool = False,
        label: bool = True,
        has_alpha: bool = True,
    ) -> None:
        """Without alpha, the person comes drawn over black."""
        if is_named(background, DEFAULT_BACKGROUND):
            background = GREY if has_alpha else "black"
        self._background = load_background(background, framing.size, blur)
        if not has_alpha and (self._background is None or self._background.any()):
            raise EnfaceError(
                "this avatar's recipe draws over black, with no outline to cut along; "
                "leave out --background, or train with --recipe fast"
            )
        self._framing, self._labels = framing, label
        self.size = framing.size

    def finish(self, person: Picture) -> Picture:
        """Premultiplied RGBA -> RGB, or straight RGBA if there is no background."""
        placed, area = self._framing.placed(person)
        if self._background is None:
            picture = np.zeros((*self.size[::-1], 4), np.uint8)
            picture[area] = cv2.cvtColor(placed, cv2.COLOR_mRGBA2RGBA)
        else:
            picture = self._background.copy()
            picture[area] = over(placed, self._background[area])
        return stamp_label(picture) if self._labels else picture


def stamp_label(picture: Picture) -> Picture:
    """Changes and gives the same RGB or RGBA picture."""
    picture[label_area(picture)] = _label(min(picture.shape[:2]))[..., : picture.shape[2]]
    return picture


def label_area(picture: Picture) -> tuple[slice, slice]:
    """At the top, above the picture's middle square: call apps crop a wide one's sides."""
    side = min(picture.shape[:2])
    height, width = _label(side).shape[:2]
    top = height // 4
    left = top + (picture.shape[1] - side) // 2
    return np.s_[top : top + height, left : left + width]


def _picture_of(background: Background) -> Picture:
    if isinstance(background, str):
        try:
            return _picture_of(ImageColor.getrgb(background)[:3])
        except ValueError:
            if not Path(background).exists():
                raise EnfaceError(
                    f"the background {background!r} is no colour or file; "
                    f"give a name such as white, '#rrggbb', a picture, {RECORDED} or {TRANSPARENT}"
                ) from None
    if isinstance(background, str | os.PathLike):
        return read_picture(Path(background))
    values = np.asarray(background)
    is_rgb = values.ndim in (1, 3) and values.shape[-1] == 3 and values.size
    if not (is_rgb and values.dtype.kind in "iu" and values.min() >= 0 and values.max() <= 255):
        raise EnfaceError("a background colour or picture is RGB, in whole numbers from 0 to 255")
    return np.array(values, np.uint8, ndmin=3)


@cache
def _label(size: int) -> Picture:
    """RGBA, for this shorter side. Drawn large and shrunk, which keeps small letters readable."""
    height = max(MIN_LABEL_PX, round(size * LABEL_SHARE))
    font, scale, thickness = cv2.FONT_HERSHEY_SIMPLEX, 1.6, 3
    (width, rise), _ = cv2.getTextSize(LABEL, font, scale, thickness)
    pad = rise // 4
    large = np.full((rise + 2 * pad, width + 4 * pad, 3), 30, np.uint8)
    cv2.putText(
        large, LABEL, (2 * pad, pad + rise - 2), font, scale, (255,) * 3, thickness, cv2.LINE_AA
    )
    small = resized(large, (round(height * large.shape[1] / large.shape[0]), height))
    return cv2.cvtColor(small, cv2.COLOR_RGB2RGBA)
