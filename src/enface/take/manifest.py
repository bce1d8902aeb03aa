"""What a take says about itself."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from enface.errors import EnfaceError
from enface.manifests import (
    MOST_MANIFEST_BYTES,
    Count,
    EgoView,
    FrameGeometry,
    Rate,
    Record,
    Size,
    Text,
    Versioned,
    over_limit,
    parse_manifest,
)

MANIFEST = "take.json"
MOST_FRAMES = 2_000_000
SplitKind = Literal["blocks", "paper"]


class Recording(Record):
    """One frontal file, and how it lines up with its glasses file if it has one."""

    front_frames: int
    sync_method: Text | None = None
    offset_s: float = 0.0
    rate_ratio: float = 1.0


class Dropped(Record):
    no_face: int
    garbled: int
    unpaired: int
    other_person: int = 0

    def __str__(self) -> str:
        return (
            f"{self.no_face} with no whole face, {self.other_person} of another person, "
            f"{self.garbled} garbled, {self.unpaired} with no sure partner"
        )


class TakeManifest(Versioned):
    format: str = "enface take"
    version: int = 2
    size: Size
    rate: Rate  # frontal frames a second
    frames: Annotated[int, Field(ge=1, le=MOST_FRAMES)]
    split: SplitKind
    split_frames: dict[str, int]
    dropped: Dropped
    recordings: list[Recording]
    ego: EgoView | None  # None for a frontal recording alone
    own_mask: bool
    frame: FrameGeometry | None = None  # version 1 stores only the square
    # Ranges of frames from files with another framing or frame rate than the first file's.
    resampled: list[tuple[Count, Count]] = Field(default_factory=list)
    has_background: bool = False  # whether the room is stored

    @model_validator(mode="after")
    def _check_version(self) -> Self:
        if (self.version == 1) != (self.frame is None) or (self.has_background and not self.frame):
            raise ValueError(f"frame and has_background do not suit version {self.version}")
        return self


def read_take_manifest(folder: Path) -> TakeManifest:
    try:
        with (folder / MANIFEST).open("rb") as file:
            content = file.read(MOST_MANIFEST_BYTES + 1)
    except OSError as error:
        cause = "is not a take" if folder.exists() else "does not exist"
        raise EnfaceError(f"{folder} {cause}; give a folder that `enface prepare` wrote") from error
    if len(content) > MOST_MANIFEST_BYTES:
        raise over_limit(folder, f"{MANIFEST} is over {MOST_MANIFEST_BYTES // 10**6} MB")
    return parse_manifest(TakeManifest, content, folder)
