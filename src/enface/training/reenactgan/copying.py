"""The transformers' first weights: those of one that has learned to give back what it is given.

From random weights, the paper's losses need thousands of steps to make anything like a face.
"""

from statistics import fmean

import torch
from torch import Tensor
from torch.nn import functional

from enface.networks.boundary_transformer import BoundaryTransformer
from enface.training.devices import mixed_precision
from enface.training.reenactgan.portraits import Batch
from enface.training.reenactgan.stage import Cast, PreparingLearner, missed_energy

LEARNING_RATE = 5e-4  # at the paper's width


class CopyingLearner(PreparingLearner):
    def __init__(
        self,
        transformer: BoundaryTransformer,
        cast: Cast,
        pace: float,
        batch: int,
        device: torch.device,
    ) -> None:
        self.transformer = transformer
        self._sources = [member.training for member in cast.people]
        frames, rates = sum(map(len, self._sources)), {transformer: pace * LEARNING_RATE}
        super().__init__("copier", rates, cast, device, batch, frames)

    def loss(self, progress: float) -> Tensor:
        return functional.binary_cross_entropy(*self._copied(self.batch_from(self._sources)))

    def validation_error(self) -> float:
        batches = (batch for member in self.cast.people for batch in self.held_out(member))
        return fmean(missed_energy(*self._copied(batch)) for batch in batches)

    def _copied(self, batch: Batch) -> tuple[Tensor, Tensor]:
        with mixed_precision(self.device):
            return self.transformer(maps := self.maps(batch)), maps
