"""An avatar's pictures beside a take's own, for the measures that `evaluate` does not have."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from enface.arrays import Floats, Integers, Picture
from enface.avatar.avatar import Avatar
from enface.evaluation.player import ANY_POSE
from enface.face.points import eye_span
from enface.face.surface import Surface, grid
from enface.media.pictures import premultiplied
from enface.take.stored import Part, Take, chunks


class Acting:
    """Pictures are premultiplied RGBA, at the true pose unless another is given."""

    def __init__(self, avatar: Path, take: Path) -> None:
        self.avatar, self.take = Avatar.load(avatar), Take.open(take)
        self.tested = self.take.frames_of(Part.TEST)
        self._surface = Surface(self.take.neutral)

    def real(self, frames: Integers) -> Iterator[Picture]:
        for chunk in chunks(frames):
            yield from self.take.front(chunk)

    def driven(self, frames: Integers, pose: Floats | None = None) -> Iterator[Picture]:
        return self._drawn(frames, pose, is_driven=True)

    def resting(self, frames: Integers) -> Iterator[Picture]:
        return self._drawn(frames, None, is_driven=False)

    @cached_property
    def span(self) -> float:
        return float(eye_span(self.take.neutral))

    def patches(
        self,
        pictures: Iterator[Picture],
        frames: Integers,
        centre: Floats,
        reach_spans: tuple[float, float],
        cells: tuple[int, int],
    ) -> Floats:
        """(N, rows, columns, 3): a part of the face, held still, in its own mean colours."""
        reach = self.span * np.array(reach_spans)
        points = self._surface.lifted(grid(centre - reach, centre + reach, *np.multiply(cells, 2)))
        pairs = zip(pictures, self.take.poses[frames], strict=True)
        fine = (self._surface.sample(*pair, points)[..., :3].astype("f") for pair in pairs)
        found = np.array([cv2.resize(each, cells, interpolation=cv2.INTER_AREA) for each in fine])
        return np.asarray(found / (found.mean((1, 2), keepdims=True) + 1))

    def _drawn(self, frames: Integers, pose: Floats | None, is_driven: bool) -> Iterator[Picture]:
        take = self.take
        for run in take.runs_in(frames):
            animator = self.avatar.animator(background=None, label=False)
            if pose is None:  # as in `evaluate`
                animator.poser.set_limits(-ANY_POSE, ANY_POSE)
            for frame, own in zip(
                run, take.poses_from(self.avatar.person().arrays.neutral, run), strict=True
            ):
                ego = take.ego(frame[None])[0] if is_driven else None
                picture = animator.step(ego, take.times_s[frame], own if pose is None else pose)
                yield premultiplied(picture)
