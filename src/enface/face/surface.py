"""A person as a relief over their frontal picture, to carry pictures between poses."""

import numpy as np
from scipy.interpolate import RBFInterpolator

from enface.arrays import Floats, Picture
from enface.face.points import CHIN, MESH_POINT_COUNT, OUTER_EYE_CORNERS, OUTLINE, eye_span
from enface.face.pose import REST_POSE, pivot, posed, to_pixels
from enface.face.raster import rasterise
from enface.media.pictures import remapped

CELLS = 64
REACH = 1.7  # picture units: a moved head brings in what lay outside the picture
NECK_SPANS = 0.8  # how far below the chin the body stops following the head, in eye spans


def grid(low: Floats | float, high: Floats | float, columns: int, rows: int) -> Floats:
    """The centres (rows, columns, 2) of the cells that tile a rectangle."""
    shares = np.meshgrid((np.arange(columns) + 0.5) / columns, (np.arange(rows) + 0.5) / rows)
    centres: Floats = (low + np.dstack(shares) * (np.asarray(high) - low)).astype(np.float32)
    return centres


def _fading(progress: Floats) -> Floats:
    share: Floats = (1 + np.cos(np.pi * progress.clip(0, 1))) / 2
    return share


class Surface:
    """The neutral face, continued flat beyond its outline. Places are in picture units."""

    def __init__(self, neutral: Floats) -> None:
        self.neutral = neutral
        self._pivot = pivot(neutral)
        face = neutral[:MESH_POINT_COUNT]
        far = neutral[OUTLINE].astype(float)
        far[:, :2] = self._pivot[:2] + 1.6 * (far[:, :2] - self._pivot[:2])
        far[:, 2] = self._back = float(far[:, 2].max())
        known = np.vstack([face, far])
        self._depth = RBFInterpolator(known[:, :2], known[:, 2], kernel="linear", smoothing=0.02)
        self._mesh = self.lifted(grid(-REACH, REACH, CELLS, CELLS)).reshape(-1, 3)
        corner = np.arange(CELLS * CELLS).reshape(CELLS, CELLS)[:-1, :-1].reshape(-1, 1)
        self._triangles = np.vstack(
            [np.add(corner, (0, 1, CELLS)), np.add(corner, (1, CELLS + 1, CELLS))]
        )

    def lifted(self, places: Floats) -> Floats:
        """Places (..., 2) -> points (..., 3) on the surface."""
        depth = np.minimum(self._depth(places.reshape(-1, 2)), self._back)
        return np.concatenate([places, depth.reshape(*places.shape[:-1], 1)], -1, dtype=np.float32)

    def head_share(self, places: Floats, neck_spans: float = NECK_SPANS) -> Floats:
        """How far each place (..., 2 or 3) moves with the head: 1 above the chin, 0 on the body."""
        below = (places[..., 1] - self.neutral[CHIN, 1]) / (neck_spans * eye_span(self.neutral))
        return _fading(below)

    def face_share(self, places: Floats) -> Floats:
        """1 on an oval from raised brows to a dropped jaw, and 0 from a little way outside it."""
        span, (x, eyes) = eye_span(self.neutral), self.neutral[OUTER_EYE_CORNERS, :2].mean(0)
        top, bottom = eyes - 0.4 * span, self.neutral[CHIN, 1] + 0.1 * span
        offsets = (places - (x, (top + bottom) / 2)) / (0.7 * span, (bottom - top) / 2)
        return _fading((np.linalg.norm(offsets, 2.5, axis=-1) - 1) / 0.3)

    def moved(self, points: Floats, pose: Floats) -> Floats:
        """Where points (P, 3) of the surface lie at `pose` (..., 6): (..., P, 3)."""
        shift = posed(points, pose, self._pivot) - points
        result: Floats = (points + self.head_share(points)[:, None] * shift).astype(np.float32)
        return result

    def sample(self, picture: Picture, pose: Floats, points: Floats) -> Picture:
        """What a picture taken at `pose` shows at points (H, W, 3) of the surface."""
        places = self.moved(points.reshape(-1, 3), pose)[:, :2].reshape(*points.shape[:2], 2)
        return remapped(picture, to_pixels(places, len(picture)))

    def reposing(self, taken: Floats, wanted: Floats, size: int) -> Floats:
        """The map (size, size, 2) with which `remapped` puts a picture into another pose."""
        sources, screen = (to_pixels(self.moved(self._mesh, p), size) for p in (taken, wanted))
        return rasterise(screen, self._triangles, sources[:, :2], (size, size))[0]

    def to_rest(self, picture: Picture, pose: Floats) -> Picture:
        return remapped(picture, self.reposing(pose, REST_POSE, len(picture)))
