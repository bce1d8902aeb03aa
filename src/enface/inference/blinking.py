"""Blinks for a face that nothing drives."""

import numpy as np

FIRST_BLINK_S = 1.5
SLOT_S = 4.0  # one blink starts in each, at a pseudo-random offset
MAX_OFFSET_S = 2.5
GOLDEN_RATIO = (1 + 5**0.5) / 2
# Lids close faster than they open.
BLINK_TIMES_S = (0, 0.07, 0.12, 0.3)
BLINK_CLOSURES = (0, 1, 1, 0)


def compute_lid_closure(resting_s: float) -> float:
    """From 0 for open eyes to 1 for closed ones, after `resting_s` at rest."""
    slot, within_s = divmod(resting_s - FIRST_BLINK_S, SLOT_S)
    if slot < 0:
        return 0.0
    offset_s = MAX_OFFSET_S * (slot * slot * GOLDEN_RATIO % 1)
    return float(np.interp(within_s - offset_s, BLINK_TIMES_S, BLINK_CLOSURES))
