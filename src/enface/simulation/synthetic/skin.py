"""The skin of the head and neck, painted with lips, brows, stubble and pores."""

import cv2
import numpy as np

from enface.arrays import Floats, Integers
from enface.face.raster import rasterise
from enface.simulation.synthetic.body import Body
from enface.simulation.synthetic.chance import mottle, stream
from enface.simulation.synthetic.hair import above_hairline_mm
from enface.simulation.synthetic.identity import Identity
from enface.simulation.synthetic.surfaces import Place, Surface, blend, ramp, split_quads

_THROAT = np.array([0, 150, 50], np.float32)
_TEXELS = 2048  # each about 0.4 mm on the face
_NECK_ROWS = 200  # of plain skin, added below the head for the base of the neck
_HEAD_PATCH = (slice(1280, 2048), slice(340, 1790))  # the rows and columns that the head takes up


def skin_surfaces(body: Body, identity: Identity) -> list[Surface]:
    human, quads = body.human, body.skin_quads
    heights = body.above_collar_mm(body.points[quads[..., 0]])
    quads = quads[(heights.max(1) > 0) & (np.abs(human.points[quads[..., 0], 0]).max(1) < 95)]
    column, row = (human.uv[quads[..., 1]].mean(1) * _TEXELS).astype(int).T
    in_mouth = human.mask("inside-mouth")[row, column] > 127
    in_socket = row < _TEXELS // 6
    outside = quads[~in_mouth & ~in_socket]

    corners, triangles = _corners(outside)
    vertices = corners[:, 0]
    unshaped = human.points[vertices]
    texels = human.uv[corners[:, 1]] * _TEXELS - (_HEAD_PATCH[1].start, _HEAD_PATCH[0].start)
    elsewhere = texels[:, 1] < 0
    texels[elsewhere] = (unshaped[elsewhere, :2] - (-100, 100)) * 2 + (0, 780)
    texture = _paint(body, identity, unshaped, texels, triangles[~elsewhere[triangles].any(1)])
    lips = _spot(unshaped, (0, 68, -32), (22, 8, 14))
    oily = _spot(unshaped, (0, 5, -30), (45, 70, 40))
    points = body.points[vertices]
    # What is left below the collar is drawn in towards the spine, well clear of the cloth.
    tucked = ramp(body.above_collar_mm(points), 0, -25)[:, None]
    points += tucked * (body.neck_pivot - points) * (0.7, 0, 0.7)
    skin = Surface(
        points,
        triangles,
        texture,
        uv=texels / texture.shape[1::-1],
        gloss=0.05 + 0.07 * oily + 0.1 * lips,
        morphs=body.morphs[:, vertices],
        follows_head=body.follows_head(points),
    )
    return [
        skin,
        lining(body, quads[in_mouth], np.array([104, 38, 44]), Place.MOUTH),
        lining(body, quads[in_socket], identity.skin_rgb * (0.85, 0.6, 0.62), Place.EYE),
    ]


def lining(body: Body, quads: Integers, colour: Floats, place: Place) -> Surface:
    """Some quads (Q, 4, 2) of the mesh as moist flesh of one colour."""
    corners, triangles = _corners(quads)
    vertices = corners[:, 0]
    points = body.points[vertices]
    return Surface(
        points,
        triangles,
        colour,
        gloss=0.1,
        morphs=body.morphs[:, vertices],
        follows_head=body.follows_head(points),
        place=place,
    )


def _corners(quads: Integers) -> tuple[Integers, Integers]:
    """The distinct pairs (V, 2) of point and texture indices, and the triangles over them."""
    corners, index = np.unique(quads.reshape(-1, 2), axis=0, return_inverse=True)
    return corners, split_quads(index.reshape(-1, 4))


def _spot(points: Floats, centre: tuple[float, ...], radii: tuple[float, ...]) -> Floats:
    """A soft patch, mirrored on both sides of the face."""
    x, y, z = np.moveaxis(points, -1, 0)
    offsets = zip((np.abs(x), y, z), centre, radii, strict=True)
    cover: Floats = np.exp(-sum(((value - mid) / radius) ** 2 for value, mid, radius in offsets))
    return cover


def _paint(
    body: Body, identity: Identity, unshaped: Floats, texels: Floats, triangles: Integers
) -> Floats:
    random = stream(identity.seed, "skin")
    lips = np.pad(body.human.mask("lips")[_HEAD_PATCH], ((0, _NECK_ROWS), (0, 0))) / np.float32(255)
    shape = (lips.shape[0], lips.shape[1])
    # Broad washes of colour need only a quarter as many texels.
    layout = np.insert(texels / 2 - 0.25, 2, 0, axis=1)
    places, depth = rasterise(layout, triangles, unshaped, (shape[1] // 2, shape[0] // 2))
    grown = cv2.dilate(np.where(np.isinf(depth)[..., None], -999, places), np.ones((7, 7)))
    places = np.where(np.isinf(depth)[..., None], np.where(grown > -999, grown, _THROAT), places)

    def fine(coarse: Floats) -> Floats:
        return cv2.resize(coarse.astype(np.float32), shape[::-1])

    texture = fine(_complexion(places, identity))
    texture *= (1 + 0.01 * mottle(random, shape, 14) + 0.02 * mottle(random, shape, 3))[..., None]
    texture = blend(texture, identity.skin_rgb * (0.62, 0.5, 0.45), _freckles(random, shape))

    lip_rgb = identity.skin_rgb * (0.85, 0.65, 0.7) + np.array([24, 14, 18]) * identity.darkness
    creases = 1 + 0.05 * mottle(random, shape, (12, 2))
    texture = blend(texture, lip_rgb * creases[..., None], cv2.GaussianBlur(lips, (0, 0), 1.2))

    stubble = max(0.0, identity.masculinity - 0.5) * random.uniform(0, 0.9)
    grain = mottle(random, shape, (3, 1.6))
    beard = stubble * fine(_beard(places)) * (1 - lips) * (0.8 + 0.5 * grain).clip(0, 2)
    scalp = ramp(fine(above_hairline_mm(places)) + 2 * mottle(random, shape, (12, 2)), -6, 5)
    brows = _brows(random, identity, unshaped, texels, triangles, shape)
    texture = blend(texture, identity.hair_rgb * 0.7, np.maximum(beard, scalp))
    return blend(texture, np.minimum(identity.hair_rgb * 0.6, identity.skin_rgb * 0.3), brows)


def _complexion(places: Floats, identity: Identity) -> Floats:
    skin = identity.skin_rgb.astype(np.float32)
    flush = (
        0.55 * _spot(places, (42, 32, -10), (22, 20, 30))
        + 0.45 * _spot(places, (0, 34, -40), (16, 12, 20))
        + 0.6 * _spot(places, (80, 15, 75), (12, 30, 25))
    )
    colours = blend(skin, skin * (0.98, 0.83, 0.83), flush)
    colours = blend(
        colours, skin * (0.82, 0.76, 0.78), 0.6 * _spot(places, (30, -1, -12), (18, 12, 20))
    )
    colours = blend(colours, skin * 0.25, _spot(places, (9, 39, -28), (4, 3.5, 5)))  # nostrils
    # The roots of the lashes darken the rim of the lids, the upper one most.
    x, y, z = np.abs(places[..., 0]), places[..., 1], places[..., 2]
    rim = ramp(np.hypot((x - 32) / 12.5, (y + 0.3) / 4.6), 1.5, 1.12) * (z < 10)
    return blend(colours, skin * 0.22, rim * (0.35 + 0.55 * ramp(y, 1.5, -1.5)))


def _beard(places: Floats) -> Floats:
    x, y, z = np.abs(places[..., 0]), places[..., 1], places[..., 2]
    cheek_line = np.interp(x, [0, 22, 35, 70], [50, 53, 58, 25])
    cover: Floats = ramp(y - cheek_line, -5, 8) * ramp(y, 128, 108) * ramp(z, 62, 40)
    return cover


def _freckles(random: np.random.Generator, shape: tuple[int, int]) -> Floats:
    cover = np.zeros(shape, np.uint8)
    for _ in range(random.integers(150, 1500)):
        centre = (int(random.integers(shape[1])), int(random.integers(shape[0])))
        darkness = int(min(200, 15 + random.exponential(25)))
        cv2.circle(cover, centre, int(random.integers(1, 3)), (darkness,), -1, cv2.LINE_AA)
    soft: Floats = cv2.GaussianBlur(cover / np.float32(255), (0, 0), 0.8)
    return soft


def _brows(
    random: np.random.Generator,
    identity: Identity,
    unshaped: Floats,
    texels: Floats,
    triangles: Integers,
    shape: tuple[int, int],
) -> Floats:
    """Cover (H, W), hair by hair. They are laid out as seen from the front, in millimetres."""
    corner = np.array([-70, -50, 0])
    texel_at, _ = rasterise(unshaped - corner, triangles, texels, (140, 50))
    height = random.uniform(2.0, 2.9) + 1.2 * identity.masculinity
    arch = random.uniform(3, 4.5) - 1.2 * identity.masculinity
    count = int(170 * height)
    along, up = random.beta(1.25, 1.25, count), random.uniform(-1, 1, count)
    x = 10 + 42 * along
    y = (
        -16.8
        - 0.3 * along
        - arch * np.sin(np.pi * along**1.25)
        - up * height * (1 - 0.8 * along**2)
    )
    slope = np.radians(55 - 75 * along**0.5 - 18 * up + random.normal(0, 7, count))
    roots = np.column_stack([x, y])
    strokes = np.stack([roots, roots + 4 * np.column_stack([np.cos(slope), -np.sin(slope)])], 1)
    strokes[..., 0] *= random.choice([-1, 1], (count, 1))
    ends = cv2.remap(texel_at, (strokes - corner[:2]).astype(np.float32), None, cv2.INTER_LINEAR)
    cover = np.zeros(shape, np.uint8)
    cv2.polylines(cover, list((ends * 16).astype(np.int32)), False, (255,), 1, cv2.LINE_AA, 4)
    hairs = cover.astype(np.float32) / 255
    soft: Floats = 0.55 * hairs + 0.42 * cv2.GaussianBlur(hairs, (0, 0), 2.5)
    return soft
