"""The boundary encoder of *ReenactGAN*: Newell, Yang and Deng's stacked hourglasses."""

from torch import Tensor, nn
from torch.nn import functional

from enface.face.boundaries import BOUNDARIES
from enface.networks.unet import WIDTH, signed

STACKS, DEPTH = 2, 4


class Bottleneck(nn.Module):
    """With each activation before its convolution."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        narrow, layers = outputs // 2, []
        for before, after, kernel in (
            (inputs, narrow, 1),
            (narrow, narrow, 3),
            (narrow, outputs, 1),
        ):
            convolution = nn.Conv2d(before, after, kernel, padding=kernel // 2)
            layers += [nn.BatchNorm2d(before), nn.ReLU(inplace=True), convolution]
        self.branch = nn.Sequential(*layers)
        self.skip = nn.Identity() if inputs == outputs else nn.Conv2d(inputs, outputs, 1)

    def forward(self, features: Tensor) -> Tensor:
        summed: Tensor = self.skip(features) + self.branch(features)
        return summed


class Hourglass(nn.Module):
    def __init__(self, channels: int, depth: int) -> None:
        super().__init__()
        self.fine = Bottleneck(channels, channels)
        self.coarse = nn.Sequential(
            nn.MaxPool2d(2),
            Bottleneck(channels, channels),
            Hourglass(channels, depth - 1) if depth > 1 else Bottleneck(channels, channels),
            Bottleneck(channels, channels),
        )

    def forward(self, features: Tensor) -> Tensor:
        coarse = functional.interpolate(self.coarse(features), scale_factor=2)
        summed: Tensor = self.fine(features) + coarse
        return summed


class BoundaryEncoder(nn.Module):
    def __init__(self, width: int = WIDTH) -> None:
        super().__init__()
        channels, maps = 4 * width, len(BOUNDARIES)
        self.stem = nn.Sequential(
            nn.Conv2d(3, width, 7, 2, 3),
            nn.BatchNorm2d(width),
            nn.ReLU(inplace=True),
            Bottleneck(width, 2 * width),
            nn.MaxPool2d(2),
            Bottleneck(2 * width, channels),
            Bottleneck(channels, channels),
        )
        self.stacks = nn.ModuleList(
            nn.Sequential(
                Hourglass(channels, DEPTH),
                Bottleneck(channels, channels),
                nn.Conv2d(channels, channels, 1),
                nn.BatchNorm2d(channels),
                nn.ReLU(inplace=True),
            )
            for _ in range(STACKS)
        )
        self.heads = nn.ModuleList(nn.Conv2d(channels, maps, 1) for _ in range(STACKS))
        for weights in self.heads.parameters():  # maps are nearly all zero
            nn.init.zeros_(weights)
        self.features_on = nn.ModuleList(nn.Conv2d(channels, channels, 1) for _ in self.heads[1:])
        self.maps_on = nn.ModuleList(nn.Conv2d(maps, channels, 1) for _ in self.heads[1:])

    def forward(self, crops: Tensor) -> Tensor:
        """uint8 (B, 256, 256, 3) -> (B, 15, 64, 64) from 0 to 1, as a transformer's are."""
        return self.estimates(signed(crops.permute(0, 3, 1, 2).float()))[-1].clamp(0, 1)

    def estimates(self, pictures: Tensor) -> list[Tensor]:
        """(B, 3, 256, 256) from -1 to 1 -> each stack's maps."""
        carried, estimates = self.stem(pictures), []
        for number, (stack, head) in enumerate(zip(self.stacks, self.heads, strict=True)):
            features = stack(carried)
            maps = head(features)
            estimates.append(maps.float())
            if number < STACKS - 1:
                carried = carried + self.features_on[number](features) + self.maps_on[number](maps)
        return estimates
