"""The third stage: a transformer for each person, by equations 2 to 5."""

from statistics import fmean
from typing import get_args

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from enface.arrays import Picture
from enface.networks.boundary_transformer import BoundaryTransformer
from enface.networks.hourglass import BoundaryEncoder
from enface.networks.patch_discriminator import PatchDiscriminator
from enface.take.stored import spread
from enface.training.adversarial_learner import adversarial_terms
from enface.training.components import components, regression
from enface.training.devices import mixed_precision
from enface.training.reenactgan.portraits import batch_of, drawn_from
from enface.training.reenactgan.stage import Cast, StageLearner
from enface.training.settings import Losses

GENERATOR_RATE, DISCRIMINATOR_RATE = 5e-5, 2.5e-5  # at any width: higher ones bend the boundaries
CYCLE_WEIGHT, SHAPE_WEIGHT = 50.0, 10.0
SHAPE_COMPONENTS = 3
SHAPE_CELLS, SHAPE_FACES, SHAPE_RIDGE = 8, 1000, 1e-5


class ShapeCoefficients(nn.Module):
    """R in equation 5: a linear map from boundary maps to the landmarks' leading components."""

    weights: Tensor

    def __init__(self, cast: Cast) -> None:
        super().__init__()
        cells, moves = [], []
        for member in cast.people:
            rows = spread(np.arange(len(member.training)), SHAPE_FACES // len(cast.people) + 1)
            marks = []
            for row in rows.tolist():
                batch = batch_of([member.training[row]], cast.mean_face)
                cells.append(_coarse(torch.from_numpy(batch.maps))[0].numpy())
                marks.append(batch.marks.ravel())
            # From each person's own mean, so that the components are motion and not identity.
            moves.append(np.subtract(marks, np.mean(marks, 0)))
        maps, shapes = np.subtract(cells, np.mean(cells, 0)), np.vstack(moves)
        scores = components(shapes, len(shapes), SHAPE_COMPONENTS)
        # In units of the first component's deviation, as the paper gives none.
        weights = regression(maps, scores / scores[:, 0].std(), SHAPE_RIDGE)
        self.register_buffer("weights", torch.from_numpy(weights).float())

    def forward(self, maps: Tensor) -> Tensor:
        with torch.autocast(maps.device.type, enabled=False):
            return _coarse(maps) @ self.weights


def _coarse(maps: Tensor) -> Tensor:
    return functional.adaptive_avg_pool2d(maps, SHAPE_CELLS).flatten(1)


class TransformerLearner(StageLearner):
    def __init__(
        self,
        encoder: BoundaryEncoder,
        players: list[tuple[BoundaryTransformer, PatchDiscriminator]],
        cast: Cast,
        losses: Losses,
        batch: int,
        device: torch.device,
    ) -> None:
        """`players` are each person's, the targets' first. `encoder` learns no more."""
        self._encoder = encoder
        self.transformers = [transformer for transformer, _ in players]
        self._discriminators = [discriminator for _, discriminator in players]
        self._losses = get_args(Losses)[1 : get_args(Losses).index(losses) + 1]
        self._shape = ShapeCoefficients(cast).to(device)
        rates: dict[nn.Module, float] = {
            nn.ModuleList(self.transformers): GENERATOR_RATE,
            nn.ModuleList(self._discriminators): DISCRIMINATOR_RATE,
        }
        frames = max(len(member.training) for member in cast.people)
        super().__init__("transformer", rates, cast, device, batch, frames)

    def loss(self, progress: float) -> Tensor:
        """Each person is carried to one other and back. Over the steps, every pair has its turn."""
        faces = [
            f for m in self.cast.people for f in drawn_from(m.training, self.batch, self.random)
        ]
        own = self._encoded(batch_of(faces, self.cast.mean_face).seen).split(self.batch)
        ahead, pairs = 1 + self.steps % (len(own) - 1), []
        with mixed_precision(self.device):
            for source, maps in enumerate(own):
                target = (source + ahead) % len(own)
                moved = self.transformers[target](maps)
                terms = adversarial_terms(self._discriminators[target], None, moved, own[target])
                pairs.append(terms | self._likeness_terms(maps, moved, source))
        return self.summed(
            {name: torch.stack([p[name] for p in pairs]).mean() for name in pairs[0]}
        )

    def validation_error(self) -> float:
        """The shape and cycle terms on the way to a target, whichever of them are trained."""
        errors = []
        for source, member in enumerate(self.cast.people):
            for maps in (self._encoded(batch.seen) for batch in self.held_out(member)):
                for target in set(range(len(self.cast.targets))) - {source}:
                    with mixed_precision(self.device):
                        moved = self.transformers[target](maps)
                        errors.append(
                            float(
                                self._shape_term(maps, moved)
                                + self._cycle_term(maps, moved, source)
                            )
                        )
        return fmean(errors)

    def validate(self) -> None:
        """No fixed measure says whose face the maps show, so the latest weights are kept."""
        self.best_error = np.inf
        super().validate()

    def _likeness_terms(self, maps: Tensor, moved: Tensor, source: int) -> dict[str, Tensor]:
        terms = {}
        if "shape" in self._losses:
            terms["shape"] = self._shape_term(maps, moved)
        if "cycle" in self._losses:
            terms["cycle"] = self._cycle_term(maps, moved, source)
        return terms

    def _shape_term(self, maps: Tensor, moved: Tensor) -> Tensor:
        return SHAPE_WEIGHT * functional.l1_loss(self._shape(moved), self._shape(maps))

    def _cycle_term(self, maps: Tensor, moved: Tensor, source: int) -> Tensor:
        return CYCLE_WEIGHT * functional.l1_loss(self.transformers[source](moved), maps)

    @torch.no_grad()
    def _encoded(self, seen: Picture) -> Tensor:
        with mixed_precision(self.device):
            maps: Tensor = self._encoder.eval()(self.tensor(seen))
        return maps
