from itertools import islice

import cv2
import numpy as np
import pytest

import enface
from enface import EnfaceError, Status
from enface.face.tracker import FaceTracker
from enface.media.reading import Video
from enface.take.stored import Part


@pytest.fixture(scope="module")
def faces(stranger):
    return [frame.rgb for frame in Video.open(stranger).frames()]


def played(animator, pictures, start_s=0):
    return [animator.step(rgb, start_s + k / 25).astype(int) for k, rgb in enumerate(pictures)]


def test_follows_a_face_that_it_has_never_seen(avatar, stranger):
    [result] = enface.evaluate(avatar, driving=stranger).avatars.values()
    assert result.faces.kept == result.faces.of == 350
    assert result.actions["lips"].correlation > 0.8 and result.actions["lips"].slope > 0.5
    for action, correlation, slope in (
        ("blink", 0.7, 0.6),
        ("gaze", 0.7, 0.6),
        ("jaw", 0.6, 0.5),
        ("brows", 0.5, 0.5),
        ("smile", 0.3, 0.15),  # so brief a run gives slopes of 0.2 to 0.3, by seed and processor
    ):
        assert result.actions[action].correlation > correlation
        assert result.actions[action].slope > slope
    assert result.closed_mouth.kept > 0.7 * result.closed_mouth.of > 0
    assert result.pose_error_deg < 6
    assert result.shape_distance < 0.7 * result.source_shape_distance


def test_needs_no_neutral_first_frame(avatar, faces, frontal_take):
    points = frontal_take.points(np.arange(len(faces)))
    gaps = points[:, 14, 1] - points[:, 13, 1]
    wide, closed = faces[gaps.argmax()], faces[gaps.argmin()]

    def gap_at_the_end(*pictures):
        shown = played(avatar.animator("still", driver="face"), pictures)[-1]
        found = FaceTracker().track(shown.astype(np.uint8))
        return found[14, 1] - found[13, 1]

    assert gap_at_the_end(wide) > 3
    assert gap_at_the_end(wide, wide, closed, closed) < 1.5


def test_eases_to_rest_and_never_shows_the_source(avatar, faces):
    room = np.full_like(faces[0], (255, 0, 255))
    rest = played(avatar.animator(driver="face"), [None] * 165)[89:]  # its body moves alike
    animator = avatar.animator(driver="face")
    last = played(animator, faces[:90])[-1]
    assert animator.status is Status.LIVE
    lost = played(animator, [room] * 75, 90 / 25)
    assert animator.status is Status.FACE_LOST
    away = [
        np.abs(picture - idle).mean() for picture, idle in zip((last, *lost), rest, strict=True)
    ]
    assert away[1] > 0.6 * away[0] > away[12] and min(away[-25:]) < 0.05
    assert not (np.abs(np.array(lost) - (255, 0, 255)).sum(-1) < 100).any()
    played(animator, faces[:1], 10)
    assert animator.status is Status.LIVE


@pytest.mark.parametrize(
    ("scenes", "followed"),
    [
        ("a- ab -b ab", "aa-a"),  # covered
        ("a- aB -- aB", "aa-a"),  # a black frame, and the other is larger
        ("a- ab -a -a -a", "aaaaa"),  # a cut puts it where the other was
        ("a- ab ba ba ba", "aaaaa"),  # they change places
        ("a- ab -b -- -b", "aa---"),  # the other is missed for a while
        ("a- ab -b -b -b -b -b", "aa----b"),  # it has left for good
    ],
)
def test_stays_with_one_of_two_faces(footage, faces, scenes, followed):
    """Each scene lasts 35 frames, and names who is on the left and on the right."""
    other = [frame.rgb for frame in islice(Video.open(footage.front).frames(), 245)]
    larger = [cv2.resize(rgb[30:270, 40:360], (400, 300)) for rgb in other]
    views = {"a": faces, "b": other, "B": larger, "-": [0 * faces[0]] * 245}
    tracker, ends = FaceTracker(), ""
    for number, scene in enumerate(scenes.split()):
        for frame in range(35 * number, 35 * number + 35):
            points = tracker.track(np.hstack([views[name][frame] for name in scene]))
        ends += "-" if points is None else scene[int(points[0, 0] // 400)]
    assert ends == followed


def test_finds_a_lone_face_again_wherever_it_comes_back(faces):
    empty, tracker = np.zeros_like(faces[0]), FaceTracker()
    assert tracker.track(np.hstack([faces[0], empty]))[0, 0] < 400
    assert tracker.track(np.hstack([empty, faces[1]]))[0, 0] > 400


def test_a_tilted_camera_is_undone_in_seconds(avatar, faces):
    tilted = cv2.warpAffine(faces[0], cv2.getRotationMatrix2D((200, 150), 18, 1), (400, 300))
    driver = avatar.face_driver()
    rolls = [abs(driver.read(tilted, k / 25).angles[2]) for k in range(125)]
    assert rolls[0] > 15 and rolls[-1] < 4


def test_a_glasses_view_drives_a_second_avatar(avatar, take):
    frames = take.frames_of(Part.TEST)[:75]
    chain, tracker = avatar.animator("still", through=avatar.path), FaceTracker()
    shown = np.array(
        [tracker.track(chain.step(ego, k / 25)) for k, ego in enumerate(take.ego(frames))]
    )
    gaps = [points[:, 14, 1] - points[:, 13, 1] for points in (shown, take.points(frames))]
    assert np.corrcoef(*gaps)[0, 1] > 0.7
    chain.step(np.zeros_like(take.ego(frames[:1])[0]), 9)
    assert chain.status is Status.CAMERA_BLANK


def test_scores_itself_on_a_take_without_its_label(avatar, take):
    ego, face = (
        enface.evaluate(avatar, take, split="validation", driver=driver, lpips=False).avatars[
            str(avatar.path)
        ]
        for driver in ("ego", "face")
    )
    assert face.mouth.correlation > 0.8 and face.mouth != ego.mouth
    assert face.error.mean == pytest.approx(ego.error.mean, rel=0.1)


def test_a_video_with_no_face_is_refused(avatar, stranger, excerpt, tmp_path):
    empty = excerpt(stranger, 10, lambda _, rgb: np.ascontiguousarray(rgb[:, :100]))
    with pytest.raises(EnfaceError, match="shows no face"):
        enface.render(avatar, empty, tmp_path / "out.mp4", driver="face")
    assert not list(tmp_path.iterdir())
    with pytest.raises(EnfaceError, match="shows no face"):
        enface.evaluate(avatar, driving=empty)


def test_options_that_contradict_the_driver_are_refused(avatar):
    with pytest.raises(EnfaceError, match="none to follow"):
        avatar.animator("follow")
    with pytest.raises(EnfaceError, match="leave out --driver"):
        avatar.animator(driver="ego", through=avatar)
