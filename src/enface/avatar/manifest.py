"""What an avatar says about itself."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from enface.avatar.archive import Archive, opened_archive
from enface.manifests import (
    MOST_MANIFEST_BYTES,
    Count,
    EgoView,
    FrameGeometry,
    Pixels,
    Place,
    Rate,
    Record,
    Size,
    Text,
    Versioned,
    parse_manifest,
)

MANIFEST = "avatar.json"
MOST_PEOPLE = 32
MAX_PLATE_FPS = 32
WINDOW, WINDOW_RATE = 11, 24.0  # the paper's: frames, and frames a second

RecipeName = Literal["fast", "egocentric", "pix2pix", "reenactgan"]
DriverName = Literal["ego", "face"]
Conditioning = Literal["face", "landmarks", "contours", "none"]


class Layout(Record):
    """Where format 1's layers lie. The texture is the picture with a margin all round."""

    size: Size
    pivot: tuple[Place, Place]  # in picture units
    face_corner: tuple[Count, Count]  # of the face layer, in texture pixels
    face_width: Pixels
    eye_rows: Pixels  # the face layer's upper part; the rest is the mouth's
    mouth_rows: Pixels

    @property
    def margin(self) -> int:
        return self.size // 16

    @property
    def texture_size(self) -> int:
        return self.size + 2 * self.margin


class PlateLayout(Record):
    """A face model that is composited into recorded frames."""

    size: Size  # of the default, square output
    frame: FrameGeometry
    grain: Annotated[float, Field(ge=0, le=50)]  # the camera's noise, in intensity levels


class Window(Record):
    """What a paper's generator is given: frames of the glasses view and of the posed face."""

    size: Size
    frames: Annotated[int, Field(ge=1, le=WINDOW)]
    rate: Annotated[float, Field(ge=1, le=1000)] = WINDOW_RATE  # frames a second
    conditioning: Conditioning

    @property
    def channels(self) -> int:
        """Of each frame."""
        return 3 if self.conditioning == "none" else 6


class Crop(Record):
    """What *ReenactGAN* draws: the head alone, aligned to a mean face."""

    size: Size
    has_transformer: bool


class Consent(Record):
    """What whoever trained the avatar confirmed, and when."""

    statement: Text = "Each person shown has agreed to an avatar that any face can drive."
    given_on: date = Field(default_factory=date.today)


class Training(Record):
    frames: int
    minutes: float
    device: Text
    processes: int = 1
    steps: dict[Text, int]
    epochs: dict[Text, float] = Field(default_factory=dict)
    validation_errors: dict[Text, float]
    settings: dict[Text, bool | int | Text | None] = Field(default_factory=dict)


class AvatarManifest(Versioned):
    format: str = "enface avatar"
    version: int = 2
    recipe: RecipeName
    layout: PlateLayout | Layout | Window | Crop
    ego: EgoView | None  # the first person's, if a glasses camera can drive the avatar
    # If they have names.
    people: dict[Text, EgoView | None] = Field(default_factory=dict, max_length=MOST_PEOPLE)
    consent: Consent | None = None  # if a face can drive it
    follows_light: bool = False  # whether it can
    has_background: bool = False  # whether it holds the recorded room
    motion_rate: Rate  # plate frames, or recorded poses, a second
    training: Training

    @property
    def views(self) -> dict[str, EgoView | None]:
        """By person. The name of one who has none is empty."""
        return self.people or {"": self.ego}

    @property
    def drivers(self) -> list[DriverName]:
        present: dict[DriverName, object] = {"ego": self.ego, "face": self.consent}
        return [name for name, grounds in present.items() if grounds]

    @model_validator(mode="after")
    def _can_be_driven(self) -> Self:
        if not self.drivers or (isinstance(self.layout, Crop) and self.drivers != ["face"]):
            raise ValueError("it has no driver, or a face driver without consent")
        return self

    @model_validator(mode="after")
    def _check_plates(self) -> Self:
        if isinstance(self.layout, PlateLayout):
            if self.version < 2 or self.people or self.motion_rate > MAX_PLATE_FPS:
                raise ValueError(
                    f"plates need version 2, one person and {MAX_PLATE_FPS} fps at most"
                )
        elif self.has_background:
            raise ValueError("only plates can hold a room")
        return self


@contextmanager
def opened_avatar(path: Path) -> Iterator[tuple[Archive, AvatarManifest]]:
    with opened_archive(path) as archive:
        content = archive.read(MANIFEST, MOST_MANIFEST_BYTES)
        manifest = parse_manifest(AvatarManifest, content, path)
        archive.check_limits()  # after the version is known, as a newer one may have others
        yield archive, manifest


def read_avatar_manifest(path: Path) -> AvatarManifest:
    with opened_avatar(path) as (archive, manifest):
        archive.check_sums()
        return manifest
