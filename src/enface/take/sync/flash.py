"""The paper's white flash: a dark phone screen, white for one frame every 10 seconds."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from enface.arrays import Booleans, Floats, Integers, Picture
from enface.take.trace import Trace

PERIOD_S = 10.0
EDGE_S = 0.2  # a flash this close to either end of a recording may go unnoticed
MIN_RISE = 80  # grey levels: more than a blink, less than a screen that half fills a cell
LIT = 2  # frames on either side of the brightest that may also be lit
DARK = 5  # frames on either side that are examined


@dataclass(frozen=True)
class Flashes:
    times_s: Floats
    numbers: Integers  # periods since the first; a camera may miss a flash
    duration_s: float  # of the recording

    @classmethod
    def of(cls, trace: Trace) -> Flashes:
        """The regular flashes, or a lone one; none where bright moments come at random."""
        times_s, duration_s = _bright_moments_s(trace), float(trace.times_s[-1])
        if len(times_s) < 2:
            return cls(times_s, np.zeros(len(times_s), int), duration_s)
        gaps_s = np.diff(times_s)
        # Three flashes can show a wrong nominal rate; two could be anything.
        usual_s = np.median(gaps_s) if len(gaps_s) > 1 else PERIOD_S
        for period_s in (PERIOD_S, np.clip(usual_s, PERIOD_S / 4, PERIOD_S * 4)):
            periods = gaps_s / period_s
            regular = (np.abs(periods - np.rint(periods)) < 0.03) & (periods > 0.5)
            if (regular & (periods < 1.5)).mean() >= 0.5:
                times_s = times_s[np.r_[regular, False] | np.r_[False, regular]]
                numbers = np.cumsum(np.rint(np.diff(times_s, prepend=times_s[0]) / period_s))
                return cls(times_s, numbers.astype(int), duration_s)
        return cls(np.zeros(0), np.zeros(0, int), duration_s)

    def covers(self, times_s: Floats) -> Booleans:
        """Whether a flash at each of these times would have been found."""
        return (times_s > EDGE_S) & (times_s < self.duration_s - EDGE_S)


def _bright_moments_s(trace: Trace) -> Floats:
    rises, times_s = [], []
    for frame in _peak_frames(trace):
        around = np.arange(frame - DARK, frame + DARK + 1).clip(0, len(trace.times_s) - 1)
        if (levels := _flash_levels(trace.thumbnails[around].reshape(len(around), -1))) is not None:
            rises.append(levels.max())
            times_s.append(np.average(trace.times_s[around[DARK - LIT : -LIT - 1]], weights=levels))
    bright_s = np.array(times_s)[np.array(rises) > 0.5 * max(rises, default=0)]
    # A flash that lights several frames alike is found in each.
    return bright_s[np.diff(bright_s, prepend=-1) > 0.5]


def _peak_frames(trace: Trace) -> Iterator[int]:
    """A quick first pass: frames where some cell is far brighter than shortly before and after."""
    reach = LIT + 1
    for start in range(0, len(trace.times_s), 2000):
        part = trace.thumbnails[start : start + 2000 + 2 * reach]
        dark = np.maximum(part[: -2 * reach], part[2 * reach :])
        rises = (np.maximum(part[reach:-reach], dark) - dark).max((1, 2))
        yield from (start + reach + np.flatnonzero(rises >= MIN_RISE)).tolist()


def _flash_levels(cells: Picture) -> Floats | None:
    """The rise of a flash that peaks in the middle of these frames, in each one that it may light.

    A blink is slower, a passing light leaves no steady dark, and a garbled frame is everywhere.
    """
    lit = cells[DARK - LIT : DARK + LIT + 1].astype(np.float32)
    dark = np.vstack([cells[: DARK - LIT], cells[DARK + LIT + 1 :]])
    rises = lit[LIT] - dark.max(0)
    cell = int((rises - 3.0 * np.ptp(dark, axis=0)).argmax())
    levels: Floats = (lit[:, cell] - dark[:, cell].max()).clip(min=0)
    rise = levels[LIT]
    steady = np.ptp(dark[:, cell]) < 0.15 * rise and dark[:, cell].max() < 100
    sharp = rise == levels.max() and levels.sum() < 3.5 * rise
    small = (np.abs(rises) > MIN_RISE).mean() < 0.15
    return levels if rise >= MIN_RISE and steady and sharp and small else None
