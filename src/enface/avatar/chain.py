"""One avatar driven by another's face, as in figure 9 of *Egocentric Videoconferencing*."""

from enface.arrays import Picture
from enface.avatar.animator import Animator
from enface.avatar.driving import Drives, Reading, Status


class ChainedDriver:
    def __init__(self, own: Animator, face: Drives) -> None:
        """`own` turns the glasses view into a frontal picture, which `face` reads."""
        self._own, self._face = own, face

    def read(self, rgb: Picture, time_s: float) -> Reading | Status:
        frontal = self._own.step(rgb, time_s)
        if self._own.status is not Status.LIVE:
            return self._own.status
        return self._face.read(frontal, time_s)
