"""A knitted crew-neck top. There is no body under it."""

import numpy as np
from scipy.interpolate import PchipInterpolator

from enface.arrays import Floats
from enface.simulation.synthetic.body import COLLAR_UP, Body
from enface.simulation.synthetic.chance import mottle, stream
from enface.simulation.synthetic.identity import Identity
from enface.simulation.synthetic.surfaces import Surface, ramp, sheet

_COLUMNS = 73
_HEM_MM = 900  # below the collar, far enough to leave a tall picture too
# Below the collar: the drop, the half width, and the reach to the front and to the back.
_SECTIONS_MM = np.array(
    [
        [30, 124, 64, 74],
        [50, 170, 74, 82],
        [88, 198, 92, 94],
        [170, 216, 118, 100],
        [_HEM_MM, 240, 125, 100],
    ]
)


def shirt_surface(body: Body, identity: Identity) -> Surface:
    random = stream(identity.seed, "shirt")
    around = np.linspace(-np.pi, np.pi, _COLUMNS)
    outward = np.column_stack([np.sin(around), np.zeros(_COLUMNS), -np.cos(around)])
    neck, centre = _neckline(body, around)
    # The collar starts inside the neck, so that no view finds a gap between them.
    collar = [
        neck + outward * out + COLLAR_UP * up
        for out, up in ((-14, 1), (1, 6), (4, 4), (9, -8.9), (9, -9))
    ]
    breadth = 0.92 + 0.14 * identity.masculinity
    rings = [collar[-1]]
    for drop, half_width, front, back in _SECTIONS_MM:
        depth = np.where(outward[:, 2] < 0, front, back)
        rings.append(
            centre
            + outward * np.column_stack([np.full(_COLUMNS, half_width * breadth), depth, depth])
        )
        rings[-1][:, 1] += drop + 14 * np.cos(around)
    drops = np.concatenate([np.geomspace(12, 380, 24), [600, _HEM_MM]])
    trunk = PchipInterpolator([9, *_SECTIONS_MM[:, 0]], rings)(drops)

    x, below = np.abs(trunk[..., 0]) / breadth, drops[:, None]
    armpits = 16 * np.exp(-(((x - 160) / 11) ** 2)) * ramp(below, 90, 220)
    folds = 1.6 * mottle(random, x.shape, (6, 2)) * ramp(below, 14, 90)
    trunk[..., 2] += outward[:, 2] * (folds - armpits)
    points, triangles = sheet(np.concatenate([collar, trunk]))

    # Knit is laid on from the front, and the collar takes the ribbing at the texture's top.
    uv = np.column_stack([points[:, 0] / 520 + 0.5, (points[:, 1] - centre[1] + 80) / 600])
    uv[: 4 * _COLUMNS, 1] = 0.01
    uv[4 * _COLUMNS :, 1] = uv[4 * _COLUMNS :, 1].clip(0.06, 1)
    return Surface(points, triangles, _paint(random, identity), uv, follows_head=0)


def _neckline(body: Body, around: Floats) -> tuple[Floats, Floats]:
    """The ring (N, 3) where the plane of the collar cuts the skin, and its centre."""
    quads = body.skin_quads[..., 0]
    start, end = body.points[quads.ravel()], body.points[np.roll(quads, 1, 1).ravel()]
    above, below = body.above_collar_mm(start), body.above_collar_mm(end)
    cut = (above > 0) & (below <= 0) & (np.abs(start[:, 0]) < 95)
    ring = start[cut] + (end - start)[cut] * (above[cut] / (above - below)[cut])[:, None]
    centre = (ring.min(0) + ring.max(0)) / 2
    angles = np.arctan2(ring[:, 0] - centre[0], centre[2] - ring[:, 2])
    return np.column_stack([np.interp(around, angles, c, period=2 * np.pi) for c in ring.T]), centre


def _paint(random: np.random.Generator, identity: Identity) -> Floats:
    shape = (600, 520)  # a texel is a millimetre
    shade = 1 + 0.035 * mottle(random, shape, (1.5, 3)) + 0.012 * mottle(random, shape, 12)
    if random.random() < 0.4:
        shade *= (
            1 - 0.25 * ramp(np.sin(np.arange(shape[0]) / random.uniform(3, 7)), 0.3, 0.6)[:, None]
        )
    shade[:24] = 0.85 + 0.07 * np.sin(np.arange(shape[1]) * 1.6)
    colours: Floats = identity.shirt_rgb * shade[..., None]
    return colours
