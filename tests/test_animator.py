import subprocess
import sys

import cv2
import numpy as np
import pytest

from enface import EnfaceError, Status
from enface.face.pose import fit_pose, to_picture_units
from enface.face.tracker import FaceTracker
from enface.media.pictures import remapped, write_picture

GLOW = np.linspace(10, 60, 320)[:, None]
COVERED = np.random.default_rng(0).normal(GLOW, 3, (240, 320, 3)).clip(0).astype(np.uint8)


@pytest.fixture(scope="module")
def camera(take):
    return take.ego(np.array([100]))[0]


def distance(one, other):
    return np.abs(one.astype(int) - other).mean()


def test_the_cameras_resolution_and_exposure_do_not_matter(avatar, camera):
    animator = avatar.animator("still")
    usual = animator.step(camera, 0)
    assert (usual.dtype, usual.shape) == (np.uint8, (192, 192, 3))
    for seen in (cv2.resize(camera, (1280, 960)), (camera * 0.6).astype(np.uint8)):
        assert distance(animator.step(seen, 0), usual) < 0.2


def test_a_face_in_a_dark_room_is_not_blank(avatar, camera):
    animator = avatar.animator()
    animator.step(camera // 6, 0)
    assert animator.status == Status.LIVE


def test_poses_count_from_the_first_step_on_any_clock(avatar, camera, tmp_path):
    (tmp_path / "poses.csv").write_text("time_s,yaw\n0,-10\n2,10\n")
    early, late = (avatar.animator(tmp_path / "poses.csv") for _ in range(2))
    for time_s in (0, 1, 2):
        assert np.array_equal(early.step(camera, time_s), late.step(camera, 1.8e9 + time_s))


def test_takes_views_into_other_arrays(avatar, camera):
    animator = avatar.animator("still")
    swapped = np.ascontiguousarray(camera[..., ::-1])
    assert np.array_equal(animator.step(swapped[..., ::-1], 0), animator.step(camera, 0))


def test_a_natural_head_moves_and_a_still_one_does_not(avatar, camera):
    natural, still = avatar.animator("natural"), avatar.animator("still")
    assert np.array_equal(still.step(camera, 0), still.step(camera, 7))
    first = natural.step(camera, 0)
    assert max(distance(first, natural.step(camera, time_s)) for time_s in range(1, 8)) > 1


def test_hair_and_shoulders_keep_still_while_the_face_talks(avatar, take):
    animator = avatar.animator("still")
    pictures = np.array([animator.step(view, 0) for view in take.ego(np.arange(0, 750, 10))])
    changed_rows = np.flatnonzero(np.ptp(pictures, axis=0).any((1, 2)))
    assert 35 < changed_rows[0] < 75 and 120 < changed_rows[-1] < 170


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_the_head_turns_as_told(avatar, camera, axis):
    seen = []
    for angle in (-5, 5):
        picture = avatar.animator().step(camera, 0, np.eye(3)[axis] * angle)
        points = to_picture_units(FaceTracker().track(picture), 0, 0, avatar.size)
        seen.append(fit_pose(points[None], avatar.person().arrays.neutral)[0, axis])
    assert seen[1] - seen[0] == pytest.approx(10, abs=5)


@pytest.mark.parametrize(
    ("given", "status"),
    [(None, Status.CAMERA_LOST), (COVERED, Status.CAMERA_BLANK)],
)
def test_without_a_picture_the_face_eases_to_rest(avatar, take, given, status):
    rest = avatar.animator("still").step(None, 0)
    animator, idle = avatar.animator("still"), avatar.animator("still")
    idle.step(None, 0)
    assert animator.status == Status.WAITING
    views = take.ego(np.arange(0, 750, 10))
    widest = max(views, key=lambda view: distance(animator.step(view, 0), rest))
    gaps = [distance(animator.step(widest, 0), rest)]
    assert animator.status == Status.LIVE
    gaps += [distance(animator.step(given, t), idle.step(None, t)) for t in (0.04, 0.2, 3)]
    assert animator.status == status
    assert gaps[0] > gaps[1] > gaps[2] > gaps[3]
    assert gaps[1] > gaps[0] / 2 and gaps[3] < 0.01


def test_backgrounds(avatar, camera, tmp_path):
    def corner(background):
        picture = avatar.animator("still", background).step(camera, 0)
        return np.median(picture[:20, -20:], (0, 1))

    room = np.full((90, 400, 3), (200, 40, 10), np.uint8)
    write_picture(tmp_path / "my room.png", room)
    for background in ("#c8280a", (200, 40, 10), room, tmp_path / "my room.png"):
        assert corner(background) == pytest.approx([200, 40, 10], abs=1)
    for wrong in ("no such colour", (300, 0, 0), (0.5, 0.5, 0.5)):
        with pytest.raises(EnfaceError, match="background"):
            corner(wrong)


def test_a_transparent_picture_composites_to_the_opaque_one(avatar, camera):
    rgba = avatar.animator("still", None).step(camera, 0).astype(float)
    alpha = rgba[..., 3:] / 255
    assert alpha.min() == 0 and alpha.max() == 1
    for level in (0, 255):
        opaque = avatar.animator("still", (level,) * 3).step(camera, 0)
        gaps = np.abs(rgba[..., :3] * alpha + level * (1 - alpha) - opaque)
        assert np.quantile(gaps, 0.998) <= 2  # a stray faint pixel is brighter than alpha can hold


def test_the_label_is_small_and_in_a_corner(avatar, camera):
    labelled = avatar.animator("still").step(camera, 0)
    rows, columns = (
        (labelled != avatar.animator("still", label=False).step(camera, 0)).any(2).nonzero()
    )
    assert rows.max() < 20 and 30 < columns.max() < 80
    assert labelled[rows, columns].max() > 200


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((np.zeros((240, 320, 3)), 0), "uint8"),
        ((np.zeros((240, 320), np.uint8), 0), "RGB"),
        ((np.zeros((320, 240, 3), np.uint8), 0), "same way up"),
        ((None, float("nan")), "time_s"),
        ((None, 0, (1, 2)), "yaw, pitch and roll"),
    ],
)
def test_refuses_bad_arguments(avatar, arguments, cause):
    with pytest.raises(EnfaceError, match=cause):
        avatar.animator().step(*arguments)


def test_sampling_a_picture_at_its_own_pixels_changes_nothing(camera):
    places = np.dstack(np.meshgrid(np.arange(320), np.arange(240))).astype(np.float32)
    assert np.array_equal(remapped(camera, places), camera)


def test_rendering_never_imports_torch(avatar, short_ego, tmp_path):
    program = "import sys, enface; enface.render(*sys.argv[1:]); print('torch' in sys.modules)"
    words = [sys.executable, "-c", program, avatar.path, short_ego, tmp_path / "out.mp4"]
    assert subprocess.check_output(words, text=True) == "False\n"
