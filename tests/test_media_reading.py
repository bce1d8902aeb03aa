import wave
from fractions import Fraction
from itertools import islice

import numpy as np
import pytest
from device_videos import with_matrix

from enface.errors import EnfaceError
from enface.media.reading import Box, Video
from enface.media.writing import video_writer

PICTURE = np.full((64, 96, 3), 40, np.uint8)
PICTURE[:16, :32] = 220
PICTURE[48:, :32] = 130


def write(path, count=5):
    random = np.random.default_rng(0)
    sound = [random.normal(0, 0.1, (2, 48_000 * count // 25))]
    with video_writer(path, (96, 64), Fraction(25), sound) as sink:
        for frame in range(count):
            sink.write(PICTURE, frame / 25)
    return path


def close(read, expected):
    return read.shape == expected.shape and np.abs(read.astype(int) - expected).mean() < 3


def test_describes_a_video(tmp_path):
    video = Video.open(write(tmp_path / "a.mp4"))
    assert (video.size, video.rate, video.expected_frames) == ((96, 64), 25, 5)
    assert (video.size_within(48), video.size_within(500)) == ((48, 32), (96, 64))


def test_cuts_and_then_scales(tmp_path):
    video = Video.open(write(tmp_path / "a.mp4"))
    assert close(next(video.frames(box=Box(21, 5, 33, 21))).rgb, PICTURE[5:26, 21:54])
    assert close(next(video.frames((16, 16), Box(16, 0, 32, 32))).rgb, PICTURE[:32:2, 16:48:2])


def test_sound_comes_at_the_rate_and_channels_asked_for(tmp_path):
    sound = np.hstack(list(Video.open(write(tmp_path / "a.mp4", 25)).sound(8000, 1)))
    assert sound.shape == (1, pytest.approx(8000, abs=250))


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((0, 1, -1, 0), np.rot90(PICTURE, -1)),
        ((0, -1, 1, 0), np.rot90(PICTURE, 1)),
        ((-1, 0, 0, -1), np.rot90(PICTURE, 2)),
        ((-1, 0, 0, 1), PICTURE[:, ::-1]),
        ((1, 0, 0, -1), PICTURE[::-1]),
        ((0, 1, 1, 0), PICTURE.swapaxes(0, 1)),
        ((0, -1, -1, 0), PICTURE[::-1, ::-1].swapaxes(0, 1)),
    ],
)
def test_turns_and_mirrors_as_the_file_says(tmp_path, matrix, shown):
    video = Video.open(with_matrix(write(tmp_path / "a.mp4"), matrix))
    assert video.size == shown.shape[1::-1]
    assert close(next(video.frames()).rgb, shown)


@pytest.mark.parametrize(
    "name", ["my take 1.mp4", "顔 лицо وجه.mp4", "100%d %03d.mp4", "-y.mp4", "concat:a|b.mp4", "a"]
)
def test_any_name_will_do(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.mp4").rename(name)
    video = Video.open(name)
    assert len(list(video.frames())) == 5
    assert list(video.sound())


def test_tags_need_not_be_utf8(tmp_path):
    path = write(tmp_path / "a.mp4")
    path.write_bytes(path.read_bytes().replace(b"VideoHandler", b"Vid\xe9oHandler"))
    assert len(list(Video.open(path).frames())) == 5


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("missing.mp4", "does not exist"),
        (".", "is a folder"),
        ("empty.mp4", "cannot read"),
        ("text.mp4", "cannot read"),
        ("notes.txt", "its format is not"),
        ("sound.wav", "has no picture"),
        ("list.m3u8", "is a playlist"),
        ("list.mp4", "is a playlist"),
    ],
)
def test_a_bad_file_gets_one_line(tmp_path, name, cause):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("not a video\n" * 100)
    (tmp_path / "notes.txt").write_text("not a video\n" * 100)
    write(tmp_path / "a.mp4")
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile a.mp4\n")
    (tmp_path / "list.m3u8").write_text(
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:0.2,\na.mp4\n#EXT-X-ENDLIST\n"
    )
    with wave.open(str(tmp_path / "sound.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(1600))
    with pytest.raises(EnfaceError, match=cause) as caught:
        Video.open(tmp_path / name)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("100_0306.AVI", (320, 240)),
        ("Sony ILCE-7M3 (A7M3).mts", (1920, 1080)),
        ("awesome_widescreen.mov", (320, 180)),
        ("chrome57.webm", (640, 480)),
        ("cursed-vfr.mp4", (3026, 1386)),
        ("sar_2x1.mp4", (1280, 360)),
        ("sideways movie.mov", (480, 640)),
    ],
)
def test_reads_what_devices_save(real_footage, caplog, name, size):
    video = Video.open(real_footage / "odd-videos" / name)
    frames = list(islice(video.frames(), 4))
    assert video.size == frames[-1].rgb.shape[1::-1] == size
    assert frames[0].time_s == pytest.approx(0)
    assert (np.diff([frame.time_s for frame in frames]) > 0).all()
    assert not caplog.text
