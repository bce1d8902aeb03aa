"""A recording's sound, reduced to what two different microphones have in common."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from enface.arrays import Floats
from enface.media.reading import Video
from enface.take.sync.signals import Signal, spread

SAMPLE_HZ = 4000
HOP = 40  # samples
WINDOW = 128
BAND_EDGES = np.rint(np.geomspace(160, 1950, 11) * WINDOW / SAMPLE_HZ).astype(int)  # FFT bins
BAND_S = (0.008, 0.04)  # quicker than syllables, whose rhythm other sentences share


@dataclass(frozen=True)
class Soundtrack:
    wave: Signal  # float16, for long takes
    onsets: Signal  # the quick rise and fall of loudness in each band, free of gain and tone

    @classmethod
    def of(cls, video: Video) -> Soundtrack | None:
        """None where there is no sound to speak of."""
        blocks = (block[0] for block in video.sound(SAMPLE_HZ, channels=1))
        batches = [np.zeros(0, np.float16)]
        while batch := list(islice(blocks, 500)):
            batches.append(np.concatenate(batch, dtype=np.float16))
        wave = np.concatenate(batches)
        if len(wave) < SAMPLE_HZ or (powers := _band_powers(wave)).max() < 1e-8:
            return None
        # The floor flattens the noise between words, which the two microphones do not share.
        quiet, loud = np.percentile(powers, [20, 99], axis=0).astype(np.float32)
        powers += 3 * quiet + 1e-4 * loud + 1e-12
        levels = Signal(np.log(powers, out=powers), SAMPLE_HZ / HOP, WINDOW / 2 / SAMPLE_HZ)
        onsets = levels.band_passed(*BAND_S)
        onsets.values[:] /= spread(onsets.values)
        return cls(Signal(wave[:, None], SAMPLE_HZ), onsets)

    def stretched(self, factor: float) -> Soundtrack:
        wave, onsets = (
            Signal(signal.values, signal.rate_hz / factor, signal.start_s * factor)
            for signal in (self.wave, self.onsets)
        )
        return Soundtrack(wave, onsets)


def _band_powers(wave: Floats) -> Floats:
    """(samples,) -> (T, bands)."""
    windows = sliding_window_view(wave, WINDOW)[::HOP]
    taper = np.hanning(WINDOW).astype(np.float32)
    rows = []
    for start in range(0, len(windows), 5000):
        powers = np.abs(fft.rfft(windows[start : start + 5000] * taper)) ** 2
        rows.append(np.add.reduceat(powers, BAND_EDGES, axis=1)[:, :-1])
    return np.concatenate(rows)
