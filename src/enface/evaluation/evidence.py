"""The pictures of an evaluation's report, gathered frame by frame in little memory."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from enface.arrays import Floats, Picture
from enface.avatar.compositing import stamp_label
from enface.evaluation.metrics import Truth, distances, mean_in
from enface.media.pictures import captioned, covering, resized
from enface.media.writing import video_writer
from enface.take.manifest import TakeManifest

HOTTEST_ERROR = 80  # levels; one scale for all maps, so that they compare
WORST_FRAMES = 4
APART_S = 1.0  # or the worst frames would all be one moment
VIDEO_S = 60.0
PANEL_PX = 256
VIDEO_COLUMNS = 3  # of avatars


@dataclass(frozen=True)
class Shot:
    """One frame, and what each avatar made of it."""

    time_s: float
    camera: Picture  # the glasses view, if there is one
    truth: Truth
    results: dict[str, Picture]

    @cached_property
    def errors(self) -> dict[str, Floats]:
        return {name: distances(rgb, self.truth.rgb) for name, rgb in self.results.items()}


@dataclass(frozen=True)
class Miss:
    face_error: float
    time_s: float
    panels: tuple[Picture, ...]  # camera, truth, result, error


def heat_map(errors: Floats) -> Picture:
    levels = cv2.convertScaleAbs(errors, alpha=255 / HOTTEST_ERROR)
    return cv2.cvtColor(cv2.applyColorMap(levels, cv2.COLORMAP_TURBO), cv2.COLOR_BGR2RGB)


class Evidence:
    def __init__(self, recipes: Mapping[str, str], take: TakeManifest, video: Path) -> None:
        """`recipes` are those of the avatars, by name."""
        self.labels = {name: f"{n}. {recipes[name]}" for n, name in enumerate(recipes, 1)}
        self.worst: dict[str, list[Miss]] = {name: [] for name in recipes}
        self.video, self.video_frames, self.rate = video, 0, take.rate
        self._sums = {name: np.zeros((take.size, take.size)) for name in recipes}
        self._count = 0
        self._writing = ExitStack()

    def add(self, shot: Shot) -> None:
        self._count += 1
        for name, errors in shot.errors.items():
            self._sums[name] += errors
            self._keep_if_bad(name, shot, mean_in(errors, shot.truth.face))
        if self.video_frames < VIDEO_S * self.rate:
            self._film(shot)

    def mean_errors(self, name: str) -> Floats:
        return self._sums[name] / self._count

    def close(self) -> None:
        self._writing.close()

    def _keep_if_bad(self, name: str, shot: Shot, error: float) -> None:
        kept = self.worst[name]
        near = [miss for miss in kept if shot.time_s - miss.time_s < APART_S]
        rivals = near or kept[WORST_FRAMES - 1 :]
        if any(miss.face_error >= error for miss in rivals):
            return
        camera = covering(shot.camera, shot.truth.rgb.shape[:2])
        panels = (
            camera,
            shot.truth.rgb,
            stamp_label(shot.results[name].copy()),
            heat_map(shot.errors[name]),
        )
        kept[:] = [miss for miss in kept if all(miss is not rival for rival in rivals)]
        kept.append(Miss(error, shot.time_s, panels))
        kept.sort(key=lambda miss: -miss.face_error)

    def _film(self, shot: Shot) -> None:
        """Columns of two panels: truth over the camera's view, then each result over its error."""
        size = (PANEL_PX, PANEL_PX)

        def column(*panels: tuple[Picture, str]) -> Picture:
            return np.vstack([captioned(resized(rgb, size), text) for rgb, text in panels])

        first = column((shot.truth.rgb, "Truth"), (covering(shot.camera, size), "Camera"))
        columns = [
            column(
                (stamp_label(rgb.copy()), self.labels[name]), (heat_map(shot.errors[name]), "Error")
            )
            for name, rgb in shot.results.items()
        ]
        across = min(VIDEO_COLUMNS, len(columns))
        columns += [np.zeros_like(first)] * (-len(columns) % across)
        picture = np.vstack(
            [np.hstack([first, *columns[k : k + across]]) for k in range(0, len(columns), across)]
        )
        if not self.video_frames:
            rate = Fraction(self.rate).limit_denominator(1001)
            writer = video_writer(
                self.video, picture.shape[1::-1], rate, options={"crf": "25"}, shows_avatar=True
            )
            self._sink = self._writing.enter_context(writer)
        self._sink.write(picture, self.video_frames / self.rate)
        self.video_frames += 1
