"""The recipes of *Egocentric Videoconferencing* and of its baseline. See docs/paper.md."""

import math
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import torch

from enface.arrays import Picture
from enface.avatar.file import GENERATOR, AvatarParts
from enface.avatar.manifest import WINDOW, AvatarManifest, RecipeName, Window
from enface.networks.patch_discriminator import PatchDiscriminator
from enface.networks.unet import LEVELS, LastFrame, UNet, unsigned
from enface.take.stored import spread
from enface.training import team
from enface.training.adversarial_learner import AdversarialLearner, Objective
from enface.training.devices import quick_type
from enface.training.export import to_onnx
from enface.training.head_motion import MOTION_RATE
from enface.training.likeness import likeness
from enface.training.loop import Budget
from enface.training.memory import check_disk, check_training_memory, reusing_memory
from enface.training.perceptual import Perceptual
from enface.training.recipe import (
    PREVIEW_FRAMES,
    Job,
    Recipe,
    Stage,
    merge_ego_views,
    preview_sheet,
)
from enface.training.windows import Windows, frame_bytes

TIMED_VALIDATION_WINDOWS = 60  # all 2,500 would use up a time budget
VALUES_FOR_A_CHANNEL, VALUES_FOR_A_WIDTH = 4, 14  # at each pixel of each window


class EgocentricRecipe(Recipe):
    name: ClassVar[RecipeName] = "egocentric"
    default_budget = Budget(epochs=100)
    sizes = (128, 256)
    options: ClassVar[tuple[str, ...]] = (
        "person",
        "width",
        "batch",
        "frames",
        "conditioning",
        "keep_ego_background",
        "perceptual",
        "perceptual_patches",
    )
    window_frames = WINDOW
    content_weight = 10.0

    @classmethod
    def check(cls, job: Job) -> None:
        for takes in job.people.values():
            merge_ego_views(takes)

    def __init__(self, job: Job) -> None:
        batch = math.ceil(job.settings.batch / team.size())
        settings = replace(job.settings, batch=batch * team.size())
        super().__init__(replace(job, settings=settings))
        self.window = Window(
            size=job.size, frames=self.window_frames, conditioning=settings.conditioning
        )
        with team.together():
            self._check_memory(batch)
        with team.together():
            perceptual = self._perceptual()
            self._people = {
                name: likeness(takes, self.window, settings) for name, takes in job.people.items()
            }
            training = [stretch for each in self._people.values() for stretch in each.training]
            validation = [stretch for each in self._people.values() for stretch in each.validation]
            frames = team.size_here() * sum(len(each.frames) for each in training + validation)
            check_disk(frames * frame_bytes(self.window), job.scratch, "lower --frames or --size")
        with ExitStack() as held, team.together():
            self.training, self.validation = (
                held.enter_context(closing(Windows(part, self.window, job.scratch)))
                for part in (training, validation)
            )
            held.enter_context(reusing_memory())
            self._held = held.pop_all()
        validated = np.arange(len(self.validation))
        if job.budget.is_timed:
            validated = spread(validated, TIMED_VALIDATION_WINDOWS)
        objective = Objective(self.content_weight, perceptual, settings.perceptual_patches)
        self.learner = AdversarialLearner(
            self.players(), objective, self.training, self.validation, validated, batch, job.device
        )
        self.stages = [Stage(1, [[self.learner]])]

    def generator(self, inputs: int, outputs: int) -> UNet:
        return UNet(inputs, outputs, self.job.settings.width, LEVELS)

    def players(self) -> tuple[UNet, PatchDiscriminator]:
        inputs, outputs = (self.window.frames * count for count in (self.window.channels, 3))
        discriminator = PatchDiscriminator(inputs, outputs, self.job.settings.width)
        return self.generator(inputs, outputs), discriminator

    def _check_memory(self, batch: int) -> None:
        settings, device = self.job.settings, self.job.device
        with torch.device("meta"):
            weights = sum(each.numel() for player in self.players() for each in player.parameters())
        channels = self.window.frames * (self.window.channels + 3)
        values = VALUES_FOR_A_CHANNEL * channels + VALUES_FOR_A_WIDTH * settings.width
        working = batch * self.job.size**2 * values * quick_type(device).itemsize
        check_training_memory(weights, working, settings.perceptual != "none", device)

    def _perceptual(self) -> Perceptual | None:
        if self.job.settings.perceptual == "none":
            return None
        return Perceptual(self.job.settings.vgg_face).to(self.job.device)

    def preview(self) -> Picture:
        numbers = spread(np.arange(len(self.validation)), PREVIEW_FRAMES)
        inputs = self.validation.read(numbers)[0][:, -self.window.channels :]
        drawn, truth = (unsigned(each).cpu().numpy() for each in self.learner.last_frames(numbers))
        strips = {
            "Glasses view": inputs[:, :3],
            "Pose": inputs[:, 3:],
            "Result": drawn,
            "Truth": truth,
        }
        return preview_sheet(
            {name: list(each.transpose(0, 2, 3, 1)) for name, each in strips.items() if each.size}
        )

    def avatar(self, minutes: float) -> AvatarParts:
        self.learner.keep_best()
        window, views = self.window, {name: each.view for name, each in self._people.items()}
        shape = (1, window.frames * window.channels, window.size, window.size)
        graph = to_onnx(
            LastFrame(self.learner.generator).eval(), window=torch.zeros(shape, dtype=torch.uint8)
        )
        manifest = AvatarManifest(
            recipe=self.name,
            layout=window,
            ego=next(iter(views.values())),
            people={name: view for name, view in views.items() if name},
            motion_rate=MOTION_RATE,
            training=self.summary(minutes),
        )
        people = {name: each.arrays for name, each in self._people.items()}
        return AvatarParts(manifest, {GENERATOR: graph}, people)

    def close(self) -> None:
        self._held.close()


class Pix2PixRecipe(EgocentricRecipe):
    """Isola, Zhu, Zhou and Efros (2017): each glasses frame alone, with nothing else to go on."""

    name = "pix2pix"
    options = ("person", "width", "batch", "frames")
    lacks = "which has no pose, mask or perceptual loss"
    fixed: ClassVar[dict[str, Any]] = {
        "conditioning": "none",
        "keep_ego_background": True,
        "perceptual": "none",
    }
    window_frames = 1
    content_weight = 100.0

    def generator(self, inputs: int, outputs: int) -> UNet:
        levels = int(math.log2(self.job.size))  # down to one pixel
        return UNet(inputs, outputs, self.job.settings.width, levels, dropout=True)
