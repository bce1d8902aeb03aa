"""Who a seed is."""

from dataclasses import dataclass

import numpy as np

from enface.arrays import Floats
from enface.simulation.synthetic.chance import stream

# Colours are sRGB, from 0 to 255.
_SKINS = [(238, 200, 180), (226, 180, 150), (196, 145, 112), (148, 102, 76), (94, 64, 52)]
_DARK_HAIRS = [(34, 29, 29), (52, 38, 32), (70, 48, 36)]
_LIGHT_HAIRS = [(112, 76, 48), (196, 158, 104), (132, 72, 44), (158, 154, 150)]
_DARK_IRISES = [(78, 48, 28), (56, 36, 26), (106, 70, 36)]
_LIGHT_IRISES = [(88, 126, 160), (98, 116, 84), (116, 130, 140), (126, 104, 56)]
_SHIRTS = [
    (52, 84, 132), (150, 56, 58), (62, 110, 90), (204, 160, 72),
    (92, 96, 108), (196, 200, 206), (108, 78, 132), (48, 124, 140),
]  # fmt: skip
_FRAMES = [(36, 34, 38), (96, 56, 36), (150, 150, 158), (176, 142, 84), (44, 62, 106)]
_HAIR_STYLES = ("bob", "parted", "curly", "cropped", "bun", "swept", "long", "curly")

_FEATURES = (
    "head-fat", "head-scale-horiz", "head-scale-vert", "chin-width", "chin-height",
    "chin-prominent", "chin-bones", "nose-scale-horiz", "nose-scale-vert", "nose-hump",
    "nose-point-width", "nose-volume", "mouth-scale-horiz", "mouth-cupidsbow",
    "mouth-lowerlip-volume", "mouth-upperlip-volume", "{}-cheek-bones", "{}-cheek-volume",
    "{}-eye-scale", "{}-eye-bag", "{}-ear-scale",
)  # fmt: skip
_OUTLINES = ("head-oval", "head-round", "head-square", "head-diamond", "head-invertedtriangular")
# The unshaped mesh looks stern.
_KINDLY = {"mouth-angles-up": 0.35, "l-eye-height2-incr": 0.3, "r-eye-height2-incr": 0.3}
_GOLDEN_STEP = (5**0.5 - 1) / 2  # spreads any run of consecutive seeds evenly


@dataclass(frozen=True)
class Identity:
    seed: int
    darkness: float  # of the skin, from 0 to 1
    masculinity: float  # from 0 to 1
    shape: dict[str, float]  # the weights of shape targets
    hair_style: str
    skin_rgb: Floats
    hair_rgb: Floats
    iris_rgb: Floats
    shirt_rgb: Floats
    frame_rgb: Floats

    @classmethod
    def from_seed(cls, seed: int) -> Identity:
        random = stream(seed, "identity")
        darkness = (0.3 + seed % 2**32 * _GOLDEN_STEP) % 1
        masculinity = random.uniform(0, 0.2) + 0.65 * (seed % 2)
        fair = darkness < 0.4

        def pick(colours: list[tuple[int, int, int]]) -> Floats:
            colour: Floats = random.choice(colours) * random.uniform(0.96, 1.04, 3)
            return colour

        steps = np.linspace(0, 1, len(_SKINS))
        return cls(
            seed=seed,
            darkness=darkness,
            masculinity=masculinity,
            shape=_shape(stream(seed, "shape"), darkness, masculinity),
            hair_style=_HAIR_STYLES[seed % len(_HAIR_STYLES)],
            skin_rgb=np.array([np.interp(darkness, steps, c) for c in np.transpose(_SKINS)]),
            hair_rgb=pick(_LIGHT_HAIRS if fair else _DARK_HAIRS),
            iris_rgb=pick(_LIGHT_IRISES if fair else _DARK_IRISES),
            shirt_rgb=pick(_SHIRTS),
            frame_rgb=pick(_FRAMES),
        )


def _shape(random: np.random.Generator, darkness: float, masculinity: float) -> dict[str, float]:
    mix = random.dirichlet([0.4 + 3 * darkness**2, 0.8, 0.4 + 3 * (1 - darkness) ** 2])
    shape = {
        f"{ancestry}-{sex}-young": float(share * weight)
        for ancestry, share in zip(("african", "asian", "caucasian"), mix, strict=True)
        for sex, weight in (("female", 1 - masculinity), ("male", masculinity))
    }
    for feature in _FEATURES:
        amount = random.uniform(-0.3, 0.3)
        for side in "lr":
            shape[f"{feature.format(side)}-{'incr' if amount > 0 else 'decr'}"] = abs(amount)
    shape[_OUTLINES[random.integers(len(_OUTLINES))]] = random.uniform(0.1, 0.5)
    return shape | _KINDLY
