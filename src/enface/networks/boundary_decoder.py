"""The decoder of *ReenactGAN* (section 3.1): pix2pix's U-Net, on enlarged boundary maps."""

import math

from torch import Tensor, nn

from enface.face.boundaries import BOUNDARIES, CROP_PX, MAP_PX
from enface.networks.unet import WIDTH, UNet, unsigned


class BoundaryDecoder(nn.Module):
    def __init__(self, width: int = WIDTH, size: int = CROP_PX) -> None:
        super().__init__()
        maps, doublings = len(BOUNDARIES), int(math.log2(size / MAP_PX))
        self.lift = nn.Sequential(
            *(nn.ConvTranspose2d(maps, maps, 4, 2, 1) for _ in range(doublings))
        )
        self.unet = UNet(maps, 3, width, int(math.log2(size)), dropout=True)

    def forward(self, maps: Tensor) -> Tensor:
        """(B, 15, 64, 64) -> uint8 (B, size, size, 3)."""
        return unsigned(self.draw(maps)).permute(0, 2, 3, 1)

    def draw(self, maps: Tensor) -> Tensor:
        """(B, 3, size, size) from -1 to 1."""
        pictures: Tensor = self.unet(self.lift(maps))
        return pictures.float()
