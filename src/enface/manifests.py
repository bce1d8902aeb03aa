"""The versioned JSON that describes a take or an avatar."""

from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from enface.errors import EnfaceError, check_choice

SIZES = range(64, 1025, 32)  # of the square frontal picture, in pixels
Rotation = Literal[0, 90, 180, 270]
Flip = Literal["none", "horizontal", "vertical"]
Size = Annotated[int, Field(ge=SIZES[0], le=SIZES[-1], multiple_of=SIZES.step)]
Pixels = Annotated[int, Field(ge=1, le=2**15)]
Place = Annotated[float, Field(ge=-100, le=100)]  # in units of about a picture's size
Rate = Annotated[float, Field(ge=0.01, le=100_000)]  # a second
Count = Annotated[int, Field(ge=0, le=10**12)]
# `enface info` prints it, so it must hold no command for a terminal.
Text = Annotated[str, Field(max_length=500, pattern=r"^\P{Cc}*$")]
MOST_MANIFEST_BYTES = 10**6
MAX_FRAME_SIDE = 1920
MAX_FRAME_SHORT_SIDE = 1080
FrameSide = Annotated[int, Field(ge=16, le=MAX_FRAME_SIDE)]
FrameOffset = Annotated[int, Field(ge=-MAX_FRAME_SIDE, le=MAX_FRAME_SIDE)]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Versioned(Record):
    """Subclasses give both fields a default: their own format, and its newest version."""

    format: str
    version: int


class Orientation(Record):
    """What is done to a camera's pictures before anything else: a clockwise turn, then a flip."""

    rotate: Rotation = 0
    flip: Flip = "none"

    @classmethod
    def given(cls, rotate: int | None, flip: str | None, prefix: str = "--") -> Orientation:
        check_choice(f"{prefix}rotate", str(rotate or 0), list(map(str, get_args(Rotation))))
        check_choice(f"{prefix}flip", flip or "none", get_args(Flip))
        return cls.model_validate({"rotate": rotate or 0, "flip": flip or "none"})

    def turned(self, size: tuple[int, int]) -> tuple[int, int]:
        """A width and height after the turn, or from after it to before."""
        return (size[1], size[0]) if self.rotate % 180 else size

    def __str__(self) -> str:
        return f"--rotate {self.rotate}" + (f" --flip {self.flip}" * (self.flip != "none"))


class EgoView(Record):
    camera_size: tuple[Pixels, Pixels]  # width and height, after the orientation
    # The square to use: left, top and side, as shares of the picture's width.
    crop: tuple[Place, Place, Annotated[float, Field(ge=0.001, le=100)]]
    orientation: Orientation = Orientation()  # that `record` gave the camera's pictures

    def fits(self, size: tuple[int, int]) -> bool:
        """Whether pictures of this width and height could be from the same camera."""
        return same_shape(size, self.camera_size)


class FrameGeometry(Record):
    """The frontal camera's frame, and the square in it that normalized coordinates refer to."""

    size: tuple[FrameSide, FrameSide]  # width and height
    # Left, top and side in pixels. The square may reach beyond the frame.
    square: tuple[FrameOffset, FrameOffset, Annotated[int, Field(ge=8, le=2 * MAX_FRAME_SIDE)]]

    @model_validator(mode="after")
    def _check_pixel_count(self) -> Self:
        if self.size[0] * self.size[1] > MAX_FRAME_SIDE * MAX_FRAME_SHORT_SIDE:
            raise ValueError(f"frames are larger than {MAX_FRAME_SIDE}x{MAX_FRAME_SHORT_SIDE}")
        return self


def same_shape(size: tuple[int, int], other: tuple[int, int]) -> bool:
    return abs(size[0] * other[1] / (size[1] * other[0]) - 1) < 0.02


def parse_manifest[Manifest: Versioned](
    kind: type[Manifest], content: bytes, path: Path
) -> Manifest:
    name, newest = (kind.model_fields[field].default for field in ("format", "version"))
    try:
        header = Versioned.model_validate_json(content)
        if header.format != name:
            raise EnfaceError(f"{path} is not an {name}; check the path")
        if header.version > newest:
            raise EnfaceError(f"{path} was made by a newer enface; upgrade enface to open it")
        if header.version < 1:
            raise damaged(path, f"there is no version {header.version}")
        return kind.model_validate_json(content)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "manifest"
        raise damaged(path, f"{place}: {first['msg']}") from error


def check_size(size: int) -> None:
    if size not in SIZES:
        raise EnfaceError(
            f"--size is {size}; give a multiple of {SIZES.step} from {SIZES[0]} to {SIZES[-1]}"
        )


def damaged(path: Path, detail: object) -> EnfaceError:
    words = "".join(letter if letter.isprintable() else " " for letter in str(detail)[:1000])
    cause = " ".join(words.split())[:120]
    return EnfaceError(f"{path} is damaged ({cause}); copy or make it again")


def over_limit(path: Path, detail: str) -> EnfaceError:
    return EnfaceError(f"{path} is refused, as {detail}; use one that enface wrote, unchanged")
