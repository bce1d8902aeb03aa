"""Where the face is in the glasses view.

No tracker is reliable from there. The frontal camera tells when the mouth and eyes move, so the
face is wherever the glasses view changes with them.
"""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage
from scipy.linalg import orth

from enface.arrays import Booleans, Floats, Integers, Picture
from enface.errors import EnfaceError
from enface.media.pictures import read_picture, resized

STEP_S = 0.08  # changes over this time show speech, and not light or slip
MOST_STEPS = 600  # for the mouth, and again for the eyes
MIN_CORRELATION = 0.3
LOWER_FACE_STEP_S = 0.2  # long enough for slow expressions, and for frames paired one frame apart
LIP_COMPONENTS, OPENING_SEGMENTS = 6, 4  # the regressors of the lower face
CHANCE_PERCENTILE = 25  # the cell at this percentile of R squared is taken to show the room
# Hysteresis thresholds, as fractions of the range of R squared above that cell's.
LOW_THRESHOLD, HIGH_THRESHOLD = 0.17, 0.7
MIN_CHANCE_RATIO = 1.6  # R squared over that cell's: on a short take, the regression overfits
MARGIN_SHARE = 0.06  # of the longer side, so that a slipped face stays inside
SILHOUETTE_MARGIN = 0.028


def find_mask(
    thumbnails: Callable[[Integers], Picture],
    openings: Floats,
    rate: float,
    size: tuple[int, int],
    lip_offsets: Floats | None = None,
) -> Picture:
    """The face's region at `size`, 0 or 255, from openings and their rising rows' thumbnails.

    `lip_offsets` is `measure_lip_offsets` of the same rows as `openings`. Without it, the parts
    of the mouth that do not move with the jaw may be left out.
    """
    step = max(1, round(STEP_S * rate))
    signals = np.column_stack([openings[:, 0], openings[:, 1:].mean(1)])
    moves = signals[step:] - signals[:-step]  # (N, 2): mouth, eyes
    starts = np.unique(np.argsort(-np.abs(moves), axis=0)[:MOST_STEPS])
    moves = moves[starts]
    changes = _levelled(thumbnails(starts + step)) - _levelled(thumbnails(starts))
    mouth, mouth_correlation = _responding(changes, moves[:, 0])
    eyes, eye_correlation = _responding(changes, moves[:, 1])
    if mouth_correlation < MIN_CORRELATION:
        raise EnfaceError(
            "no mouth moves in the glasses view in step with the frontal one; check that the files "
            "belong together and show speech, and any --offset, or mark the face with --ego-mask"
        )
    lip_offsets = openings[:, :1] if lip_offsets is None else lip_offsets
    lower_face = _find_lower_face(thumbnails, openings[:, 0], lip_offsets, rate)
    face = mouth | eyes if eye_correlation >= MIN_CORRELATION else mouth
    # The lower face already reaches the silhouette, so a full margin would add only the room.
    inside = _grow_hull(face, MARGIN_SHARE, size) | _grow_hull(
        face | lower_face, SILHOUETTE_MARGIN, size
    )
    return np.where(inside, 255, 0).astype(np.uint8)


def _grow_hull(cells: Booleans, margin: float, size: tuple[int, int]) -> Booleans:
    """The convex hull of `cells` at `size`, with a `margin` as a fraction of the longer side."""
    hull = cv2.convexHull(np.argwhere(cells)[:, ::-1].astype(np.int32))
    filled = cv2.fillConvexPoly(np.zeros(cells.shape, np.uint8), hull, (1,))
    distance = ndimage.distance_transform_edt(1 - filled).astype(np.float32)
    return np.asarray(cv2.resize(distance, size) <= margin * max(cells.shape))


def read_mask(path: Path, size: tuple[int, int]) -> Picture:
    """A user's mask at `size`. It is white on the face, and the shape of the glasses view."""
    grey = cv2.cvtColor(read_picture(path), cv2.COLOR_RGB2GRAY)
    height, width = grey.shape
    if not np.isclose(width / height, size[0] / size[1], rtol=0.02):
        raise EnfaceError(
            f"the mask {path} is {width}x{height}, not the shape of the glasses view; "
            "paint it over a whole frame of that video"
        )
    mask = (resized(grey, size) > 127).astype(np.uint8) * 255
    if mask.mean() < 0.005 * 255:
        raise EnfaceError(f"the mask {path} is black; paint the mouth and eyes white")
    return mask


def crop_around(mask: Picture) -> tuple[float, float, float]:
    """The smallest square around the mask: left, top and side, as shares of the width."""
    left, top, width, height = np.array(cv2.boundingRect(mask)) / mask.shape[1]
    side = max(width, height)
    return float(left + (width - side) / 2), float(top + (height - side) / 2), float(side)


def _find_lower_face(
    thumbnails: Callable[[Integers], Picture],
    mouth_openings: Floats,
    lip_offsets: Floats,
    rate: float,
) -> Booleans:
    """Return the cells (H, W) whose changes a regression on the lips explains, by R squared.

    The opening (N,) explains the jaw, and `lip_offsets` (N, C) the upper lip, the mouth's corners,
    the cheeks and the nose. R squared ignores contrast, so that a chin against dark clothes does
    not outweigh them.
    """
    step = int(np.clip(round(LOWER_FACE_STEP_S * rate), 1, len(lip_offsets) // 2))
    lip_changes = lip_offsets[step:] - lip_offsets[:-step]
    sample_count = min(MOST_STEPS, (len(lip_changes) + 1) // 2)
    starts = np.sort(np.argsort(-np.linalg.norm(lip_changes, axis=1))[:sample_count])
    components = orth(lip_changes[starts])[:, :LIP_COMPONENTS]
    # Piecewise linear, because one cell shows lip, then teeth, then cavity as the mouth opens.
    closed, widest = np.percentile(mouth_openings, [1, 99])
    knots = np.linspace(closed, widest, OPENING_SEGMENTS + 1)
    ramps = mouth_openings[:, None].clip(knots[:-1], knots[1:])
    basis = orth(np.hstack([components, ramps[starts + step] - ramps[starts]]))
    changes = _filter_high_pass(thumbnails(starts + step)) - _filter_high_pass(thumbnails(starts))
    explained = (np.tensordot(basis.T, changes, 1) ** 2).sum(0)
    r_squared = ndimage.gaussian_filter(explained / ((changes**2).sum(0) + 1e-9), 0.8)
    chance = np.percentile(r_squared, CHANCE_PERCENTILE)
    low, high = chance + np.array([LOW_THRESHOLD, HIGH_THRESHOLD]) * (r_squared.max() - chance)
    cells: Booleans = ndimage.binary_propagation(
        r_squared > max(high, MIN_CHANCE_RATIO * chance),
        mask=r_squared > max(low, MIN_CHANCE_RATIO * chance),
    )
    return cells


def _filter_high_pass(thumbnails: Picture) -> Floats:
    """Return the local contrast (N, H, W), which exposure and shadows hardly change."""
    levels = np.log(thumbnails.astype(np.float32) + 16)
    return np.asarray(levels - ndimage.gaussian_filter(levels, (0, 2, 2)))


def _levelled(thumbnails: Picture) -> Floats:
    """With the exposure taken out."""
    level: Floats = thumbnails / (thumbnails.mean((1, 2), keepdims=True, dtype=np.float32) + 1)
    return level


def _responding(changes: Floats, moves: Floats) -> tuple[Booleans, float]:
    """The cells whose changes (N, H, W) go with `moves` (N,), and the best correlation."""
    effect = np.abs(np.tensordot(moves / (np.linalg.norm(moves) + 1e-9), changes, 1))
    correlation = effect / (np.linalg.norm(changes, axis=0) + 1e-6)
    evidence = ndimage.gaussian_filter(np.sqrt(effect) * correlation**2, 0.8)
    regions, count = ndimage.label(evidence >= 0.2 * evidence.max())
    peaks = ndimage.maximum(evidence, regions, np.arange(1, count + 1))
    cells = np.isin(regions, 1 + np.flatnonzero(peaks >= 0.35 * evidence.max()))
    return cells, float(correlation[cells].max())
