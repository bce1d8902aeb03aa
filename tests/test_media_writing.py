from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from enface.media.pictures import read_picture
from enface.media.reading import SOUND_RATE_HZ, Video
from enface.media.writing import FrameFolder, video_writer

SIZE = (160, 96)
RATE = Fraction(25)
GREY = np.full((96, 160, 3), 120, np.uint8)


def write(path, pictures, times_s=None, **options):
    with video_writer(path, SIZE, RATE, **options) as sink:
        for frame, picture in enumerate(pictures):
            sink.write(picture, frame / 25 if times_s is None else times_s[frame])
    return Video.open(path)


@pytest.mark.parametrize("suffix", [".mp4", ".webm"])
@pytest.mark.parametrize("size", [None, (80, 48), (320, 192)])
def test_a_round_trip_keeps_the_levels(tmp_path, suffix, size):
    patches = np.random.default_rng(0).integers(30, 225, (3, 5, 3), np.uint8)
    picture = cv2.resize(patches, SIZE)
    read = next(write(tmp_path / f"a{suffix}", [picture] * 3).frames(size)).rgb
    assert read.mean((0, 1)) == pytest.approx(picture.mean((0, 1)), abs=0.4)
    assert np.abs(cv2.resize(read, SIZE).astype(int) - picture).mean() < 2


@pytest.mark.parametrize("suffix", [".mp4", ".webm"])
def test_uneven_times_are_kept(tmp_path, suffix):
    times_s = [0, 0.04, 0.07, 0.2, 0.233, 0.5]
    video = write(tmp_path / f"a{suffix}", [GREY] * 6, times_s)
    assert [frame.time_s for frame in video.frames()] == pytest.approx(times_s, abs=1e-3)
    assert not video.has_sound


def test_frames_with_the_same_time_are_all_kept(tmp_path):
    assert len(list(write(tmp_path / "a.mp4", [GREY] * 4, [0, 0.04, 0.04, 0.08]).frames())) == 4


@pytest.mark.parametrize("suffix", [".mp4", ".webm"])
def test_sound_stays_in_step_and_ends_with_the_picture(tmp_path, suffix):
    times_s = np.arange(3 * SOUND_RATE_HZ) / SOUND_RATE_HZ
    beep = 0.5 * np.sin(2 * np.pi * 1000 * times_s) * (np.abs(times_s - 0.6) < 0.01)
    blocks = np.array_split(np.stack([beep, 0 * beep]), 7, axis=1)
    video = write(tmp_path / f"a{suffix}", [GREY] * 25, sound=blocks)
    left, right = np.hstack(list(video.sound()))
    assert np.average(times_s[: len(left)], weights=left**2) == pytest.approx(0.6, abs=0.002)
    assert len(left) / SOUND_RATE_HZ == pytest.approx(1, abs=0.03)
    assert np.abs(right).max() < 0.05


def test_webm_holds_alpha(tmp_path):
    alpha = np.zeros(GREY.shape[:2], np.uint8)
    alpha[:, 80:] = 255
    write(tmp_path / "a.webm", [np.dstack([GREY, alpha])] * 3, alpha=True)
    decoder = av.CodecContext.create("libvpx-vp9", "r")  # FFmpeg's own decoder ignores alpha
    with av.open(str(tmp_path / "a.webm")) as container:
        frames = [frame for packet in container.demux() for frame in decoder.decode(packet)]
    assert np.abs(frames[0].to_ndarray(format="rgba")[..., 3].astype(int) - alpha).mean() < 1


def test_mp4_is_what_browsers_play(tmp_path):
    write(tmp_path / "a.mp4", [GREY] * 3)
    with av.open(str(tmp_path / "a.mp4")) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
    content = (tmp_path / "a.mp4").read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")


def test_a_place_that_cannot_be_written_is_an_os_error(tmp_path):
    with pytest.raises(OSError, match="No such file"):
        write(tmp_path / "missing" / "a.mp4", [GREY] * 3)


def test_a_frame_folder_lists_its_times(tmp_path):
    sink = FrameFolder(tmp_path / "frames")
    sink.write(GREY, 0)
    sink.write(GREY // 2, 0.05)
    assert (read_picture(tmp_path / "frames" / "000001.png") == GREY // 2).all()
    assert (tmp_path / "frames" / "times.csv").read_text().split()[-1] == "000001.png,0.050000"
    assert all(map(FrameFolder.owns, (tmp_path / "frames").iterdir()))
