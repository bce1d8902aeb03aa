"""What the two simulated cameras film.

Head-fixed coordinates are millimetres from the point midway between the outer eye corners. Seen
from the front, x is to the right, y is down, and z runs back into the head.
"""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple, Protocol

from enface.arrays import Floats, Picture
from enface.simulation.optics import Lens


class Mount(NamedTuple):
    """Where the glasses hold their camera at one moment, in head-fixed coordinates."""

    position_mm: Floats  # (3,), slip included
    axes: Floats  # (3, 3): its rows are the camera's right, down and forward
    slip_mm: Floats  # (3,): how far the glasses are from where they belong

    def seen(self, points_mm: Floats) -> Floats:
        """Head-fixed points (V, 3) -> camera-fixed ones."""
        relative: Floats = (points_mm - self.position_mm) @ self.axes.T
        return relative


class Subject(Protocol):
    """A person, before any sensor. Each view is asked for at times that never decrease.

    Views are RGBA with straight alpha, clear where the background shows.
    """

    @property
    def duration_s(self) -> float: ...

    @property
    def rate(self) -> Fraction:
        """Frontal frames a second."""

    @property
    def front_size(self) -> tuple[int, int]: ...

    def front(self, time_s: float, mount: Mount) -> Picture: ...

    def ego(self, time_s: float, mount: Mount, lens: Lens) -> Picture: ...

    def head_turn(self, time_s: float) -> Floats:
        """The rotation (3, 3) from head-fixed directions to the frontal camera's."""

    def truth(self, time_s: float) -> dict[str, float]:
        """The true pose and expression by name, as far as they are known."""

    def sound(self) -> Iterator[Floats] | None:
        """Stereo blocks (2, samples) at `SOUND_RATE_HZ`, from time 0, afresh on each call."""
