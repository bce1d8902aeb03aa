"""What a person does: talking, pulling faces, blinking, looking about and turning their head."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from enface.arrays import Floats
from enface.simulation.synthetic.chance import stream
from enface.simulation.synthetic.curves import Drift, Key, Keyframes
from enface.simulation.synthetic.units import SIDES, UNITS, expression

MAX_YAW_DEG = 30
_REST = expression()
_VOWELS = (
    expression(jawOpen=0.5, mouthLowerDown=0.25, mouthUpperUp=0.15),  # ah
    expression(jawOpen=0.34, mouthStretch=0.2, mouthLowerDown=0.3, mouthUpperUp=0.2),  # eh
    expression(jawOpen=0.18, mouthSmile=0.25, mouthLowerDown=0.35, mouthUpperUp=0.25),  # ee
    expression(jawOpen=0.38, mouthFunnel=0.45, mouthPucker=0.25),  # oh
    expression(jawOpen=0.18, mouthFunnel=0.3, mouthPucker=0.6),  # oo
)
_CONSONANTS = (
    expression(mouthPress=0.3, mouthRollLower=0.1, mouthRollUpper=0.1),  # m, b, p
    expression(jawOpen=0.05, mouthRollLower=0.4, mouthUpperUp=0.2),  # f, v
    expression(jawOpen=0.06, mouthLowerDown=0.25, mouthUpperUp=0.15),  # s, t
    expression(jawOpen=0.15, tongueOut=0.25),  # l, th
    expression(jawOpen=0.12),  # k, g
)
_SMILE = expression(
    mouthSmile=0.85, cheekSquint=0.4, eyeSquint=0.2, mouthUpperUp=0.35, jawOpen=0.13
)
_SMIRKS = [
    expression(**{f"mouthSmile{s}": 0.8, f"mouth{s}": 0.3, f"cheekSquint{s}": 0.4}) for s in SIDES
]
_PUFF = expression(cheekPuff=1, mouthPucker=0.15)
_ROLL = expression(mouthRollLower=0.9, mouthRollUpper=0.9)
_TONGUE = expression(tongueOut=1, jawOpen=0.36, mouthUpperUp=0.1)
_MOODS = (
    _REST,
    expression(browInnerUp=0.8, browOuterUp=0.8, eyeWide=0.3),
    expression(browInnerUp=0.6),
    expression(browDown=0.7, eyeSquint=0.2),
    expression(browOuterUpLeft=0.8),
    expression(mouthSmile=0.2, cheekSquint=0.15, browOuterUp=0.3),
)
_BLINK = expression(eyeBlink=1)
_MOVES_LIDS = np.array([name.startswith(("eyeLook", "eyeSquint", "eyeWide")) for name in UNITS])


class Performance:
    def __init__(self, seed: int, duration_s: float) -> None:
        self._mouth = Keyframes(_mouth(stream(seed, "mouth")), duration_s)
        self._mood = Keyframes(_moods(stream(seed, "mood")), duration_s)
        self._blinks = Keyframes(_blinks(stream(seed, "blinks")), duration_s)
        self._gaze = Keyframes(_glances(stream(seed, "gaze")), duration_s)
        self._turns = Keyframes(_turns(stream(seed, "turns")), duration_s)
        self._sway = Drift(stream(seed, "sway"), 6, 0.7, duration_s)

    def speech(self, time_s: Floats | float) -> tuple[Floats, Floats]:
        """The mouth's weights (..., 52), and the voice's loudness (...) from 0 to 1."""
        values = self._mouth.at(time_s)
        return values[..., :-1], values[..., -1]

    def weights(self, time_s: float) -> Floats:
        """(52,) from 0 to 1, in the order of `UNITS`."""
        yaw, pitch, _ = self.angles_deg(time_s)
        # The eyes undo some of the head's turn, as they do to stay on a listener.
        right, up = self._gaze.at(time_s) - (yaw / 70, pitch / 60)
        gaze = expression(
            eyeLookOutLeft=right, eyeLookInRight=right, eyeLookInLeft=-right,
            eyeLookOutRight=-right, eyeLookUp=up, eyeLookDown=-up,
        )  # fmt: skip
        weights = (self.speech(time_s)[0] + self._mood.at(time_s) + gaze).clip(0, 1)
        closed = self._blinks.at(time_s)
        weights[_MOVES_LIDS] *= 1 - closed  # or they would hold the lids apart
        result: Floats = weights + closed * _BLINK
        return result

    def angles_deg(self, time_s: float) -> Floats:
        """Yaw, pitch and roll."""
        angles: Floats = self._turns.at(time_s) + self._sway.at(time_s)[:3] * (1.2, 1.3, 0.7)
        return angles

    def lean_mm(self, time_s: float) -> Floats:
        """The shift (3,) of the point that the head turns about."""
        return self._sway.at(time_s)[3:] * (1.5, 0.7, 2)


def _mouth(random: np.random.Generator) -> Iterator[Key]:
    """Phrases, each followed by a pause with a gesture. The last value is the loudness."""
    silent = np.append(_REST, 0)
    yield 0, silent
    yield random.uniform(0.1, 0.5), silent
    while True:
        # Dealt like cards, so that every gesture comes round about three times a minute.
        for gesture in random.permutation(
            [_SMILE, _SMIRKS[random.integers(2)], _PUFF, _ROLL, _TONGUE]
        ):
            for _ in range(random.integers(4, 12)):
                yield random.uniform(0.08, 0.13), np.append(random.choice(_CONSONANTS), 0.03)
                vowel = random.choice(_VOWELS) * random.uniform(0.55, 1.15)
                loudness = 0.15 + 1.4 * vowel[UNITS.index("jawOpen")]
                yield random.uniform(0.09, 0.2), np.append(vowel, loudness)
            yield 0.15, silent
            yield random.uniform(0.1, 0.5), silent
            held = np.append(gesture * random.uniform(0.8, 1), 0)
            yield random.uniform(0.2, 0.35), held
            yield random.uniform(0.3, 0.7), held * 0.95
            yield random.uniform(0.2, 0.35), silent


def _moods(random: np.random.Generator) -> Iterator[Key]:
    friendly = expression(mouthSmile=0.2, browInnerUp=0.08)
    while True:
        for mood in random.permutation(_MOODS):
            for weights in (friendly, friendly + mood * random.uniform(0.5, 1)):
                yield random.uniform(0.2, 0.5), weights
                yield random.uniform(0.4, 1.5), weights


def _blinks(random: np.random.Generator) -> Iterator[Key]:
    apart, closed = np.zeros(1), np.ones(1)
    yield 0, apart
    while True:
        yield random.uniform(0.8, 4.6), apart
        pace = random.uniform(1, 1.55)
        yield 0.055 * pace, closed
        yield 0.042 * pace, closed  # longer than a frame, so that one always shows shut lids
        yield 0.095 * pace, apart


def _glances(random: np.random.Generator) -> Iterator[Key]:
    """To the picture's right, and up."""
    while True:
        target = random.uniform(-1, 1, 2) * ((0.7, 0.4) if random.random() < 0.4 else (0.1, 0.08))
        yield random.uniform(0.04, 0.08), target
        yield random.uniform(0.3, 1.6), target


def _turns(random: np.random.Generator) -> Iterator[Key]:
    """Yaw, pitch and roll: moderate ones, then a wide turn to each side in turn."""
    yield 0, np.zeros(3)
    for side in count(int(random.integers(2))):
        yaws = [*random.normal(0, 7, random.integers(3, 7)).clip(-18, 18)]
        yaws += [(-1) ** side * (MAX_YAW_DEG - random.uniform(1, 4)), random.normal(0, 4)]
        for yaw, before in zip(yaws, [0, *yaws], strict=False):
            angles = np.array([yaw, *random.normal(0, (4.5, 3)).clip(-11, 11)])
            yield random.uniform(0.7, 1.3) + abs(yaw - before) / 40, angles
            yield random.uniform(0.1, 0.9), angles
