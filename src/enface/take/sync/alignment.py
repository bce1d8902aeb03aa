"""The map from frontal time to ego time: one rate, and an intercept that steps."""

from dataclasses import dataclass

import numpy as np

from enface.arrays import Floats, Integers
from enface.take.sync.signals import frame_period_s

TICK_HZ = 100
MIN_OVERLAP_S = 2.0


@dataclass(frozen=True)
class Alignment:
    """Ego time is `rate` times frontal time plus the intercept, which is NaN where unknown."""

    rate: float
    intercepts_s: Floats  # (T,), at every tick of the frontal recording

    @classmethod
    def line(cls, duration_s: float, rate: float, intercept_s: float) -> Alignment:
        return cls(rate, np.full(round(duration_s * TICK_HZ) + 1, intercept_s, float))

    @property
    def ticks_s(self) -> Floats:
        return np.arange(len(self.intercepts_s)) / TICK_HZ

    @property
    def offset_s(self) -> float:
        """The frontal time at which the ego recording began."""
        return float(-self.intercepts_s[np.isfinite(self.intercepts_s)][0] / self.rate) + 0.0

    def ego_s(self, front_s: Floats) -> Floats:
        ticks = np.rint(front_s * TICK_HZ).astype(int)
        result: Floats = self.rate * front_s + self.intercepts_s.take(ticks, mode="clip")
        return result

    def share_near(self, other: Alignment, within_s: float) -> float:
        """Of the ticks that this one knows, the share where the other agrees."""
        apart_s = np.abs(self.ego_s(self.ticks_s) - other.ego_s(self.ticks_s))
        return float((apart_s < within_s).sum() / max(np.isfinite(self.intercepts_s).sum(), 1))

    def within(self, start_s: float, end_s: float) -> Alignment:
        inside = (self.ticks_s >= start_s) & (self.ticks_s <= end_s)
        return Alignment(self.rate, np.where(inside, self.intercepts_s, np.nan))

    def ego_frames(self, front_times_s: Floats, ego_times_s: Floats) -> Integers:
        """The nearest ego frame to each frontal one, or -1. They never run backwards."""
        wanted_s = self.ego_s(front_times_s)
        frames = np.searchsorted((ego_times_s[1:] + ego_times_s[:-1]) / 2, wanted_s)
        # Over half a frame, for uneven timestamps; under one, so a dropped frame has no stand-in.
        near = np.abs(ego_times_s[frames] - wanted_s) <= 0.75 * frame_period_s(ego_times_s)
        frames = np.where(near, frames, -1)
        return np.where(frames == np.maximum.accumulate(frames), frames, -1)


def parallel_lines(
    front_s: Floats, ego_s: Floats, weights: Floats, runs: Integers, tolerance_s: float
) -> tuple[float, Floats]:
    """The rate and each run's intercept, by least squares through pairs of times.

    `weights` are inverse variances. Drift that noise could explain is taken as none, and one
    line of rate 1 is preferred where it stays within `tolerance_s` of the fit.
    """
    weights = weights + 1e-9
    totals = np.bincount(runs, weights)
    front_means_s = np.bincount(runs, weights * front_s) / totals
    leads_s = ego_s - front_s
    lead_means_s = np.bincount(runs, weights * leads_s) / totals
    centred_s = front_s - front_means_s[runs]
    drift = (weights * centred_s) @ (leads_s - lead_means_s[runs])
    precision = weights @ centred_s**2 + 1e-9
    drift = drift / precision if drift**2 > 6 * precision else 0.0
    lead_s = np.average(leads_s, weights=weights)
    if np.abs(lead_means_s[runs] + drift * centred_s - lead_s).max() < tolerance_s:
        return 1.0, np.full(len(totals), lead_s)
    return 1 + float(drift), lead_means_s - drift * front_means_s
