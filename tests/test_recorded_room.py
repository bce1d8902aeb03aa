"""`--keep-background`, `--background recorded`, and the plate in frames of any shape."""

import zipfile

import cv2
import numpy as np
import pytest

from enface import EnfaceError
from enface.avatar.file import AvatarParts
from enface.cli.main import main
from enface.face.points import CHIN, FOREHEAD
from enface.face.tracker import FaceTracker
from enface.inference.plate.viewport import Viewport
from enface.manifests import FrameGeometry
from enface.media.reading import Video

FRAME = (400, 300)


def render_first(avatar, *arguments, pose=None, **options):
    return avatar.animator(None, *arguments, frame=FRAME, **options).step(None, 0, pose).astype(int)


def test_the_room_is_the_default_background_where_it_is_kept(room_avatar, stranger):
    image = render_first(room_avatar)
    assert np.array_equal(image, render_first(room_avatar, "recorded"))
    right_edge = np.s_[30:180, -50:]
    errors = [
        np.abs(image - frame.rgb)[right_edge].mean() for frame in Video.open(stranger).frames()
    ]
    assert min(errors) < 3
    assert (render_first(room_avatar, "white")[right_edge] == 255).all()


def test_blur_keeps_the_person_sharp(room_avatar):
    sharp, blurred = (render_first(room_avatar, blur=blur) for blur in (False, True))
    assert np.abs(sharp - blurred)[110:170, 180:220].mean() < 3
    sharp_edges, blurred_edges = (
        np.abs(np.diff(i[30:180, -90:], axis=1)) for i in (sharp, blurred)
    )
    assert blurred_edges.max() < 0.5 * sharp_edges.max()


def test_the_room_stays_in_place_when_the_head_turns(room_avatar):
    poses = [(-10, 0, -8), (10, 0, 8)]
    images = [render_first(room_avatar, pose=pose) for pose in poses]
    alphas = [render_first(room_avatar, None, pose=pose)[..., 3] for pose in poses]
    alphas.append(AvatarParts.read(room_avatar.path).plates.create_decoder("alpha").read(0))
    person = cv2.dilate(np.max(alphas, 0).astype(np.uint8), np.ones((7, 7), np.uint8)) > 0
    person |= AvatarParts.read(room_avatar.path).plates.empty_room[..., 3] > 0  # stray hairs
    assert person.mean() < 0.6
    changes = np.abs(images[0] - images[1]).max(2)
    assert changes[person].mean() > 10 and not changes[~person].any()


def test_without_the_option_no_room_is_stored(avatar, take):
    with zipfile.ZipFile(avatar.path) as archive:
        names = archive.namelist() + [path.name for path in take.path.iterdir()]
    assert not [name for name in names if "recorded" in name]
    plates = AvatarParts.read(avatar.path).plates
    assert plates.empty_room is None
    corner = plates.create_decoder("foreground").read(0)[:40, :40]
    assert np.ptp(corner, axis=(0, 1)).max() <= 4
    with pytest.raises(EnfaceError, match=r"does not hold its room.*--keep-background"):
        avatar.animator(background="recorded")


def test_info_says_whether_the_room_is_stored(room_avatar, room_take, avatar, capsys):
    for path, expected in ((room_avatar.path, ""), (room_take.path, ""), (avatar.path, "not ")):
        assert main(["info", str(path)]) == 0
        assert f"{'Room':16}{expected}stored" in capsys.readouterr().out


@pytest.mark.parametrize("background", ["recorded", "white", None])
@pytest.mark.parametrize("frame", [(1280, 720), (480, 640), (64, 64), (130, 128), (3840, 64)])
def test_any_frame_shows_the_whole_face(room_avatar, frame, background):
    image = room_avatar.animator(background=background, frame=frame).step(None, 0)
    assert image.shape == (*frame[::-1], 3 if background else 4)
    left = max(0, (frame[0] - frame[1]) // 2)
    middle = cv2.resize(
        image[:, left : left + frame[1], :3], None, fx=300 / frame[1], fy=300 / frame[1]
    )
    points = FaceTracker().track(middle)
    assert points[FOREHEAD, 1] > 30 and points[CHIN, 1] < 290


def test_a_portrait_plate_keeps_its_head_in_a_wide_frame_and_fades_at_its_sides():
    geometry = FrameGeometry(size=(360, 640), square=(-40, 100, 440))
    viewport = Viewport(geometry, (1280, 720), np.array([180, 285]), 110)
    rows = viewport.project(np.tile(np.arange(640, dtype=np.float32)[:, None], 360))
    assert rows.min() < 285 - 1.3 * 110 and rows.max() > 285 + 1.6 * 110
    assert (*rows.shape, viewport.left) == pytest.approx((720, 589.1, 345.5), abs=1)
    alpha = viewport.fade_sides(viewport.project(np.full((640, 360, 4), 255, np.uint8)))[..., 3]
    assert alpha[0, [0, 300, -1]].tolist() == [0, 255, 0]
