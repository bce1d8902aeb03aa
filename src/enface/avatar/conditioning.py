"""The pictures that tell the paper's generator the head's pose (section 4.3 and figure 12)."""

import cv2
import numpy as np
from scipy.spatial import Delaunay

from enface.arrays import Floats, Picture
from enface.avatar.manifest import Conditioning
from enface.face import points
from enface.face.pose import pivot, posed, to_pixels
from enface.face.raster import rasterise
from enface.media.pictures import remapped

# Points, whether their line closes, and its colour.
CONTOURS = (
    (points.OUTLINE[7:30], False, (255, 255, 255)),
    (points.BROWS[:5], False, (255, 160, 0)),
    (points.BROWS[5:], False, (255, 160, 0)),
    (points.NOSE_BRIDGE, False, (0, 128, 255)),
    (points.NOSE_BASE, False, (0, 128, 255)),
    (points.LEFT_EYE, True, (255, 0, 0)),
    (points.RIGHT_EYE, True, (255, 0, 0)),
    (points.OUTER_LIPS, True, (0, 255, 0)),
    (points.INNER_LIPS, True, (0, 255, 255)),
)
FINE_BITS = 4  # OpenCV then draws to a sixteenth of a pixel


def posed_face(kind: Conditioning, neutral: Floats, albedo: Picture) -> PosedFace | None:
    return None if kind == "none" else PosedFace(kind, neutral, albedo)


class PosedFace:
    """A person's neutral face over black: no expression, and the same light at every pose."""

    def __init__(self, kind: Conditioning, neutral: Floats, albedo: Picture) -> None:
        """`albedo` (size, size, 3) is a picture of `neutral`."""
        self._kind, self._neutral, self._albedo = kind, neutral, albedo
        self._pivot = pivot(neutral)
        self._places = to_pixels(neutral[: points.MESH_POINT_COUNT, :2], len(albedo))
        self._triangles = Delaunay(self._places).simplices

    def draw(self, pose: Floats) -> Picture:
        size = len(self._albedo)
        screen = to_pixels(posed(self._neutral, pose, self._pivot), size)
        if self._kind == "face":
            places, depth = rasterise(screen, self._triangles, self._places, (size, size))
            return cv2.copyTo(remapped(self._albedo, places), np.isfinite(depth).view(np.uint8))
        picture = np.zeros_like(self._albedo)
        fine = np.rint(screen[:, :2] * 2**FINE_BITS).astype(np.int32)
        for line, closes, colour in CONTOURS:
            if self._kind == "contours":
                cv2.polylines(picture, [fine[line]], closes, colour, 1, cv2.LINE_AA, FINE_BITS)
            else:
                for point in fine[line[::2]].tolist():
                    radius = size * 2**FINE_BITS // 128
                    cv2.circle(picture, point, radius, (255,) * 3, -1, cv2.LINE_AA, FINE_BITS)
        return picture
