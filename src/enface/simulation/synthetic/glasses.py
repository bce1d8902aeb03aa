"""A pair of glasses, and the camera on an arm at their hinge."""

import numpy as np

from enface.arrays import Floats
from enface.simulation.subject import Mount
from enface.simulation.synthetic.body import Body
from enface.simulation.synthetic.chance import stream
from enface.simulation.synthetic.identity import Identity
from enface.simulation.synthetic.surfaces import Place, Surface, sheet, tube

_X, _Y, _Z = np.eye(3)
# The camera from its back to the middle of its lens: the way forward, and the radius.
_BARREL_MM = np.array([[-9.1, 0], [-9, 4], [-8, 5], [-3, 5], [-2.9, 3.5], [-0.5, 3.5], [0, 0]])


class Glasses:
    def __init__(self, body: Body, identity: Identity) -> None:
        random = stream(identity.seed, "glasses")
        self._colour = identity.frame_rgb
        squareness, half_height = random.uniform(0.62, 0.95), random.uniform(17, 19.5)
        radius = random.uniform(0.8, 1.3)
        bridge_z = body.place(np.array([0, 0, -24]))[2] - 3
        temple_x = body.place(np.array([72, -10, 60]))[0] + 3

        angles = np.linspace(0, 2 * np.pi, 41)
        x, y = (np.sign(c) * np.abs(c) ** squareness for c in (np.cos(angles), np.sin(angles)))
        x, y = 33.5 + x * (25 - 1.8 * y), 4.5 + y * half_height
        rim = np.column_stack([x, y, min(bridge_z, -17) + (x / 22) ** 2 + 0.04 * y])
        inner, outer = rim[22], rim[38]
        self._hinge = outer + np.array([7, 0, 3])
        across = np.linspace(-1, 1, 7)[:, None]
        bridge = inner * (across * _X + _Y + _Z) - 2.5 * (1 - across**2) * _Y
        behind = [[temple_x, -6, 45], [temple_x, -6, 85], [temple_x - 8, 10, 108]]
        temple = np.array([outer, self._hinge, self._hinge + np.array([2, 0, 8]), *behind])
        tubes = [tube(bridge, radius, _Z)]
        for mirror in (np.array([1, 1, 1]), np.array([-1, 1, 1])):
            tubes += [tube(rim * mirror, radius, _Z), tube(temple * mirror, 1.4 * radius, _Y)]
        self.frame = [_plastic(grid, self._colour) for grid in tubes]

    def camera(self, mount: Mount) -> list[Surface]:
        """The arm and the camera, before slip. Only their points depend on the mount."""
        lens, (right, _, forward) = mount.position_mm - mount.slip_mm, mount.axes
        barrel = tube(lens + _BARREL_MM[:, :1] * forward, _BARREL_MM[:, 1], right, sides=12)
        hinge, back = self._hinge * (np.copysign(1, lens[0]), 1, 1), lens - 6 * forward
        elbow = np.array([back[0] + np.copysign(5, lens[0]), hinge[1], back[2] + 4])
        t = np.linspace(0, 1, 9)[:, None]
        arm = tube((1 - t) ** 2 * hinge + 2 * t * (1 - t) * elbow + t**2 * back, 1.3, _X)
        return [_plastic(arm, self._colour), _plastic(barrel, np.array([44, 45, 50]))]


def _plastic(grid: Floats, colour: Floats) -> Surface:
    return Surface(*sheet(grid), colour, gloss=0.3, place=Place.GLASSES)
