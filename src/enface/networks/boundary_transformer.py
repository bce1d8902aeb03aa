"""The transformer of *ReenactGAN* (section 3.3): CycleGAN's ResNet, on boundary maps."""

from torch import Tensor, nn

from enface.face.boundaries import BOUNDARIES
from enface.networks.unet import WIDTH, initialise

BLOCKS = 9
EMPTY_LOGIT = -4.0  # the maps' mean is about 0.02


def _normed(convolution: nn.Conv2d | nn.ConvTranspose2d, last: bool = False) -> nn.Sequential:
    norm = nn.InstanceNorm2d(convolution.out_channels)
    return nn.Sequential(convolution, norm, nn.Identity() if last else nn.ReLU())


def _same_size(inputs: int, outputs: int, kernel: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, padding_mode="reflect")


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(
            *(_normed(_same_size(channels, channels, 3), last) for last in (False, True))
        )

    def forward(self, features: Tensor) -> Tensor:
        summed: Tensor = features + self.branch(features)
        return summed


class BoundaryTransformer(nn.Module):
    def __init__(self, width: int = WIDTH) -> None:
        super().__init__()
        last = _same_size(width, len(BOUNDARIES), 7)
        self.layers = nn.Sequential(
            _normed(_same_size(len(BOUNDARIES), width, 7)),
            *(_normed(nn.Conv2d(k * width, 2 * k * width, 3, 2, 1)) for k in (1, 2)),
            *(Residual(4 * width) for _ in range(BLOCKS)),
            *(_normed(nn.ConvTranspose2d(2 * k * width, k * width, 3, 2, 1, 1)) for k in (2, 1)),
            last,
        )
        initialise(self)
        assert last.bias is not None
        nn.init.constant_(last.bias, EMPTY_LOGIT)

    def forward(self, maps: Tensor) -> Tensor:
        """(B, 15, 64, 64) -> the same, from 0 to 1."""
        logits: Tensor = self.layers(maps)
        return logits.float().sigmoid()
