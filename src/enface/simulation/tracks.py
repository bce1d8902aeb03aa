"""The tracked face of each frame of a clip, kept on disk so that length costs no memory."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from enface.arrays import Floats, Integers, Picture
from enface.face.points import POINT_COUNT
from enface.face.tracker import FaceTracker

NO_FACE = np.full((POINT_COUNT, 3), np.nan, np.float32)


@dataclass(frozen=True)
class Track:
    path: Path
    frame_count: int
    with_face: Integers  # the frames that have one, in order

    @classmethod
    def record(cls, pictures: Iterable[Picture], path: Path) -> Track:
        tracker = FaceTracker()
        found = []
        with path.open("wb") as file:
            for picture in pictures:
                points = tracker.track(picture)
                found.append(points is not None)
                file.write((NO_FACE if points is None else points).astype(np.float32).tobytes())
        return cls(path, len(found), np.flatnonzero(found))

    def points(self, first: int, count: int = 1) -> Floats:
        """(count, 478, 3) in pixels, or fewer at the end; NaN where there is no face."""
        values = np.fromfile(
            self.path, np.float32, count * NO_FACE.size, "", first * NO_FACE.nbytes
        )
        return values.reshape(-1, *NO_FACE.shape)

    def stand_in(self, frame: int) -> int:
        """`frame` if it has a face; failing that the last one before it, or the first of all."""
        return int(self.with_face[max(0, bisect_right(self.with_face, frame) - 1)])
