"""pix2pix's discriminator, which judges patches of 70 px, with or without conditions."""

from itertools import pairwise

from torch import Tensor, nn

from enface.networks.unet import WIDTH, initialise, level_channels

STRIDES = (2, 2, 1)  # after the first layer's 2


class PatchDiscriminator(nn.Module):
    """Its first convolution, over conditions and pictures stacked, is held as two that add up.

    So real and generated pictures share the work on their conditions.
    """

    def __init__(self, conditions: int, pictures: int, width: int = WIDTH) -> None:
        super().__init__()
        self.condition = nn.Conv2d(conditions, width, 4, 2, 1) if conditions else None
        self.picture = nn.Conv2d(pictures, width, 4, 2, 1, bias=not conditions)
        channels = level_channels(width, 1 + len(STRIDES))
        layers: list[nn.Module] = [nn.LeakyReLU(0.2, inplace=True)]
        for (outer, inner), stride in zip(pairwise(channels), STRIDES, strict=True):
            layers += [
                nn.Conv2d(outer, inner, 4, stride, 1, bias=False),
                nn.BatchNorm2d(inner),
                nn.LeakyReLU(0.2, inplace=True),
            ]
        self.rest = nn.Sequential(*layers, nn.Conv2d(channels[-1], 1, 4, 1, 1))
        initialise(self)

    def forward(self, conditioned: Tensor, pictures: Tensor) -> Tensor:
        """`self.condition`'s output and (B, C, 256, 256) -> logits of being real (B, 1, 30, 30)."""
        logits: Tensor = self.rest(conditioned + self.picture(pictures))
        return logits.float()
