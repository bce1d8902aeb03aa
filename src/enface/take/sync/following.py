"""Growing a guess into an alignment of the whole take, and judging it."""

import numpy as np

from enface.take.sync.alignment import Alignment
from enface.take.sync.comparison import Comparison
from enface.take.sync.cue import Cue

LARGEST_GROWTH_S = 900.0
MAX_ROUNDS = 5  # over the whole take
MIN_PAIRED_SHARE = 0.7  # of the overlap


def follow(cue: Cue, guess: Alignment, frame_s: float, strictness: float = 1.0) -> Alignment | None:
    """The alignment of the whole take, or None if the guess does not lead to a clear one."""
    alignment, ticks_s, rounds = guess, guess.ticks_s, 0
    known_s = ticks_s[np.isfinite(guess.intercepts_s)]
    start_s, end_s = (known_s[0], known_s[-1]) if len(known_s) else (0, 0)
    settled = False
    while True:
        region = (ticks_s >= start_s) & (ticks_s <= end_s)
        comparison = Comparison.of(cue, alignment, ticks_s[region])
        if comparison is None or comparison.evidence(0.8 * cue.chance_correlation) <= 0:
            return None
        if settled or rounds == MAX_ROUNDS:
            return _judged(cue, alignment, comparison, strictness)
        rate, intercepts_s = comparison.refitted(frame_s)
        before, alignment = alignment, Alignment(rate, np.full(len(ticks_s), np.nan))
        alignment.intercepts_s[region] = intercepts_s
        if region.all():
            rounds += 1
            settled = alignment.share_near(before, 0.1 * frame_s) > 0.98
        growth_s = min(1.5 * (end_s - start_s), LARGEST_GROWTH_S)
        start_s, end_s = start_s - growth_s, end_s + growth_s


def _judged(
    cue: Cue, alignment: Alignment, comparison: Comparison, strictness: float
) -> Alignment | None:
    """Trimmed to where it agrees; None if the evidence is thin."""
    if comparison.duration_s < cue.min_overlap_s:
        return None
    steps_s = np.abs(np.diff(alignment.intercepts_s[np.isfinite(alignment.intercepts_s)]))
    # Unrelated recordings seem more alike with each step, and the shorter they are.
    freedom = 1 + (0.1 + steps_s[steps_s > 0].clip(max=0.3)).sum() + 3 / comparison.duration_s
    if comparison.evidence(cue.chance_correlation) < strictness * cue.needed_evidence * freedom:
        return None
    return trimmed(alignment, comparison)


def trimmed(alignment: Alignment, comparison: Comparison) -> Alignment | None:
    """Without the stretches that plainly disagree; None if they are many."""
    doubtful = comparison.lapsed() | comparison.frayed()
    if (comparison.compared & ~doubtful).sum() < MIN_PAIRED_SHARE * comparison.overlap_ticks:
        return None
    return Alignment(alignment.rate, np.where(doubtful, np.nan, alignment.intercepts_s))
