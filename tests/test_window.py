"""What the paper's generator is shown, in training and afterwards."""

import cv2
import numpy as np
import pytest
import torch

from enface import Status
from enface.avatar.conditioning import PosedFace
from enface.avatar.manifest import Window
from enface.avatar.window import window_rows
from enface.face.points import openings
from enface.face.pose import REST_POSE, fit_pose, to_picture_units
from enface.face.tracker import FaceTracker
from enface.take.stored import Part

WINDOW = Window(size=128, frames=11, conditioning="face")


@pytest.mark.parametrize(
    ("rate", "steps_back"),
    [
        (24, [10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0]),
        (25, [10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0]),
        (30, [12, 11, 10, 9, 7, 6, 5, 4, 2, 1, 0]),
        (48, [20, 18, 16, 14, 12, 10, 8, 6, 4, 2, 0]),
        (12, [5, 4, 4, 3, 3, 2, 2, 1, 1, 0, 0]),
    ],
)
@pytest.mark.parametrize("start_s", [0, 1.8e9])
def test_any_rate_is_resampled_to_24(rate, steps_back, start_s):
    assert list(49 - window_rows(start_s + np.arange(50) / rate, WINDOW)) == steps_back


def test_the_first_frame_fills_a_new_window():
    assert list(window_rows(np.arange(3) / 24, WINDOW)) == [0] * 9 + [1, 2]


def test_windows_hold_their_own_parts_frames_in_order(paper_avatars, take):
    run = paper_avatars["egocentric"].run
    for windows, part in ((run.training, Part.TRAIN), (run.validation, Part.VALIDATION)):
        frames = take.frames_of(part)
        held = frames[windows.rows]
        assert np.array_equal(held[:, -1], frames)
        assert set(np.diff(held).ravel()) == {0, 1}
        assert (take.runs[held] == take.runs[frames, None]).all()
        truth = windows.read(np.array([20]))[1].reshape(11, 3, 128, 128).transpose(0, 2, 3, 1)
        for ours, front in zip(truth, take.front(held[20]), strict=True):
            assert np.array_equal(
                ours, cv2.resize(front, (128, 128), interpolation=cv2.INTER_AREA)[..., :3]
            )


def test_an_epoch_shows_each_window_once(paper_run):
    learner, shown = paper_run(frames=9, batch=2).learner, []
    for _ in range(9):
        shown += list(learner.next_windows())
        learner.step(0)
    assert sorted(shown[:9]) == sorted(shown[9:]) == list(range(9))
    assert shown[:9] != shown[9:]


def played(avatar, take, frames, times_s):
    animator = avatar.animator(label=False)
    poses = take.poses[frames] if avatar.takes_pose else [None] * len(frames)
    return np.array(
        [animator.step(*step) for step in zip(take.ego(frames), times_s, poses, strict=True)], int
    )


@pytest.mark.parametrize("recipe", ["egocentric", "pix2pix"])
def test_the_animator_draws_the_last_frame_of_trainings_window(paper_avatars, take, recipe):
    trained, frames = paper_avatars[recipe], take.frames_of(Part.VALIDATION)[:20]
    shown = played(trained.avatar, take, frames, take.times_s[frames])
    inputs = torch.from_numpy(trained.run.validation.read(np.arange(20))[0]) / 127.5 - 1
    expected = (trained.run.learner.generator(inputs)[:, -3:].movedim(1, -1).numpy() + 1) * 127.5
    assert np.abs(shown - expected).mean() < 0.3


def test_a_camera_twice_as_fast_gives_the_same_picture(paper_avatars, take):
    avatar, frames = paper_avatars["egocentric"].avatar, np.arange(100, 145, 3)
    usual = played(avatar, take, frames, np.arange(15) / 24)
    doubled = played(avatar, take, frames.repeat(2), np.arange(30) / 48)
    assert np.array_equal(usual, doubled[1::2])
    assert not np.array_equal(usual[-1], played(avatar, take, frames, np.arange(15) / 48)[-1])


def test_a_lost_camera_leaves_nothing_of_what_it_saw(paper_avatars, take):
    avatar, ends = paper_avatars["egocentric"].avatar, []
    for ego in take.ego(np.array([10, 400])):
        animator = avatar.animator("still")
        animator.step(ego, 0)
        ends.append([animator.step(None, tick / 10) for tick in range(1, 20)][-1])
    assert animator.status == Status.CAMERA_LOST
    assert np.array_equal(*ends) and ends[0].std() > 10


def test_the_rendered_face_is_neutral_and_at_the_pose(paper_avatars, take):
    albedo = cv2.resize(paper_avatars["egocentric"].avatar.person().arrays.texture, (256, 256))
    face, found = PosedFace("face", take.neutral, albedo), []
    for pose in (REST_POSE, np.float32([12, 0, -8, 0.1, 0, 0])):
        picture = face.draw(pose)
        assert not picture[:20].any() and not picture[-20:].any()
        points = to_picture_units(FaceTracker().track(picture), 0, 0, 256)
        assert openings(points)[0] < np.quantile(openings(take.points(np.arange(750)))[:, 0], 0.4)
        found.append(fit_pose(points[None], take.neutral)[0])
    assert (found[1] - found[0])[:3] == pytest.approx([12, 0, -8], abs=4)
    assert (found[1] - found[0])[3] == pytest.approx(0.1, abs=0.03)
