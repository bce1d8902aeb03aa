"""The rig, sensors and clocks, around a subject that costs nothing to draw."""

from fractions import Fraction

import numpy as np
import pytest

from enface.face.pose import rotation
from enface.media.reading import SOUND_RATE_HZ, Video
from enface.media.writing import video_writer
from enface.simulation.backdrop import Backdrop
from enface.simulation.cameras import EgoCamera, FrontCamera
from enface.simulation.clips import fitted_pictures, joined_sound, steady_pictures
from enface.simulation.flash import lit_share
from enface.simulation.optics import Fisheye, Pinhole
from enface.simulation.rig import Rig
from enface.simulation.sensor import GLASSES_CAMERA, Sensor
from enface.simulation.settings import Settings

SIZE = (128, 96)
BEEP_S = 1.5


class Card:
    """A grey card in the middle of both views, that beeps once."""

    duration_s, rate, front_size = 2.0, Fraction(25), SIZE

    def front(self, time_s, mount):
        view = np.zeros((96, 128, 4), np.uint8)
        view[20:76, 40:88] = (120, 120, 120, 255)
        return view

    def ego(self, time_s, mount, lens):
        return self.front(time_s, mount)

    def head_turn(self, time_s):
        return np.eye(3)

    def sound(self):
        times_s = np.arange(2 * SOUND_RATE_HZ) / SOUND_RATE_HZ
        beep = 0.5 * np.sin(6000 * times_s) * (np.abs(times_s - BEEP_S) < 0.02)
        return iter(np.array_split(np.stack([beep, beep]), 9, axis=1))


def film(folder, **choices):
    settings = Settings(ego_size=SIZE, **choices)
    list(EgoCamera(Card(), settings, 0).film(folder / "ego.mp4"))
    list(FrontCamera(Card(), settings, 0, recorded=False).film(folder / "front.mp4"))
    return Video.open(folder / "ego.mp4"), Video.open(folder / "front.mp4")


def beep_s(video):
    loud = np.abs(np.hstack(list(video.sound()))[0]) > 0.1
    return np.flatnonzero(loud).mean() / SOUND_RATE_HZ


def flash_s(video):
    return max(video.frames(), key=lambda frame: frame.rgb[82:90, 4:10].mean()).time_s


def numbered_clip(path, count, rate, size=(64, 48), sound=None):
    with video_writer(path, size, Fraction(rate), sound) as sink:
        for frame in range(count):
            sink.write(np.full((size[1], size[0], 3), 20 + 6 * frame, np.uint8), frame / rate)
    return Video.open(path)


def test_by_default_the_files_match_frame_for_frame(tmp_path):
    ego, front = film(tmp_path)
    assert [f.time_s for f in ego.frames()] == [f.time_s for f in front.frames()]
    assert ego.expected_frames == 50
    assert (beep_s(ego), beep_s(front)) == pytest.approx((BEEP_S, BEEP_S), abs=0.003)


@pytest.mark.parametrize(("late_s", "rate"), [(0.53, 30), (-0.4, 60), (0.2, 12.5)])
def test_flash_and_sound_both_show_a_late_start(tmp_path, late_s, rate):
    ego, front = film(tmp_path, late_start_s=late_s, ego_rate=rate, flash=True)
    assert ego.rate == rate
    assert beep_s(front) - beep_s(ego) == pytest.approx(late_s, abs=0.003)
    assert flash_s(front) - flash_s(ego) == pytest.approx(late_s, abs=0.5 / min(rate, 25) + 1e-6)


def test_the_ego_camera_may_be_silent(tmp_path):
    assert [video.has_sound for video in film(tmp_path, ego_sound=False)] == [False, True]


@pytest.mark.parametrize("rate", [Fraction(25), Fraction(30000, 1001), Fraction(60), Fraction(10)])
def test_every_rate_gathers_all_the_light_of_each_flash(rate):
    times_s = 0.013 + np.arange(round(25 * rate)) / float(rate)
    lit = np.array([lit_share(time_s, rate, Fraction(25)) for time_s in times_s])
    assert lit.sum() / rate == pytest.approx(3 / 25)
    assert set(np.rint(times_s[lit > 0])) == {1, 11, 21}


@pytest.mark.parametrize("slip_mm", [0, 5])
def test_slip_keeps_its_size_and_wanders_slowly(slip_mm):
    rig = Rig(Settings().camera_mm, slip_mm, 60, np.random.default_rng(0))
    mounts = [rig.mount(time_s) for time_s in np.arange(0, 60, 0.04)]
    moved = np.array([mount.position_mm for mount in mounts]) - Settings().camera_mm
    assert np.linalg.norm(moved, axis=1) == pytest.approx(slip_mm)
    assert np.ptp(moved, axis=0).min() >= slip_mm / 2
    assert np.abs(np.diff(moved, axis=0)).max() < 0.3
    assert mounts[-1].axes @ mounts[-1].axes.T == pytest.approx(np.eye(3))


@pytest.mark.parametrize("side", [1, -1])
def test_the_camera_sees_the_mouth_and_the_near_eye_upright(side):
    x, y, z = Settings().camera_mm
    mount = Rig((side * x, y, z), 0, 1, np.random.default_rng(0)).mount(0)
    face_mm = np.array([[side * 32, 0, -5], [25, 68, -12], [-25, 68, -12], [0, 115, -15]])
    seen = Fisheye((640, 480)).project(mount.seen(face_mm))[:, :2]
    assert ((seen > 20) & (seen < (620, 460))).all()
    assert seen[0, 1] < seen[1, 1] < seen[3, 1]
    assert seen[2, 0] < seen[1, 0]


@pytest.mark.parametrize("lens", [Fisheye(SIZE), Pinhole(SIZE, 40)])
def test_a_pixels_ray_projects_back_to_it(lens):
    assert lens.project(100 * lens.rays()[10, 30][None])[0, :2] == pytest.approx((30, 10))


def test_the_room_swings_with_the_head_and_drifts():
    backdrop = Backdrop(Fisheye(SIZE), 10, np.random.default_rng(0))
    card = Card().front(0, None)
    still = backdrop.behind(card, 0, np.eye(3))
    for view in (
        backdrop.behind(card, 0, rotation((20, 0, 0))),
        backdrop.behind(card, 8, np.eye(3)),
    ):
        assert np.abs(view.astype(int) - still)[:, :40].mean() > 4
        assert (view[20:76, 40:88] == 120).all()


def test_exposure_follows_the_light_gradually_under_fresh_noise():
    sensor = Sensor(SIZE, 25, GLASSES_CAMERA, np.random.default_rng(0))
    frames = [sensor.expose(np.full((96, 128, 3), level, np.uint8)) for level in [118] + [60] * 75]
    assert frames[1].mean() == pytest.approx(60, abs=1)
    assert frames[-1].mean() > 85
    assert 3 < (frames[-1].astype(int) - frames[-2]).std() < 9


@pytest.mark.parametrize(("rate", "count"), [(25, 25), (30, 30), (10, 10)])
def test_a_clip_keeps_its_timing_at_another_rate(tmp_path, rate, count):
    video = numbered_clip(tmp_path / "a.mp4", count, rate)
    shown = [round((p.mean() - 20) / 6) for p in steady_pictures(video, Fraction(25), (8, 8))]
    assert shown == pytest.approx((np.arange(25) * rate / 25).clip(0, count - 1), abs=0.501)


def test_a_clip_is_fitted_without_distortion(tmp_path):
    picture = next(fitted_pictures(numbered_clip(tmp_path / "a.mp4", 2, 25), 25, (192, 96)))
    assert picture.shape == (96, 192, 3)
    assert list(np.flatnonzero(picture[48, :, 0])[[0, -1]]) == [32, 159]


def test_each_clips_sound_is_padded_or_cut_to_its_picture(tmp_path):
    beeping = numbered_clip(tmp_path / "a.mp4", 20, 10, sound=Card().sound())
    silent = numbered_clip(tmp_path / "b.mp4", 5, 25)
    clips = [(beeping, 25), (silent, 5), (beeping, 60), (beeping, 50)]
    sound = np.hstack(list(joined_sound(clips, Fraction(25))))[0]
    assert len(sound) == 140 * SOUND_RATE_HZ // 25
    assert set(np.round(np.flatnonzero(sound > 0.1) / SOUND_RATE_HZ, 1)) == {2.7, 5.1}
