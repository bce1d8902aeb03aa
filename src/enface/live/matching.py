"""Whether a live camera is the glasses camera that an avatar knows, and the same way up."""

import math
from collections import deque
from itertools import product
from typing import get_args

from enface.arrays import Picture
from enface.avatar.ego_driver import EgoDriver, is_blank
from enface.avatar.realigning import MIN_LIKENESS
from enface.manifests import Orientation, Rotation
from enface.media.cameras.camera import Arrival
from enface.media.pictures import oriented

EVERY_S = 0.3
AGREEING = 3  # looks in a row, so that a passing hand or glare does not count
CLEARLY = 0.15  # more alike
ORIENTATIONS = [
    Orientation(rotate=rotate, flip=flip)
    for flip, rotate in product(("none", "horizontal"), get_args(Rotation))
]
UNLIKE = (
    "the picture does not look like this avatar's glasses view; "
    "check the camera's aim, or give --driver face for a view from the front"
)


class Matcher:
    def __init__(self, glasses: EgoDriver, orientation: Orientation, name: str) -> None:
        self._glasses, self._orientation, self._name = glasses, orientation, name
        self._looked_s = -math.inf
        self._looks: deque[Orientation | None] = deque(maxlen=AGREEING)

    @property
    def doubt(self) -> str | None:
        return UNLIKE if list(self._looks).count(None) == AGREEING else None

    def mismatch(self, arrival: Arrival) -> str | None:
        """Why this picture must not drive the avatar."""
        if arrival.shot.arrived_s - self._looked_s > EVERY_S:
            self._looked_s = arrival.shot.arrived_s
            if not is_blank(arrival.rgb):
                self._looks.append(self._likeliest(arrival))
        seen, view = next(iter(self._looks), None), self._glasses.view
        if seen and seen != self._orientation and len(set(self._looks)) == 1:
            return f"{self._name} is not the same way up as this avatar's camera; give {seen}"
        if not view.fits(size := self._orientation.turned(arrival.size)):
            return self._glasses.other_shape(size, self._name)
        return None

    def _likeliest(self, arrival: Arrival) -> Orientation | None:
        """None if the picture is unlike the avatar's view whichever way up."""
        if (own := self._likeness(arrival.rgb, arrival.size, self._orientation)) >= MIN_LIKENESS:
            return self._orientation
        scores = {each: self._likeness(arrival.rgb, arrival.size, each) for each in ORIENTATIONS}
        best = max(scores, key=scores.__getitem__)
        return best if scores[best] >= max(MIN_LIKENESS, own + CLEARLY) else None

    def _likeness(self, rgb: Picture, size: tuple[int, int], orientation: Orientation) -> float:
        fits = self._glasses.view.fits(orientation.turned(size))
        return self._glasses.likeness(oriented(rgb, orientation)) if fits else -1
