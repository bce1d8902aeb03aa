"""Hair: a cap over the scalp, and hundreds of tapering locks combed across it."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from enface.arrays import Floats
from enface.simulation.synthetic.body import Body
from enface.simulation.synthetic.chance import mottle, stream
from enface.simulation.synthetic.identity import Identity
from enface.simulation.synthetic.surfaces import Surface, globe, ramp, sheet, sheet_uv, unit

_CENTRE = np.array([0.0, -15.0, 68.0])  # of the unshaped skull
# Degrees around the head from the front, and the y that hair may reach down to there.
_HAIRLINE = (
    [0, 25, 42, 52, 62, 76, 84, 92, 108, 128, 180],
    [-66, -65, -58, -40, -20, 4, 6, -13, -8, 38, 62],
)
_FACE_OPENING = ([0, 20, 38, 54, 66, 73, 78], [-66, -62, -50, -28, 0, 40, 400])
_OUT_OF_SIGHT_Z = 122  # neither camera sees further back on the skull
_DOWN = np.array([0.0, 1, 0])


@dataclass(frozen=True)
class _Style:
    locks: int
    length_mm: float
    width_mm: float
    volume_mm: float
    comb: tuple[float, float, float]  # away from the parting, down, back
    tousle: float = 0.1
    hangs_to_mm: float | None = None  # below the eyes, for hair that falls past the hairline
    bun: bool = False


_STYLES = {
    "cropped": _Style(900, 20, 5, 7, (0.3, 0.6, -0.5), tousle=0.4),
    "parted": _Style(520, 70, 8, 15, (1, 0.35, 0.35), tousle=0.15),
    "swept": _Style(520, 75, 8, 18, (0.15, 0.1, 1), tousle=0.12),
    "curly": _Style(1500, 11, 5, 26, (0, 0, 0), tousle=1),
    "bun": _Style(380, 130, 9, 9, (0.3, 0, 1), tousle=0.04, bun=True),
    "bob": _Style(190, 290, 13, 16, (1, 0.6, 0.1), tousle=0.05, hangs_to_mm=95),
    "long": _Style(190, 330, 13, 14, (1, 0.6, 0.25), tousle=0.05, hangs_to_mm=165),
}


def above_hairline_mm(unshaped: Floats) -> Floats:
    """Positive where hair grows, for points (..., 3) of the unshaped mesh."""
    height: Floats = np.interp(_around_deg(unshaped), *_HAIRLINE) - unshaped[..., 1]
    return height


def hair_surfaces(body: Body, identity: Identity) -> list[Surface]:
    random = stream(identity.seed, "hair")
    style, skull = _STYLES[identity.hair_style], _Skull(body)
    texture = _paint(random, identity, curly=style.tousle >= 1)

    def surface(grid: Floats, uv: Floats) -> Surface:
        points, triangles = sheet(skull.shaped(grid))
        follows = ramp(points[:, 1], 260, 60)  # long hair drags on the shoulders
        gloss = 0.1 - 0.07 * style.tousle
        hanging = points[:, 1] > (-70 if style.hangs_to_mm else np.inf)  # shows its inner side
        return Surface(
            points, triangles, texture, uv, gloss, follows_head=follows, two_sided=hanging
        )

    scalp = skull.under(_CENTRE + globe(30, 49)[:22])
    lift = 0.8 * _volume_mm(scalp, style) - 30 * ramp(above_hairline_mm(scalp), 10, -28)
    cap = scalp + unit(scalp - _CENTRE) * lift[..., None]
    surfaces = [surface(cap, sheet_uv(22, 49)), surface(*_locks(random, style, skull))]
    if style.bun:
        surfaces.append(surface(np.array([0, -112, 122]) + globe(10, 17) * 34, sheet_uv(10, 17)))
    return surfaces


class _Skull:
    """A smooth stand-in for the unshaped scalp, without ears, and its map to this person's."""

    def __init__(self, body: Body) -> None:
        vertices = np.unique(body.skin_quads[..., 0])
        points = body.human.points[vertices]
        ear = (np.abs(points[:, 0]) > 68) & (points[:, 1] > -12)
        scalp = ((above_hairline_mm(points) > -12) | (points[:, 1] < -25)) & ~ear
        offsets = points[scalp] - _CENTRE
        terms = _quartic(unit(offsets))
        self._radius = np.linalg.lstsq(terms, np.linalg.norm(offsets, axis=1), rcond=1e-3)[0]
        self._moves = np.linalg.lstsq(terms, body.points[vertices[scalp]] - points[scalp], 1e-2)[0]

    def under(self, points: Floats) -> Floats:
        directions = unit(points - _CENTRE)
        radius = (_quartic(directions) @ self._radius).clip(60, 110)
        scalp: Floats = _CENTRE + directions * radius[..., None]
        return scalp

    def shaped(self, points: Floats) -> Floats:
        level = np.minimum(points - _CENTRE, (np.inf, 30, np.inf))  # the fit ends at the nape
        moved: Floats = points + _quartic(unit(level)) @ self._moves
        return moved


def _quartic(directions: Floats) -> Floats:
    x, y, z = np.moveaxis(directions, -1, 0)
    powers = (p for p in product(range(3), range(5), range(5)) if sum(p) <= 4)
    return np.stack([x**i * y**j * z**k for i, j, k in powers], -1)


def _around_deg(points: Floats) -> Floats:
    angle: Floats = np.degrees(np.arctan2(np.abs(points[..., 0]), _CENTRE[2] - points[..., 2]))
    return angle


def _volume_mm(scalp: Floats, style: _Style) -> Floats:
    """How far the hair stands off: little at the hairline, and most on top."""
    on_top = 0.55 + 0.45 * ramp(scalp[..., 1], -10, -85)
    return style.volume_mm * on_top * ramp(above_hairline_mm(scalp), -10, 22)


def _locks(random: np.random.Generator, style: _Style, skull: _Skull) -> tuple[Floats, Floats]:
    """Ribbons (locks, rows, 2, 3) and their texture coordinates."""
    roots = skull.under(_CENTRE + random.normal(size=(style.locks * 4, 3)))
    roots = roots[above_hairline_mm(roots) > 0][: style.locks]
    if not style.hangs_to_mm:
        roots = roots[roots[:, 2] < _OUT_OF_SIGHT_Z]
    parting_mm = random.choice([-1, 1]) * random.uniform(6, 28)
    if style.hangs_to_mm:  # the top layer, which hides the rest, starts at the parting
        crown = np.linspace(np.radians(32), np.radians(150), style.locks // 2)
        line = np.column_stack(
            [np.full_like(crown, parting_mm / 90), -np.sin(crown), -np.cos(crown)]
        )
        roots[: len(crown)] = skull.under(_CENTRE + line)
        roots[: len(crown), 0] = parting_mm + np.resize([-0.3, 0.3], len(crown))
    rows = 4 + int(style.length_mm / 30)
    spines, outward = _comb(random, style, skull, roots, parting_mm, rows)

    along = np.linspace(0, 1, rows)
    width = style.width_mm * np.minimum(0.45 + 4 * along, np.sqrt(1.002 - along**3))
    # A twist lets a lock catch the light differently from its neighbours.
    across = unit(np.cross(outward, np.gradient(spines, axis=1)))
    across += outward * random.normal(0, 0.16, (len(roots), 1, 1))
    sides = np.array([-0.5, 0.5])
    ribbons = spines[:, :, None] + (across * width[:, None])[:, :, None] * sides[:, None]
    u = random.uniform(0.02, 0.98, (len(roots), 1, 1)) + sides * style.width_mm / 350
    uv = np.stack(np.broadcast_arrays(u, along[:, None] * min(1, style.length_mm / 120)), -1)
    return ribbons, uv.reshape(-1, 2)


def _comb(
    random: np.random.Generator,
    style: _Style,
    skull: _Skull,
    roots: Floats,
    parting_mm: float,
    rows: int,
) -> tuple[Floats, Floats]:
    """The middle line (locks, rows, 3) of each lock, and the way its flat side faces."""
    count = len(roots)
    side = np.sign(roots[:, :1] - parting_mm)
    comb = np.hstack([side, np.ones((count, 2))]) * style.comb
    comb += random.normal(0, style.tousle, (count, 3))
    step_mm = style.length_mm / (rows - 1) * random.uniform(0.75, 1.1, (count, 1))
    path = [roots]
    for _ in range(rows - 1):
        here = path[-1]
        normal = unit(here - _CENTRE)
        flow = comb + _DOWN * (3 * ramp(here[:, 1:2], -80, -20) if style.hangs_to_mm else 0)
        flow -= _DOWN * ramp(here[:, 2:], 20, -20) * max(0, style.comb[2])  # up off the brow
        ahead = skull.under(here + step_mm * unit(flow - normal * (flow * normal).sum(1)[:, None]))
        if style.hangs_to_mm:
            ahead = _beside_face(np.where(here[:, 1:2] > -25, here + step_mm * _DOWN, ahead))
        else:
            overhang = (above_hairline_mm(ahead) + 2).clip(max=0)
            ahead = skull.under(ahead + _DOWN * overhang[:, None])
        path.append(ahead)
    spines = np.stack(path, 1)
    layer = random.uniform(0.85, 1.1, (count, 1))
    rise = ramp(np.arange(rows), -1, 2)
    if style.hangs_to_mm is None:
        outward = unit(spines - _CENTRE)
        lift = _volume_mm(spines, style) * (0.75 + (layer - 0.75) * rise) + 0.8
        return spines + outward * lift[..., None], outward
    hem = style.hangs_to_mm * random.uniform(0.85, 1.05, (count, 1))
    fall = spines[..., 1]
    spines[..., 1] = np.where(fall > 0, fall * np.minimum(1, hem / fall[:, -1:].clip(1)), fall)
    outward = unit(np.minimum(spines - _CENTRE, (np.inf, 0, np.inf)))
    over_ears = 9 * ramp(spines[..., 1], -60, 0) - 12 * ramp(spines[..., 1], 35, 130)
    wave = 2.5 * np.sin(spines[..., 1] / 17 + spines[..., 2] / 25) * ramp(spines[..., 1], -20, 40)
    lift = np.maximum(0.6 * style.volume_mm * rise, _volume_mm(spines, style)) * layer + 1
    return spines + outward * (lift + over_ears + wave)[..., None], outward


def _beside_face(points: Floats) -> Floats:
    """Points (N, 3) swung round the head until they are clear of the face."""
    degrees, heights = _FACE_OPENING
    angle = np.radians(np.maximum(_around_deg(points), np.interp(points[:, 1], heights, degrees)))
    radius = np.hypot(points[:, 0], points[:, 2] - _CENTRE[2])
    x, z = np.copysign(radius * np.sin(angle), points[:, 0]), _CENTRE[2] - radius * np.cos(angle)
    return np.column_stack([x, points[:, 1], z])


def _paint(random: np.random.Generator, identity: Identity, curly: bool) -> Floats:
    """Strands run down the texture."""
    shape, run = (128, 1024), 5 if curly else 50
    strands = 0.17 * mottle(random, shape, (run, 2.5)) + 0.11 * mottle(random, shape, (2 * run, 14))
    colours: Floats = identity.hair_rgb + (identity.hair_rgb * 0.8 + 22) * strands[..., None]
    return colours
