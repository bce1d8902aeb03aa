"""Synchronising by the face's motion, on takes made of arrays with random clocks and faults."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from enface import EnfaceError
from enface.take.sync.pairing import synchronise
from enface.take.trace import Trace
from tests.test_sync_length import SILENT

TICK_S, FRONT_RATE = 0.002, 25


def acted(random):
    """A function from true times (N,) to a face's openings (N, 3)."""
    face = gaussian_filter1d(random.normal(size=(50_000, 3)), 30, axis=0) / 5
    return lambda true_s: face[np.rint(true_s / TICK_S).astype(int)]


def filmed(random, front_face, ego_face):
    """What `synchronise` takes, and the true times of both cameras' frames."""
    rate = random.choice([15, 24, 30, 50, 60])
    front_s, ego_s = (
        random.uniform(0, 8) + np.arange(0, random.uniform(25, 40), 1 / each)
        for each in (FRONT_RATE, rate)
    )
    file_s = (ego_s - ego_s[0]) * random.uniform(0.997, 1.003)
    gap_s = random.uniform(10, 20)
    kept = (ego_s < gap_s) | (ego_s >= gap_s + random.choice([0, 0.2, 1]))
    # Its stamps show the gap, or it only counts its frames.
    ego_s, file_s = ego_s[kept], file_s[kept] if random.random() < 0.5 else file_s[: kept.sum()]
    cells = 128 + ego_face(ego_s) @ random.normal(0, 300, (3, 192))
    thumbnails = random.normal(cells, 3).clip(0, 255).astype(np.uint8).reshape(-1, 12, 16)
    openings, lost = front_face(front_s), random.integers(len(front_s))
    openings[lost : lost + random.integers(30)] = np.nan
    front = Trace(SILENT, front_s - front_s[0], np.zeros((len(front_s), 12, 16), np.uint8))
    return (front, Trace(SILENT, file_s, thumbnails), openings), front_s, ego_s, rate


@pytest.mark.parametrize("seed", range(12))
def test_most_frames_are_paired_and_none_wrongly(seed):
    face = acted(random := np.random.default_rng(seed))
    given, front_s, ego_s, rate = filmed(random, face, face)
    frames = synchronise(*given).ego_frames
    shared = np.abs(ego_s - front_s[:, None]).min(1) < 0.51 / rate
    assert np.abs(ego_s[frames] - front_s)[frames >= 0].max() <= 1 / min(rate, FRONT_RATE)
    assert (frames >= 0)[shared].mean() > 0.7
    assert (np.diff(frames[frames >= 0]) >= 0).all()


@pytest.mark.parametrize("seed", range(3))
def test_two_performances_are_never_paired(seed):
    random = np.random.default_rng(seed)
    with pytest.raises(EnfaceError, match="same take"):
        synchronise(*filmed(random, acted(random), acted(random))[0])
