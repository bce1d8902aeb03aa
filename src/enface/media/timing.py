"""Frames' times, and their rate, from the stamps that a file has."""

from collections.abc import Iterable, Iterator
from fractions import Fraction

import av
import numpy as np

ASSUMED_RATE = Fraction(30)
LEAP_S = 0.5  # a longer step back is a new start of the clock, as where recordings were joined
LEAST_STEP_S = 0.001
RATE_TOLERANCE = 0.05
FEWEST_GAPS = 8


def timed(
    frames: Iterable[av.VideoFrame], start_s: float, rate: Fraction
) -> Iterator[tuple[float, av.VideoFrame]]:
    """Times from `start_s` that strictly increase."""
    period_s = float(1 / rate)
    previous_s = -period_s
    for frame in frames:
        time_s = previous_s + period_s
        if frame.time is not None:
            if frame.time - start_s < previous_s - LEAP_S:
                start_s = frame.time - time_s
            time_s = frame.time - start_s
        # Only a nudge: a whole period would delay every frame after it.
        previous_s = time_s if time_s > previous_s else previous_s + LEAST_STEP_S
        yield previous_s, frame


def usual_rate(stamps_s: Iterable[float], stated: Fraction | None = None) -> Fraction:
    """The stated rate, unless the stamps belie it: that of a browser's recording is a guess."""
    gaps_s = np.diff(np.unique(list(stamps_s)))
    if len(gaps_s) < (FEWEST_GAPS if stated else 1):
        return stated or ASSUMED_RATE
    middle_s = np.percentile(gaps_s, 50, method="lower")
    # The mean evens out rounded stamps, but must not count pauses.
    measured = 1 / float(gaps_s[gaps_s < 1.75 * middle_s].mean())
    if stated and abs(measured / stated - 1) <= RATE_TOLERANCE:
        return stated
    return Fraction(f"{measured:.4g}")
