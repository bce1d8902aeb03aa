"""All of a person's textures in one picture."""

import cv2
import numpy as np

from enface.arrays import Floats, Picture
from enface.simulation.synthetic.surfaces import Surface

_MARGIN = 4  # texels, so that blurring and filtering don't mix neighbouring textures


def pack(surfaces: list[Surface]) -> tuple[Picture, Floats]:
    """The RGBA atlas, and where in it (V, 2) each vertex of the surfaces lies, in texels."""
    tiles, places, top = [], [], 0
    for surface in surfaces:
        texture = surface.texture.reshape(1, 1, 3) if surface.texture.ndim == 1 else surface.texture
        uv = np.broadcast_to(surface.uv, (len(surface.points), 2)).clip(0, 1)
        places.append(uv * texture.shape[1::-1] - 0.5 + (_MARGIN, top + _MARGIN))
        tile = cv2.cvtColor(texture.clip(0, 255).astype(np.uint8), cv2.COLOR_RGB2RGBA)
        tiles.append(np.pad(tile, ((_MARGIN,), (_MARGIN,), (0,)), "edge"))
        top += len(tiles[-1])
    width = max(tile.shape[1] for tile in tiles)
    atlas = np.vstack([np.pad(t, ((0, 0), (0, width - t.shape[1]), (0, 0))) for t in tiles])
    return atlas, np.concatenate(places).astype(np.float32)
