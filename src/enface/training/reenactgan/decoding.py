"""The second stage: the encoder and every target's decoder together, by equation 1."""

from collections import defaultdict
from statistics import fmean

import torch
from torch import Tensor, nn
from torch.nn import functional

from enface.networks.boundary_decoder import BoundaryDecoder
from enface.networks.hourglass import BoundaryEncoder
from enface.networks.patch_discriminator import PatchDiscriminator
from enface.training.adversarial_learner import adversarial_terms, judged_patches
from enface.training.devices import mixed_precision
from enface.training.perceptual import Perceptual
from enface.training.reenactgan.portraits import Batch
from enface.training.reenactgan.stage import Cast, StageLearner

LEARNING_RATE = 2e-4
CONTENT_WEIGHT, FEATURE_WEIGHT = 100.0, 10.0
# Lines fill a hundredth of a map. Under a weight like the pictures', the encoder gives them up and
# sends the decoders a code of its own, which the transformers' losses cannot carry.
BOUNDARY_WEIGHT = 100 * CONTENT_WEIGHT


class DecoderLearner(StageLearner):
    def __init__(
        self,
        encoder: BoundaryEncoder,
        players: list[tuple[BoundaryDecoder, PatchDiscriminator]],
        cast: Cast,
        perceptual: Perceptual | None,
        patches: int | None,
        pace: float,
        batch: int,
        device: torch.device,
    ) -> None:
        """`players` are each target's. A step shows each of them a `batch`."""
        self.encoder, self.players = encoder, players
        self._perceptual, self._patches = perceptual, patches
        self._strangers = [member.training for member in cast.others]
        self._strangers += [cast.labelled] if cast.labelled else []
        own = nn.ModuleList(network for pair in players for network in pair)
        frames = max(len(member.training) for member in cast.targets)
        rates = {encoder: LEARNING_RATE, own: pace * LEARNING_RATE}
        super().__init__("decoder", rates, cast, device, batch, frames)

    def loss(self, progress: float) -> Tensor:
        batches = [self.batch_from([member.training]) for member in self.cast.targets]
        if self._strangers:  # or the encoder would forget all faces but the targets'
            batches.append(self.batch_from(self._strangers))
        terms: dict[str, Tensor] = defaultdict(lambda: torch.zeros((), device=self.device))
        with mixed_precision(self.device):
            estimates = self.encoder.estimates(torch.cat([self.pictures(b.seen) for b in batches]))
            labels = torch.cat([self.maps(batch) for batch in batches])
            for maps in estimates:
                terms["boundary"] += BOUNDARY_WEIGHT * functional.l1_loss(maps, labels)
            each = zip(self.players, batches, estimates[-1].split(self.batch), strict=False)
            for (decoder, discriminator), batch, maps in each:
                drawn = decoder.draw(maps.clamp(0, 1))
                truth = self._truth(batch, drawn)
                own = adversarial_terms(discriminator, None, drawn, truth)
                own["content"] = CONTENT_WEIGHT * functional.l1_loss(drawn, truth)
                if self._perceptual:
                    judged = judged_patches(drawn, truth, self._patches, self.random)
                    own["features"] = FEATURE_WEIGHT * self._perceptual(*judged)
                for name, term in own.items():
                    terms[name] += term
        return self.summed(terms)

    def validation_error(self) -> float:
        """In grey levels."""
        errors = []
        for member, (decoder, _) in zip(self.cast.targets, self.players, strict=True):
            for batch in self.held_out(member):
                with mixed_precision(self.device):
                    drawn = decoder.draw(self.encoder(self.tensor(batch.seen)))
                errors.append(127.5 * float(functional.l1_loss(drawn, self._truth(batch, drawn))))
        return fmean(errors)

    def _truth(self, batch: Batch, drawn: Tensor) -> Tensor:
        return functional.adaptive_avg_pool2d(self.pictures(batch.alone), drawn.shape[-1])
