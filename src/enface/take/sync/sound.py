"""Sound as a cue: onsets find the alignment, and the waveform proves it."""

import numpy as np
from scipy import fft

from enface.arrays import Floats
from enface.take.sync.alignment import Alignment
from enface.take.sync.signals import Signal, frame_period_s
from enface.take.sync.sliding import SlidingProducts
from enface.take.sync.soundtrack import Soundtrack
from enface.take.trace import Trace

USUAL_FPS = np.array([15, 20, 24, 25, 30, 45, 50, 60])
RATIOS = np.unique(USUAL_FPS[:, None] / USUAL_FPS)
RAGGED_END_S = 0.3  # recorders do not stop sound and picture at quite the same moment
SNIPPETS = 24
SNIPPET_SAMPLES = 2048
NEARBY_LAGS = np.arange(-160, 161)  # samples: 40 ms either way
SLOT_TICKS = 30  # between snippets, at least, so that each is a test of its own
CHANCE_COHERENCE = 0.13  # usual for one voice saying the same words again
SAME_LAG_S = 0.0015
MIN_AGREEING = 4  # snippets


class SoundCue:
    chance_correlation = 0.15
    needed_evidence = 0.05  # little, because the waveform decides
    min_overlap_s = 0.0
    excerpt_s = 4.0
    search_hz = 50.0
    search_rates = RATIOS

    def __init__(self, front: Soundtrack, ego: Soundtrack, fits_pictures: bool) -> None:
        self.front, self.ego = front.onsets, ego.onsets
        self._front_wave, self._ego_wave = front.wave, ego.wave
        self.fits_pictures = fits_pictures

    @classmethod
    def of(cls, front: Trace, ego: Trace) -> SoundCue | None:
        """None unless both recordings have sound."""
        if not (front.video.has_sound and ego.video.has_sound):
            return None
        tracks, fits_pictures = [], True
        for trace in (front, ego):
            if (track := Soundtrack.of(trace.video)) is None:
                return None
            picture_s = trace.times_s[-1] + frame_period_s(trace.times_s)
            if abs(track.wave.duration_s - picture_s) > RAGGED_END_S:
                # Where only the picture has a wrong nominal rate, the sound must stretch to it.
                misses_s = np.abs(RATIOS * track.wave.duration_s - picture_s)
                if misses_s.min() < RAGGED_END_S:
                    track = track.stretched(RATIOS[misses_s.argmin()])
                else:
                    fits_pictures = False
            tracks.append(track)
        return cls(tracks[0], tracks[1], fits_pictures)

    def likeness(self, excerpt: Floats, products: SlidingProducts) -> Floats:
        energies = products.total_energies * ((excerpt**2).sum() + 1e-9)
        correlations: Floats = products.matched(excerpt) / np.sqrt(energies)
        return correlations

    def expected(self, alignment: Alignment, start_s: float, end_s: float) -> Signal:
        return self.ego

    def checked(self, alignment: Alignment) -> Alignment | None:
        """The same words said twice have alike onsets, but only one event has one waveform."""
        slots_s = alignment.ticks_s[::SLOT_TICKS]
        ego_s = alignment.ego_s(slots_s)
        slots_s = slots_s[(ego_s > 0) & (ego_s < self.ego.duration_s)]
        if len(slots_s) < MIN_AGREEING:
            return None
        peaks = []
        for part_s in np.array_split(slots_s, min(SNIPPETS, len(slots_s))):
            liveliest = np.nan_to_num(self.front.at(part_s) ** 2).sum(1).argmax()
            peaks.append(self._peak(alignment, part_s[liveliest]))
        coherences, lags_s = np.transpose(peaks)
        # A repeated vowel can be coherent too, but each at a lag of its own.
        lags_s = lags_s[coherences > CHANCE_COHERENCE]
        agreed_s = lags_s[1:][np.abs(np.diff(lags_s)) < SAME_LAG_S]
        if len(agreed_s) + 1 < max(MIN_AGREEING, 0.3 * len(peaks), 0.6 * len(lags_s)):
            return None
        # Echoes delay the onsets, but not the waveform's peak.
        late_s = alignment.rate * np.median(agreed_s)
        return Alignment(alignment.rate, alignment.intercepts_s + late_s)

    def _peak(self, alignment: Alignment, moment_s: Floats) -> tuple[float, float]:
        """A snippet's best phase-only correlation nearby, and how late the ego is there."""
        offsets_s = (np.arange(SNIPPET_SAMPLES) - SNIPPET_SAMPLES / 2) / self._front_wave.rate_hz
        snippets = np.hstack(
            [
                self._front_wave.at(moment_s + offsets_s),
                self._ego_wave.at(alignment.ego_s(moment_s) + alignment.rate * offsets_s),
            ]
        )
        front, ego = fft.rfft(np.nan_to_num(snippets.T) * np.hanning(SNIPPET_SAMPLES))
        cross = ego * front.conj()
        correlations = np.abs(fft.irfft(cross / (np.abs(cross) + 1e-20))[NEARBY_LAGS])
        return correlations.max(), NEARBY_LAGS[correlations.argmax()] / self._front_wave.rate_hz
