"""The WFLW data set of Wu and others (2018), as its makers publish it."""

from pathlib import Path, PureWindowsPath

import numpy as np

from enface.arrays import Floats, Picture
from enface.errors import EnfaceError
from enface.face.boundaries import EYE_CORNERS, LANDMARK_COUNT
from enface.media.pictures import read_picture

PICTURES = "WFLW_images"
COORDINATES = 2 * LANDMARK_COUNT
MORE_NUMBERS = 10  # the face's rectangle and six attributes, which are not needed
MOST_BYTES = 500_000_000


class Wflw:
    """A line for each face: x and y of its 98 landmarks, ten more numbers, then its picture."""

    def __init__(self, annotations: Path) -> None:
        if annotations.stat().st_size > MOST_BYTES:
            raise EnfaceError(f"{annotations} is over 500 MB; give WFLW's list of annotations")
        folders = [folder / PICTURES for folder in annotations.absolute().parents[:3]]
        folder = next(filter(Path.is_dir, folders), annotations.parent)
        lines = annotations.read_text("utf-8-sig", errors="replace").split("\n")
        self._faces = [
            _face(line, folder, f"{annotations}, line {number}")
            for number, line in enumerate(lines, 1)
            if line.strip()
        ]
        if not self._faces:
            raise EnfaceError(f"{annotations} is empty; give WFLW's list of annotations")

    def __len__(self) -> int:
        return len(self._faces)

    def __getitem__(self, row: int) -> tuple[Picture, Floats]:
        path, marks = self._faces[row]
        return read_picture(path), marks


def _face(line: str, folder: Path, place: str) -> tuple[Path, Floats]:
    *words, name = line.strip().split(maxsplit=COORDINATES + MORE_NUMBERS)
    try:
        numbers = np.array(words, np.float32).reshape(COORDINATES + MORE_NUMBERS)
    except ValueError:
        raise EnfaceError(
            f"{place} is not {COORDINATES + MORE_NUMBERS} numbers and a picture's name, with "
            "spaces between; give a list like WFLW's list_98pt_rect_attr_train.txt"
        ) from None
    marks = numbers[:COORDINATES].reshape(LANDMARK_COUNT, 2)
    if not (np.isfinite(marks).all() and np.ptp(marks[EYE_CORNERS], axis=0).max() > 1):
        raise EnfaceError(f"{place} has landmarks that fit no face; mend or remove the line")
    path = folder / PureWindowsPath(name).as_posix()  # which takes either kind of slash
    if not path.is_file():
        raise EnfaceError(
            f"{place} names {name}, which is not in {folder}; "
            f"unpack {PICTURES} beside WFLW_annotations"
        )
    return path, marks
