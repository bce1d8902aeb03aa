"""The tracked faces of synthetic people, which `enface.simulation.crowd` makes."""

from dataclasses import dataclass
from importlib.resources import files

import numpy as np

from enface.arrays import Floats


@dataclass(frozen=True)
class Crowd:
    mean_face: Floats  # (478, 3): at rest and frontal, in eye spans from between the eyes
    marks: Floats  # (people, frames, 98, 2): upright landmarks
    angles: Floats  # (people, frames, 3): yaw, pitch and roll

    @classmethod
    def load(cls) -> Crowd:
        with files("enface.face").joinpath("crowd.npz").open("rb") as file, np.load(file) as held:
            return cls(**{name: array.astype(np.float32) for name, array in held.items()})
