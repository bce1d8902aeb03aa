"""A person's surfaces joined into one mesh, to be posed, lit and drawn."""

from typing import NamedTuple

import cv2
import numba
import numpy as np
from scipy.sparse import csc_array

from enface.arrays import Booleans, Floats, Integers, Picture
from enface.simulation.optics import Lens
from enface.simulation.subject import Mount
from enface.simulation.synthetic.atlas import pack
from enface.simulation.synthetic.body import Body
from enface.simulation.synthetic.drawing import Painted, draw
from enface.simulation.synthetic.eyes import eye_surfaces
from enface.simulation.synthetic.glasses import Glasses
from enface.simulation.synthetic.hair import hair_surfaces
from enface.simulation.synthetic.identity import Identity
from enface.simulation.synthetic.light import Light
from enface.simulation.synthetic.mouth import mouth_surfaces
from enface.simulation.synthetic.shadows import Shadows
from enface.simulation.synthetic.shirt import shirt_surface
from enface.simulation.synthetic.skin import skin_surfaces
from enface.simulation.synthetic.surfaces import Place, face_normal, ramp, vertex_normals
from enface.simulation.synthetic.units import UNITS, expression

_ANY_MOUNT = Mount(np.array([60.0, 20, -50]), np.eye(3), np.zeros(3))


class Moment(NamedTuple):
    """The room's coordinates are the head-fixed ones of the head at rest."""

    weights: Floats  # (52,) of the face units
    turn: Floats  # (3, 3): a head-fixed point p is at turn @ p + shift_mm in the room
    shift_mm: Floats
    light: Light
    mount: Mount


class Figure:
    def __init__(self, body: Body, identity: Identity) -> None:
        self._glasses = Glasses(body, identity)
        camera = self._glasses.camera(_ANY_MOUNT)
        surfaces = [
            *skin_surfaces(body, identity),
            *eye_surfaces(body, identity),
            *mouth_surfaces(body),
            *hair_surfaces(body, identity),
            shirt_surface(body, identity),
            *self._glasses.frame,
            *camera,
        ]
        sizes = [len(surface.points) for surface in surfaces]
        starts = np.cumsum([0, *sizes])

        def by_vertex(values: list[Floats | float]) -> Floats:
            spread = [np.broadcast_to(v, size) for v, size in zip(values, sizes, strict=True)]
            return np.concatenate(spread).astype(np.float32)

        def found(place: Place) -> Integers:
            return np.flatnonzero(by_vertex([s.place is place for s in surfaces]))

        self._rest = np.concatenate([s.points for s in surfaces]).astype(np.float32)
        self._triangles = np.concatenate(
            [s.triangles + start for s, start in zip(surfaces, starts, strict=False)]
        ).astype(np.int32)
        self._two_sided = by_vertex([s.two_sided for s in surfaces]) > 0
        self._gloss = by_vertex([s.gloss for s in surfaces])
        self._follows_head = by_vertex([s.follows_head for s in surfaces])
        self._eyes, self._mouth, self._worn = map(found, (Place.EYE, Place.MOUTH, Place.GLASSES))
        self._camera_start = starts[-1 - len(camera)]
        self._without_camera = self._triangles[self._triangles[:, 0] < self._camera_start]
        self._surface_of = np.repeat(np.arange(len(sizes), dtype=np.uint8), sizes)
        self._lips_z = body.place(np.array([0, 66, -33]))[2]

        morphs = np.zeros((len(UNITS), *self._rest.shape), np.float32)
        for surface, start in zip(surfaces, starts, strict=False):
            if surface.morphs is not None:
                morphs[:, start : start + len(surface.points)] = surface.morphs
        self._morphs = csc_array(morphs.reshape(len(UNITS), -1).T)

        # Vertices that a texture's seam has split share a normal.
        _, first, twins = np.unique(self._rest.round(2), True, True, axis=0)
        self._twins = first[twins.ravel()]
        self._welded = self._twins[self._triangles].astype(np.int32)

        self._atlas, self._texels = pack(surfaces)
        # The frontal camera has two or three texels of the face in a pixel, and would alias them.
        self._distant_atlas = cv2.GaussianBlur(self._atlas, (3, 3), 0.7)
        casting = ~np.isin(self._welded[:, 0], self._worn)
        bared = self._expressed(expression(eyeBlink=1, jawOpen=0.2))
        self._shadows = Shadows([self._rest, bared], self._welded[casting])

    def from_room(
        self, moment: Moment, lens: Lens, position_mm: Floats, on_head: bool = False
    ) -> Picture:
        """The view of a camera at `position_mm`, which looks along z. It may move with the head."""
        points = self._posed(moment)
        points[self._camera_start :] = moment.mount.slip_mm + np.concatenate(
            [surface.points for surface in self._glasses.camera(moment.mount)]
        )
        viewer = Mount((position_mm - moment.shift_mm) @ moment.turn, moment.turn, np.zeros(3))
        if on_head:
            viewer = Mount(position_mm, np.eye(3), np.zeros(3))
        mesh = self._seen(moment, points, self._triangles, viewer, lens)
        return draw(mesh, self._distant_atlas, lens.size, smooth_edges=True)

    def from_glasses(self, moment: Moment, lens: Lens) -> Picture:
        mesh = self._seen(moment, self._posed(moment), self._without_camera, moment.mount, lens)
        return draw(mesh, self._atlas, lens.size, smooth_edges=False)

    def _expressed(self, weights: Floats) -> Floats:
        points: Floats = self._rest + (self._morphs @ weights.astype(np.float32)).reshape(-1, 3)
        return points

    def _posed(self, moment: Moment) -> Floats:
        """Head-fixed points (V, 3), in which it is the shoulders that move."""
        points = self._expressed(moment.weights)
        points[self._worn] += moment.mount.slip_mm
        _leave_behind(points, self._follows_head, moment.turn, moment.shift_mm)
        return points

    def _seen(
        self, moment: Moment, points: Floats, triangles: Integers, viewer: Mount, lens: Lens
    ) -> Painted:
        lamp, fill = self._exposure(moment, points)
        normals = vertex_normals(points, self._welded)[self._twins]
        paint = np.empty((len(points), 6), np.float32)
        paint[:, :2] = self._texels
        eye = viewer.position_mm.astype(np.float32)
        direction, lamp_rgb, fill_rgb = moment.light
        light = np.array([direction @ moment.turn, lamp_rgb, fill_rgb], np.float32)
        _illuminate(points, normals, self._gloss, lamp, fill, light, eye, paint)
        facing = _facing(points, triangles, self._two_sided, eye)
        screen = lens.project(viewer.seen(points).astype(np.float32))
        return Painted(screen, facing, paint, self._surface_of)

    def _exposure(self, moment: Moment, points: Floats) -> tuple[Floats, Floats]:
        """The shares (V,) of the lamp's light and of the fill that reach each vertex."""
        on_head = self._shadows.lamp(moment.light.direction @ moment.turn)
        on_shoulders = self._shadows.lamp(moment.light.direction)
        lamp = (on_shoulders + self._follows_head * (on_head - on_shoulders))[self._twins]
        fill = self._shadows.fill[self._twins]
        # What moves in and out of hiding is shaded by where it is now.
        lamp[self._eyes] = fill[self._eyes] = 0.2 + 0.5 * ramp(points[self._eyes, 1], -5.5, 0)
        behind_lips_mm = (points[self._mouth, 2] - self._lips_z).clip(0)
        lamp[self._mouth] = fill[self._mouth] = 0.01 + 0.8 * ramp(behind_lips_mm, 40, 0) ** 2
        lamp[self._worn] = fill[self._worn] = 1
        return lamp, fill


@numba.njit(cache=True, nogil=True, fastmath=True)
def _leave_behind(points: Floats, follows_head: Floats, turn: Floats, shift_mm: Floats) -> None:
    for v in range(len(points)):
        x, y, z = points[v, 0] - shift_mm[0], points[v, 1] - shift_mm[1], points[v, 2] - shift_mm[2]
        for k in range(3):
            still = x * turn[0, k] + y * turn[1, k] + z * turn[2, k]
            points[v, k] += (1 - follows_head[v]) * (still - points[v, k])


@numba.njit(cache=True, nogil=True, fastmath=True)
def _facing(points: Floats, triangles: Integers, two_sided: Booleans, eye: Floats) -> Integers:
    kept, count = np.empty_like(triangles), 0
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        towards = np.float32(0)
        for k in range(3):
            towards += face_normal(points, a, b, c, k) * (eye[k] - points[a, k])
        kept[count, 0], kept[count, 1], kept[count, 2] = a, b, c
        count += int(towards > 0 or two_sided[a])
    return kept[:count]


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _illuminate(
    points: Floats,
    normals: Floats,
    gloss: Floats,
    lamp: Floats,
    fill: Floats,
    light: Floats,
    eye: Floats,
    paint: Floats,
) -> None:
    """Fills the gains and the highlight of `paint`. `light` (3, 3) has the fields of a `Light`."""
    for v in range(len(points)):
        distance = to_lamp = to_eye = lamp_to_eye = 0.0
        for k in range(3):
            view = eye[k] - points[v, k]
            distance += view * view
            to_lamp += normals[v, k] * light[0, k]
            to_eye += normals[v, k] * view
            lamp_to_eye += light[0, k] * view
        distance = np.sqrt(distance) + 1e-6
        halfway = (to_lamp + to_eye / distance) / np.sqrt(2.001 + 2 * lamp_to_eye / distance)
        paint[v, 5] = 255 * gloss[v] * lamp[v] * max(halfway, 0.0) ** 32
        # Light spreads under skin, so it wraps a little way round into the shade.
        direct = lamp[v] * max(to_lamp + 0.15, 0.0) / 1.15
        scattered = (0.1 + 0.9 * fill[v]) * (0.85 - 0.15 * normals[v, 1]) * min(1, 8 * fill[v])
        for k in range(3):
            # A square root is near enough to sRGB's curve.
            paint[v, 2 + k] = np.sqrt(direct * light[1, k] + scattered * light[2, k])
