"""One person's footage, taken through each command. Each step runs once, when first needed."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from benchmarks.commands import Run, enface
from enface.arrays import Picture
from enface.media.reading import Video
from enface.media.writing import video_writer

Edit = Callable[[Picture, float], Picture]  # of a picture at a time in seconds
REAL = ("grid-s4-hq/warm-light", "grid-s1/main")


def clips_in(folder: Path) -> list[object]:
    """The options that simulate from this folder's clips."""
    return ["--from", *videos_in(folder)]


def videos_in(folder: Path) -> list[Path]:
    return sorted([*folder.glob("*.mpg"), *folder.glob("*.mp4")])


@dataclass
class Sitting:
    folder: Path
    simulating: list[object]  # options
    training: tuple[object, ...] = ()
    preparing: tuple[object, ...] = ("--size", 256)
    edits: dict[str, Edit] = field(default_factory=dict)  # of "front" and "ego"

    @cached_property
    def footage(self) -> Path:
        folder = self.folder / "footage"
        if not folder.exists():
            draft = self.folder / "unfinished"
            enface("simulate", *self.simulating, "-o", draft, "--force")
            for view, edit in self.edits.items():
                _edit(draft / f"{view}.mp4", edit)
            draft.rename(folder)
        return folder

    @property
    def take(self) -> Path:
        return self.folder / "take"

    @property
    def avatar(self) -> Path:
        return self.folder / "me.avatar"

    @cached_property
    def prepared(self) -> Run:
        front, ego = self.footage / "front.mp4", self.footage / "ego.mp4"
        videos = ("--front", front, "--ego", ego)
        return enface("prepare", *videos, *self.preparing, "-o", self.take, "--force")

    @property
    def ready_take(self) -> Path:
        """Where its making is not measured, an earlier run's will do."""
        assert self.take.exists() or self.prepared
        return self.take

    @property
    def ready_avatar(self) -> Path:
        if not self.avatar.exists():
            enface("train", self.ready_take, *self.training, "-o", self.avatar)
        return self.avatar

    @cached_property
    def frames(self) -> int:
        with (self.footage / "truth.csv").open() as truth:
            return sum(1 for _ in truth) - 1

    @cached_property
    def trained(self) -> Run:
        assert self.prepared
        return enface("train", self.take, *self.training, "-o", self.avatar, "--force")

    @cached_property
    def rendered(self) -> Run:
        assert self.trained
        result = self.folder / "result.mp4"
        return enface("render", self.avatar, self.footage / "ego.mp4", "-o", result, "--force")


def synthetic(work: Path, seed: int) -> Sitting:
    return Sitting(work / f"synthetic {seed}", ["--seed", seed], ("--consent",))


def real(work: Path, data: Path, name: str) -> Sitting:
    return Sitting(work / name, clips_in(data / name), ("--consent",))


def other_day(work: Path, data: Path) -> Sitting:
    return real(work, data, "grid-s1/other-day")


def evaluated(avatar: Path, take: Path, *options: object) -> tuple[Any, Any]:
    """The avatar's scores, and the baselines' by name."""
    evaluation = json.loads(enface("evaluate", avatar, "--take", take, "--json", *options).output)
    return evaluation["avatars"][str(avatar)], evaluation["baselines"]


def _edit(path: Path, edit: Edit) -> None:
    """The edit must keep the pictures' size."""
    video = Video.open(path.rename(path.with_stem("unedited")))
    with video_writer(path, video.size, video.rate, video.sound()) as sink:
        for time_s, rgb in video.frames():
            sink.write(edit(rgb, time_s), time_s)
    video.path.unlink()
