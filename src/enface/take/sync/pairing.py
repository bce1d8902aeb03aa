"""Which ego frame belongs to each frontal frame."""

from dataclasses import dataclass

import numpy as np

from enface.arrays import Floats, Integers
from enface.errors import EnfaceError
from enface.take.rows import Rows
from enface.take.sync.alignment import MIN_OVERLAP_S, Alignment
from enface.take.sync.deciding import align
from enface.take.sync.lag import align_on_one_clock
from enface.take.sync.lip_shape import measure_lip_offsets
from enface.take.trace import Trace


@dataclass(frozen=True)
class Pairing:
    ego_frames: Integers  # (N_front,): the nearest in true time, or -1 where there is none
    method: str  # "flash", "sound", "motion", "clock" or "given"
    offset_s: float  # how much later the ego recording started; negative if earlier
    rate_ratio: float  # ego file seconds per frontal second


def synchronise(
    front: Trace,
    ego: Trace,
    openings: Floats,
    offset_s: float | None = None,
    points: Rows | Floats | None = None,
) -> Pairing:
    """Pair the frames, or refuse. `openings` is (N_front, 3), NaN where there was no face.

    `points` is the frontal landmarks, (N_front, 478, 3). With them, the shape of the lips is
    compared if the openings do not match. Rows whose `openings` are NaN are ignored.
    """
    if offset_s is not None:
        line = Alignment.line(front.times_s[-1], 1.0, -offset_s)
        frames = line.ego_frames(front.times_s, ego.times_s)
        if (frames < 0).all():
            raise EnfaceError(
                f"the recordings do not overlap at --offset {offset_s:g}; "
                "give the seconds by which the ego recording started later"
            )
        return Pairing(frames, "given", offset_s, 1.0)
    _check_overlap(min(front.times_s[-1], ego.times_s[-1]))
    clocks = {trace.video.capture and trace.video.capture.clock for trace in (front, ego)}
    on_one_clock = len(clocks) == 1 and None not in clocks
    lip_offsets = None
    if points is not None:
        lip_offsets = measure_lip_offsets(points)
        lip_offsets[np.isnan(openings[:, 0])] = np.nan
    find_alignment = align_on_one_clock if on_one_clock else align
    method, alignment = find_alignment(front, ego, openings, lip_offsets)
    frames = alignment.ego_frames(front.times_s, ego.times_s)
    _check_overlap(front.times_s[-1] * (frames >= 0).mean())
    return Pairing(frames, method, alignment.offset_s, alignment.rate)


def _check_overlap(overlap_s: float) -> None:
    if overlap_s < MIN_OVERLAP_S:
        raise EnfaceError(
            f"the recordings overlap by {overlap_s:.1f} s at most, too little to synchronise; "
            "record for longer, or give --offset"
        )
