"""Evenly sampled measurements of a recording."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from enface.arrays import Floats


@dataclass(frozen=True)
class Signal:
    values: Floats  # (T, C) float32, NaN where nothing was measured
    rate_hz: float
    start_s: float = 0.0

    @classmethod
    def of_frames(cls, times_s: Floats, values: Floats) -> Signal:
        """From one row a frame. Gaps of more than a few frames stay unmeasured."""
        period_s = frame_period_s(times_s)
        grid_s = np.arange(times_s[0], times_s[-1] + period_s / 2, period_s)
        positions = np.interp(grid_s, times_s, np.arange(len(times_s)))
        even = cls(values, 1.0).at(positions)
        even[np.gradient(positions) < 0.3] = np.nan
        return cls(even, 1 / period_s, float(times_s[0]))

    @property
    def duration_s(self) -> float:
        return len(self.values) / self.rate_hz

    def at(self, times_s: Floats) -> Floats:
        """Interpolated: (N,) -> (N, C), NaN outside the recording and at NaN times."""
        last = len(self.values) - 1
        positions = (times_s - self.start_s) * self.rate_hz
        inside = (positions >= -0.5) & (positions <= last + 0.5)
        positions = np.where(inside, positions, 0).clip(0, last)
        before = np.minimum(positions.astype(int), max(last - 1, 0))
        share = (positions - before).astype(np.float32)[:, None]
        result: Floats = self.values[before] * (1 - share)
        result += self.values[np.minimum(before + 1, last)] * share
        result[~inside] = np.nan
        return result

    def band_passed(self, fine_s: float, coarse_s: float) -> Signal:
        """The difference of two Gaussian blurs, which shifts nothing in time."""
        known = np.isfinite(self.values).all(1, keepdims=True)
        filled = np.where(known, self.values, np.float32(0))

        def blurred(sigma_s: float) -> Floats:
            sigma = sigma_s * self.rate_hz
            result: Floats = gaussian_filter1d(filled, sigma, axis=0, truncate=3)
            weights = gaussian_filter1d(known.astype(np.float32), sigma, axis=0, truncate=3)
            result /= np.where(known, weights, np.float32(np.nan))
            return result

        values = blurred(fine_s)
        values -= blurred(coarse_s)
        return Signal(values, self.rate_hz, self.start_s)


def frame_period_s(times_s: Floats) -> float:
    """The usual time from one frame to the next, whatever the file claims."""
    return float(np.median(np.diff(times_s))) if len(times_s) > 1 else 1 / 30


def spread(values: Floats) -> Floats:
    """The root mean square of the measured rows, never 0: (T, C) -> (C,)."""
    count = max(int(np.isfinite(values[:, 0]).sum()), 1)
    result: Floats = np.sqrt(np.nansum(values**2, axis=0) / count) + np.float32(1e-9)
    return result
