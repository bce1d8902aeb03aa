"""Smooth functions of time. Making one longer never changes its beginning."""

from collections.abc import Iterator

import numpy as np
from scipy.interpolate import BSpline

from enface.arrays import Floats
from enface.simulation.synthetic.surfaces import ramp

Key = tuple[float, Floats]  # the seconds since the last key, and the values then reached


class Keyframes:
    """Eases from each of an endless run of keys to the next."""

    def __init__(self, keys: Iterator[Key], duration_s: float) -> None:
        times, values = [0.0], [next(keys)[1]]
        while times[-1] <= duration_s:
            step_s, value = next(keys)
            times.append(times[-1] + step_s)
            values.append(value)
        self._times, self._values = np.array(times), np.array(values)

    def at(self, time_s: Floats | float) -> Floats:
        """(...) -> (..., values)."""
        after = np.searchsorted(self._times, time_s, "right").clip(1, len(self._times) - 1)
        share = ramp(time_s, self._times[after - 1], self._times[after])[..., None]
        value: Floats = (1 - share) * self._values[after - 1] + share * self._values[after]
        return value


class Drift:
    """Smooth noise of unit spread on each channel, which turns about once in `period_s`."""

    def __init__(
        self, random: np.random.Generator, channels: int, period_s: float, duration_s: float
    ) -> None:
        count = int(duration_s / period_s) + 5
        knots = (np.arange(count + 4) - 3) * period_s
        self._spline = BSpline(
            knots, 1.45 * random.standard_normal((count, channels)), 3, "periodic"
        )

    def at(self, time_s: Floats | float) -> Floats:
        """(...) -> (..., channels)."""
        return np.asarray(self._spline(time_s))
