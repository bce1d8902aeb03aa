"""What the three stages of *ReenactGAN*'s training share."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from enface.arrays import Floats, Picture
from enface.networks.unet import signed
from enface.take.stored import spread
from enface.training.learner import Learner
from enface.training.reenactgan.portraits import Batch, Member, Portraits, batch_of, drawn_from

VALIDATION_BATCH = 8


@dataclass(frozen=True)
class Cast:
    targets: list[Member]  # who get decoders
    others: list[Member]
    labelled: Portraits | None  # WFLW
    mean_face: Floats
    validated: int  # frames of each person, at most

    @property
    def people(self) -> list[Member]:
        return self.targets + self.others


class StageLearner(Learner):
    betas = (0.5, 0.999)

    def __init__(
        self,
        name: str,
        rates: Mapping[Any, float],
        cast: Cast,
        device: torch.device,
        batch: int,
        frames: int,
    ) -> None:
        """`rates` are the networks, each with its learning rate."""
        network = nn.ModuleList(rates).to(memory_format=torch.channels_last)
        groups: list[dict[str, Any]] = [
            {"params": each.parameters(), "lr": rate} for each, rate in rates.items()
        ]
        super().__init__(name, network, groups, device, batch, frames)
        self.cast = cast

    def rate_share(self, progress: float) -> float:
        return 1

    def batch_from(self, sources: Sequence[Portraits]) -> Batch:
        """Each face from any one of the sources, however many it holds."""
        counts = self.random.multinomial(self.batch, np.full(len(sources), 1 / len(sources)))
        faces = [
            face
            for source, count in zip(sources, counts, strict=True)
            for face in drawn_from(source, count, self.random)
        ]
        return batch_of(faces, self.cast.mean_face, self.random)

    def held_out(self, member: Member) -> Iterator[Batch]:
        rows = spread(np.arange(len(member.validation)), self.cast.validated).tolist()
        for start in range(0, len(rows), VALIDATION_BATCH):
            faces = [member.validation[row] for row in rows[start : start + VALIDATION_BATCH]]
            yield batch_of(faces, self.cast.mean_face)

    def pictures(self, levels: Picture) -> Tensor:
        """uint8 (B, H, W, 3) -> (B, 3, H, W) from -1 to 1."""
        return signed(self.tensor(levels).permute(0, 3, 1, 2).float())

    def maps(self, batch: Batch) -> Tensor:
        return self.tensor(batch.maps).contiguous(memory_format=torch.channels_last)


class PreparingLearner(StageLearner):
    """With no opponent, so it can take the usual schedule."""

    betas = Learner.betas
    rate_share = Learner.rate_share


def missed_energy(maps: Tensor, truth: Tensor) -> float:
    """Empty maps score 1."""
    return float((maps - truth).square().mean() / truth.square().mean())
