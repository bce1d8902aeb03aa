"""The glasses view as it might be on another wearing: shifted, turned, and in other light."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from enface.arrays import Picture
from enface.networks.driver import INPUT_PX

# The glasses view is kept wider and finer than the driver sees it, to be shifted and turned.
EGO_PX = 176
EGO_GROWTH = 1.375
CORNERS = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
# Standard deviations. Lengths are in halves of the crop's side.
SHIFT, TURN_RAD, LOG_ZOOM, CORNER_SHIFT = 0.08, 0.08, 0.06, 0.04
LOG_SHADING, LOG_TINT, NOISE_LEVELS = 0.2, 0.04, 3.0
LOG_DIMMEST, DARK_NOISE_LEVELS = -2.3, 1.2  # few pictures are dimmed by much


def refitted(views: Picture, random: np.random.Generator, strength: float = 1.0) -> Picture:
    """Wide views (B, 176, 176, 3) -> the driver's crops, as if the glasses had slipped."""
    draws = strength * random.normal(size=(len(views), 6, 2))
    shifts = draws[..., 0] + 1j * draws[..., 1]
    factors = np.exp(LOG_ZOOM * draws[:, :1, 0] + 1j * TURN_RAD * draws[:, :1, 1])
    corners = CORNERS * factors + SHIFT * shifts[:, 1:2] + CORNER_SHIFT * shifts[:, 2:]
    sources = (np.dstack([corners.real, corners.imag]) / EGO_GROWTH + 1) * EGO_PX / 2 - 0.5
    targets = (np.column_stack([CORNERS.real, CORNERS.imag]) + 1) * INPUT_PX / 2 - 0.5
    crops = np.empty((len(views), INPUT_PX, INPUT_PX, 3), np.uint8)
    for view, source, crop in zip(views, sources.astype(np.float32), crops, strict=True):
        warp = cv2.getPerspectiveTransform(source, targets.astype(np.float32))
        cv2.warpPerspective(view, warp, (INPUT_PX, INPUT_PX), crop, borderMode=cv2.BORDER_REPLICATE)
    return crops


def relit(pictures: Tensor) -> Tensor:
    """Pictures (B, 3, side, side) from 0 to 255, under uneven or dim light and with more noise."""
    count, _, side, _ = pictures.shape
    shading = LOG_SHADING * torch.randn(count, 1, 3, 3, device=pictures.device)
    tint = LOG_TINT * torch.randn(count, 3, 3, 3, device=pictures.device)
    dimming = LOG_DIMMEST * torch.rand(count, 1, 1, 1, device=pictures.device) ** 4
    gain = (shading + tint + dimming).exp()
    shares = functional.interpolate(torch.eye(3)[None], side, mode="linear", align_corners=True)[0]
    shares = shares.to(pictures.device)
    gain = shares.T @ gain @ shares
    # Random numbers are slow to make, so the batch shares one grain at different strengths.
    grain = torch.randn(1, 1, side, side, device=pictures.device)
    loudness = torch.randn_like(dimming) * (NOISE_LEVELS * dimming.exp()).clamp(DARK_NOISE_LEVELS)
    return gain.mul_(pictures).addcmul_(grain, loudness).clamp_(0, 255)
