"""Pictures of faces with their landmarks, aligned to the mean face and drawn as boundary maps."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, repeat
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from enface.arrays import Floats, Picture
from enface.face.boundaries import CROP_PX, aligned, alignment, boundary_maps, landmarks
from enface.face.pose import to_pixels
from enface.media.pictures import over, resized
from enface.take.stored import Part, Take, chunks
from enface.training.memory import check_disk

TURN_DEG, SHIFT_PX, ZOOM = 5.0, 10.0, 0.03  # the most that augmentation changes a crop by
CENTRE = ((CROP_PX - 1) / 2,) * 2
ROOM_CELLS, PLAIN_ROOM = 5, (110, 116, 124)


class Portraits(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, row: int, /) -> tuple[Picture, Floats]:
        """RGB, or premultiplied RGBA, and the landmarks (98, 2) in its pixels."""


class TakePortraits:
    """Model-labelled, by the tracker."""

    def __init__(self, takes: Sequence[Take], part: Part, scratch: Path) -> None:
        """The squares are decoded once into `scratch`, as seeking in video is slow."""
        self._samples: list[tuple[Take, int, Picture]] = []
        for take in takes:
            frames, size = take.frames_of(part), take.manifest.size
            check_disk(4 * len(frames) * size**2, scratch, "free some space")
            # The file has no name, so even a killed run leaves no faces behind.
            with TemporaryFile(dir=scratch) as file:
                for chunk in chunks(frames):
                    file.write(take.front(chunk).data)
                file.flush()
                squares = np.memmap(file, np.uint8, "r", shape=(len(frames), size, size, 4))
            self._samples += zip(repeat(take), frames, squares)

    def __len__(self) -> int:
        return len(self._samples)

    def __getitem__(self, row: int) -> tuple[Picture, Floats]:
        take, frame, square = self._samples[row]
        return _label_square(np.array(square), take, frame)


def read_portrait(take: Take, frame: int) -> tuple[Picture, Floats]:
    return _label_square(take.front(np.array([frame]))[0], take, frame)


def _label_square(square: Picture, take: Take, frame: int) -> tuple[Picture, Floats]:
    [points] = take.points(np.array([frame]))
    return square, to_pixels(landmarks(points)[:, :2], len(square))


@dataclass(frozen=True)
class Member:
    """One person of the cast."""

    training: Portraits
    validation: Portraits

    @classmethod
    def of_takes(cls, takes: Sequence[Take], scratch: Path) -> Member:
        return cls(*(TakePortraits(takes, part, scratch) for part in (Part.TRAIN, Part.VALIDATION)))

    @classmethod
    def synthetic(cls, number: int, count: int, mean_face: Floats) -> Member:
        from enface.simulation.crowd import portraits  # it compiles its rasteriser

        crops = [
            _cropped(picture, landmarks(points)[:, :2], mean_face)
            for picture, points in islice(portraits(number), count)
        ]
        held = 1 + len(crops) // 10
        return cls(crops[held:], crops[:held])


class Batch(NamedTuple):
    seen: Picture  # (B, 256, 256, 3): as a camera would give them, in front of a room
    alone: Picture  # the same over black
    marks: Floats  # (B, 98, 2)
    maps: Floats  # (B, 15, 64, 64)


def batch_of(
    faces: Sequence[tuple[Picture, Floats]],
    mean_face: Floats,
    random: np.random.Generator | None = None,
) -> Batch:
    """With `random`, each is moved a little and gets a room of its own."""
    rows = []
    for face in faces:
        crop, marks = _cropped(*face, mean_face, random)
        room: Picture | tuple[int, int, int] = PLAIN_ROOM
        if random:
            room = resized(
                random.integers(256, size=(ROOM_CELLS,) * 2 + (3,), dtype="u1"), crop.shape[:2]
            )
        seen = over(crop, room) if crop.shape[2] == 4 else crop
        rows.append((seen, crop[..., :3], marks, boundary_maps(marks)))
    return Batch(*map(np.array, zip(*rows, strict=True)))


def drawn_from(
    portraits: Portraits, count: int, random: np.random.Generator
) -> list[tuple[Picture, Floats]]:
    return [portraits[row] for row in random.integers(len(portraits), size=count).tolist()]


def _cropped(
    picture: Picture, marks: Floats, mean_face: Floats, random: np.random.Generator | None = None
) -> tuple[Picture, Floats]:
    matrix = alignment(marks, mean_face)
    if random:
        turn_deg, growth = random.uniform(-1, 1, 2) * (TURN_DEG, ZOOM)
        nudge: Floats = cv2.getRotationMatrix2D(CENTRE, turn_deg, 1 + growth)
        nudge[:, 2] += random.uniform(-SHIFT_PX, SHIFT_PX, 2)
        matrix = nudge @ np.vstack([matrix, (0, 0, 1)])
    return aligned(picture, matrix), (marks @ matrix[:, :2].T + matrix[:, 2]).astype(np.float32)
