"""Ghosts and halos, which cost little pixel error and are seen at once."""

import cv2
import numpy as np

from benchmarks.acting import Acting
from enface.arrays import Floats
from enface.face.points import CHIN, IRIS_CENTRES, openings
from enface.face.pose import REST_POSE, to_pixels
from enface.face.surface import Surface, grid
from enface.take.stored import Part, Take, chunks, spread

SHUT_SHARE = 0.25  # of the way from the most shut lids to the usual ones
IRIS_SPANS, IRIS_CELLS = (0.13, 0.05), (13, 5)


def iris_ghost(acting: Acting) -> float | None:
    """How much of an open eye's pattern shut lids show beyond the real ones', in percent."""
    take = acting.take
    points = (take.points(chunk) for chunk in chunks(np.arange(take.manifest.frames)))
    gaps = np.concatenate([openings(each)[:, 1:].mean(1) for each in points])
    least, usual = np.quantile(gaps, [0.002, 0.5])
    is_shut, known = gaps < least + SHUT_SHARE * (usual - least), take.frames_of(Part.TRAIN)
    tested = acting.tested[is_shut[acting.tested]]
    if not len(tested):
        return None
    sources = [
        (acting.real, spread(known[gaps[known] > usual], 100)),
        (acting.real, known[is_shut[known]]),
        (acting.driven, tested),
        (acting.real, tested),
    ]
    shares = []
    for iris in take.neutral[IRIS_CENTRES, :2]:
        apart, shut, drawn, real = (
            acting.patches(source(frames), frames, iris, IRIS_SPANS, IRIS_CELLS).mean(0).ravel()
            for source, frames in sources
        )
        shares.append((drawn - real) @ (apart - shut) / np.sum((apart - shut) ** 2))
    return 100 * float(np.mean(shares))


def halo(acting: Acting) -> float:
    """The grey levels by which the hair's outline would stand out on the hair's own colour."""
    excesses = []
    for rgba in acting.driven(spread(acting.tested, 20)):
        head = rgba[: int(to_pixels(acting.take.neutral[CHIN, 1], len(rgba)))].astype(np.float32)
        grey, alpha = cv2.cvtColor(head, cv2.COLOR_RGBA2GRAY), head[..., 3] / 255
        solid, sigma_px = (alpha > 0.98).astype(np.float32), len(rgba) / 85
        near, weight = (cv2.GaussianBlur(each, (0, 0), sigma_px) for each in (grey * solid, solid))
        outline = (alpha > 0.1) & (alpha < 0.9) & (weight > 0.02)
        excesses.append((grey - alpha * near / (weight + 1e-6))[outline].mean())
    return float(np.mean(excesses))


def other_look(acting: Acting, own: Take, other: Take) -> float:
    """How far hair and clothes lie on the way from one take's to the other's, in percent."""
    surface, size = Surface(own.neutral), own.manifest.size
    outside = surface.face_share(grid(-1, 1, size, size)) == 0

    def look(take: Take) -> Floats:
        frames = spread(take.frames_of(Part.TRAIN), 100)
        pairs = zip(take.front(frames), take.poses_from(own.neutral, frames), strict=True)
        return np.ravel(np.mean([surface.to_rest(*pair) for pair in pairs], 0)[outside])

    drawn = np.mean(list(acting.driven(spread(acting.tested, 20), REST_POSE)), 0)[outside].ravel()
    start = look(own)
    way = look(other) - start
    return 100 * float((drawn - start) @ way / (way @ way))
