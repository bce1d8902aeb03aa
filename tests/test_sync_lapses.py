"""Stretches with a large regression residual: paired if their timing is right, and else not."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

import enface
from enface.media.reading import Video
from enface.take.scan import scan_ego, scan_front
from enface.take.sync.pairing import synchronise
from enface.take.trace import Trace
from tests.test_sync_length import SILENT

RATE = 25
STRETCH = slice(40 * RATE, 49 * RATE)


def generate_openings(seed):
    noise = np.random.default_rng(seed).normal(size=(80 * RATE, 3))
    return gaussian_filter1d(noise, 1.5, axis=0) / 20


def pair_frames(edit_stretch):
    """Return the ego frames, where the ego view shows `edit_stretch(openings[STRETCH])`."""
    random, openings = np.random.default_rng(0), generate_openings(1)
    ego_openings = openings.copy()
    ego_openings[STRETCH] = edit_stretch(openings[STRETCH])
    cells = 128 + ego_openings @ random.normal(0, 200, (3, 192))
    thumbnails = random.normal(cells, 1).clip(0, 255).astype(np.uint8).reshape(-1, 12, 16)
    times_s = np.arange(len(openings)) / RATE
    front = Trace(SILENT, times_s, np.zeros_like(thumbnails))
    return synchronise(front, Trace(SILENT, times_s, thumbnails), openings).ego_frames


def test_a_stretch_with_another_amplitude_stays_paired():
    frames = pair_frames(lambda openings: 0.1 * openings)
    np.testing.assert_array_equal(frames, np.arange(len(frames)))


def test_a_frozen_stretch_is_unpaired():
    assert (pair_frames(lambda openings: openings[0])[STRETCH] == -1).all()


def test_a_stretch_of_another_performance_is_unpaired():
    assert (pair_frames(lambda _: generate_openings(2)[STRETCH])[STRETCH] == -1).all()


def test_a_delayed_stretch_with_another_amplitude_is_not_paired_at_lag_zero():
    frames = pair_frames(lambda openings: 0.1 * np.roll(openings, 3, axis=0))
    assert (frames != np.arange(len(frames)))[STRETCH].all()


def test_real_grimaces_and_bows_stay_paired(real_footage, tmp_path):
    source = real_footage / "home-webcam" / "speech.mp4"
    footage = enface.simulate(tmp_path / "footage", clips=source, ego_size=(320, 240))
    front = scan_front(Video.open(footage.front), tmp_path)
    ego = scan_ego(Video.open(footage.ego), tmp_path)
    frames = synchronise(front.trace, ego, front.openings, points=front.points).ego_frames
    assert (frames >= 0).mean() > 0.97
    assert np.abs(frames - np.arange(len(frames)))[frames >= 0].max() <= 1
