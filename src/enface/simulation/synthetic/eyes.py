"""Eyeballs and lashes."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import shortest_path

from enface.arrays import Floats, Integers
from enface.simulation.synthetic.body import Body
from enface.simulation.synthetic.chance import mottle, stream
from enface.simulation.synthetic.identity import Identity
from enface.simulation.synthetic.surfaces import Place, Surface, blend, globe, ramp, sheet

_RADIUS_MM = 14.2
_IRIS_MM = 5.8
_TEXELS = 160
_LASH_ROWS = 5  # of each strip of the mesh, from root to tip


def eye_surfaces(body: Body, identity: Identity) -> list[Surface]:
    random = stream(identity.seed, "eyes")
    texture = _paint(random, identity)
    length = 0.85 - 0.3 * identity.masculinity
    surfaces = []
    for side in "lr":
        surfaces += [
            _eyeball(body, f"helper-{side}-eye", texture),
            _lashes(random, body, f"helper-{side}-eyelashes-2", length, width=0.028),
            _lashes(random, body, f"helper-{side}-eyelashes-1", 0.65 * length, width=0.007),
        ]
    return surfaces


def _eyeball(body: Body, group: str, texture: Floats) -> Surface:
    directions, triangles = sheet(globe(15, 29)[:, 5:-5])  # the back never shows
    centre = body.human.points[body.human.vertices(group)].mean(0) * (1, 0, 0)
    points, morphs = body.carry(group, centre + directions * _RADIUS_MM)
    uv = directions[:, :2] / 2 + 0.5
    return Surface(points, triangles, texture, uv=uv, morphs=morphs, place=Place.EYE)


def _paint(random: np.random.Generator, identity: Identity) -> Floats:
    """An eyeball as seen from the front."""
    x, y = np.meshgrid(*[np.linspace(-_RADIUS_MM, _RADIUS_MM, _TEXELS)] * 2)
    y = y + 0.6  # at rest the upper lid covers more of the iris than the lower
    radius = np.hypot(x, y)
    spokes = np.interp(np.arctan2(y, x), np.linspace(-np.pi, np.pi, 70), random.normal(size=70))
    fibres = 1 + 0.13 * spokes + 0.07 * mottle(random, (_TEXELS, _TEXELS), 3) + 0.04 * y
    iris = identity.iris_rgb * (fibres * (1 - 0.55 * ramp(radius, 4.6, _IRIS_MM)))[..., None]
    colours = blend(np.array([236.0, 230, 226]), (214, 168, 160), ramp(radius, 8, 15))
    colours = blend(colours, iris, ramp(radius, _IRIS_MM + 0.4, _IRIS_MM - 0.2))
    colours = blend(colours, (10, 9, 10), ramp(radius, 2.4, 1.9))
    return blend(colours, (255, 255, 255), ramp(np.hypot(x + 1.7, y + 1.3), 1.0, 0.5))  # catchlight


def _lashes(
    random: np.random.Generator, body: Body, group: str, length: float, width: float
) -> Surface:
    """Thin triangles on a strip of the mesh; `length` and `width` are shares of that strip."""
    grid = _strip_grid(body, group)
    count = 44
    root = np.linspace(0.06, 0.98, count)
    tip = root + random.normal(0, 0.012, count)
    reach = length * random.uniform(0.7, 1, count)
    along = np.column_stack([root - width, root + width, tip]).ravel().clip(0, 1)
    out = np.column_stack([np.full((count, 2), 0.2), reach]).ravel()

    def tent(shares: Floats, size: int) -> Floats:
        weights: Floats = (1 - np.abs(shares[:, None] * (size - 1) - np.arange(size))).clip(0)
        return weights

    weights = tent(out, grid.shape[0])[:, :, None] * tent(along, grid.shape[1])[:, None]
    points, morphs = body.mix(grid.ravel(), weights.reshape(len(out), -1))
    triangles = np.arange(len(points)).reshape(-1, 3)
    return Surface(points, triangles, np.array([28, 22, 20]), morphs=morphs, two_sided=True)


def _strip_grid(body: Body, group: str) -> Integers:
    """The vertices of a lash strip, in rows from root to tip and columns from the nose out."""
    vertices, quads = np.unique(body.human.quads(group)[..., 0], return_inverse=True)
    quads = quads.reshape(-1, 4)
    edges = coo_array((np.ones(quads.size), (quads.ravel(), np.roll(quads, 1, 1).ravel())))
    steps = shortest_path(edges.tocsr(), directed=False, unweighted=True).astype(int)
    points = body.human.points[vertices]
    corners = np.flatnonzero(np.bincount(quads.ravel()) == 1)
    inner = corners[np.abs(points[corners, 0]).argsort()[:2]]
    from_root, from_tip = steps[inner[np.argsort(-points[inner, 2])]]
    columns = (from_root + from_tip - _LASH_ROWS + 1) // 2
    grid = np.zeros((_LASH_ROWS, columns.max() + 1), int)
    grid[from_root - columns, columns] = vertices
    return grid
