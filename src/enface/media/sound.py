"""Decoded sound, laid on the picture's clock."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import itemgetter

import av
import numpy as np

from enface.arrays import Floats
from enface.media.filtering import filtered
from enface.media.limits import MOST_HOURS
from enface.media.timing import LEAP_S


def gapless(
    blocks: Iterable[av.AudioFrame], start_s: float, rate_hz: int, channels: int
) -> Iterator[Floats]:
    """Blocks (channels, samples) from `start_s` on, with silence wherever the file has none."""
    layout = {1: "mono", 2: "stereo"}[channels]
    done = 0  # samples
    for _, numbered in groupby(_in_runs(blocks), itemgetter(0)):
        run = map(itemgetter(1), numbered)
        first = next(run)
        late_s = (first.time or 0.0) - start_s - done / rate_hz
        if done and late_s < -LEAP_S:
            start_s += late_s
        if late_s + done / rate_hz > MOST_HOURS * 3600:
            return
        for _ in range(int(late_s)):  # the resampler would hold all of a long silence at once
            done += rate_hz
            yield np.zeros((channels, rate_hz), np.float32)
        filters = [
            ("asetpts", f"PTS-({start_s + done / rate_hz})/TB"),
            ("aresample", f"{rate_hz}:async=1:min_hard_comp=0.01:first_pts=0"),
            ("aformat", f"sample_fmts=fltp:channel_layouts={layout}"),
        ]
        for block in filtered(chain([first], run), filters):
            done += block.samples
            yield block.to_ndarray()


def _in_runs(blocks: Iterable[av.AudioFrame]) -> Iterator[tuple[object, av.AudioFrame]]:
    """Each with a key, which changes with the sound's format and at each leap in time."""
    leaps, end_s = 0, 0.0
    for block in blocks:
        time_s = end_s if block.time is None else block.time
        leaps += abs(time_s - end_s) > LEAP_S
        end_s = time_s + block.samples / block.sample_rate
        yield (leaps, block.sample_rate, block.format.name, block.layout.name), block
