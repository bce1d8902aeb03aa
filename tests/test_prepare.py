import csv
import re
import shutil

import cv2
import numpy as np
import pytest

import enface
from enface import EnfaceError, Take
from enface.face.points import CHIN, INNER_LIPS, OUTLINE
from enface.face.pose import to_pixels
from enface.media.pictures import read_picture, write_picture
from enface.take.splits import block_split, paper_split
from enface.take.stored import Part
from enface.training.head_motion import motion_loop

QUICK = {"offset": 0, "size": 64}


@pytest.fixture(scope="module")
def clips(footage, excerpt):
    return excerpt(footage.front, 100), excerpt(footage.ego, 100)


def true_values(footage, take, *names):
    with footage.truth.open() as file:
        rows = np.array([[float(row[name]) for name in names] for row in csv.DictReader(file)])
    return rows[np.rint(take.times_s * 25).astype(int)].T


def missing_frames(take, count):
    return set(range(count)) - set(np.rint(take.times_s * 25).astype(int))


def test_clean_footage_loses_no_frame(take):
    assert take.manifest.frames == 750
    assert abs(take.manifest.recordings[0].offset_s) < 0.02


def test_the_pose_follows_the_true_one(footage, take):
    for fitted, true in zip(
        take.poses.T, true_values(footage, take, "yaw", "pitch", "roll"), strict=False
    ):
        assert np.corrcoef(fitted, true)[0, 1] > 0.85


def test_the_matte_keeps_face_and_shoulders_and_clears_the_room(take):
    frames = np.arange(0, 750, 25)
    for front, points in zip(take.front(frames), take.points(frames), strict=True):
        inner = (points[OUTLINE] + 2 * points.mean(0)) / 3
        x, y = to_pixels(inner[:, :2], 192).round().astype(int).T
        assert (front[y, x, 3] == 255).all()
        assert front[-4, 96, 3] == 255
        assert to_pixels(points[CHIN, 1], 192) < 170
        assert not front[:12, :12].any() and not front[:12, -12:].any()
        assert (front[..., :3] <= front[..., 3:] + 1.0).all()


def test_the_ego_mask_holds_the_mouth_and_leaves_out_the_room(footage, take):
    [jaw] = true_values(footage, take, "jawOpen")
    order = np.argsort(jaw)
    closed, wide = (take.ego(frames).mean(0) for frames in (order[:60], order[-60:]))
    skin = closed[..., 0] > 1.4 * closed[..., 1:].max(2)
    change = cv2.blur(np.abs(closed - wide).sum(2) * skin, (7, 7))
    assert take.ego_mask[change > 0.6 * change.max()].all()
    assert (take.ego_mask > 0).mean() < 0.6


def test_writes_a_contact_sheet(take):
    assert read_picture(take.path / "contact.png").std() > 20


@pytest.mark.parametrize("count", [24, 25, 61, 100, 750, 3000, 12_345])
@pytest.mark.parametrize("rate", [12, 25, 60])
def test_held_out_frames_come_in_blocks_that_touch_no_other_part(count, rate):
    parts = block_split(count, rate)
    changes = np.flatnonzero(np.diff(parts))
    assert ((parts[changes] == Part.GAP) | (parts[changes + 1] == Part.GAP)).all()
    assert len(changes) <= 4 * max(2, count / rate / 8)
    assert {Part.TEST, Part.VALIDATION} <= set(parts)
    assert (parts == Part.TRAIN).mean() > 0.5


def test_the_papers_split():
    parts = paper_split(12_000)
    assert (np.diff(parts.astype(int)) >= 0).all()
    assert np.bincount(parts).tolist() == [7_500, 2_500, 2_000]
    with pytest.raises(EnfaceError, match="10,000"):
        paper_split(10_000)


def test_a_few_seconds_work_with_a_warning(clips, tmp_path, caplog):
    take = enface.prepare(*clips, tmp_path / "take", size=64)
    assert take.manifest.frames > 80
    assert "s long" in caplog.text


def test_drops_and_counts_frames_that_are_empty_or_garbled(footage, excerpt, tmp_path):
    def smeared(rgb, row):
        return np.vstack([rgb[:row], np.broadcast_to(rgb[row, ::-1], rgb[row:].shape)])

    def spoil_front(number, rgb):
        return np.full_like(rgb, 90) if 20 <= number < 25 else rgb

    def spoil_ego(number, rgb):
        return rgb // 40 if 60 <= number < 63 else smeared(rgb, 70) if 90 <= number < 94 else rgb

    front, ego = excerpt(footage.front, 150, spoil_front), excerpt(footage.ego, 150, spoil_ego)
    take = enface.prepare(front, ego, tmp_path / "take", **QUICK)
    assert missing_frames(take, 150) == {*range(20, 25), *range(60, 63), *range(90, 94)}
    assert (take.manifest.dropped.no_face, take.manifest.dropped.garbled) == (5, 7)


def test_a_face_that_slides_out_of_view_is_dropped(footage, excerpt, tmp_path):
    def slid(number, rgb):
        shift = np.interp(number, [100, 125, 150], [0, 150, 0])
        return cv2.warpAffine(rgb, np.array([[1, 0, shift], [0, 1, 0]]), (400, 300))

    front = excerpt(footage.front, 200, slid)
    take = enface.prepare(front, footage.ego, tmp_path / "take", **QUICK)
    assert set(range(120, 131)) <= missing_frames(take, 200) <= set(range(105, 146))
    assert np.abs(take.points(np.arange(take.manifest.frames))[:, INNER_LIPS, :2]).max() < 1
    assert np.abs(motion_loop([take])[:, 3]).max() < 0.4 < take.poses[:, 3].max()


def test_warns_of_a_face_at_the_edge(footage, excerpt, tmp_path, caplog):
    front = excerpt(footage.front, 50, lambda _, rgb: np.ascontiguousarray(rgb[:, 140:]))
    enface.prepare(front, footage.ego, tmp_path / "take", **QUICK)
    assert "near the edge" in caplog.text


def test_a_refusal_names_the_files(footage, excerpt, tmp_path):
    front = excerpt(footage.front, 30)
    with pytest.raises(EnfaceError, match=re.escape(f"{front} and {footage.ego}: ")):
        enface.prepare(front, footage.ego, tmp_path / "take")


def test_drops_a_real_glitch(real_footage, tmp_path):
    clean = sorted((real_footage / "grid-s1" / "main").glob("*.mpg"))
    glitched = real_footage / "grid-s1" / "glitched" / "pbio7a.mpg"
    clips = [*clean[:2], glitched, clean[2]]
    footage = enface.simulate(tmp_path / "footage", clips=clips, ego_size=(160, 120))
    take = enface.prepare(footage.front, footage.ego, tmp_path / "take", **QUICK)
    assert set(range(150, 222)) <= missing_frames(take, 300) <= set(range(150, 225))


def test_several_recordings_make_one_take(clips, tmp_path):
    front, ego = clips
    take = enface.prepare([front, front], [ego, ego], tmp_path / "take", **QUICK)
    assert take.manifest.frames == 200
    assert (np.diff(take.times_s) > 0).all()
    assert take.runs[99] != take.runs[100]
    first, repeated, other = take.ego(np.array([7, 107, 60])).astype(int)
    assert np.abs(first - repeated).mean() < 0.2 * np.abs(first - other).mean()


def test_uses_the_users_own_mask(clips, tmp_path):
    mask = np.zeros((480, 640), np.uint8)
    mask[120:360, 160:400] = 255
    write_picture(tmp_path / "mask.png", mask)
    take = enface.prepare(*clips, tmp_path / "take", ego_mask=tmp_path / "mask.png", **QUICK)
    assert take.manifest.ego.crop == pytest.approx((0.25, 0.1875, 0.375))

    write_picture(tmp_path / "mask.png", mask[:, :480])
    with pytest.raises(EnfaceError, match="not the shape"):
        enface.prepare(*clips, tmp_path / "other", ego_mask=tmp_path / "mask.png")


def test_refuses_bad_recordings_and_leaves_nothing(footage, clips, excerpt, tmp_path):
    front, ego = clips
    empty = excerpt(footage.front, 30, lambda _, rgb: np.full_like(rgb, 90))
    for given, cause in [
        ((empty, ego), "shows no face"),
        ((ego, front), "swap --front and --ego"),
        ((front, front), "both --front and --ego"),
        (([front, front], ego), "one --ego file for each"),
        ((front, tmp_path / "absent.mp4"), "does not exist"),
        ((excerpt(footage.front, 10), ego), "only 10 frames"),
    ]:
        with pytest.raises(EnfaceError, match=cause):
            enface.prepare(*given, tmp_path / "take", **QUICK)
    assert not list(tmp_path.iterdir())


def test_a_take_cut_short_or_zeroed_is_called_damaged(clips, tmp_path):
    path = enface.prepare(*clips, tmp_path / "take", **QUICK).path
    for name in ("alpha.h264", "ego.h264", "take.json", "parts.npy", "ego_mask.npy", "neutral.npy"):
        whole = (path / name).read_bytes()
        zeroed = whole[:128].ljust(len(whole), b"\0")
        for content in [whole[:-20]] if name.endswith(".h264") else [whole[:-20], zeroed]:
            (path / name).write_bytes(content)
            with pytest.raises(EnfaceError, match="damaged"):
                Take.open(path)
        (path / name).write_bytes(whole)


def test_a_take_can_be_moved_and_names_no_file_of_its_makers(footage, take, tmp_path):
    moved = Take.open(shutil.copytree(take.path, tmp_path / "moved"))
    assert np.array_equal(moved.poses, take.poses)
    assert footage.front.parent.name not in (moved.path / "take.json").read_text()
