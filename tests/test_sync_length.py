"""Long takes, made of arrays: filming twenty minutes would take as long."""

import tracemalloc
from types import SimpleNamespace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from enface.take.sync.pairing import synchronise
from enface.take.trace import Trace

SILENT = SimpleNamespace(capture=None, has_sound=False)
DRIFT = 1.0002


def paired(minutes):
    """How far apart each pair truly is, and the most memory in use while pairing."""
    random = np.random.default_rng(0)
    true_s = np.arange(minutes * 6000) / 100
    face = gaussian_filter1d(random.normal(size=(len(true_s), 3)), 6, axis=0) / 10
    front_s, openings = true_s[::4], face[::4]
    # At 33 frames a second, 7.2 s late, and without half a second in the middle.
    taken = np.delete(np.arange(720, len(true_s), 3), np.arange(17) + minutes * 1000)
    cells = 128 + face[taken] @ random.normal(0, 300, (3, 192))
    thumbnails = random.normal(cells, 3).clip(0, 255).astype(np.uint8).reshape(-1, 12, 16)
    front = Trace(SILENT, front_s, np.zeros((len(front_s), 12, 16), np.uint8))
    ego = Trace(SILENT, np.arange(len(taken)) * 0.03 * DRIFT, thumbnails)
    tracemalloc.start()
    try:
        frames = synchronise(front, ego, openings).ego_frames
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    return np.abs(true_s[taken][frames] - front_s)[frames >= 0], peak


def test_twenty_minutes_stay_within_a_frame_in_memory_that_grows_with_the_length():
    (_, short_peak), (apart_s, long_peak) = paired(5), paired(20)
    assert len(apart_s) > 0.99 * 20 * 60 * 25
    assert apart_s.max() <= 0.04
    assert long_peak < 4.4 * short_peak
