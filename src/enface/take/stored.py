"""A prepared recording on disk. docs/formats.md describes its arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import filterfalse
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from enface.arrays import Floats, Integers, Picture
from enface.errors import EnfaceError
from enface.face.points import POINT_COUNT, eye_span, is_face
from enface.face.pose import fit_pose, pivot, posed
from enface.forms import Form, is_moderate
from enface.manifests import EgoView, FrameGeometry, damaged
from enface.media.frame_store import (
    FrameDecoder,
    StreamFormat,
    StreamName,
    get_frontal_stream_names,
)
from enface.media.pictures import crop_with_padding, premultiplied, resized, unpremultiply
from enface.outputs import PathLike, put_back
from enface.take.manifest import MANIFEST, TakeManifest, read_take_manifest
from enface.take.rows import Rows
from enface.take.streams import MAX_BITRATES, get_stream_files

CONTACT_SHEET = "contact.png"
ARRAYS = ("front", "ego", "points", "poses", "times", "runs", "parts", "neutral", "ego_mask")
FILES = (  # of every version
    MANIFEST,
    CONTACT_SHEET,
    *(f"{name}.npy" for name in ARRAYS),
    *(file for name in MAX_BITRATES for file in get_stream_files(name)),
)
CHUNK_FRAMES = 128
EGO_SIDES = range(1, 4097)
LONGEST_S = 48 * 3600


class Part(IntEnum):
    TRAIN = 0
    VALIDATION = 1
    TEST = 2
    GAP = 3


@dataclass(frozen=True)
class Take:
    path: Path
    manifest: TakeManifest

    @classmethod
    def open(cls, path: PathLike) -> Take:
        put_back(Path(path))
        take = cls(Path(path), read_take_manifest(Path(path)))
        take._check()
        return take

    def __fspath__(self) -> str:
        return str(self.path)

    @staticmethod
    def owns(file: Path) -> bool:
        return file.name in FILES and file.with_name(MANIFEST).exists()

    def front(self, frames: Integers) -> Picture:
        """(N, size, size, 4): the square around the head, as premultiplied RGBA."""
        if self.manifest.frame is None:
            return Rows(self.path / "front.npy")[frames]
        size, (left, top, side) = self.manifest.size, self.geometry.square
        squares, order = np.empty((len(frames), size, size, 4), np.uint8), np.argsort(frames)
        streams = (self.iterate_frames(name, frames[order]) for name in ("foreground", "alpha"))
        for row, foreground, alpha in zip(order, *streams, strict=True):
            rgba = crop_with_padding(cv2.merge([foreground, alpha]), (left, top, side, side))
            square = resized(premultiplied(rgba), (size, size))
            squares[row] = np.minimum(square, square[..., 3:])  # cubic resizing overshoots
        return squares

    def ego(self, frames: Integers) -> Picture:
        """(N, H, W, 3): the glasses camera's whole picture, shrunk."""
        if self.manifest.frame is None:
            return Rows(self.path / "ego.npy")[frames]
        images = np.empty((len(frames), *self.ego_mask.shape, 3), np.uint8)
        order = np.argsort(frames)
        for row, image in zip(order, self.iterate_frames("ego", frames[order]), strict=True):
            images[row] = image
        return images

    def iterate_frames(self, name: StreamName, frames: Integers) -> Iterator[Picture]:
        """Whole frames of one stream. Rising `frames` are read fastest."""
        if self.manifest.frame is None and name != "ego":
            for chunk in chunks(frames):
                for square in self.front(chunk):
                    yield square[..., 3].copy() if name == "alpha" else unpremultiply(square)
        elif self.manifest.frame is None:
            for chunk in chunks(frames):
                yield from self.ego(chunk)
        else:
            with self._open_stream(name) as decoder:
                yield from map(decoder.read, frames % self.manifest.frames)

    def points(self, frames: Integers) -> Floats:
        """(N, 478, 3) in picture units."""
        return Rows(self.path / "points.npy")[frames]

    def frames_of(self, part: Part) -> Integers:
        return np.flatnonzero(self._mapped("parts") == part)

    def find_plate_candidates(self) -> Integers:
        """The frames that fill the whole frame at the take's own rate."""
        is_candidate = np.ones(self.manifest.frames, bool)
        for start, stop in self.manifest.resampled:
            is_candidate[start:stop] = False
        return np.flatnonzero(is_candidate)

    def runs_in(self, frames: Integers) -> list[Integers]:
        """Rising `frames`, split at each cut and wherever one is left out."""
        breaks = (np.diff(frames) > 1) | (np.diff(self.runs[frames]) != 0)
        return np.split(frames, np.flatnonzero(breaks) + 1)

    def poses_from(self, neutral: Floats, frames: Integers) -> Floats:
        """The poses (N, 6) of these frames, measured from another take's neutral face."""
        faces = (posed(self.neutral, self.poses[c], pivot(self.neutral)) for c in chunks(frames))
        return np.vstack([fit_pose(points, neutral) for points in faces], dtype=np.float32)

    @property
    def geometry(self) -> FrameGeometry:
        size = self.manifest.size
        return self.manifest.frame or FrameGeometry(size=(size, size), square=(0, 0, size))

    @property
    def eye_span_px(self) -> float:
        """The distance between the outer eye corners at rest, in pixels of the frame."""
        return float(eye_span(self.neutral)) * self.geometry.square[2] / 2

    @property
    def stream_names(self) -> list[StreamName]:
        return get_frontal_stream_names(self.manifest.has_background)

    @property
    def view(self) -> EgoView:
        if self.manifest.ego is None:
            raise EnfaceError(
                f"{self.path} has no glasses view, and this needs one; prepare it again with --ego"
            )
        return self.manifest.ego

    @cached_property
    def poses(self) -> Floats:
        return np.array(self._mapped("poses"))

    @cached_property
    def times_s(self) -> Floats:
        return np.array(self._mapped("times"))

    @cached_property
    def runs(self) -> Integers:
        """A number for each frame, shared by frames that follow on with no cut or gap."""
        return np.array(self._mapped("runs"))

    @cached_property
    def neutral(self) -> Floats:
        return np.array(self._mapped("neutral"))

    @cached_property
    def ego_mask(self) -> Picture:
        return np.array(self._mapped("ego_mask"))

    def _mapped(self, name: str) -> NDArray[Any]:
        try:
            array: NDArray[Any] = np.lib.format.open_memmap(self.path / f"{name}.npy", "r")
        except Exception as error:  # NumPy lets through what parsing a header raises
            raise damaged(self.path, f"{name}.npy cannot be read") from error
        return array

    @contextmanager
    def _open_stream(self, name: StreamName) -> Iterator[FrameDecoder]:
        stream_file, index_file = get_stream_files(name)
        index = self._mapped(Path(index_file).stem)
        if not Form("int64", self.manifest.frames, 3).fits(index):
            raise damaged(self.path, f"{index_file} has the wrong shape or type")
        size = self.ego_mask.shape[::-1] if name == "ego" else self.geometry.size
        try:
            file = (self.path / stream_file).open("rb")
        except OSError as error:
            raise damaged(self.path, f"{stream_file} cannot be read") from error
        with file:
            yield FrameDecoder(
                file,
                index,
                StreamFormat(size, name == "alpha"),
                lambda detail: damaged(self.path, f"{stream_file} {detail}"),
            )

    def _check(self) -> None:
        count, size = self.manifest.frames, self.manifest.size
        forms = {
            "points": Form("float32", count, POINT_COUNT, 3),
            "poses": Form("float32", count, 6),
            "neutral": Form("float32", POINT_COUNT, 3),
            "times": Form("float64", count),
            "runs": Form("int32", count),
            "parts": Form("uint8", count),
        }
        if self.manifest.ego:
            forms["ego_mask"] = Form("uint8", EGO_SIDES, EGO_SIDES)
        if self.manifest.frame is None:
            forms["front"] = Form("uint8", count, size, size, 4)
            if self.manifest.ego:
                forms["ego"] = Form("uint8", count, *self._mapped("ego_mask").shape, 3)
        for name, form in forms.items():
            if not form.fits(self._mapped(name)):
                raise damaged(self.path, f"{name}.npy has the wrong shape or type")
        sound = {
            "parts": count_parts(self._mapped("parts")) == self.manifest.split_frames,
            "ego_mask": not self.manifest.ego or self.ego_mask.any(),
            "neutral": is_face(self.neutral),
            "poses": is_moderate(self.poses),
            "points": is_moderate(self.points(spread(np.arange(count), CHUNK_FRAMES))),
            "times": np.abs(np.diff(self.times_s, prepend=0)).sum() <= LONGEST_S,
        }
        for name in filterfalse(sound.get, sound):
            raise damaged(self.path, f"{name}.npy holds impossible values")
        if self.manifest.frame:
            ego_streams: list[StreamName] = ["ego"] if self.manifest.ego else []
            for stream_name in self.stream_names + ego_streams:
                with self._open_stream(stream_name):  # which compares it with its index
                    pass


def count_parts(parts: Integers) -> dict[str, int]:
    return {part.name.lower(): int((parts == part).sum()) for part in Part}


def chunks(frames: Integers) -> list[Integers]:
    """`frames` in pieces whose pictures fit in little memory."""
    return [frames[start : start + CHUNK_FRAMES] for start in range(0, len(frames), CHUNK_FRAMES)]


def spread(frames: Integers, most: int) -> Integers:
    """At most so many of `frames`, evenly spaced."""
    rows: Integers = np.linspace(0, len(frames) - 1, min(most, len(frames))).round().astype(int)
    return frames[rows]
