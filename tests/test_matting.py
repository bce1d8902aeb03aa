"""The cut-out that `prepare` stores, against synthetic people with a known alpha."""

from itertools import islice

import cv2
import numpy as np
import pytest

import enface
from benchmarks.matting import ChairScene, score_take, write_scene
from enface import EnfaceError
from enface.face.tracker import FaceTracker
from enface.media.pictures import read_picture, write_picture
from enface.media.reading import Video
from enface.media.writing import video_writer
from enface.preprocessing.alpha_refinement import FILL_LEVEL, Hair, refine_alpha
from enface.preprocessing.matting import VideoMatter
from enface.preprocessing.total_variation import denoise_total_variation
from enface.simulation.backdrop import Backdrop
from enface.simulation.optics import Pinhole

SIZE = (480, 360)
MIN_IOU, MAX_CHAIR_PERCENT = 0.98, 0.5
GREEN = (20, 190, 40)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A person with black hair and a gray shirt, in a chair before a gray wall."""
    return write_scene(tmp_path_factory.mktemp("scene"), ChairScene(2, 4.0, SIZE), step=2)


@pytest.fixture(scope="module")
def short_video(files, excerpt):
    return excerpt(files.video, 24)


@pytest.fixture(scope="module")
def person_frames():
    """The shortest recording that `prepare` accepts, as straight RGBA."""
    scene = ChairScene(5, 2.0, SIZE)
    return [scene.render_person(index) for index in range(0, 48, 2)]


@pytest.fixture(scope="module")
def backdrop():
    return Backdrop(Pinhole(SIZE, 35.0), 10.0, np.random.default_rng(0))


def write_video(path, frames):
    with video_writer(path, SIZE, 25, options={"crf": "14"}) as sink:
        for index, rgb in enumerate(frames):
            sink.write(rgb, index / 25)
    return path


def composite(rgba, background):
    alpha = rgba[..., 3:] / 255
    return np.rint(alpha * rgba[..., :3] + (1 - alpha) * background).astype(np.uint8)


def read_stream(take, name):
    return np.array(list(take.iterate_frames(name, np.arange(take.manifest.frames))))


def compute_iou(alphas, rgba_frames):
    predicted, expected = alphas > 127, np.array(rgba_frames)[..., 3] > 127
    return (predicted & expected).sum() / (predicted | expected).sum()


def test_matte_excludes_chair_and_keeps_shirt_of_wall_color(files, tmp_path):
    scores = score_take(enface.prepare(files.video, output=tmp_path / "take", size=64), files)
    assert scores.iou >= MIN_IOU
    assert scores.chair_percent < MAX_CHAIR_PERCENT
    assert scores.shimmer_px < 0.3


def test_clean_plate_removes_chair_when_person_is_motionless(files, tmp_path):
    """Only the clean plate tells the chair from the person here. Its size and exposure differ."""
    [first] = islice(Video.open(files.video).frames(), 1)
    video = write_video(tmp_path / "still.mp4", [first.rgb] * 24)
    plate = tmp_path / "plate.jpg"
    write_picture(plate, cv2.resize(read_picture(files.clean_plate), (800, 600)))
    take = enface.prepare(video, output=tmp_path / "take", size=64, clean_plate=plate)
    alpha, [truth] = read_stream(take, "alpha")[-1], files.true_alpha[:1]
    assert ((alpha > 127) & (truth > 127)).sum() / ((alpha > 127) | (truth > 127)).sum() >= MIN_IOU
    assert alpha[(files.scene.chair_alpha > 0.5) & (truth == 0)].mean() / 2.55 < MAX_CHAIR_PERCENT


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("square", "is 360x360, another aspect ratio than the 480x360"),
        ("other room", "does not match the room"),
        ("other wall color", "does not match the room"),
        ("black", "does not match the room"),
        ("occupied", "shows a person"),
    ],
)
def test_prepare_refuses_clean_plate_of_another_view(
    files, short_video, backdrop, tmp_path, case, message
):
    empty_room = read_picture(files.clean_plate)
    images = {
        "square": empty_room[:, :360],
        "other room": backdrop.behind(np.zeros((360, 480, 4), np.uint8), 0, np.eye(3)),
        "other wall color": np.full_like(empty_room, (200, 120, 60)),
        "black": np.zeros_like(empty_room),
        "occupied": next(Video.open(files.video).frames()).rgb,
    }
    plate = tmp_path / "plate.png"
    write_picture(plate, images[case])
    with pytest.raises(EnfaceError, match=message) as error:
        enface.prepare(short_video, output=tmp_path / "take", size=64, clean_plate=plate)
    assert str(error.value).startswith(f"--clean-plate {plate} ")
    assert "\n" not in str(error.value)
    assert list(tmp_path.iterdir()) == [plate]


def test_take_stores_no_color_of_the_room(person_frames, tmp_path):
    stripes = np.where(np.arange(SIZE[0])[:, None] // 20 % 2, GREEN, (90, 230, 90))
    video = write_video(tmp_path / "front.mp4", (composite(f, stripes) for f in person_frames))
    take = enface.prepare(video, output=tmp_path / "take", size=64)
    alphas, colors = read_stream(take, "alpha"), read_stream(take, "foreground").astype(int)
    assert compute_iou(alphas, person_frames) >= MIN_IOU
    assert not list(take.path.glob("recorded*"))
    greenness = colors[..., 1] - colors[..., ::2].max(-1)  # 140 or more in the room
    assert greenness[alphas == 0].max() < 30
    assert np.quantile(greenness[(alphas > 0) & (alphas < 255)], 0.99) < 30  # no halo
    is_far = cv2.dilate(alphas.max(0), np.ones((81, 81), np.uint8)) == 0
    assert is_far.any()
    assert np.abs(colors[:, is_far] - FILL_LEVEL).max() <= 3


def test_matte_follows_person_when_room_moves(person_frames, backdrop, tmp_path):
    frames = (backdrop.behind(rgba, 0.2 * i, np.eye(3)) for i, rgba in enumerate(person_frames))
    video = write_video(tmp_path / "front.mp4", frames)
    take = enface.prepare(video, output=tmp_path / "take", size=64)
    assert take.geometry.size == SIZE
    assert compute_iou(read_stream(take, "alpha"), person_frames) >= MIN_IOU


def test_each_file_has_its_own_room(person_frames, tmp_path):
    videos = [
        write_video(tmp_path / f"{name}.mp4", (composite(f, color) for f in person_frames))
        for name, color in (("green", GREEN), ("white", (235, 235, 230)))
    ]
    alphas = read_stream(enface.prepare(videos, output=tmp_path / "take", size=64), "alpha")
    assert compute_iou(alphas, person_frames * 2) >= MIN_IOU


def test_matter_accepts_a_single_sample(person_frames):
    rgb = composite(person_frames[0], GREEN)
    landmarks = FaceTracker().track(rgb)
    matte = VideoMatter([(rgb, landmarks)], (320, 240)).compute_matte(rgb, landmarks)
    assert compute_iou(matte.alpha[None], person_frames[:1]) >= MIN_IOU


def test_refine_alpha_recovers_soft_hair_edge_and_its_color():
    hair_color, room_color = np.array([50, 35, 25]), np.array([200, 210, 230])
    true_alpha = np.tile(np.interp(np.arange(200), [92, 108], [1, 0]), (80, 1))
    rgb = np.rint(room_color + true_alpha[..., None] * (hair_color - room_color)).astype(np.uint8)
    small = cv2.resize(rgb, (50, 20), interpolation=cv2.INTER_AREA)
    mask, ones = (true_alpha[::4, 2::4] > 0.5).astype(np.float32), np.ones((20, 50), np.float32)
    foreground, alpha = refine_alpha(rgb, small, mask, Hair(ones, 0 * ones), ones)
    assert np.abs(alpha / 255 - true_alpha).max() < 0.12
    assert np.abs(foreground[alpha > 0] - hair_color).max() <= 3


def test_total_variation_removes_small_regions_and_keeps_weightless_edges():
    values = np.where(np.arange(40) < 20, 2, -2) * np.ones((30, 1), np.float32)
    values[10:12, 5:7] = -2
    horizontal, vertical = np.full((2, 30, 40), 5, np.float32)
    horizontal[:, [19, -1]], vertical[-1] = 0, 0
    result = denoise_total_variation(values.astype(np.float32), horizontal, vertical, 100)
    assert (result[:, :20] > 1.8).all()
    assert result[:, 20:] == pytest.approx(-2)


def test_matte_keeps_scalp_and_shoulders_of_person_who_sits_still(real_footage, tmp_path):
    [video] = (real_footage / "grid-speakers").glob("swiz3n*")
    take = enface.prepare(video, output=tmp_path / "take", size=64, keep_background=True)
    rgb, alphas = read_stream(take, "recorded").astype(int), read_stream(take, "alpha")
    is_person = rgb[..., 0] > rgb[..., 2] + 30  # skin and a red shirt, before a cyan wall
    is_person[:, :10] = False  # the camera's own border
    assert (alphas[is_person] > 127).mean() > 0.98
