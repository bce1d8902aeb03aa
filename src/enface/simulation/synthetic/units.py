"""The 52 ARKit face units. Left and right are the person's own, so left is at positive x."""

import numpy as np

from enface.arrays import Floats

_PAIRED = (
    "browDown", "browOuterUp", "cheekSquint", "eyeBlink", "eyeLookDown", "eyeLookIn", "eyeLookOut",
    "eyeLookUp", "eyeSquint", "eyeWide", "mouthDimple", "mouthFrown", "mouthLowerDown",
    "mouthPress", "mouthSmile", "mouthStretch", "mouthUpperUp", "noseSneer",
)  # fmt: skip
_SINGLE = (
    "browInnerUp", "cheekPuff", "jawForward", "jawLeft", "jawOpen", "jawRight", "mouthClose",
    "mouthFunnel", "mouthLeft", "mouthPucker", "mouthRight", "mouthRollLower", "mouthRollUpper",
    "mouthShrugLower", "mouthShrugUpper", "tongueOut",
)  # fmt: skip
SIDES = ("Left", "Right")
UNITS = tuple(sorted([*_SINGLE, *(name + side for name in _PAIRED for side in SIDES)]))


def expression(**weights: float) -> Floats:
    """Weights (52,) in the order of `UNITS`. A pair's name without a side sets both sides."""
    result = np.zeros(len(UNITS), np.float32)
    for name, weight in weights.items():
        for side in SIDES if name in _PAIRED else ("",):
            result[UNITS.index(name + side)] = weight
    return result
