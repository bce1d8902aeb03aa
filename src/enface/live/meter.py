"""A call's rate and delay, in memory that does not grow."""

from collections import deque

import numpy as np

from enface.manifests import Record

WINDOW = 60  # pictures
BIN_MS, BINS = 0.1, 5000


class Times(Record):
    """In milliseconds: the mean of the last two seconds, and quantiles of the whole call."""

    now: float
    median: float
    slowest_in_100: float


class Durations:
    def __init__(self) -> None:
        self._recent_ms: deque[float] = deque(maxlen=WINDOW)
        self._counts = np.zeros(BINS, np.int64)

    def add(self, duration_s: float) -> None:
        self._recent_ms.append(1000 * duration_s)
        self._counts[min(BINS - 1, int(1000 * duration_s / BIN_MS))] += 1

    def times(self) -> Times:
        recent_ms, below = self._recent_ms.copy(), self._counts.cumsum()
        if not recent_ms:
            return Times(now=0, median=0, slowest_in_100=0)
        median, slowest = BIN_MS * (1 + below.searchsorted(below[-1] * np.array([0.5, 0.99])))
        now = sum(recent_ms) / len(recent_ms)
        return Times(now=round(now, 1), median=round(median, 1), slowest_in_100=round(slowest, 1))


class Rate:
    """How fast a count grows."""

    def __init__(self) -> None:
        self._counts: deque[tuple[float, int]] = deque(maxlen=WINDOW)

    def add(self, time_s: float, count: int) -> None:
        self._counts.append((time_s, count))

    def per_second(self) -> float:
        if len(counts := self._counts.copy()) < 2:
            return 0
        (first_s, first), (last_s, last) = counts[0], counts[-1]
        return round((last - first) / (last_s - first_s), 1)
