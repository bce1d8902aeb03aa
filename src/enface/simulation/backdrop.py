"""The room behind the person: a panorama, fixed to the world, that drifts past."""

import cv2
import numpy as np

from enface.arrays import Floats, Picture
from enface.face.pose import rotation
from enface.simulation.optics import Lens
from enface.simulation.synthetic.curves import Drift

PANORAMA_SIZE = (2048, 1024)  # all the way round, and from straight up to straight down
DRAWN_PX = 160  # the longer side; the room is out of focus, so it is drawn small and enlarged
DRIFT_DEG = (10.0, 1.2, 0.4)  # the spread of yaw, pitch, roll
DRIFT_PERIOD_S = 8.0


class Backdrop:
    """The same `random` state gives the same room and drift, through any lens."""

    def __init__(self, lens: Lens, duration_s: float, random: np.random.Generator) -> None:
        self._panorama = _room(random)
        self._drift = Drift(random, 3, DRIFT_PERIOD_S, duration_s)
        self._size = lens.size
        width, height = (max(2, side * DRAWN_PX // max(lens.size)) for side in lens.size)
        rays = cv2.resize(lens.rays().astype(np.float32), (width, height))
        self._rays = rays.reshape(-1, 3).T.copy()  # (3, pixels)
        self._drawn_shape = (3, height, width)

    def behind(self, rgba: Picture, time_s: float, to_world: Floats) -> Picture:
        """`rgba` over the room, for a camera whose directions `to_world` (3, 3) turns."""
        alpha = cv2.cvtColor(cv2.extractChannel(rgba, 3), cv2.COLOR_GRAY2RGB)
        person = cv2.multiply(cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), alpha, scale=1 / 255)
        room = cv2.multiply(self._view(time_s, to_world), cv2.bitwise_not(alpha), scale=1 / 255)
        return cv2.add(person, room)

    def _view(self, time_s: float, to_world: Floats) -> Picture:
        turn = (rotation(self._drift.at(time_s) * DRIFT_DEG) @ to_world).astype(np.float32)
        x, y, z = np.einsum("ij,jp->ip", turn, self._rays).reshape(self._drawn_shape)
        width, height = PANORAMA_SIZE
        across = (np.arctan2(x, z) / (2 * np.pi) + 0.5) * width
        down = (np.arcsin(y.clip(-1, 1)) / np.pi + 0.5) * (height - 1)
        view = cv2.remap(self._panorama, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        return cv2.resize(view, self._size)


def _room(random: np.random.Generator) -> Picture:
    width, height = PANORAMA_SIZE
    wall = random.uniform(115, 175) + random.uniform(-14, 14, 3)
    room = np.full((height, width, 3), wall, np.float32)
    room[: height // 4] = wall + 30
    room[height * 2 // 3 :] = wall * (0.7, 0.6, 0.5)
    # Doors and windows, then pictures and furniture, then the things on shelves.
    for count, smallest, largest in ((22, 90, 260), (110, 25, 90), (420, 5, 30)):
        for _ in range(count):
            wide, tall = random.integers(smallest, largest, 2)
            left = random.integers(width - wide)
            top = random.integers(height // 4, height * 4 // 5 - tall)
            colour = wall + random.uniform(-60, 45) + random.uniform(-20, 20, 3)
            room[top : top + tall, left : left + wide] = colour * 0.75
            room[top + 2 : top + tall - 2, left + 2 : left + wide - 2] = colour
    for cells, strength in ((8, 0.12), (96, 0.03)):  # pools of light, then texture
        shade = random.normal(1, strength, (cells, 2 * cells)).astype(np.float32)
        room *= cv2.resize(shade, PANORAMA_SIZE, interpolation=cv2.INTER_CUBIC)[..., None]
    return cv2.GaussianBlur(room.clip(0, 255).astype(np.uint8), (0, 0), 1.2)
