"""Teaching the driver to read the expression code from the glasses view."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from enface.arrays import Integers, Picture
from enface.media.pictures import square_of
from enface.networks.driver import INPUT_PX, Driver
from enface.take.stored import spread
from enface.training.augmentation import refitted, relit
from enface.training.devices import mixed_precision
from enface.training.learner import Learner
from enface.training.recipes.fast.dataset import EgoFrames
from enface.training.recipes.fast.expression_codes import Codes, compute_sampling_weights

BATCH = 32
LEARNING_RATE = 3e-3
WEIGHT_DECAY = 0.05


class DriverLearner(Learner):
    def __init__(self, glasses: EgoFrames, codes: Codes, device: torch.device) -> None:
        mask = square_of(glasses.mask, glasses.view.crop, INPUT_PX)
        self.driver = Driver(torch.from_numpy(mask) / 255, torch.from_numpy(codes.training))
        self.driver.to(memory_format=torch.channels_last)
        group = {
            "params": self.driver.parameters(),
            "lr": LEARNING_RATE,
            "weight_decay": WEIGHT_DECAY,
        }
        super().__init__("driver", self.driver, [group], device, BATCH, len(glasses.training))
        self._views, self._codes = glasses.training, codes.training
        self._chances = compute_sampling_weights(codes.training)
        self.held_crops = refitted(glasses.validation, self.random, strength=0)
        self._held_codes = self.tensor(codes.validation)

    def loss(self, progress: float) -> Tensor:
        frames = self.random.choice(len(self._codes), BATCH, p=self._chances)
        crops = self.tensor(refitted(self._views[frames], self.random))
        pictures = relit(crops.permute(0, 3, 1, 2).contiguous())  # planes: several times quicker
        with mixed_precision(self.device):
            estimates = self.driver.estimate(pictures)
        return functional.smooth_l1_loss(estimates, self.tensor(self._codes[frames]), beta=0.5)

    def held_out_codes(self, rows: Integers | slice = slice(None)) -> Tensor:
        batches = self.tensor(self.held_crops[rows]).split(BATCH)
        return torch.cat([self.driver(crops) for crops in batches])

    def usual_crop(self) -> Picture:
        views = self._views[spread(np.arange(len(self._views)), 200)]
        mean: Picture = refitted(views, self.random, strength=0).mean(0).astype(np.uint8)
        return mean

    def validation_error(self) -> float:
        return missed_share(self.held_out_codes(), self._held_codes)


def missed_share(estimates: Tensor, codes: Tensor) -> float:
    """Of the codes' variance: a frozen face scores 1."""
    return float((estimates - codes).square().mean() / (codes.square().mean() + 1e-9))
