"""Still pictures, in RGB order."""

import math
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from enface.arrays import Floats, Picture
from enface.errors import EnfaceError
from enface.manifests import Orientation

TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
FLIPS = {"horizontal": 1, "vertical": 0}
FORMATS = ("PNG", "JPEG", "WEBP", "AVIF", "BMP", "TIFF", "GIF", "JPEG2000", "PPM")
MOST_PIXELS = 150 * 10**6
GREY = "#5b6672"


class BrokenPicture(EnfaceError):
    """A file that gives no picture."""


def read_picture(
    path: Path, check_size: Callable[[tuple[int, int]], None] | None = None
) -> Picture:
    """(H, W, 3), turned as its EXIF orientation says, with `GREY` behind what is transparent."""
    too_large = f"{path} is over the limit of {MOST_PIXELS // 10**6} megapixels; shrink it"
    try:
        # Pillow warns of a size below this limit, and of EXIF that it then does without.
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as stored:
            if stored.width * stored.height > MOST_PIXELS:  # only its heading is read so far
                raise EnfaceError(too_large)
            if check_size:
                check_size(stored.size)
            ImageOps.exif_transpose(stored, in_place=True)
            return _flattened(stored)
    except Image.DecompressionBombError as error:
        raise EnfaceError(too_large) from error
    except UnidentifiedImageError as error:
        raise BrokenPicture(f"{path} is not a picture; give a PNG or JPEG file") from error
    except (OSError, SyntaxError, ValueError) as error:  # Pillow's decoders raise all three
        cause = getattr(error, "strerror", None) or "it is damaged or cut off"
        raise BrokenPicture(f"cannot read {path}: {cause}") from error


def _flattened(image: Image.Image) -> Picture:
    if image.mode.startswith("I;16"):  # Pillow would clip these greys at 255
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, GREY), image.convert("RGBA"))
    return np.array(image.convert("RGB"))


def write_picture(path: Path, picture: Picture) -> None:
    # cv2.imwrite hides a full disk, and fails on non-ASCII paths on Windows.
    path.write_bytes(encoded(picture, path.suffix))


def encoded(picture: Picture, suffix: str, jpeg_quality: int | None = None) -> bytes:
    """Grey, RGB or RGBA, in the format that the suffix names."""
    if picture.ndim == 3:
        order = cv2.COLOR_RGBA2BGRA if picture.shape[2] == 4 else cv2.COLOR_RGB2BGR
        picture = cv2.cvtColor(picture, order)
    options = [cv2.IMWRITE_JPEG_QUALITY, jpeg_quality] if jpeg_quality else []
    return cv2.imencode(suffix, picture, options)[1].tobytes()


def resized(picture: Picture, size: tuple[int, int]) -> Picture:
    shrinks = size[0] < picture.shape[1]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC)


def halved(picture: Picture) -> Picture:
    """OpenCV averages quickly only when it halves."""
    return cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def shrunk(picture: Picture, size: tuple[int, int]) -> Picture:
    """Like `resized` and several times faster, for pictures that only a program looks at."""
    while picture.shape[1] > 4 * size[0]:
        picture = halved(picture)
    return resized(cv2.resize(picture, (2 * size[0], 2 * size[1])), size)


def oriented(picture: Picture, orientation: Orientation) -> Picture:
    if orientation.rotate:
        picture = cv2.rotate(picture, TURNS[orientation.rotate])
    return cv2.flip(picture, FLIPS[orientation.flip]) if orientation.flip in FLIPS else picture


def covering(picture: Picture, size: tuple[int, int]) -> Picture:
    """The middle of `picture`, scaled without distortion to fill `size`."""
    height, width = picture.shape[:2]
    scale = min(width / size[0], height / size[1])
    kept_width, kept_height = max(1, round(size[0] * scale)), max(1, round(size[1] * scale))
    left, top = (width - kept_width) // 2, (height - kept_height) // 2
    return resized(picture[top : top + kept_height, left : left + kept_width], size)


def crop_with_padding(
    image: Picture, box: tuple[int, int, int, int], border: int = cv2.BORDER_CONSTANT
) -> Picture:
    """The region (left, top, width, height). `border` fills what lies beyond `image`."""
    left, top, width, height = box
    right, bottom = left + width - image.shape[1], top + height - image.shape[0]
    if min(left, top) >= 0 and max(right, bottom) <= 0:
        return image[top : top + height, left : left + width]
    shift = np.array([[1.0, 0, -left], [0, 1, -top]])
    return cv2.warpAffine(image, shift, (width, height), flags=cv2.INTER_NEAREST, borderMode=border)


def captioned(picture: Picture, caption: str) -> Picture:
    """A copy with a line of text on a dark strip above it."""
    strip = np.full((24, picture.shape[1], 3), 24, np.uint8)
    cv2.putText(strip, caption, (6, 17), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (235,) * 3, 1, cv2.LINE_AA)
    return np.vstack([strip, picture])


def premultiplied(straight: Picture) -> Picture:
    return cv2.cvtColor(straight, cv2.COLOR_RGBA2mRGBA)


def unpremultiply(rgba: Picture) -> Picture:
    """Straight RGB. Clear pixels take nearby colors, so resampling adds no dark fringe."""
    values = rgba.astype(np.float32)
    values += 0.1 * (1 - values[..., 3:] / 255) * cv2.GaussianBlur(values, (0, 0), 2)
    return cv2.convertScaleAbs(values[..., :3] / (values[..., 3:] + 1e-3), alpha=255)


def over(rgba: Picture, background: Picture | tuple[int, int, int]) -> Picture:
    """Premultiplied RGBA in front of a colour, or of an RGB picture of the same size."""
    clear = cv2.cvtColor(cv2.bitwise_not(cv2.extractChannel(rgba, 3)), cv2.COLOR_GRAY2RGB)
    behind = cv2.multiply(clear, background, scale=1 / 255)
    return cv2.add(cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), behind)


def square_of(
    picture: Picture, square: tuple[float, float, float], size: int, turn_rad: float = 0
) -> Picture:
    """Cut out a square, given by its left, top and side as shares of the picture's width.

    It is turned clockwise about its centre.
    """
    left, top, side = (share * picture.shape[1] for share in square)
    fine = 2 * size if side > 1.5 * size else size  # averaging four samples tames the noise
    cos, sin = side / fine * math.cos(turn_rad), side / fine * math.sin(turn_rad)
    x, y, half = left + (side - 1) / 2, top + (side - 1) / 2, (fine - 1) / 2
    cut = cv2.warpAffine(
        picture,
        np.array([[cos, -sin, x - half * (cos - sin)], [sin, cos, y - half * (sin + cos)]]),
        (fine, fine),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return cut if fine == size else resized(cut, (size, size))


def remapped(picture: Picture, sources: Floats, flags: int = cv2.INTER_LINEAR) -> Picture:
    """The picture's colours at pixel places (H, W, 2); beyond its edge, the edge's."""
    no_second_map: Any = None  # OpenCV's stubs want an array, but it reads past an empty one
    return cv2.remap(picture, sources, no_second_map, flags, borderMode=cv2.BORDER_REPLICATE)
