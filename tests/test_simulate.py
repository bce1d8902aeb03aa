import argparse
import csv
from fractions import Fraction

import cv2
import numpy as np
import pytest

from enface.cli import simulate as command
from enface.errors import EnfaceError
from enface.media.reading import SOUND_RATE_HZ, Video
from enface.media.writing import video_writer
from enface.simulation.filmed import FilmedPerson
from enface.simulation.optics import Fisheye
from enface.simulation.rig import Rig
from enface.simulation.sensor import Sensor
from enface.simulation.settings import Settings
from enface.simulation.simulate import simulate

SMALL = {"ego_size": (160, 120)}
BLANK = np.full((240, 320, 3), 90, np.uint8)


@pytest.fixture(scope="module")
def synthetic(tmp_path_factory):
    folder = tmp_path_factory.mktemp("synthetic")
    return simulate(folder, seed=1, seconds=1, front_size=(320, 240), **SMALL)


@pytest.fixture(scope="module")
def face(synthetic):
    return pictures(synthetic.front)[0]


def pictures(path):
    return np.array([frame.rgb for frame in Video.open(path).frames()])


def truth(result):
    with result.truth.open() as file:
        rows = list(csv.DictReader(file))
    return {name: np.array([float(row[name]) for row in rows]) for name in rows[0]}


def clip(path, frames, rate=25):
    with video_writer(path, frames[0].shape[1::-1], Fraction(rate)) as sink:
        for number, picture in enumerate(frames):
            sink.write(picture, number / rate)
    return path


def difference(one, other):
    return np.abs(one.astype(int) - other).mean()


def test_a_synthetic_person_gives_two_videos_and_the_truth(synthetic):
    ego, front = Video.open(synthetic.ego), Video.open(synthetic.front)
    assert (ego.size, front.size) == ((160, 120), (320, 240))
    assert ego.has_sound and front.has_sound
    times_s = [frame.time_s for frame in front.frames()]
    assert [frame.time_s for frame in ego.frames()] == times_s
    assert truth(synthetic)["time_s"] == pytest.approx(times_s, abs=1e-4)
    assert len(list(synthetic.ego.parent.iterdir())) == 3


def test_a_seed_repeats_and_slip_moves_only_the_ego_view(tmp_path, synthetic):
    first, again, slipped, other = (
        simulate(tmp_path / str(n), clips=[synthetic.front], seconds=0.4, **SMALL, **choices)
        for n, choices in enumerate([{}, {}, {"slip_mm": 5}, {"seed": 2}])
    )
    assert first.ego.read_bytes() == again.ego.read_bytes() != other.ego.read_bytes()
    assert first.front.read_bytes() == slipped.front.read_bytes()
    assert difference(pictures(first.ego), pictures(slipped.ego)) > 3
    slip_mm = [truth(slipped)[f"slip_{axis}_mm"] for axis in "xyz"]
    assert np.linalg.norm(slip_mm, axis=0) == pytest.approx(5, abs=1e-3)
    recorded = pictures(first.front)
    assert len(recorded) == round(0.4 * Video.open(synthetic.front).rate)
    assert difference(recorded, pictures(synthetic.front)[: len(recorded)]) < 2.5


def test_clips_may_differ_in_size_rate_and_sound(tmp_path, synthetic, face):
    wide = cv2.resize(face[20:220], None, fx=1.5, fy=1.5)
    result = simulate(
        tmp_path / "out",
        clips=[clip(tmp_path / "a.mp4", [wide] * 10, 10), synthetic.front],
        **SMALL,
    )
    front = Video.open(result.front)
    assert (front.size, front.rate) == ((480, 300), 10)
    assert list(truth(result)["clip"]) == [0] * 10 + [1] * 10
    sound = np.hstack(list(front.sound()))
    assert sound.shape[1] / SOUND_RATE_HZ == pytest.approx(2, abs=0.03)
    assert np.abs(sound[:, : SOUND_RATE_HZ - 2048]).max() < 1e-4


def test_the_ego_view_is_steady_while_the_head_moves(tmp_path, face):
    moves = [cv2.getRotationMatrix2D((160, 200), n - 6, 1 + n / 100) for n in range(12)]
    frames = [cv2.warpAffine(face, move, (320, 240)) for move in moves]
    person = FilmedPerson([Video.open(clip(tmp_path / "a.mp4", frames))], tmp_path)
    mount = Rig(Settings().camera_mm, 0, 1, np.random.default_rng(0)).mount(0)
    first, last = (person.ego(time_s, mount, Fisheye((160, 120))) for time_s in (0, 0.44))
    heads = first[..., 3] == 255, last[..., 3] == 255
    assert 0.2 < heads[0].mean() < 0.7
    assert (heads[0] != heads[1]).mean() < 0.02
    assert difference(first[heads[0] & heads[1]], last[heads[0] & heads[1]]) < 8
    assert person.truth(0)["roll"] - person.truth(0.44)["roll"] == pytest.approx(11, abs=2)


def test_the_ego_view_holds_where_the_face_is_lost(tmp_path, face):
    source = clip(tmp_path / "a.mp4", [BLANK] * 2 + [face] * 3 + [BLANK] * 2)
    result = simulate(tmp_path / "out", clips=source, **SMALL)
    assert list(truth(result)["has_face"]) == [0, 0, 1, 1, 1, 0, 0]
    cheeks = pictures(result.ego)[:, 40:80, 80:110]
    assert max(difference(cheek, cheeks[3]) for cheek in cheeks) < 6


def test_a_clip_with_no_face_is_refused(tmp_path):
    source = clip(tmp_path / "a.mp4", [BLANK] * 3)
    with pytest.raises(EnfaceError, match=r"a\.mp4 shows no face"):
        simulate(tmp_path / "out", clips=[source])
    assert list(tmp_path.iterdir()) == [source]


def test_a_failure_in_one_camera_leaves_nothing(tmp_path, synthetic, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Sensor, "expose", fail)
    with pytest.raises(EnfaceError, match="disk is full"):
        simulate(tmp_path / "out", clips=[synthetic.front], seconds=0.2, **SMALL)
    assert not list(tmp_path.iterdir())


def test_nothing_is_replaced_unasked(tmp_path, synthetic):
    choices = {"clips": [synthetic.front], "seconds": 0.2, **SMALL}
    result = simulate(tmp_path, **choices)
    with pytest.raises(EnfaceError, match="--force"):
        simulate(tmp_path, **choices)
    simulate(tmp_path, force=True, **choices)
    with pytest.raises(EnfaceError, match="also an input"):
        simulate(tmp_path, clips=[result.front], force=True)
    (tmp_path / "notes.txt").touch()
    with pytest.raises(EnfaceError, match="other files"):
        simulate(tmp_path, force=True, **choices)


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"seed": -1}, "--seed"),
        ({"seconds": 0}, "--seconds"),
        ({"seconds": float("inf")}, "--seconds"),
        ({"slip_mm": -1}, "--slip-mm"),
        ({"slip_mm": float("nan")}, "--slip-mm"),
        ({"camera_mm": (0, 0, 10)}, "z of --camera-mm"),
        ({"camera_mm": (60, 30)}, "--camera-mm"),
        ({"ego_rate": 0}, "--ego-rate"),
        ({"late_start_s": float("nan")}, "--late-start"),
        ({"late_start_s": -5, "seconds": 0.2}, "leaves nothing"),
        ({"front_size": (641, 480)}, "--front-size"),
        ({"ego_size": (0, 0)}, "--ego-size"),
        ({"clips": ["missing.mp4"]}, "does not exist"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, synthetic, choices, cause):
    with pytest.raises(EnfaceError, match=cause) as caught:
        simulate(tmp_path / "out", **{"clips": [synthetic.front]} | choices)
    assert "\n" not in str(caught.value)
    assert not list(tmp_path.iterdir())


def test_the_command_passes_on_its_options(tmp_path, synthetic, capsys):
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    options = (
        "--seconds 0.6 --slip-mm 2 --camera-mm -60 30 -65 --ego-rate 50 --late-start 0.2 --flash "
        "--no-ego-sound --front-size 256x128 --ego-size 96x96 --seed 3 --force"
    )
    places = ["-o", str(tmp_path), "--from", str(synthetic.front)]
    command.run(parser.parse_args(places + options.split()))
    ego, front = map(Video.open, capsys.readouterr().out.splitlines()[:2])
    assert (ego.size, ego.rate, ego.expected_frames, ego.has_sound) == ((96, 96), 50, 20, False)
    assert front.size == (256, 128)


def test_real_clips_are_joined_in_step_with_their_sound(real_footage, tmp_path):
    clips = sorted((real_footage / "grid-s1" / "main").iterdir())[:2]
    result = simulate(tmp_path, clips=clips, **SMALL)
    assert len(pictures(result.ego)) == len(pictures(result.front)) == 150
    assert truth(result)["has_face"].all()
    second = np.hstack(list(Video.open(clips[1]).sound(8000, 1)))[0, :20_000]
    for path in (result.ego, result.front):
        joined = np.hstack(list(Video.open(path).sound(8000, 1)))[0]
        assert np.corrcoef(joined[24_000:44_000], second)[0, 1] > 0.95
