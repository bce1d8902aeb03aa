"""The human mesh in one person's shape, and how their face moves."""

import numpy as np

from enface.arrays import Floats, Integers
from enface.simulation.synthetic.human import Human
from enface.simulation.synthetic.identity import Identity
from enface.simulation.synthetic.surfaces import ramp
from enface.simulation.synthetic.units import SIDES, UNITS

# Places on the unshaped mesh.
_OUTER_EYE_CORNERS = np.array([[-44.0, 0.5, -7.5], [44.0, 0.5, -7.5]])
_LID_EDGES = np.array([[31.1, -4.7, -16.5], [31.1, 4.5, -15.9]])
_LIP_EDGES = np.array([[0, 67.6, -30.8], [0, 67.8, -28.2]])
_NECK_PIVOT = np.array([0.0, 60.0, 85.0])
_COLLAR_FRONT = np.array([0.0, 153.0, 49.0])
COLLAR_UP = np.array([0.0, -0.915, -0.404])  # a collar sits higher at the back


class Body:
    """`points` (V, 3) are head-fixed; `morphs` (52, V, 3) are the face units."""

    def __init__(self, human: Human, identity: Identity) -> None:
        self.human = human
        shaped = human.points + sum(human.target(n) * w for n, w in identity.shape.items())
        self.skin_quads = human.quads("body")
        self._skin = np.unique(self.skin_quads[..., 0])
        corners = shaped[[self._nearest(corner) for corner in _OUTER_EYE_CORNERS]]
        # One pair of glasses, with its camera in one place, has to fit everybody.
        self.eye_span_mm = 87 + 3 * identity.masculinity
        scale = self.eye_span_mm / float(np.linalg.norm(corners[1] - corners[0]))
        self.points: Floats = (shaped - corners.mean(0)) * scale
        self.morphs: Floats = np.stack([human.target(name) for name in UNITS])
        self._fit_units()
        self.neck_pivot = self.place(_NECK_PIVOT)
        self.collar_front = self.place(_COLLAR_FRONT)

    def place(self, unshaped: Floats) -> Floats:
        """Where a point (3,) of the unshaped mesh is on this person."""
        nearest = self._nearest(unshaped)
        moved: Floats = unshaped + self.points[nearest] - self.human.points[nearest]
        return moved

    def carry(self, group: str, unshaped: Floats) -> tuple[Floats, Floats]:
        """The points and morphs of a solid (V, 3) that goes wherever a group of the mesh goes."""
        vertices = self.human.vertices(group)
        anchors = np.insert(self.human.points[vertices], 3, 1, axis=1).astype(float)
        weights = np.insert(unshaped, 3, 1, axis=1) @ np.linalg.pinv(anchors)
        return self.mix(vertices, weights)

    def mix(self, vertices: Integers, weights: Floats) -> tuple[Floats, Floats]:
        """The points and morphs of weighted sums (V, N) of vertices (N,)."""
        return weights @ self.points[vertices], weights @ self.morphs[:, vertices]

    def above_collar_mm(self, points: Floats) -> Floats:
        height: Floats = (points - self.collar_front) @ COLLAR_UP
        return height

    def follows_head(self, points: Floats) -> Floats:
        """The share of the head's motion at each point: the neck twists along its length."""
        return ramp(self.above_collar_mm(points), 4, 58)

    def _nearest(self, unshaped: Floats) -> int:
        distances = np.linalg.norm(self.human.points[self._skin] - unshaped, axis=1)
        return int(self._skin[distances.argmin()])

    def _fit_units(self) -> None:
        """The face units were made for the unshaped mesh. Make lids and lips meet on this one."""
        upper, lower = (self._nearest(edge) for edge in _LID_EDGES)
        blinks = [UNITS.index(f"eyeBlink{side}") for side in SIDES]
        gap_mm = self.points[lower, 1] - self.points[upper, 1]
        self.morphs[blinks] *= (gap_mm + 1.2) / self.morphs[blinks[0], upper, 1]

        upper, lower = (self._nearest(edge) for edge in _LIP_EDGES)
        jaw = self.morphs[UNITS.index("jawOpen")]
        gap_mm = self.points[lower, 1] - self.points[upper, 1]
        self.points -= jaw * max(0, gap_mm + 0.3) / jaw[lower, 1]

        self.morphs[UNITS.index("cheekPuff")] *= 1.7  # or it hardly shows from the front
        self.morphs[UNITS.index("tongueOut")] *= (1, 1, 1.2)  # to pass full lips too
