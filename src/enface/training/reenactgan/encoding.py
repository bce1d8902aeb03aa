"""The first stage: the encoder alone learns to find anyone's boundaries."""

from statistics import fmean

import torch
from torch import Tensor
from torch.nn import functional

from enface.networks.hourglass import BoundaryEncoder
from enface.networks.unet import signed
from enface.training.augmentation import relit
from enface.training.devices import mixed_precision
from enface.training.reenactgan.stage import Cast, PreparingLearner, missed_energy

LEARNING_RATE = 2.5e-4  # at the paper's width


class EncoderLearner(PreparingLearner):
    def __init__(
        self, encoder: BoundaryEncoder, cast: Cast, pace: float, batch: int, device: torch.device
    ) -> None:
        self.encoder = encoder
        self._sources = [cast.labelled] if cast.labelled else [m.training for m in cast.people]
        frames = sum(map(len, self._sources))
        super().__init__("encoder", {encoder: pace * LEARNING_RATE}, cast, device, batch, frames)

    def loss(self, progress: float) -> Tensor:
        """Squared, as under L1 a new network settles for empty maps."""
        batch = self.batch_from(self._sources)
        pictures = signed(relit(self.tensor(batch.seen).permute(0, 3, 1, 2).float()))
        with mixed_precision(self.device):
            estimates = self.encoder.estimates(pictures)
        truth = self.maps(batch)
        return torch.stack([functional.mse_loss(maps, truth) for maps in estimates]).sum()

    def validation_error(self) -> float:
        errors = []
        for batch in (batch for member in self.cast.people for batch in self.held_out(member)):
            with mixed_precision(self.device):
                maps = self.encoder(self.tensor(batch.seen))
            errors.append(missed_energy(maps, self.maps(batch)))
        return fmean(errors)
