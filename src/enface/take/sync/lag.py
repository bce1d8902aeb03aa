"""Recordings on one clock, whose frames were stamped as they arrived. One camera may be later."""

from collections.abc import Iterable
from itertools import chain, pairwise

import numpy as np

from enface.arrays import Floats
from enface.errors import EnfaceError
from enface.take.sync.alignment import Alignment
from enface.take.sync.deciding import SENTENCE_S, TALK, TO_REFINE_SOUND, confirmed, found
from enface.take.sync.lip_shape import create_motion_cues
from enface.take.sync.motion import MotionCue
from enface.take.sync.signals import frame_period_s
from enface.take.trace import Trace

MOST_LAG_S = 3.0
STALL_S = 0.5  # a camera that is silent for so long may come back with another lag


def align_on_one_clock(
    front: Trace, ego: Trace, openings: Floats, lip_offsets: Floats | None
) -> tuple[str, Alignment]:
    motions = create_motion_cues(front, ego, openings, lip_offsets)
    motion = next(motions)
    if not motion.face_moves:
        return "clock", Alignment.line(front.times_s[-1], 1.0, 0.0)
    seen = _find_lag(front, ego, chain([motion], motions))
    if seen := seen or _lags_between_stalls(front, ego, openings, lip_offsets):
        return "motion", seen
    raise EnfaceError(
        "the face does not clearly move alike in the two recordings, so nothing shows how much "
        f"later one camera's pictures came; {TALK}, which is 0 for equally quick cameras"
    )


def _find_lag(front: Trace, ego: Trace, motions: Iterable[MotionCue]) -> Alignment | None:
    together = Alignment.line(front.times_s[-1], 1.0, 0.0)
    frame_s = min(frame_period_s(front.times_s), frame_period_s(ego.times_s))
    for motion in motions:
        # A Wi-Fi camera's usual lag is already too far off for a comparison to take hold.
        likely = Alignment.line(front.times_s[-1], 1.0, motion.best_shift_s(together))
        seen = found(motion, [likely], frame_s)
        seen = seen or confirmed(motion, likely, frame_s, TO_REFINE_SOUND)
        if seen and seen.share_near(together, MOST_LAG_S) > 0.9:
            return seen
    return None


def _lags_between_stalls(
    front: Trace, ego: Trace, openings: Floats, lip_offsets: Floats | None
) -> Alignment | None:
    """Stretches that show no lag of their own stay unpaired."""
    backs_s = [each.times_s[1:][np.diff(each.times_s) > STALL_S] for each in (front, ego)]
    edges_s = np.unique(np.concatenate([[0, np.inf], *backs_s]))
    whole = Alignment.line(front.times_s[-1], 1.0, np.nan)
    for start_s, end_s in pairwise(edges_s if len(edges_s) > 2 else ()):
        (own_front, rows), (own_ego, _) = (each.between(start_s, end_s) for each in (front, ego))
        if min(each.times_s.max(initial=0) for each in (own_front, own_ego)) < SENTENCE_S:
            continue
        own_offsets = None if lip_offsets is None else lip_offsets[rows]
        motions = create_motion_cues(own_front, own_ego, openings[rows], own_offsets)
        if seen := _find_lag(own_front, own_ego, motions):
            ticks_s = whole.ticks_s - start_s
            ego_s = seen.ego_s(ticks_s)
            inside = (np.minimum(ticks_s, ego_s) >= 0) & (ticks_s <= own_front.times_s[-1])
            inside &= ego_s <= own_ego.times_s[-1]
            whole.intercepts_s[inside] = (ego_s - ticks_s)[inside]
    return whole if np.isfinite(whole.intercepts_s).any() else None
