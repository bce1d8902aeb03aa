"""Which frames become plates, and how they are played."""

import shutil

import cv2
import numpy as np
import pytest

import enface
from benchmarks.webcam import compute_join_ratio, find_longest_repeat
from enface import EnfaceError, Take
from enface.face.points import openings
from enface.face.tracker import FaceTracker
from enface.inference.plate.player import PlatePlayer
from enface.take.stored import Part
from enface.take.streams import write_stream
from enface.training.recipes.fast import plate_encoding
from enface.training.recipes.fast.motion_graph import build_edges


def get_plate_frames(take):
    return np.unique(np.concatenate([edge.frames for edge in build_edges(take)]))


def copy_with_poses(take, directory, poses):
    np.save(shutil.copytree(take.path, directory) / "poses.npy", poses.astype(np.float32))
    return Take.open(directory)


@pytest.fixture(scope="module")
def plate_frames(take):
    return get_plate_frames(take)


def test_plates_are_training_frames_near_the_rest_pose(take, plate_frames, recipe):
    assert np.isin(plate_frames, take.frames_of(Part.TRAIN)).all()
    assert np.linalg.norm(take.poses[:, :3], axis=1).max() > 20
    assert np.linalg.norm(recipe.contents.graph.poses[:, :3], axis=1).max() < 12


@pytest.mark.parametrize(
    "offset", [(0, -25, 0, 0, 0, 0), (0, 0, 0, 0.7, 0, 0)], ids=["bow", "lean"]
)
def test_a_bow_or_a_lean_is_not_played(take, plate_frames, tmp_path, offset):
    poses, moved = take.poses.copy(), plate_frames[:20]
    poses[moved] += offset
    assert not np.isin(moved, get_plate_frames(copy_with_poses(take, tmp_path / "t", poses))).any()


def test_a_hand_is_not_played(take, plate_frames, tmp_path):
    directory, raised = shutil.copytree(take.path, tmp_path / "take"), plate_frames[5:15]
    for name, color in (("foreground", (215, 160, 135)), ("alpha", 255)):
        with write_stream(directory, name, take.geometry.size, take.manifest.rate) as encoder:
            for index, image in enumerate(take.iterate_frames(name, np.arange(750))):
                hand = cv2.ellipse(image.copy(), (85, 215), (18, 32), 0, 0, 360, color, -1)
                encoder.write(hand if index in raised else image)
    assert not np.isin(raised, get_plate_frames(Take.open(directory))).any()


def test_a_screen_in_a_kept_room_is_no_intrusion_and_a_visitor_is(room_take, tmp_path):
    directory, expected = (
        shutil.copytree(room_take.path, tmp_path / "t"),
        get_plate_frames(room_take),
    )
    frames, rng = np.arange(room_take.manifest.frames), np.random.default_rng(0)

    def get_frames_with(color_at):
        with write_stream(directory, "recorded", room_take.geometry.size, 25) as encoder:
            for index, image in enumerate(room_take.iterate_frames("recorded", frames)):
                image[20:90, 5:60] = color_at(index)
                encoder.write(image)
        return get_plate_frames(Take.open(directory))

    assert len(get_frames_with(lambda _: rng.integers(256, size=3))) > 10
    visit = expected[3:6]
    assert not np.isin(visit, get_frames_with(lambda index: 250 * (index in visit))).any()


def test_a_recording_with_no_calm_stretch_gets_one_line(take, tmp_path):
    shaking = np.zeros((750, 6))
    shaking[:, 0] = 25 * np.sin(np.arange(750) / 3)
    restless = copy_with_poses(take, tmp_path / "take", shaking)
    with pytest.raises(EnfaceError, match=r"^[^\n]*no calm stretch[^\n]*20 seconds[^\n]*$"):
        enface.train(restless, tmp_path / "me.avatar")
    assert [path.name for path in tmp_path.iterdir()] == ["take"]


def test_no_join_changes_more_pixels_than_the_recording_does(recipe):
    assert recipe.contents.graph.clips[:, 3].any()
    assert compute_join_ratio(recipe.contents) <= 1.1


@pytest.mark.parametrize("edge_count", [None, 3], ids=["trained", "smallest"])
def test_playback_is_continuous_and_is_no_loop(recipe, edge_count):
    clips = recipe.contents.graph.clips
    if edge_count:
        clips = np.array([(9, *(k, k + 1)[::d], 0) for k in range(edge_count) for d in (1, -1)])
    player, owners = PlatePlayer(clips, 25), np.arange(len(clips)).repeat(clips[:, 0])
    order = np.array([player.advance(1 / 25, False) for _ in range(120 * 25)])
    assert find_longest_repeat(order) < 20 * 25
    assert len(set(owners[order] // 2)) > 0.8 * len(clips) / 2
    changes = np.flatnonzero(np.diff(owners[order]))
    assert np.array_equal(clips[owners[order[changes]], 2], clips[owners[order[changes + 1]], 1])
    assert (np.delete(np.diff(order), changes) == 1).all()


def test_a_commanded_pose_returns_to_the_calmest_clip(recipe):
    clips = recipe.contents.graph.clips
    player, base_count = PlatePlayer(clips, 25), clips[:2, 0].sum()
    while player.advance(0.2, False) < base_count:
        pass
    player.advance(10, True)
    assert max(player.advance(0.04, True) for _ in range(200)) < base_count


def test_plates_are_encoded_more_coarsely_to_fit_their_limit(take, recipe, monkeypatch):
    limit = sum(len(content) for content, _ in recipe.contents.streams.values()) - 1
    monkeypatch.setattr(plate_encoding, "MAX_VIDEO_BYTES", limit)
    streams = plate_encoding.encode_streams(take, build_edges(take), 25)
    assert limit / 3 < sum(len(content) for content, _ in streams.values()) <= limit


@pytest.mark.parametrize("pose", ["natural", "still"])
def test_without_a_camera_the_avatar_blinks_and_breathes(avatar, pose):
    animator, tracker = avatar.animator(pose, frame=(400, 300)), FaceTracker()
    images = np.array([animator.step(None, k / 25) for k in range(13 * 25)])
    lids = np.array([openings(tracker.track(image))[1:].mean() for image in images])
    is_closed = lids < 0.6 * np.median(lids)
    assert (np.diff(is_closed.astype(int)) == 1).sum() == 3 and is_closed.mean() < 0.08
    assert np.ptp(images[:, -30:], axis=0).max() > 10


def test_a_restyled_stream_does_not_jump(avatar):
    previous, reference, restyled = (avatar.animator() for _ in range(3))
    for animator in (previous, reference):
        animator.step(None, 0), animator.step(None, 1.2)
    restyled.continue_from(previous)
    assert np.array_equal(restyled.step(None, 1.24), reference.step(None, 1.24))


def test_a_file_with_another_framing_gives_no_plates(footage, excerpt, tmp_path):
    closer = excerpt(footage.front, 100, lambda _, rgb: cv2.resize(rgb[30:270, 40:360], (640, 480)))
    take = enface.prepare([excerpt(footage.front, 60), closer], output=tmp_path / "take")
    assert take.manifest.resampled == [(60, 160)] and get_plate_frames(take).max() < 60


def test_a_head_sensor_takes_over_and_lets_go_without_a_jump(avatar):
    animator = avatar.animator(smooth=True)
    images = [animator.step(None, k / 25, (10, 0, 8) if 5 <= k < 25 else None) for k in range(35)]
    steps = np.abs(np.diff(np.array(images, int), axis=0)).mean((1, 2, 3))
    assert steps.max() < 0.55 * np.abs(images[24].astype(int) - images[4]).mean()
