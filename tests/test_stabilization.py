"""The view that `prepare` takes of a recording: black bars, portrait frames and camera shake."""

import cv2
import numpy as np
import pytest

import enface
from benchmarks.matting import ChairScene
from enface.face.points import RIGID
from enface.face.pose import to_frame_pixels
from enface.face.tracker import FaceTracker
from enface.media.reading import Box, Video
from enface.media.writing import video_writer
from enface.preprocessing.letterbox import find_content_box
from enface.preprocessing.stabilization import MAX_MARGIN_FRACTION, plan_stabilization
from enface.simulation.backdrop import Backdrop
from enface.simulation.optics import Pinhole
from enface.take.scan import scan_front

SIZE, FRAME_COUNT, FPS = (480, 270), 40, 25
MARGIN_PX = 20  # of the scene, around a handheld camera's view


@pytest.fixture(scope="module")
def person_frames():
    scene = ChairScene(5, 2.0, SIZE)
    return [scene.render_person(index) for index in range(FRAME_COUNT)]


@pytest.fixture(scope="module")
def backdrop():
    return Backdrop(Pinhole(SIZE, 35.0), 10.0, np.random.default_rng(0))


@pytest.fixture(scope="module")
def still_frames(person_frames, backdrop):
    return [backdrop.behind(rgba, 0, np.eye(3)) for rgba in person_frames]


def write_video(directory, frames):
    path = directory / "front.mp4"
    with video_writer(path, frames[0].shape[1::-1], FPS, options={"crf": "14"}) as sink:
        for index, rgb in enumerate(frames):
            sink.write(np.ascontiguousarray(rgb), index / FPS)
    return path


def prepare_frames(directory, frames):
    video = write_video(directory, frames)
    return enface.prepare(video, output=directory / "take", size=64, keep_background=True)


def read_stream(take, name):
    return np.array(list(take.iterate_frames(name, np.arange(take.manifest.frames))))


def shake_frames(frames):
    """Add a sway, a tremor and a roll, and crop so that no border shows."""
    shaken = []
    for index, rgb in enumerate(frames):
        phase = 2 * np.pi * index / FPS
        matrix = cv2.getRotationMatrix2D((SIZE[0] / 2, SIZE[1] / 2), np.sin(0.9 * phase), 1)
        matrix[:, 2] += 7 * np.sin([0.6 * phase, 0.8 * phase + 1]) - MARGIN_PX
        matrix[:, 2] += 1.5 * np.sin([4.3 * phase, 5.1 * phase])
        shaken.append(cv2.warpAffine(rgb, matrix, tuple(side - 2 * MARGIN_PX for side in SIZE)))
    return shaken


def assert_landmarks_match_frames(take):
    frames = np.array([0, 17, FRAME_COUNT - 1])
    stored = to_frame_pixels(take.points(frames), take.geometry.square)
    for rgb, landmarks in zip(take.iterate_frames("recorded", frames), stored, strict=True):
        assert np.abs((FaceTracker().track(rgb) - landmarks)[RIGID, :2].mean(0)).max() < 1


def test_prepare_removes_black_bars(still_frames, tmp_path):
    padded = [np.pad(rgb, ((30, 44), (80, 80), (0, 0))) for rgb in still_frames]
    take = prepare_frames(tmp_path, padded)
    assert take.geometry.size == pytest.approx((SIZE[0] - 3, SIZE[1] - 3), abs=3)
    recorded = read_stream(take, "recorded").mean((0, 3))
    assert min(edge.mean() for edge in (recorded[0], recorded[-1], *recorded.T[[0, -1]])) > 50
    assert_landmarks_match_frames(take)


def test_dark_rooms_are_not_black_bars(person_frames):
    rgba = person_frames[0]
    on_black = rgba[..., :3].mean(2) * rgba[..., 3] / 255
    vignette = np.tile(np.interp(np.arange(SIZE[0]), [20, 120], [0, 150]), (SIZE[1], 1))
    for luma in (on_black, vignette, np.zeros_like(vignette)):
        assert find_content_box(luma, SIZE) == Box(0, 0, *SIZE)


def test_portrait_square_holds_whole_head(still_frames, tmp_path):
    take = prepare_frames(tmp_path, [rgb[:, 170:310] for rgb in still_frames])
    assert take.geometry.size == (140, SIZE[1])
    squares = take.front(np.arange(0, FRAME_COUNT, 8))
    assert not squares[:, 0, :, 3].any()
    assert (squares[:, -1, 32, 3] == 255).all()
    assert np.abs(take.points(np.arange(FRAME_COUNT))[..., :2]).max() < 0.8


def test_prepare_stabilizes_handheld_recording(still_frames, tmp_path):
    shaken = shake_frames(still_frames)
    take = prepare_frames(tmp_path, shaken)
    assert take.manifest.frames == FRAME_COUNT
    assert take.geometry.size[0] > 0.9 * shaken[0].shape[1]
    room_before, room_after = (
        np.std(frames[:, :, :100], axis=0).mean()
        for frames in (np.array(shaken), read_stream(take, "recorded"))
    )
    assert room_after < 0.15 * room_before
    assert_landmarks_match_frames(take)


def test_tremor_is_detected_in_front_of_plain_wall(person_frames, tmp_path):
    frames = [np.where(f[..., 3:] > 127, f[..., :3], np.uint8(190)) for f in person_frames]
    video = Video.open(write_video(tmp_path, shake_frames(frames)))
    scan = scan_front(video, tmp_path)
    assert scan.view.transforms is not None
    shoulders = np.array([rgb[-30:] for rgb in scan.view.read_frames(np.arange(FRAME_COUNT))])
    assert shoulders.std(0).mean() < 0.4 * np.std([f.rgb[-30:] for f in video.frames()], 0).mean()


@pytest.mark.parametrize("room", ["still", "plain", "moving"])
def test_steady_camera_is_not_resampled(person_frames, still_frames, backdrop, tmp_path, room):
    frames = {
        "still": still_frames,
        "plain": [np.where(f[..., 3:] > 127, f[..., :3], np.uint8(190)) for f in person_frames],
        "moving": [backdrop.behind(f, i / FPS, np.eye(3)) for i, f in enumerate(person_frames)],
    }[room]
    video = Video.open(write_video(tmp_path, frames))
    view = scan_front(video, tmp_path).view
    for rgb, frame in zip(view.read_frames(np.arange(FRAME_COUNT)), video.frames(), strict=True):
        assert np.array_equal(rgb, frame.rgb)


@pytest.mark.parametrize("drift_px", [0, 400])
@pytest.mark.parametrize("eye_y", [150, 300])
def test_stabilized_box_is_inside_every_frame(drift_px, eye_y):
    times_s = np.arange(300) / FPS
    a = np.exp(0.02j * np.sin(times_s * 3))
    b = 20 * np.exp(2.5j * times_s) + drift_px * times_s / times_s[-1]
    b[100:105] += 90  # a bump
    face = a * (320 + 1j * eye_y) + b
    eyes = np.column_stack([face.real, face.imag, np.full(300, 110)])
    transforms, box = plan_stabilization(np.column_stack([a, b]), eyes, Box(0, 0, 640, 480), FPS)
    corners = np.add.outer(
        [box.left, box.left + box.width - 1], 1j * np.array([box.top, box.top + box.height - 1])
    )
    sources = (corners.ravel() - transforms[:, 1:]) / transforms[:, :1]
    assert 0 <= sources.real.min() < sources.real.max() <= 639
    assert 0 <= sources.imag.min() < sources.imag.max() <= 479
    assert min(box.width / 640, box.height / 480) >= 1 - 2 * MAX_MARGIN_FRACTION - 0.01
    assert box.top + box.height > eye_y + 1.3 * 110  # the chin


@pytest.mark.parametrize(
    ("name", "max_width", "is_stabilized"),
    [("reference", 360, False), ("black-bars", 162, False), ("handheld", 500, True)],
)
def test_view_of_real_recording(real_footage, tmp_path, name, max_width, is_stabilized):
    scan = scan_front(Video.open(real_footage / "hard-cases" / f"{name}.mp4"), tmp_path)
    assert 0.85 * max_width < scan.view.size[0] <= max_width
    assert (scan.view.transforms is not None) == is_stabilized
    assert scan.eyes[:, 0].std() < 0.03 * scan.eyes[:, 2].mean()
