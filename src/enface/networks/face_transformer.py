"""The `fast` recipe's face driver: a many-to-one transformer from boundaries to the code."""

import torch
from torch import Tensor, nn

from enface.face.pose import ANGLE_UNIT_DEG

HIDDEN = 256


class FaceTransformer(nn.Module):
    features: Tensor
    centre: Tensor
    lowest: Tensor
    highest: Tensor

    def __init__(self, features: Tensor, mean_marks: Tensor, codes: Tensor) -> None:
        """`features` (196, F) are what it reads of a face. `codes` (N, C) are the known ones."""
        super().__init__()
        self.register_buffer("features", features)
        self.register_buffer("centre", mean_marks)
        self.register_buffer("lowest", codes.amin(0))
        self.register_buffer("highest", codes.amax(0))
        inputs = 2 * features.shape[1] + 2
        self.direct = nn.Linear(inputs, codes.shape[1], bias=False)
        nn.init.zeros_(self.direct.weight)
        self.bent = nn.Sequential(
            nn.Linear(inputs, HIDDEN),
            nn.SiLU(),
            nn.Linear(HIDDEN, HIDDEN),
            nn.SiLU(),
            nn.Linear(HIDDEN, codes.shape[1]),
        )

    def forward(self, marks: Tensor, usual: Tensor, angles: Tensor) -> Tensor:
        """Upright landmarks (B, 98, 2), their mean so far, and the head's angles (B, 3)."""
        return self.estimate(marks, usual, angles).clamp(self.lowest, self.highest)

    def estimate(self, marks: Tensor, usual: Tensor, angles: Tensor) -> Tensor:
        """Codes (B, C) that may lie outside the known range."""
        shape, change = ((marks - rest).flatten(1) @ self.features for rest in (self.centre, usual))
        inputs = torch.cat([shape, change, angles[:, :2] / ANGLE_UNIT_DEG], 1)
        codes: Tensor = self.direct(inputs) + self.bent(inputs)
        return codes
