"""A generator and its discriminator, trained by equation 1 of *Egocentric Videoconferencing*."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.functional import softplus

from enface.arrays import Integers
from enface.networks.patch_discriminator import PatchDiscriminator
from enface.networks.unet import UNet, signed
from enface.training import team
from enface.training.devices import mixed_precision, quick_type
from enface.training.learner import Learner
from enface.training.perceptual import Perceptual
from enface.training.windows import Windows

LEARNING_RATE = 0.0002
PERCEPTUAL_WEIGHT = 0.0025
PATCH_PX = 64


@dataclass(frozen=True)
class Objective:
    content_weight: float
    perceptual: Perceptual | None = None
    patches: int | None = None  # that the perceptual loss looks at, in place of all frames

    def likeness_terms(
        self, drawn: Tensor, truth: Tensor, random: np.random.Generator
    ) -> dict[str, Tensor]:
        """The weighted terms that need no discriminator, for windows (B, frames * 3, H, W)."""
        terms = {"content": self.content_weight * (drawn - truth).abs().mean().float()}
        if self.perceptual:
            terms["perceptual"] = PERCEPTUAL_WEIGHT * self.perceptual(
                *judged_patches(drawn, truth, self.patches, random)
            )
        return terms


def judged_patches(
    drawn: Tensor, truth: Tensor, count: int | None, random: np.random.Generator
) -> list[Tensor]:
    """Of both windows (B, frames * 3, H, W): so many random patches, or every frame."""
    batch, channels, size, _ = drawn.shape
    if count is None:
        return [each.reshape(-1, 3, size, size) for each in (drawn, truth)]
    # Patches wrap round the picture's edges, so that every pixel has the same chance.
    limits = torch.tensor([batch, channels // 3, size, size])
    corners = torch.from_numpy(random.integers(limits, size=(count, 4)))
    sample, frame, top, left = corners.T[..., None, None, None]
    along = torch.arange(PATCH_PX)[:, None]
    rows, columns = (top + along[:, None]) % size, (left + along) % size
    index = (sample, rows, columns, 3 * frame + torch.arange(3))
    # Channels last, as they lie in memory: otherwise the gradient is slow to add.
    return [each.movedim(1, -1)[index].movedim(-1, 1) for each in (drawn, truth)]


def adversarial_terms(
    discriminator: PatchDiscriminator, inputs: Tensor | None, drawn: Tensor, truth: Tensor
) -> dict[str, Tensor]:
    """The non-saturating game. Each player's term has a gradient for that player alone."""
    conditioned = (
        discriminator.condition(inputs) if discriminator.condition else drawn.new_zeros(())
    )
    real, fake = (discriminator(conditioned, each) for each in (truth, drawn.detach()))
    frozen = {name: weights.detach() for name, weights in discriminator.named_parameters()}
    fooled = functional_call(discriminator, frozen, (conditioned.detach(), drawn))
    # softplus(-logit) is -log D, and softplus(logit) is -log(1 - D).
    return {
        "adversarial": softplus(-fooled).mean(),
        "discriminator": (softplus(-real).mean() + softplus(fake).mean()) / 2,
    }


class AdversarialLearner(Learner):
    betas = (0.5, 0.999)

    def __init__(
        self,
        players: tuple[UNet, PatchDiscriminator],
        objective: Objective,
        training: Windows,
        validation: Windows,
        validated: Integers,
        batch: int,
        device: torch.device,
    ) -> None:
        """`validated` are the windows of `validation` that choose the best weights."""
        self.generator, self.discriminator = players
        network = nn.ModuleList(players).to(memory_format=torch.channels_last)
        groups = [{"params": network.parameters(), "lr": LEARNING_RATE}]
        super().__init__("generator", network, groups, device, batch, len(training))
        self.objective = objective
        self._training, self._validation, self._validated = training, validation, validated

    def rate_share(self, progress: float) -> float:
        return 1

    def next_windows(self) -> Integers:
        """This member's part of the next batch. An epoch shows each window once."""
        epochs, places = np.divmod(
            self.seen + team.rank() * self.batch + np.arange(self.batch), self.frames
        )
        orders = {e: np.random.default_rng(e).permutation(self.frames) for e in set(epochs)}
        return np.array([orders[epoch][place] for epoch, place in zip(epochs, places, strict=True)])

    def loss(self, progress: float) -> Tensor:
        inputs, truth = self._read(self._training, self.next_windows())
        with mixed_precision(self.device):
            drawn = self.generator(inputs)
            terms = self.objective.likeness_terms(drawn, truth, self.random)
            terms |= adversarial_terms(self.discriminator, inputs, drawn, truth)
        return self.summed(terms)

    def validation_error(self) -> float:
        """Equation 1 on each window's last frame, without the term that the opponent judges."""
        random, total = np.random.default_rng(0), 0.0
        for start in range(0, len(self._validated), self.batch)[team.rank() :: team.size()]:
            drawn, truth = self.last_frames(self._validated[start : start + self.batch])
            with mixed_precision(self.device):
                terms = self.objective.likeness_terms(drawn, truth, random)
            total += len(drawn) * sum(map(float, terms.values()))
        return sum(team.gathered(total)) / len(self._validated)

    @torch.no_grad()
    def last_frames(self, numbers: Integers) -> tuple[Tensor, Tensor]:
        """The result and the truth (B, 3, H, W) of these validation windows, from -1 to 1."""
        self.network.eval()
        inputs, truth = self._read(self._validation, numbers)
        with mixed_precision(self.device):
            return self.generator(inputs)[:, -3:].float(), truth[:, -3:].float()

    def _read(self, windows: Windows, numbers: Integers) -> list[Tensor]:
        kind = quick_type(self.device)
        return [
            signed(self.tensor(levels).to(kind, memory_format=torch.channels_last))
            for levels in windows.read(numbers)
        ]
