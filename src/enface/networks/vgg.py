"""The convolutions of VGG-16, which VGG-Face shares."""

from collections.abc import Collection

from torch import Tensor, nn

BLOCKS = ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3))  # channels, convolutions


class VGG(nn.Module):
    def __init__(self, taps: Collection[int]) -> None:
        """`taps` are the layers to read, counted from 1 with each ReLU and pooling."""
        super().__init__()
        self._taps, self.names = taps, []
        layers: list[nn.Module] = []
        channels = 3
        for block, (width, count) in enumerate(BLOCKS, 1):
            for number in range(1, count + 1):
                tapped = len(layers) + 1 in taps
                layers += [nn.Conv2d(channels, width, 3, 1, 1), nn.ReLU(inplace=not tapped)]
                self.names += [f"conv{block}_{number}", f"relu{block}_{number}"]
                channels = width
            layers.append(nn.MaxPool2d(2))
            self.names.append(f"pool{block}")
        self.features = nn.Sequential(*layers[: max(taps)])

    def forward(self, pictures: Tensor) -> list[Tensor]:
        read = []
        for number, layer in enumerate(self.features, 1):
            pictures = layer(pictures)
            if number in self._taps:
                read.append(pictures)
        return read
