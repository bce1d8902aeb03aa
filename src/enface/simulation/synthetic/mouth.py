"""Teeth and tongue."""

import numpy as np

from enface.arrays import Floats
from enface.simulation.synthetic.body import Body
from enface.simulation.synthetic.skin import lining
from enface.simulation.synthetic.surfaces import Place, Surface, blend, ramp, sheet, sheet_uv

# Where one tooth ends and the next begins, in millimetres along the arch from its middle.
_UPPER_GAPS = np.array([0, 8.4, 15, 22.4, 29, 35.6, 45, 54])
_LOWER_GAPS = np.array([0, 5.4, 11.2, 18, 25, 32, 42, 52])


def mouth_surfaces(body: Body) -> list[Surface]:
    tongue = body.human.quads("helper-tongue")
    return [
        _teeth(body, "helper-upper-teeth", _UPPER_GAPS, edge=(70, -24), gum=(54, -24.5)),
        _teeth(body, "helper-lower-teeth", _LOWER_GAPS, edge=(69.5, -21.5), gum=(85, -18)),
        lining(body, tongue, np.array([196, 112, 114]), Place.MOUTH),
    ]


def _teeth(
    body: Body, group: str, gaps: Floats, edge: tuple[float, float], gum: tuple[float, float]
) -> Surface:
    """A row of teeth. `edge` and `gum` are its y and z in the middle of the unshaped mesh."""
    count = len(gaps) - 1
    tooth = np.linspace(-count, count, 8 * count + 1)
    angle = np.sign(tooth) * np.interp(np.abs(tooth), np.arange(count + 1), gaps) / 30
    rounding = np.cos(np.pi * tooth) ** 8
    shares = np.array([0, 0.05, 0.5, 1])[:, None]  # from behind the biting edge to the gum
    behind = np.array([2.5, 0, -0.5, 0])[:, None]
    y = edge[0] + (gum[0] - edge[0]) * (shares + 0.045 * rounding * (shares < 0.1))
    z = edge[1] + (gum[1] - edge[1]) * shares + behind + 33 * (1 - np.cos(angle))
    x = (27 - behind) * np.sin(angle.clip(-np.pi / 2, np.pi / 2))
    grid, uv = np.dstack([x, y - 0.05 * (z - edge[1]), z]), sheet_uv(*y.shape)
    uv[:, 1] = np.repeat(shares, len(tooth))
    unshaped, triangles = sheet(grid)
    points, morphs = body.carry(group, unshaped)
    if gum[0] < edge[0]:
        triangles = triangles[:, ::-1]
    return Surface(
        points, triangles, _paint(count), uv, 0.1, morphs, two_sided=True, place=Place.MOUTH
    )


def _paint(count: int) -> Floats:
    tooth, up = np.meshgrid(np.linspace(-count, count, 400), np.linspace(0, 1, 48))
    from_gap = np.abs(np.sin(np.pi * tooth))
    enamel = blend(np.array([244.0, 238, 224]), (160, 134, 112), 0.7 * ramp(from_gap, 0.3, 0))
    return blend(enamel, (196, 106, 110), ramp(up - 0.2 * np.sqrt(from_gap), 0.48, 0.54))
