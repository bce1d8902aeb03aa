"""Which of one camera's flashes is which of the other's."""

from collections.abc import Iterator

import numpy as np

from enface.arrays import Floats
from enface.take.sync.alignment import MIN_OVERLAP_S, Alignment, parallel_lines
from enface.take.sync.flash import EDGE_S, PERIOD_S, Flashes
from enface.take.sync.signals import frame_period_s
from enface.take.trace import Trace

MIN_SHARED = 0.85  # of the flashes in the overlap; a short exposure can miss one


class FlashPair:
    def __init__(self, front: Trace, ego: Trace) -> None:
        self._front = Flashes.of(front)
        self._ego = Flashes.of(ego) if len(self._front.times_s) else self._front
        self._frame_s = max(frame_period_s(front.times_s), frame_period_s(ego.times_s))

    def alignments(self) -> Iterator[Alignment]:
        """Each reading in which both saw the same flashes while both ran; the longest first."""
        front, ego = self._front, self._ego
        shifts, counts = np.unique(front.numbers[:, None] - ego.numbers, return_counts=True)
        for shift in shifts[np.argsort(-counts, kind="stable")]:
            _, *shared = np.intersect1d(front.numbers, ego.numbers + shift, return_indices=True)
            if alignment := self._through(front.times_s[shared[0]], ego.times_s[shared[1]]):
                yield alignment

    def bear_out(self, alignment: Alignment) -> bool:
        return len(self._misses_s(alignment, self._frame_s * max(alignment.rate, 1))) > 0

    def could_differ(self, reading: Alignment) -> bool:
        """Whether each may have seen a flash of its own, and the overlap lie between the two."""
        for start_s in reading.offset_s + np.array([-PERIOD_S, PERIOD_S]):
            first_s = max(start_s, 0)
            last_s = min(start_s + self._ego.duration_s / reading.rate, self._front.duration_s)
            seen_s = np.r_[self._front.times_s, start_s + self._ego.times_s / reading.rate]
            between = not ((seen_s > first_s + EDGE_S) & (seen_s < last_s - EDGE_S)).any()
            if between and last_s - first_s >= MIN_OVERLAP_S:
                return True
        return False

    def corrected(self, alignment: Alignment, within_s: float) -> Alignment | None:
        """Moved onto the flashes within this much of it, if one shift suits them all."""
        misses_s = self._misses_s(alignment, within_s)
        # Each flash is timed only to a frame, so misses that differ by less are one and the same.
        if not len(misses_s) or np.ptp(misses_s) >= self._frame_s:
            return None
        return Alignment(alignment.rate, alignment.intercepts_s + misses_s.mean())

    def _misses_s(self, alignment: Alignment, within_s: float) -> Floats:
        """For each frontal flash that lands near an ego flash, how much later that one is."""
        misses_s: Floats = self._ego.times_s - alignment.ego_s(self._front.times_s)[:, None]
        return misses_s[np.abs(misses_s) < within_s]

    def _through(self, front_s: Floats, ego_s: Floats) -> Alignment | None:
        front, ego, frame_s = self._front, self._ego, self._frame_s
        rate = float(np.median(np.diff(ego_s) / np.diff(front_s))) if len(front_s) > 1 else 1.0
        stepped = np.abs(np.diff(ego_s) / rate - np.diff(front_s)) > 1.3 * frame_s
        runs = np.r_[0, np.cumsum(stepped)]
        weights = np.full(len(runs), 6 / frame_s**2)  # two times, each rounded to a frame
        rate, intercepts_s = parallel_lines(front_s, ego_s, weights, runs, 0.6 * frame_s)
        in_ego_s = rate * front.times_s + np.interp(front.times_s, front_s, intercepts_s[runs])
        in_front_s = (ego.times_s - np.interp(ego.times_s, ego_s, intercepts_s[runs])) / rate
        if 2 * len(runs) < MIN_SHARED * (
            ego.covers(in_ego_s).sum() + front.covers(in_front_s).sum()
        ):
            return None
        ticks_s = Alignment.line(front.duration_s, rate, 0).ticks_s
        run = np.interp(ticks_s, front_s, runs)  # fractional where a step came at an unknown time
        alignment = Alignment(rate, np.where(run % 1, np.nan, intercepts_s[run.astype(int)]))
        # A rate measured between flashes is not exact enough to carry far beyond them.
        reach_s = np.inf if rate == 1 else max(PERIOD_S, np.ptp(front_s) / 2)
        return alignment.within(front_s[0] - reach_s, front_s[-1] + reach_s)
