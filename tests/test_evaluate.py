import numpy as np
import pytest

import enface
from enface.evaluation.metrics import Tally, Truth, agreement, ssim
from enface.face.pose import to_pixels
from enface.take.stored import Part


@pytest.fixture(scope="module")
def evaluation(avatar, take):
    return enface.evaluate(avatar, take, lpips=False)


def scored(take, change):
    """Four frames, dimmed so that nothing clips, against `change(number, rgb)` of them."""
    tally, frames = Tally(), np.arange(4)
    for number, front, points in zip(frames, take.front(frames), take.points(frames), strict=True):
        front[..., :3] //= 2
        truth = Truth(front, to_pixels(points, 192), np.full(3, number), follows_on=True)
        tally.add(change(number, truth.rgb), np.full(3, 0.5 * number), truth)
    return tally.scores()


def test_the_avatar_talks_and_beats_the_mean_face(evaluation, avatar, take):
    scores, frozen = evaluation.avatars[str(avatar.path)], evaluation.baselines["mean face"]
    assert evaluation.frames == len(take.frames_of(Part.TEST))
    assert scores.mouth.correlation > 0.8 and scores.mouth.slope > 0.5
    assert scores.face_error.mean < 0.95 * frozen.face_error.mean


def test_a_frozen_face_is_found_out(evaluation):
    assert abs(evaluation.baselines["mean face"].mouth.slope) < 0.15
    for name in ("nearest frame", "linear"):
        assert evaluation.baselines[name].mouth.correlation > 0.5


def test_the_truth_scores_perfectly(take):
    scores = scored(take, lambda _, rgb: rgb)
    assert (scores.error.mean, scores.face_error.mean, scores.flicker) == (0, 0, 0)
    assert (scores.ssim, scores.sharpness) == pytest.approx((1, 1))
    assert (scores.mouth.correlation, scores.mouth.slope) == pytest.approx((1, 0.5))


def test_a_steady_tint_is_error_but_no_flicker(take):
    scores = scored(take, lambda _, rgb: rgb + np.uint8([3, 4, 0]))
    assert (scores.error.mean, scores.error.std, scores.flicker) == pytest.approx((5, 0, 0))
    assert scores.psnr_db == pytest.approx(10 * np.log10(255**2 / (25 / 3)))


def test_a_tint_that_comes_and_goes_flickers(take):
    scores = scored(take, lambda number, rgb: rgb + np.uint8([6, 8, 0]) * np.uint8(number % 2))
    assert (scores.error.mean, scores.error.std, scores.flicker) == pytest.approx((5, 5, 10))


def test_face_error_ignores_the_shoulders(take):
    scores = scored(take, lambda _, rgb: np.vstack([rgb[:-8], rgb[-8:] + 50]))
    assert scores.error.mean > 3 and scores.face_error.mean == 0


def test_half_the_contrast_is_half_the_sharpness(take):
    assert scored(take, lambda _, rgb: rgb // 2).sharpness == pytest.approx(0.5, abs=0.05)


def test_ssim_of_flat_pictures_is_their_brightness_term():
    dim, bright = (np.full((32, 32, 3), level, np.uint8) for level in (50, 100))
    assert ssim(dim, bright) == pytest.approx((10_000 + 6.5025) / (12_500 + 6.5025), abs=1e-3)


def test_agreement_where_one_side_never_moves():
    moving, still = np.arange(5.0), np.ones(5)
    assert agreement(moving, still).correlation == 0
    assert agreement(still, moving).correlation is None
