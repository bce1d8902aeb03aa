"""The `fast` recipe's egocentric driver."""

import torch
from torch import Tensor, nn

INPUT_PX = 128
LAYERS = ((16, 2), (32, 2), (48, 2), (48, 1), (80, 2))  # channels, stride
HIDDEN = 192


class Driver(nn.Module):
    mask: Tensor
    lowest: Tensor
    highest: Tensor

    def __init__(self, mask: Tensor, codes: Tensor) -> None:
        """`mask` is (128, 128) from 0 to 1. `codes` (N, C) are those that the face model knows."""
        super().__init__()
        self.register_buffer("mask", mask[None, None])
        self.register_buffer("lowest", codes.amin(0))
        self.register_buffer("highest", codes.amax(0))
        layers: list[nn.Module] = []
        channels, cells = 3, INPUT_PX
        for width, stride in LAYERS:
            kernel = 4 if channels == 3 else 3
            layers += [
                nn.Conv2d(channels, width, kernel, stride, 1, bias=False),
                nn.BatchNorm2d(width),
                nn.ReLU(inplace=True),
            ]
            channels, cells = width, cells // stride
        self.features = nn.Sequential(*layers)
        self.head = nn.Sequential(
            nn.Flatten(),
            nn.Linear(channels * cells**2, HIDDEN),
            nn.LayerNorm(HIDDEN),
            nn.ReLU(),
            nn.Linear(HIDDEN, codes.shape[1]),
        )

    def forward(self, crops: Tensor) -> Tensor:
        """Crops as the camera gives them, uint8 (B, 128, 128, 3) -> codes (B, C)."""
        return self.estimate(crops.permute(0, 3, 1, 2).float()).clamp(self.lowest, self.highest)

    def estimate(self, pictures: Tensor) -> Tensor:
        """(B, 3, 128, 128) from 0 to 255 -> codes that may lie outside the known range.

        It overwrites `pictures`, as making room for a copy of a batch takes longer than a layer.
        """
        weights = self.mask.view(-1, 1) / self.mask.sum()
        # Each channel relative to its own mean: exposure and white balance drop out.
        mean = (pictures.flatten(2) @ weights)[..., None]
        relative = pictures.sub_(mean).div_(mean + 4).mul_(self.mask)
        codes: Tensor = self.head(self.features(relative))
        return codes.to(torch.float32)
