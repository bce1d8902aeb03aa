"""Correlating many short excerpts with one long signal."""

import numpy as np
from scipy import fft

from enface.arrays import Floats


class SlidingProducts:
    """Row i of a result is for an excerpt that starts at sample `i - overhang` of the signal."""

    def __init__(self, values: Floats, length: int) -> None:
        self.overhang = length // 3
        padded = np.pad(np.nan_to_num(values), ((self.overhang, self.overhang), (0, 0)))
        self._starts = len(padded) - length + 1
        self._size = fft.next_fast_len(len(padded), real=True)
        self._spectra = fft.rfft(padded.T, self._size)
        sums = np.pad(np.cumsum(padded**2, axis=0, dtype=float), ((1, 0), (0, 0)))
        energies = sums[length:] - sums[:-length]
        # The floor keeps a stretch where nothing happens from fitting everything.
        self.energies: Floats = energies + 0.05 * energies.mean() + 1e-9  # (starts, C)
        self.total_energies: Floats = self.energies.sum(1)

    def matched(self, excerpt: Floats) -> Floats:
        """Each channel with its like, summed: (length, C) -> (starts,)."""
        return self._in_time((self._spectra * self._conjugate(excerpt)).sum(0))

    def crossed(self, excerpt: Floats) -> Floats:
        """Each channel with every channel of the excerpt: (length, K) -> (C, K, starts)."""
        return self._in_time(self._spectra[:, None] * self._conjugate(excerpt))

    def _conjugate(self, excerpt: Floats) -> Floats:
        spectra: Floats = fft.rfft(excerpt.T, self._size).conj()
        return spectra

    def _in_time(self, spectra: Floats) -> Floats:
        products: Floats = fft.irfft(spectra, self._size)[..., : self._starts]
        return products
