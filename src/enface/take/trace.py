"""A recording, reduced to the little that synchronising needs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import minimum_filter1d, percentile_filter

from enface.arrays import Floats, Picture
from enface.media.reading import Video
from enface.take.rows import Rows

THUMBNAIL_PX = 48  # the longer side
BURST_FRAMES = 15  # the most that are taken to have been held up together
PACE_FRAMES = 30


@dataclass(frozen=True)
class Trace:
    video: Video
    times_s: Floats  # (N,), increasing
    thumbnails: Rows | Picture  # (N, H, W): each whole frame, in grey

    @classmethod
    def of(cls, video: Video, times_s: list[float], thumbnails: Rows) -> Trace:
        stamps_s = np.array(times_s)
        return cls(video, steadied(stamps_s) if video.capture else stamps_s, thumbnails)

    @cached_property
    def rate(self) -> float:
        """Frames a second. A file from `record` cannot say, as it begins before that is known."""
        if self.video.capture and len(self.times_s) > PACE_FRAMES:
            return round(1 / float(np.median(_periods_s(self.times_s))), 1)
        return float(self.video.rate)

    def between(self, start_s: float, end_s: float) -> tuple[Trace, slice]:
        """That stretch, timed from its start, and its rows."""
        rows = slice(*np.searchsorted(self.times_s, [start_s, end_s]))
        return Trace(self.video, self.times_s[rows] - start_s, self.thumbnails[rows]), rows


def steadied(arrivals_s: Floats) -> Floats:
    """A camera takes its frames evenly, and then each is held up for a while on its way.

    So a frame was taken no later than any that follows, less the periods between them.
    """
    if len(arrivals_s) <= PACE_FRAMES:
        return arrivals_s
    periods_s = np.pad(_periods_s(arrivals_s), PACE_FRAMES // 2, "edge")
    # Too long a period would move frames that were on time, so lost frames must not count.
    even_s = np.cumsum(percentile_filter(periods_s, 30, 8 * PACE_FRAMES))
    least_s = minimum_filter1d(
        arrivals_s - even_s, BURST_FRAMES, mode="nearest", origin=-(BURST_FRAMES // 2)
    )
    taken_s: Floats = np.maximum(even_s + least_s, arrivals_s / 100)  # none is before the first
    return taken_s


def _periods_s(times_s: Floats) -> Floats:
    return np.asarray((times_s[PACE_FRAMES:] - times_s[:-PACE_FRAMES]) / PACE_FRAMES)
