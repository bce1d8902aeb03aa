import numpy as np
import pytest

import enface
from enface.avatar.compositing import Compositor
from enface.avatar.framing import Framing
from enface.avatar.steadier import Steadier
from enface.media.reading import Video


def bust(shoulder_row, slope):
    """Its shoulders leave the square at this row."""
    y, x = np.indices((128, 128))
    inside = y > np.maximum(shoulder_row - slope * np.minimum(x, 127 - x), 10)
    return 255 * np.repeat(inside[..., None], 4, 2).astype(np.uint8)


@pytest.mark.parametrize(("row", "slope"), [(120, 0.3), (100, 0.5), (80, 0.1), (70, 3)])
def test_shoulders_that_leave_the_square_slope_on_down_with_no_cut(row, slope):
    person = bust(row, slope)
    picture = Compositor(Framing(person, (1280, 720)), None, label=False).finish(person)
    heights = picture[..., 3].sum(0) / 255
    assert heights[[0, -1]].tolist() == [0, 0] and heights[270] > 0.5 * heights[280] > 0
    assert np.abs(np.diff(heights)).max() < 12
    assert np.abs(heights - heights[::-1]).max() < 1


@pytest.mark.parametrize(
    "frame", [(1280, 720), (640, 480), (720, 1280), (64, 64), (130, 128), (3840, 64)]
)
def test_any_frame_has_the_person_in_its_middle_and_a_whole_label(frame):
    person = bust(120, 0.6)
    plain, labelled = (
        Compositor(Framing(person, frame), "blue", label=label).finish(person)
        for label in (False, True)
    )
    assert plain.shape == (frame[1], frame[0], 3) and plain[-2, frame[0] // 2].min() > 250
    columns = np.flatnonzero((plain != labelled).any((0, 2)))
    assert np.abs(columns - frame[0] / 2).max() <= min(frame) / 2


def test_render_frames_and_blurs(avatar, short_ego, tmp_path):
    room = np.random.default_rng(0).integers(2, size=(45, 80, 1), dtype=np.uint8).repeat(3, 2) * 255
    spreads = []
    for blur in (False, True):
        path = enface.render(
            avatar,
            short_ego,
            tmp_path / f"{blur}.mp4",
            background=room,
            frame=(320, 180),
            blur=blur,
        )
        rgb = next(Video.open(path).frames()).rgb
        assert rgb.shape == (180, 320, 3) and rgb[:, :40].mean() == pytest.approx(128, abs=20)
        spreads.append(rgb[:, :40].std())
    assert spreads[1] < 0.5 * spreads[0]


def steadied(codes, poses):
    steadier = Steadier(codes_too=True)
    steps = [
        steadier.step(*pair, tick / 30) for tick, pair in enumerate(zip(codes, poses, strict=True))
    ]
    return map(np.array, zip(*steps, strict=True))


def test_steadying_halves_jitter_and_passes_a_blink_of_one_frame():
    random = np.random.default_rng(0)
    codes, poses = (
        random.normal(0, 0.03, (90, 42)),
        random.normal(0, 0.15, (90, 6)) * [1, 1, 1, 0, 0, 0],
    )
    codes[60, 30] += 4
    smooth_codes, smooth_poses = steadied(codes, poses)
    for smooth, rough in ((smooth_codes, codes), (smooth_poses, poses)):
        assert np.diff(smooth[:60], axis=0).std() < 0.5 * np.diff(rough[:60], axis=0).std()
    assert smooth_codes[59:62, 30] == pytest.approx([0, 4, 0], abs=0.15)


def test_the_head_glides_when_its_pose_jumps():
    poses = np.zeros((20, 6))
    poses[5:, 0] = 30
    _, smooth = steadied(np.zeros((20, 42)), poses)
    assert np.diff(smooth[:, 0]).max() <= 8.01 and smooth[-1, 0] == pytest.approx(30, abs=0.1)
