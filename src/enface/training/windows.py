"""Windows of frames for the papers' recipes: drawn once, then read from a scratch file."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from enface.arrays import Floats, Integers, Picture
from enface.avatar.conditioning import PosedFace
from enface.avatar.manifest import Window
from enface.avatar.window import input_planes, masked, planes, window_rows
from enface.manifests import EgoView
from enface.media.pictures import resized, square_of
from enface.progress import counted
from enface.take.stored import Take, chunks


@dataclass(frozen=True)
class Stretch:
    """Frames of one take, and how to show them to the generator."""

    take: Take
    frames: Integers
    poses: Floats
    view: EgoView
    mask: Picture
    face: PosedFace | None


class Windows:
    """A window ends on each frame, and reaches back over no cut and no frame that is left out."""

    def __init__(self, stretches: Sequence[Stretch], window: Window, scratch: Path) -> None:
        self._window = window
        # It has no name, so even a killed run leaves no faces behind.
        self._scratch = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115
        rows: list[Integers] = []
        for stretch in stretches:
            for run in stretch.take.runs_in(stretch.frames):
                times_s, start = stretch.take.times_s[run], len(rows)
                firsts = np.searchsorted(times_s, times_s - window.frames / window.rate)
                rows += [
                    start + first + window_rows(times_s[first : last + 1], window)
                    for last, first in enumerate(firsts)
                ]
        self.rows = np.array(rows)  # (N, frames)
        drawn = (frame for stretch in stretches for frame in _drawn(stretch, window.size))
        for inputs, truth in counted(drawn, "Loading", len(rows)):
            self._scratch.write(inputs.data)
            self._scratch.write(truth.data)

    def close(self) -> None:
        self._scratch.close()

    def __len__(self) -> int:
        return len(self.rows)

    def read(self, numbers: Integers) -> tuple[Picture, Picture]:
        """The inputs (B, frames * 6, S, S) and the truth (B, frames * 3, S, S), oldest first."""
        window, rows = self._window, self.rows[numbers]
        inputs, truth = (
            np.empty((*rows.shape, channels, window.size, window.size), np.uint8)
            for channels in (window.channels, 3)
        )
        for place, row in np.ndenumerate(rows):
            self._scratch.seek(int(row) * frame_bytes(window))
            for part in (inputs, truth):
                self._scratch.readinto(part[place].data)
        shape = (len(rows), -1, window.size, window.size)
        return inputs.reshape(shape), truth.reshape(shape)


def frame_bytes(window: Window) -> int:
    return (window.channels + 3) * window.size**2


def _drawn(stretch: Stretch, size: int) -> Iterator[tuple[Picture, Picture]]:
    poses = iter(stretch.poses)
    for chunk in chunks(stretch.frames):
        for ego, front in zip(stretch.take.ego(chunk), stretch.take.front(chunk), strict=True):
            crop = masked(square_of(ego, stretch.view.crop, size), stretch.mask)
            truth = planes(resized(front, (size, size)))[:3]
            yield input_planes(crop, stretch.face, next(poses)), truth
