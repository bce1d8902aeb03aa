"""A network, with all that it needs to learn."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from enface.arrays import Floats
from enface.training import team

WARM_UP_STEPS = 20


class _Loss(nn.Module):
    """A loss as a module's `forward`, around which PyTorch averages a team's gradients."""

    def __init__(self, network: nn.Module, loss: Callable[[float], Tensor]) -> None:
        super().__init__()
        self.network, self._loss = network, loss

    def forward(self, progress: float) -> Tensor:
        return self._loss(progress)


class Learner(ABC):
    betas = (0.9, 0.99)

    def __init__(
        self,
        name: str,
        network: nn.Module,
        groups: list[dict[str, Any]],
        device: torch.device,
        batch: int,
        frames: int,
    ) -> None:
        """`groups` are the optimiser's, each with its highest learning rate.

        In a step, each member of the team sees `batch` of the `frames` that make an epoch.
        """
        self.name, self.device, self.batch, self.frames = name, device, batch, frames
        self.network = network.to(device)
        self.optimiser = torch.optim.AdamW(groups, betas=self.betas, weight_decay=0, fused=True)
        self._peak_rates = [group["lr"] for group in groups]
        self._loss: nn.Module = _Loss(self.network, self.loss)
        if team.size() > 1:
            self._loss = DistributedDataParallel(self._loss, forward_sync_buffers=False)
        self.steps = self.seen = 0
        self.random = np.random.default_rng(team.rank())
        self.readings: dict[str, Tensor] = {}  # the latest step's losses, for the logs
        self.validations: list[tuple[int, float]] = []  # steps and errors that are yet to be logged
        self.best_error = math.inf
        self.best_weights = self._weights()

    @abstractmethod
    def loss(self, progress: float) -> Tensor:
        """On a new batch, with `progress` from 0 to 1 through the budget."""

    @abstractmethod
    def validation_error(self) -> float: ...

    def summed(self, terms: dict[str, Tensor]) -> Tensor:
        """A loss of several terms, each of which goes to the logs."""
        self.readings |= {name: term.detach() for name, term in terms.items()}
        return torch.stack(list(terms.values())).sum()

    def rate_share(self, progress: float) -> float:
        return min(1, self.steps / WARM_UP_STEPS) * min(1, 0.01 + 1.4 * (1 - progress))

    @property
    def epochs(self) -> float:
        return self.seen / self.frames

    def step(self, progress: float) -> None:
        self.steps += 1
        for group, peak in zip(self.optimiser.param_groups, self._peak_rates, strict=True):
            group["lr"] = peak * self.rate_share(progress)
        self.network.train()
        self.optimiser.zero_grad()
        loss = self._loss(progress)
        loss.backward()
        self.optimiser.step()
        self.seen += self.batch * team.size()
        self.readings["loss"] = loss.detach()

    @torch.no_grad()
    def validate(self) -> None:
        team.share_buffers(self.network)
        self.network.eval()
        error = self.validation_error()
        self.validations.append((self.steps, error))
        if error < self.best_error:
            self.best_error, self.best_weights = error, self._weights()

    def state(self) -> dict[str, Any]:
        return {
            "network": self.network.state_dict(),
            "optimiser": self.optimiser.state_dict(),
            "steps": self.steps,
            "seen": self.seen,
            "best": (self.best_error, self.best_weights),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        self.optimiser.load_state_dict(state["optimiser"])
        self.steps, self.seen = state["steps"], state["seen"]
        self.best_error, self.best_weights = state["best"]
        self.random = np.random.default_rng([team.rank(), self.steps])  # or batches would repeat

    def rewind(self) -> None:
        """Go back to the best weights."""
        self.network.load_state_dict(self.best_weights)

    def keep_best(self) -> None:
        """End training: the network has its best weights, on the CPU."""
        self.network.to("cpu", memory_format=torch.contiguous_format)  # type: ignore[call-overload]
        self.rewind()
        self.network.eval().requires_grad_(False)

    def tensor(self, array: Floats) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def _weights(self) -> dict[str, Tensor]:
        return {
            name: value.to("cpu", copy=True) for name, value in self.network.state_dict().items()
        }
