"""What `train` asks of a recipe."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch

from enface.arrays import Picture
from enface.avatar.file import AvatarParts
from enface.avatar.manifest import RecipeName, Training
from enface.errors import EnfaceError
from enface.manifests import SIZES, EgoView
from enface.media.pictures import captioned, resized
from enface.take.ego_region import crop_around
from enface.take.stored import Take
from enface.training import team
from enface.training.learner import Learner
from enface.training.loop import Budget
from enface.training.settings import Settings

PREVIEW_FRAMES = 6


@dataclass(frozen=True)
class Job:
    people: dict[str, list[Take]]  # one person with no name is ""
    size: int
    device: torch.device
    budget: Budget = field(default_factory=Budget)
    settings: Settings = field(default_factory=Settings)
    scratch: Path = field(default_factory=Path)  # a folder with room for the frames
    others: Sequence[Take] = ()  # faces that only teach a transformer
    consent: bool = False

    def need_consent(self, cause: str) -> None:
        if not self.consent:
            raise EnfaceError(
                f"{cause} an avatar that any face can drive, which could impersonate its person; "
                "if they have agreed to that, add --consent"
            )


class Stage(NamedTuple):
    share: float  # of a time budget
    lanes: Sequence[Sequence[Learner]]  # side by side; the learners of one take turns

    @property
    def learners(self) -> list[Learner]:
        return [learner for lane in self.lanes for learner in lane]


class Recipe(ABC):
    name: ClassVar[RecipeName]
    revision: ClassVar[str] = ""  # changes when earlier checkpoints no longer fit its networks
    default_budget: ClassVar[Budget]
    sizes: ClassVar[Sequence[int]] = SIZES
    enlarges: ClassVar[bool] = False  # its pictures show less than a take's, so any take will do
    options: ClassVar[tuple[str, ...]] = ()  # that it takes, beyond those of every recipe
    lacks: ClassVar[str] = ""  # why it takes no others
    fixed: ClassVar[dict[str, Any]] = {}  # settings that make it what it is
    defaults: ClassVar[dict[str, Any]] = {}  # where they differ from those of `Settings`
    stages: Sequence[Stage]

    @classmethod
    @abstractmethod
    def check(cls, job: Job) -> None:
        """Refuse takes that it cannot learn from, before anything is loaded or written."""

    def __init__(self, job: Job) -> None:
        self.job = job

    @property
    def learners(self) -> list[Learner]:
        return [learner for stage in self.stages for learner in stage.learners]

    def begin(self, stage: Stage) -> None:  # noqa: B027  (most recipes have one stage)
        """Hand on what the stages before have learned."""

    @abstractmethod
    def preview(self) -> Picture: ...

    @abstractmethod
    def avatar(self, minutes: float) -> AvatarParts:
        """End training, with the best weights."""

    def close(self) -> None:  # noqa: B027  (most recipes hold no files)
        """Give up scratch files and memory."""

    def summary(self, minutes: float) -> Training:
        described = self.job.settings.described()
        return Training(
            frames=self.learners[0].frames,
            minutes=minutes,
            device=self.job.device.type,
            processes=team.size(),
            steps={learner.name: learner.steps for learner in self.learners},
            epochs={learner.name: round(learner.epochs, 2) for learner in self.learners},
            validation_errors={learner.name: learner.best_error for learner in self.learners},
            settings={name: described[name] for name in self.options if name in described},
        )


def merge_ego_views(takes: list[Take]) -> tuple[EgoView, Picture]:
    """The first take's camera, with a crop and a whole mask that hold the face in every take."""
    first = takes[0]
    camera, mask = first.view, first.ego_mask
    for take in takes[1:]:
        if not camera.fits(take.view.camera_size):
            raise EnfaceError(
                f"{take.path} and {first.path} are from glasses cameras of different shapes; "
                "train an avatar for each"
            )
        mask = np.maximum(mask, resized(take.ego_mask, (mask.shape[1], mask.shape[0])))
    return camera.model_copy(update={"crop": crop_around(mask)}), mask


def preview_sheet(strips: Mapping[str, Sequence[Picture]]) -> Picture:
    return np.vstack([captioned(np.hstack(strip), name) for name, strip in strips.items()])
