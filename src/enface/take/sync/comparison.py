"""How well one cue's two signals agree under an alignment, and how they would agree better."""

from itertools import pairwise

import cv2
import numpy as np
from scipy.ndimage import find_objects, label, maximum_filter1d, uniform_filter1d

from enface.arrays import Booleans, Floats
from enface.take.sync import steps
from enface.take.sync.alignment import TICK_HZ, Alignment, parallel_lines
from enface.take.sync.cue import Cue
from enface.take.sync.signals import spread

LARGEST_STEP_S = 5.0
MAX_CORRELATION = 0.97  # beyond this, errors are not noise and add no certainty
LAPSE_S = 8
ALIKE_TICKS = 10  # about as many as make one independent measurement
# A window is aligned if its cross-correlation, over all lags to `LARGEST_STEP_S`, peaks at lag 0.
WINDOW_TICKS, HOP_TICKS = 200, 50
PEAK_TOLERANCE_TICKS = 3
MIN_PEAK_CORRELATION = 0.45
MIN_ALIGNED_FRACTION = 0.7  # of a lapse's signal energy, for the lapse to stay paired


class Comparison:
    """The frontal signal and the ego's account of it, each channel in units of their error."""

    @classmethod
    def of(cls, cue: Cue, alignment: Alignment, ticks_s: Floats) -> Comparison | None:
        """None where the recordings hardly overlap."""
        intercepts_s = alignment.ego_s(ticks_s) - alignment.rate * ticks_s
        known = np.isfinite(intercepts_s)
        if known.sum() < TICK_HZ:
            return None
        comparison = cls(cue, alignment, ticks_s, intercepts_s)
        return comparison if comparison.duration_s >= 1 else None

    def __init__(
        self, cue: Cue, alignment: Alignment, ticks_s: Floats, intercepts_s: Floats
    ) -> None:
        known = self._known = np.isfinite(intercepts_s)
        self._ticks_s, self._rate = ticks_s, alignment.rate
        self._reach_s = (
            intercepts_s[known].min() - LARGEST_STEP_S * self._rate,
            intercepts_s[known].max() + LARGEST_STEP_S * self._rate,
        )
        # A stretch in doubt must be learnt from too, or a grimace could never be explained.
        bridged_s = np.interp(ticks_s, ticks_s[known], intercepts_s[known])
        bridged = Alignment(
            self._rate, np.interp(alignment.ticks_s, ticks_s, bridged_s, np.nan, np.nan)
        )
        self._expected = cue.expected(bridged, *(self._rate * ticks_s[[0, -1]] + self._reach_s))
        self._front = cue.front.at(ticks_s)
        # Beyond the overlap a step could only reach a chance fit.
        ego_s = self._rate * ticks_s + bridged_s
        self._ego_s = ego_s
        self._front[(ego_s < 0) | (ego_s > cue.ego.duration_s)] = np.nan
        self.overlap_ticks = int(np.isfinite(self._front[:, 0]).sum())
        expected = self._expected.at(self._rate * ticks_s + intercepts_s)
        self.compared: Booleans = np.isfinite(self._front[:, 0] + expected[:, 0])
        self.duration_s = float(self.compared.sum() / TICK_HZ)
        front = np.where(self.compared[:, None], self._front, np.float32(0))
        expected[~self.compared] = 0
        front_spreads, expected_spreads = spread(front), spread(expected)
        products = front * expected
        self._correlations = (products.mean(0) / front_spreads / expected_spreads).clip(
            0, MAX_CORRELATION
        )
        # Few large events, such as two blinks, count for the little time that they take.
        activity = np.abs(np.add.reduceat(products, np.arange(0, len(front), TICK_HZ // 2)))
        self._active_s = activity.sum(0) ** 2 / ((activity**2).sum(0) + 1e-9) / 2
        units = np.sqrt((1 - self._correlations**2) / max(self.compared.mean(), 1e-9))
        self._front /= (front_spreads * units).astype(np.float32)
        self._scales = (self._correlations / expected_spreads / units).astype(np.float32)
        self._gains = steps.gains(self._front, expected * self._scales)

    def evidence(self, chance_correlation: float) -> float:
        """Seconds of activity, times the information shared beyond chance; mean of channels."""
        information = np.log((1 - chance_correlation**2) / (1 - self._correlations**2))
        return float((self._active_s * information.clip(min=0)).mean())

    def lapsed(self) -> Booleans:
        """The ticks around which there is plenty to explain, and little of it is explained.

        A grimace or a bowed head also has a large residual, as the regression gets its amplitude
        wrong. Its timing is right, so a stretch whose windows are aligned is not a lapse.
        """
        due = np.nan_to_num(self._front**2 @ self._correlations**2) * self.compared
        size = LAPSE_S * TICK_HZ
        local_due = uniform_filter1d(due, size)
        busy = local_due > 0.4 * due[self.compared].mean()
        unexplained = uniform_filter1d(self._gains, size) < 0.3 * local_due
        lapsed: Booleans = maximum_filter1d(busy & unexplained, size)
        for (stretch,) in find_objects(label(lapsed)[0]):
            aligned_due, margin = 0.0, (WINDOW_TICKS - HOP_TICKS) // 2
            for start in range(stretch.start, stretch.stop, HOP_TICKS):
                if self._is_aligned(slice(max(start - margin, 0), start + HOP_TICKS + margin)):
                    aligned_due += due[start : min(start + HOP_TICKS, stretch.stop)].sum()
            lapsed[stretch] = aligned_due <= MIN_ALIGNED_FRACTION * due[stretch].sum()
        return lapsed

    def frayed(self) -> Booleans:
        """The ticks that disagree at either end of a stretch, where a step could not be placed."""
        return steps.frayed_ends(self._gains, self._known)

    def refitted(self, frame_s: float) -> tuple[float, Floats]:
        """A better rate, and the intercept at each tick."""
        ticks_s, rate = self._ticks_s, self._rate
        lowest_s, highest_s = self._reach_s
        count = len(ticks_s) + round((highest_s - lowest_s) / rate * TICK_HZ)
        reach_s = rate * (ticks_s[0] + np.arange(count) / TICK_HZ) + lowest_s
        expected = self._expected_at(reach_s)
        lags = steps.best_lags(self._front, expected, 1.5 * self._gains[self.compared].mean())
        rows = np.arange(len(ticks_s)) + lags
        lags, strays = steps.without_strays(
            lags, np.isfinite(self._front[:, 0] + expected[rows, 0])
        )
        del expected
        runs = np.r_[0, np.cumsum(np.diff(lags) != 0)]
        ego_s = reach_s[np.arange(len(ticks_s)) + lags]
        for tolerance_s in (0, 0, 0.4 * frame_s):
            corrections_s, weights = self._corrections(ego_s)
            rate, intercepts_s = parallel_lines(
                ticks_s, ego_s + corrections_s, weights * ~strays / ALIKE_TICKS, runs, tolerance_s
            )
            ego_s = rate * ticks_s + intercepts_s[runs]
        placed_s = self._with_steps_placed(rate, intercepts_s, runs, frame_s)
        return rate, np.where(strays, np.nan, placed_s)

    def _is_aligned(self, window: slice) -> bool:
        """Return whether the normalised cross-correlation over these ticks peaks at lag 0."""
        front = np.where(self.compared[window, None], self._front[window], np.float32(0))
        if self.compared[window].sum() < TICK_HZ or not self._known[window].all():
            return False
        max_lag = round(LARGEST_STEP_S * TICK_HZ)
        ticks = np.arange(-max_lag, len(front) + max_lag)
        ego_s = self._ego_s[window.start] + self._rate * ticks / TICK_HZ
        expected = np.nan_to_num(self._expected_at(ego_s))
        correlations = cv2.matchTemplate(expected, front, cv2.TM_CCORR_NORMED)[:, 0]
        return bool(
            abs(correlations.argmax() - max_lag) <= PEAK_TOLERANCE_TICKS
            and correlations[max_lag] >= MIN_PEAK_CORRELATION
        )

    def _expected_at(self, ego_s: Floats) -> Floats:
        expected = self._expected.at(ego_s)
        expected *= self._scales
        return expected

    def _corrections(self, ego_s: Floats) -> tuple[Floats, Floats]:
        """Gauss and Newton's step in ego time at each tick, and its weight."""
        expected = self._expected_at(ego_s)
        slopes = np.gradient(expected, self._rate / TICK_HZ, axis=0)
        pulls = np.einsum("tc,tc->t", np.subtract(self._front, expected, out=expected), slopes)
        weights = np.einsum("tc,tc->t", slopes, slopes, dtype=float)
        usable = np.isfinite(pulls) & (weights > 1e-6)
        return np.where(usable, pulls / (weights + 1e-9), 0), np.where(usable, weights, 0)

    def _with_steps_placed(
        self, rate: float, intercepts_s: Floats, runs: Floats, frame_s: float
    ) -> Floats:
        """Each tick's intercept, NaN where frames were lost or a large step may have come."""
        result = intercepts_s[runs]
        edges = np.searchsorted(runs, np.arange(len(intercepts_s) + 1))
        middles = np.r_[0, (edges[1:-2] + edges[2:-1]) // 2, len(runs)]
        for (start, end), pair_s in zip(pairwise(middles), pairwise(intercepts_s), strict=False):
            front, line_s = self._front[start:end], rate * self._ticks_s[start:end]
            before, after = (steps.gains(front, self._expected_at(line_s + s)) for s in pair_s)
            step_s = (pair_s[1] - pair_s[0]) / rate
            lost = min(round(-step_s * TICK_HZ), end - start) if step_s < -0.6 * frame_s else 0
            earliest, likeliest, latest = steps.step_ticks(before, after, lost)
            result[start:end] = np.where(np.arange(end - start) < likeliest, *pair_s)
            if abs(step_s) < 1.3 * frame_s:
                earliest = latest = likeliest
            else:  # frames are blurred together here, so the very edge may be on either side
                earliest, latest = max(earliest - steps.EDGE_TICKS, 0), latest + steps.EDGE_TICKS
            result[start + earliest : start + latest + lost] = np.nan
        return result
