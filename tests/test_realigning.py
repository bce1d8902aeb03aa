from itertools import islice

import cv2
import numpy as np
import pytest

import enface
from enface import Status
from enface.avatar.realigning import Realigner
from enface.manifests import EgoView, Orientation
from enface.media.pictures import square_of
from enface.media.reading import Video
from tests.test_sync_mouth_camera import draw_mouth_view, generate_expressions

MOUTH_CROPS = [(0.0, 0.2, 0.8), (0.1, 0.2, 0.7), (0.05, 0.3, 0.66)]


@pytest.fixture(scope="module")
def views(footage):
    return [rgb for _, rgb in islice(Video.open(footage.ego).frames(), 0, 300, 4)]


def moved(rgb, right=0.0, down=0.0, turn_deg=0.0, zoom=1.0):
    """By shares of its height."""
    height, width = rgb.shape[:2]
    warp = cv2.getRotationMatrix2D((width / 2, height / 2), turn_deg, zoom)
    warp[:, 2] += (right * height, down * height)
    return cv2.warpAffine(rgb, warp, (width, height), borderValue=(90, 100, 100))


def codes(avatar, views):
    driver = avatar.ego_driver()
    return np.array([driver.read(rgb, number / 25).code for number, rgb in enumerate(views)])


@pytest.mark.parametrize(
    "slip",
    [{"right": 0.25}, {"right": -0.2, "down": 0.08}, {"turn_deg": 25}, {"zoom": 0.8, "right": 0.2}],
)
def test_reads_the_same_expressions_from_the_first_frame_of_another_wearing(avatar, views, slip):
    usual, again = codes(avatar, views), codes(avatar, [moved(rgb, **slip) for rgb in views])
    assert ((again - usual) ** 2).mean() < 0.15 * usual.var(0).mean()


def test_catches_up_within_two_seconds_when_the_glasses_are_knocked(avatar, views):
    knocked = [moved(rgb, right=0.25 * (number >= 10)) for number, rgb in enumerate(views)]
    usual = codes(avatar, views)
    assert ((codes(avatar, knocked) - usual)[60:] ** 2).mean() < 0.1 * usual.var(0).mean()


@pytest.mark.parametrize(
    ("slip", "status"),
    [
        ({"down": 0.27}, Status.AIM_DOWN),
        ({"down": -0.25}, Status.AIM_UP),
        ({"right": 0.42}, Status.AIM_RIGHT),
        ({"right": -0.46}, Status.AIM_LEFT),
        ({"right": 0.6}, Status.AIM_RIGHT),
        ({"right": -0.6}, Status.AIM_LEFT),
    ],
)
def test_says_which_way_to_aim_until_the_face_is_back(avatar, views, slip, status):
    animator = avatar.animator()
    for number, rgb in enumerate(views[:50]):
        animator.step(moved(rgb, **slip) if number < 25 else rgb, number / 25)
        if number == 24:
            assert animator.status is status
    assert animator.status is Status.LIVE


def test_advice_turns_round_when_the_wearer_overshoots(avatar, views):
    animator = avatar.animator()
    for number, rgb in enumerate(views):
        animator.step(moved(rgb, right=0.42 if number < 25 else -0.6), number / 25)
    assert animator.status is Status.AIM_LEFT


def test_render_says_so_too(avatar, footage, excerpt, tmp_path, caplog):
    enface.render(
        avatar, excerpt(footage.ego, 9, lambda _, rgb: moved(rgb, down=0.27)), tmp_path / "a.mp4"
    )
    assert "In 9 of 9 frames" in caplog.text and "further down" in caplog.text


def collect_advice(training_views, crop, views, rate):
    """Return the advice after each of `views`, for an avatar trained on `training_views`."""
    height, width = views[0].shape[:2]
    view = EgoView(camera_size=(width, height), crop=crop, orientation=Orientation())
    mean_crop = np.mean([square_of(rgb, crop, 128) for rgb in training_views], axis=0)
    realigner, advice = Realigner(view, mean_crop.astype(np.uint8)), []
    for index, rgb in enumerate(views):
        realigner.crop(rgb, 128, index / rate)
        advice.append(realigner.advice)
    return advice


@pytest.mark.parametrize("crop", MOUTH_CROPS)
def test_a_wide_open_mouth_gets_no_advice(crop):
    closed = [draw_mouth_view(row * [0, 1, 1, 1]) for row in generate_expressions(0)[::20]]
    for jaw in (0.5, 1, 1.5, 2):
        rgb = draw_mouth_view([jaw, 0, 0, 0], cheek_motion=0.06)
        rgb[90:110, :20] = rgb[90:110, -20:] = 230  # lamps at the picture's edges
        assert collect_advice(closed, crop, [rgb], 10) == [None]


@pytest.fixture(scope="module")
def headset_views(real_footage):
    """Every sixth frame of one wearing, and all frames of another, at 10 frames a second."""
    directory = real_footage / "headset-mouth-camera"
    return [
        [rgb for _, rgb in islice(Video.open(directory / name).frames(), 0, None, stride)]
        for name, stride in (("mouth.mp4", 6), ("mouth-other-day.mp4", 1))
    ]


@pytest.mark.parametrize("crop", MOUTH_CROPS)
def test_a_real_wide_open_mouth_gets_no_advice(headset_views, crop):
    training_views, other_day = headset_views
    assert set(collect_advice(training_views, crop, other_day, 10)) == {None}


@pytest.mark.parametrize(
    ("shift", "status"),
    [
        ((0.42, 0), Status.AIM_RIGHT),
        ((-0.42, 0), Status.AIM_LEFT),
        ((0, 0.35), Status.AIM_DOWN),
        ((0, -0.42), Status.AIM_UP),
    ],
)
def test_a_real_mouth_that_leaves_the_picture_gets_advice(headset_views, shift, status):
    training_views, other_day = headset_views
    warp = np.column_stack([np.eye(2), np.multiply(shift, 384)])
    views = [cv2.warpAffine(rgb, warp, (400, 384), borderValue=(20, 20, 20)) for rgb in other_day]
    advice = collect_advice(training_views, MOUTH_CROPS[0], views, 10)
    assert set(advice) <= {status, None}
    assert advice.count(status) > len(advice) / 2
