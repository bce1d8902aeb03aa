"""Where the offset steps, because one file silently lacks frames."""

from collections.abc import Iterator

import cv2
import numpy as np
from scipy.ndimage import maximum_filter1d

from enface.arrays import Booleans, Floats, Integers
from enface.take.sync.alignment import TICK_HZ

BLOCK = TICK_HZ  # ticks
# In the units of `gains`. Neighbouring ticks repeat each other, hence the size of both.
STEP_COST = 500.0
DOUBT = 400.0
FRAYING = 120.0
STRAY_TICKS = 4 * TICK_HZ
SMALL_STEP_TICKS = 15
EDGE_TICKS = 15  # over which filtering blurs the frames together


def gains(front: Floats, expected: Floats) -> Floats:
    """The squared error that `expected` removes at each tick: (T, C), (T, C) -> (T,)."""
    result: Floats = np.nan_to_num((expected * (2 * front - expected)).sum(1))
    return result


def best_lags(front: Floats, expected: Floats, cost_per_tick: float) -> Integers:
    """Viterbi's path: each tick's lag into the longer `expected`, changing only where it pays.

    A step costs more the larger it is, because more lags offer more chance fits.
    """
    ramp = cost_per_tick * np.arange(len(expected) - len(front) + 1)
    totals = np.zeros(len(ramp))
    history = []
    for block_gains in _block_gains(front, expected):
        from_below = np.maximum.accumulate(totals + ramp) - ramp
        from_above = np.maximum.accumulate((totals - ramp)[::-1])[::-1] + ramp
        totals = np.maximum(totals, np.maximum(from_below, from_above) - STEP_COST) + block_gains
        totals -= totals.max()
        history.append(totals.astype(np.float32))
    path = [int(totals.argmax())]
    for totals in reversed(history[:-1]):
        costs = STEP_COST + np.abs(ramp - ramp[path[-1]])
        costs[path[-1]] = 0
        path.append(int((totals - costs).argmax()))
    return np.repeat(path[::-1], BLOCK)[: len(front)]


def without_strays(lags: Integers, measured: Booleans) -> tuple[Integers, Booleans]:
    """The path with a neighbour's lag in place of each stray run, and the ticks left in doubt.

    Where the true frames are lost, some far syllable always fits for a second or two.
    """
    starts = np.flatnonzero(np.diff(lags, prepend=-1))
    lengths = np.diff(starts, append=len(lags))
    sizes = np.add.reduceat(measured.astype(int), starts)
    chains = np.r_[0, np.cumsum(np.abs(np.diff(lags[starts])) > SMALL_STEP_TICKS)]
    chain_sizes = np.bincount(chains, sizes)
    stray = chain_sizes[chains] < min(STRAY_TICKS, chain_sizes.max())
    kept = np.flatnonzero(~stray)
    places = np.searchsorted(kept, np.arange(len(starts)), "right")
    before, after = lags[starts[kept.take([places - 1, places], mode="clip")]]
    returned = (places > 0) & (places < len(kept)) & (before == after)
    return np.repeat(before, lengths), maximum_filter1d(
        np.repeat(stray & ~returned, lengths), 2 * BLOCK
    )


def step_ticks(before: Floats, after: Floats, lost: int) -> tuple[int, int, int]:
    """The earliest, likeliest and latest tick for a step, from the gains of the two offsets.

    The `lost` ticks that follow the step have no ego frames.
    """
    totals = np.cumsum(np.r_[0, before])[: len(before) + 1 - lost]
    totals = totals - np.cumsum(np.r_[0, after])[lost:]
    possible = np.flatnonzero(totals >= totals.max() - DOUBT)
    return int(possible[0]), int(totals.argmax()), int(possible[-1])


def frayed_ends(gains: Floats, known: Booleans) -> Booleans:
    """The ends of each known stretch over which the gains add up to a clear loss.

    A step close to an end has too little beyond it to pay for itself, so the path ignores it.
    """
    frayed = np.zeros(len(known), bool)
    clear_loss = max(FRAYING, 5 * gains.mean())  # beside clear speech, hiss alone loses a little
    for start, end in np.flatnonzero(np.diff(np.r_[0, known, 0])).reshape(-1, 2):
        inside = slice(start, end)
        for direction in (1, -1):
            totals = np.cumsum(gains[inside][::direction])
            if totals.min() < -clear_loss:
                recovered = np.flatnonzero(totals < totals.min() + clear_loss)[-1]
                frayed[inside][::direction][: recovered + EDGE_TICKS] = True
        # The little that is left fits by chance, as one blink fits another.
        if frayed[inside][gains[inside] != 0].sum() > 0.5 * np.count_nonzero(gains[inside]):
            frayed[inside] = True
    return frayed


def _block_gains(front: Floats, expected: Floats) -> Iterator[Floats]:
    """`gains` summed over each block, at every lag."""
    extra = len(expected) - len(front)
    for start in range(0, len(front), BLOCK):
        block = front[start : start + BLOCK]
        near = np.nan_to_num(expected[start : start + len(block) + extra])
        template = np.nan_to_num(np.hstack([2 * block, 0 * block[:, :1] - 1]))
        image = np.hstack([near, (near**2).sum(1, keepdims=True)])
        yield cv2.matchTemplate(image, template, cv2.TM_CCORR)[:, 0]
