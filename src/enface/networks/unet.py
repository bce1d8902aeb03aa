"""The generator of *Egocentric Videoconferencing* (section 4.1), and of pix2pix."""

import torch
from torch import Tensor, nn

from enface.avatar.manifest import WINDOW

WIDTH = 64  # channels at the first level
LEVELS = 7


def level_channels(width: int, levels: int) -> list[int]:
    return [width * min(2**level, 8) for level in range(levels)]


def initialise(network: nn.Module) -> None:
    """pix2pix's first weights: Gaussian, with a deviation of 0.02."""
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d):
            nn.init.normal_(layer.weight, 0, 0.02)
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)


class UNet(nn.Module):
    """Norms and activations, which the paper leaves unsaid, follow pix2pix."""

    def __init__(
        self,
        inputs: int = 6 * WINDOW,
        outputs: int = 3 * WINDOW,
        width: int = WIDTH,
        levels: int = LEVELS,
        dropout: bool = False,
    ) -> None:
        """pix2pix has `dropout`, on the inner levels that keep their number of channels."""
        super().__init__()
        self.down, self.up = nn.ModuleList(), nn.ModuleList()
        channels = level_channels(width, levels)
        for level, inner in enumerate(channels):
            first, last = level == 0, level == levels - 1
            outer = inputs if first else channels[level - 1]
            self.down.append(
                nn.Sequential(
                    nn.Identity() if first else nn.LeakyReLU(0.2),
                    nn.Conv2d(outer, inner, 4, 2, 1, bias=first or last),
                    nn.Identity() if first or last else nn.BatchNorm2d(inner),
                )
            )
            joined = inner if last else 2 * inner
            self.up.append(
                nn.Sequential(
                    nn.ReLU(),
                    nn.ConvTranspose2d(joined, outputs if first else outer, 4, 2, 1, bias=first),
                    nn.Tanh() if first else nn.BatchNorm2d(outer),
                    nn.Dropout(0.5) if dropout and 4 <= level < levels - 1 else nn.Identity(),
                )
            )
        initialise(self)

    def forward(self, window: Tensor) -> Tensor:
        """(B, inputs, H, W) -> (B, outputs, H, W), both from -1 to 1."""
        skips = [window]
        for down in self.down:
            skips.append(down(skips[-1]))
        features: Tensor = self.up[-1](skips.pop())
        for up in reversed(self.up[:-1]):
            features = up(torch.cat([skips.pop(), features], 1))
        return features


def signed(levels: Tensor) -> Tensor:
    """Grey levels, which this overwrites, from -1 to 1."""
    return levels.sub_(127.5).div_(127.5)


def unsigned(values: Tensor) -> Tensor:
    """The inverse of `signed`, as uint8."""
    return ((values + 1) * 127.5).round().byte()


class LastFrame(nn.Module):
    """A generator at test time (section 4.5)."""

    def __init__(self, generator: UNet) -> None:
        super().__init__()
        self.generator = generator

    def forward(self, window: Tensor) -> Tensor:
        """uint8 (B, inputs, H, W) -> uint8 (B, H, W, 3)."""
        last: Tensor = self.generator(signed(window.float()))[:, -3:]
        return unsigned(last).permute(0, 2, 3, 1)
