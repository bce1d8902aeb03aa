import numpy as np
import pytest

from enface.evaluation.consistency import Count, Track, judged
from enface.face.boundaries import landmarks
from enface.face.crowd import Crowd

MEAN_FACE = Crowd.load().mean_face
FRAMES = np.arange(100)
SPEECH = 0.1 * np.sin(FRAMES / 5).clip(0)


def track(lips=SPEECH, blinks=(10, 50, 90), yaw=0.0, width=1.0):
    marks = np.tile(landmarks(MEAN_FACE)[:, :2] * (width, 1), (len(FRAMES), 1, 1))
    marks[:, 93:96, 1] = marks[:, 91:88:-1, 1] + np.reshape(lips, (-1, 1))
    for frame in blinks:
        marks[frame, [61, 62, 63, 69, 70, 71]] = marks[frame, [67, 66, 65, 75, 74, 73]]
    return Track(MEAN_FACE, list(marks), [np.array([yaw, 0, 0])] * len(FRAMES))


def test_a_perfect_copy_on_the_targets_face():
    result = judged(track(width=1.1), track(), MEAN_FACE)
    lips = result.actions["lips"]
    assert (lips.correlation, lips.slope) == pytest.approx((1, 1))
    assert (result.blinks, result.added_blinks) == (Count(kept=3, of=3), 0)
    assert result.closed_mouth.kept == result.closed_mouth.of == (SPEECH < 0.015).sum()
    assert result.pose_error_deg < 0.01
    assert result.shape_distance < 0.2 < 3 < result.source_shape_distance


def test_each_fault_shows_in_its_own_measure():
    result = judged(track(), track(0.05, blinks=(11, 30, 53), yaw=4, width=1.1), MEAN_FACE)
    assert result.actions["lips"].correlation == 0
    assert (result.blinks, result.added_blinks) == (Count(kept=1, of=3), 2)
    assert result.closed_mouth.kept == 0
    assert result.pose_error_deg == pytest.approx(4, abs=0.01) and result.shape_distance > 3


@pytest.mark.parametrize("lost", [20, 100])
def test_a_result_with_no_face_counts_against_it(lost):
    shown = track()
    shown.marks[:lost] = [np.full((98, 2), np.nan)] * lost
    shown.angles[:lost] = [np.full(3, np.nan)] * lost
    result = judged(track(), shown, MEAN_FACE)
    assert result.faces == Count(kept=100 - lost, of=100)
    assert result.blinks.kept < 3 and result.closed_mouth.kept < result.closed_mouth.of
    assert (result.shape_distance is None) == (lost == 100)
