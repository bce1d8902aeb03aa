"""A babble that follows the mouth."""

from collections.abc import Iterator

import numpy as np
from scipy.signal import iirpeak, lfilter

from enface.arrays import Floats
from enface.media.reading import SOUND_RATE_HZ
from enface.simulation.synthetic.chance import stream
from enface.simulation.synthetic.curves import Drift
from enface.simulation.synthetic.identity import Identity
from enface.simulation.synthetic.performance import Performance
from enface.simulation.synthetic.units import expression

# Each resonance in hertz, and the shapes of the mouth that bring it out.
_FORMANTS = (
    (350, expression(mouthPucker=1, mouthSmile=1, mouthFunnel=0.5)),
    (750, expression(jawOpen=2)),
    (1200, expression(jawOpen=1.5, mouthFunnel=1)),
    (2300, expression(mouthLowerDown=1.5, mouthSmile=2)),
)
_LEVEL = 0.35
_CONTROL_POINTS = 200  # a block


def babble(identity: Identity, performance: Performance, duration_s: float) -> Iterator[Floats]:
    """Stereo blocks (2, samples) of a second each."""
    breath = stream(identity.seed, "breath")
    melody = Drift(stream(identity.seed, "melody"), 1, 0.22, duration_s + 1)
    pitch_hz = 215 - 105 * identity.masculinity
    filters = [iirpeak(hz, 5, SOUND_RATE_HZ) for hz, _ in _FORMANTS]
    states = np.zeros((len(filters), 2))
    cycles, total = 0.0, round(duration_s * SOUND_RATE_HZ)
    for start in range(0, total, SOUND_RATE_HZ):
        times_s = np.arange(start, min(start + SOUND_RATE_HZ, total)) / SOUND_RATE_HZ
        control_s = times_s[0] + np.linspace(0, 1, _CONTROL_POINTS + 1)
        weights, loudness = performance.speech(control_s)
        tune = np.interp(times_s, control_s, pitch_hz * np.exp(0.12 * melody.at(control_s)[:, 0]))
        phase = cycles + np.cumsum(tune) / SOUND_RATE_HZ
        cycles = phase[-1] % 1
        source = 1 - 2 * (phase % 1) + 0.25 * breath.standard_normal(len(times_s))
        voice = np.zeros(len(times_s))
        for index, (_, shapes) in enumerate(_FORMANTS):
            band, states[index] = lfilter(*filters[index], source, zi=states[index])
            voice += band * np.interp(times_s, control_s, loudness * (0.3 + weights @ shapes))
        yield np.tile((_LEVEL * voice).astype(np.float32), (2, 1))
