"""A synthetic person in front of the two cameras."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from enface.arrays import Floats, Picture
from enface.face.pose import POSE_FIELDS, rotation
from enface.simulation.optics import Lens, Pinhole
from enface.simulation.subject import Mount
from enface.simulation.synthetic.body import Body
from enface.simulation.synthetic.figure import Figure, Moment
from enface.simulation.synthetic.human import Human
from enface.simulation.synthetic.identity import Identity
from enface.simulation.synthetic.light import Lighting
from enface.simulation.synthetic.performance import Performance
from enface.simulation.synthetic.units import UNITS
from enface.simulation.synthetic.voice import babble

_FRONT_CAMERA_MM = np.array([0.0, 45.0, -700.0])  # from the eyes of the head at rest
_EYE_SPAN_SHARE = 95 / 480  # of the frontal picture's shorter side
_POSE_NAMES = (*POSE_FIELDS[:3], "x_mm", "y_mm", "z_mm")


class SyntheticPerson:
    """A `Subject`. The seed alone decides who they are and what they do at each time."""

    rate = Fraction(25)

    def __init__(
        self,
        seed: int,
        duration_s: float,
        front_size: tuple[int, int] = (640, 480),
        walking: bool = False,
    ) -> None:
        self._walking = walking
        self.duration_s = duration_s
        self.front_size = front_size
        self._identity = Identity.from_seed(seed)
        self._performance = Performance(seed, duration_s)
        self._lighting = Lighting(seed, duration_s)
        body = Body(Human(), self._identity)
        self._figure = Figure(body, self._identity)
        self._neck_pivot = body.neck_pivot
        focal_px = _EYE_SPAN_SHARE * min(front_size) * -_FRONT_CAMERA_MM[2] / body.eye_span_mm
        view_deg = 2 * np.degrees(np.arctan(front_size[1] / 2 / focal_px))
        self._front_lens = Pinhole(front_size, float(view_deg))

    def front(self, time_s: float, mount: Mount) -> Picture:
        moment = self._moment(time_s, mount)
        return self._figure.from_room(moment, self._front_lens, _FRONT_CAMERA_MM, self._walking)

    def ego(self, time_s: float, mount: Mount, lens: Lens) -> Picture:
        return self._figure.from_glasses(self._moment(time_s, mount), lens)

    def head_turn(self, time_s: float) -> Floats:
        return rotation(self._performance.angles_deg(time_s))

    def truth(self, time_s: float) -> dict[str, float]:
        """Angles in degrees, the shift of the point between the eyes, and the face units."""
        angles, weights = self._performance.angles_deg(time_s), self._performance.weights(time_s)
        values = np.concatenate([angles, self._shift_mm(time_s), weights])
        return dict(zip((*_POSE_NAMES, *UNITS), values.tolist(), strict=True))

    def sound(self) -> Iterator[Floats]:
        return babble(self._identity, self._performance, self.duration_s)

    def _shift_mm(self, time_s: float) -> Floats:
        swing = self._neck_pivot - self.head_turn(time_s) @ self._neck_pivot
        shift: Floats = swing + self._performance.lean_mm(time_s)
        return shift

    def _moment(self, time_s: float, mount: Mount) -> Moment:
        return Moment(
            self._performance.weights(time_s),
            self.head_turn(time_s),
            self._shift_mm(time_s),
            self._lighting.at(time_s),
            mount,
        )
