"""Each kind of file that devices save must read as a clean one does."""

import struct
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from av.stream import Disposition
from device_videos import BT601, RATE, SOUND_HZ, joined, save, with_matrix, yuv_frame

from enface.errors import EnfaceError
from enface.media.reading import Box, Video

PICTURE = np.full((64, 96, 3), 40, np.uint8)
PICTURE[:16, :32] = 220
PICTURE[48:, :32] = 130
NO_DURATION = {"codec": "libvpx", "layout": {"live": "1"}}


def frames(count, picture=PICTURE, **coding):
    return [yuv_frame(picture / 255, **{"matrix": BT601} | coding) for _ in range(count)]


def close(read, expected):
    return read.shape == expected.shape and np.abs(read.astype(int) - expected).mean() < 3


def times_s(path):
    return [frame.time_s for frame in Video.open(path).frames()]


def beep(at_s, length_s=0.4):
    time_s = np.arange(round(length_s * SOUND_HZ)) / SOUND_HZ
    return 0.5 * np.sin(2 * np.pi * 1000 * time_s) * (np.abs(time_s - at_s) < 0.01)


def beeps_s(path):
    wave = np.hstack(list(Video.open(path).sound(8000, 1)))[0]
    loud = np.flatnonzero(np.abs(wave) > 0.2)
    return [run.mean() / 8000 for run in np.split(loud, 1 + np.flatnonzero(np.diff(loud) > 400))]


def test_wide_pixels_are_squared_before_the_turn(tmp_path):
    path = save(tmp_path / "a.mp4", frames(2, PICTURE[:, ::2]), aspect=Fraction(2))
    video, shown = Video.open(with_matrix(path, (0, 1, -1, 0))), np.rot90(PICTURE, -1)
    assert close(next(video.frames()).rgb, shown)
    assert close(next(video.frames(box=Box(31, 5, 33, 41))).rgb, shown[5:46, 31:64])


@pytest.mark.parametrize(("name", "codec"), [("a.webm", "libvpx"), ("a.avi", "mjpeg")])
def test_odd_sizes_are_kept(tmp_path, name, codec):
    odd = PICTURE[:63, :95]
    path = save(tmp_path / name, frames(2, odd, full=codec == "mjpeg"), codec)
    assert close(next(Video.open(path).frames()).rgb, odd)


def test_4k_at_60_frames_a_second(tmp_path):
    frame = frames(1)[0].reformat(3840, 2160)
    path = save(tmp_path / "a.mp4", [frame] * 2, options={"preset": "ultrafast"}, rate=60)
    video = Video.open(path)
    assert (video.size, video.rate) == ((3840, 2160), 60)
    _, (time_s, rgb) = video.frames((96, 64))
    assert time_s == pytest.approx(1 / 60)
    assert close(rgb, PICTURE)


@pytest.mark.parametrize("progressive_count", [0, 4])
def test_interlaced_frames_lose_their_combs(tmp_path, progressive_count):
    fields = [np.roll(PICTURE, 4 * field, 1) for field in range(12)]
    woven = [
        np.where(np.arange(64)[:, None, None] % 2, *fields[n : n + 2]) for n in range(0, 12, 2)
    ]
    options = {"x264-params": "bff=1"}
    path = save(
        tmp_path / "b.ts",
        [frames(1, picture)[0] for picture in woven],
        options=options,
        start_s=1.16,
    )
    if progressive_count:
        path = joined(tmp_path / "c.ts", save(tmp_path / "a.ts", frames(4), start_s=1), path)
    video = Video.open(path)
    read = list(video.frames())
    assert video.rate == RATE
    assert [frame.time_s for frame in read] == pytest.approx(
        np.arange(6 + progressive_count) / RATE
    )
    for (_, rgb), field in zip(read[progressive_count:], fields[::2], strict=True):
        assert np.abs(rgb.astype(int) - field).mean() < 1.5  # 3.3 with combs


def test_a_browsers_recording_has_the_rate_that_its_stamps_show(tmp_path, caplog):
    stamps_s = np.round(np.arange(40) / 15 + np.random.default_rng(0).uniform(0, 0.012, 40), 3)
    stamps_s[20:] += 2  # the tab was hidden
    path = save(tmp_path / "a.webm", frames(40), times_s=stamps_s, rate=1000, **NO_DURATION)
    assert Video.open(path).rate == pytest.approx(15, abs=0.2)
    assert times_s(path) == pytest.approx(stamps_s - stamps_s[0])
    assert not caplog.text


def test_a_repeated_stamp_delays_no_later_frame(tmp_path):
    stamps_s = [0, 0.04, 0.0401, 0.08, 0.12]  # WebM keeps whole milliseconds
    path = save(tmp_path / "a.webm", frames(5), times_s=stamps_s, **NO_DURATION)
    assert times_s(path) == pytest.approx([0, 0.04, 0.041, 0.08, 0.12])


@pytest.mark.parametrize("name", ["a.h264", "a.avi", "a.ts", "a.flv", "a.mkv"])
def test_reordered_frames_are_evenly_timed_in_any_container(tmp_path, name):
    path = save(tmp_path / name, frames(12), options={"x264-params": "bframes=3:b-adapt=0"})
    assert Video.open(path).rate == RATE
    assert times_s(path) == pytest.approx(np.arange(12) / RATE)


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.webm", "libvpx")])
@pytest.mark.parametrize(("picture_s", "sound_s"), [(0, 0.3), (0, 2.5), (0.12, 0)])
def test_sound_keeps_its_place_whenever_it_starts(tmp_path, name, codec, picture_s, sound_s):
    path = save(tmp_path / name, frames(5), codec, start_s=picture_s, sound=(sound_s, beep(0.2)))
    assert beeps_s(path) == pytest.approx([0.2 + sound_s - picture_s], abs=0.003)


def test_a_long_silence_comes_a_second_at_a_time(tmp_path):
    path = save(tmp_path / "a.mkv", frames(2), sound=(36_000, beep(0.2)))
    assert next(Video.open(path).sound()).shape == (2, SOUND_HZ)


def test_a_clock_that_starts_late_or_goes_far_back_makes_no_video_long(tmp_path):
    late = save(tmp_path / "late.mkv", frames(25), start_s=50_000)
    assert Video.open(late).expected_frames == 25
    parts = [save(tmp_path / f"{start_s}.ts", frames(25), start_s=start_s) for start_s in (600, 1)]
    assert times_s(joined(tmp_path / "all.ts", *parts)) == pytest.approx(np.arange(50) / RATE)


def test_joined_recordings_run_on_through_changes_of_clock_size_and_format(tmp_path):
    large, tall = cv2.resize(PICTURE, None, fx=2, fy=2), np.full((64, 32, 3), 200)
    parts = [
        save(tmp_path / "a.ts", frames(25), sound=(0, beep(0.2, 1))),
        save(tmp_path / "b.ts", frames(25, large, bits=10), sound=(0, beep(0.2, 1), 32_000)),
        save(tmp_path / "c.ts", frames(25, tall, full=True), sound=(0, beep(0.2, 1))),
    ]
    path = joined(tmp_path / "all.ts", *parts)
    read = list(Video.open(path).frames())
    assert [frame.time_s for frame in read] == pytest.approx(np.arange(75) / RATE)
    assert close(read[24].rgb, PICTURE)
    assert close(read[25].rgb, PICTURE)
    assert close(read[50].rgb, np.pad(tall, [(0, 0), (32, 32), (0, 0)]))
    assert beeps_s(path) == pytest.approx([0.2, 1.2, 2.2], abs=0.1)


@pytest.mark.parametrize("has_video", [True, False])
def test_cover_art_is_not_the_picture(tmp_path, has_video):
    clean = save(tmp_path / "a.mp4", frames(3), sound=(0, beep(0.2)))
    with av.open(str(clean)) as source, av.open(str(tmp_path / "b.mp4"), "w") as copy:
        cover = copy.add_stream("png", width=8, height=8, pix_fmt="rgb24")
        cover.disposition = Disposition.attached_pic
        kept = source.streams.video[0] if has_video else source.streams.audio[0]
        own = copy.add_stream_from_template(kept)
        copy.mux(cover.encode(av.VideoFrame(8, 8, "rgb24")) + cover.encode(None))
        for packet in filter(lambda packet: packet.size, source.demux(kept)):
            packet.stream = own
            copy.mux(packet)
    if has_video:
        assert close(next(Video.open(tmp_path / "b.mp4").frames()).rgb, PICTURE)
    else:
        with pytest.raises(EnfaceError, match="has no picture"):
            Video.open(tmp_path / "b.mp4")


def test_unknown_codecs_are_named_as_the_cause(tmp_path, caplog):
    path = save(tmp_path / "a.mkv", frames(2), sound=(0, beep(0.2)))
    path.write_bytes(path.read_bytes().replace(b"A_AAC", b"A_NEW"))
    assert not Video.open(path).has_sound
    assert "sound that cannot be read" in caplog.text
    path.write_bytes(
        path.read_bytes().replace(b"ISO/AVC", b"ISO/NEW").replace(b"V_MPEG4", b"V_OTHER")
    )
    with pytest.raises(EnfaceError, match="has a codec that cannot be read"):
        Video.open(path)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("a.mp4", {"layout": {"movflags": "faststart"}}),
        ("a.mp4", {"layout": {"movflags": "empty_moov", "frag_duration": "200000"}}),
        ("a.webm", {"codec": "libvpx"}),
        ("a.webm", NO_DURATION),
        ("a.ts", {}),
        ("a.m2ts", {}),
        ("a.avi", {}),
    ],
)
def test_a_cut_off_file_gives_its_whole_frames_and_one_warning(tmp_path, caplog, name, kind):
    noise = np.random.default_rng(0).integers(0, 255, (20, 32, 48, 3))
    pictures = [frames(1, picture)[0] for picture in noise]
    path = save(tmp_path / name, pictures, options={"bf": "0"}, sound=(0, beep(0.1, 0.8)), **kind)
    whole, content = list(Video.open(path).frames()), path.read_bytes()
    sounds_s = beeps_s(path)
    assert not caplog.text
    for share in (0.45, 0.6, 0.85):
        caplog.clear()
        path.write_bytes(content[: round(share * len(content)) | 1])
        video = Video.open(path)
        read = [list(video.frames()) for _ in range(2)][1]
        assert len(read) == pytest.approx(20 * share, abs=3.5)
        assert all(np.array_equal(a.rgb, b.rgb) for a, b in zip(read, whole, strict=False))
        assert [record.message for record in caplog.records] == [
            f"{path} ends early, as it is cut off: using what is there"
        ]
        assert beeps_s(path) == sounds_s


def test_a_download_that_never_filled_its_room_says_so(tmp_path, caplog):
    path = save(tmp_path / "a.mp4", frames(20), layout={"movflags": "faststart"})
    path.write_bytes(path.read_bytes()[:-100] + bytes(100))
    assert 5 < len(times_s(path)) < 20
    assert caplog.text.count("damaged or cut off") == 1


def test_a_makers_trailer_is_no_cut(tmp_path, caplog):
    path = save(tmp_path / "a.mp4", frames(3))
    path.write_bytes(path.read_bytes() + b"a camera's own notes")
    assert len(times_s(path)) == 3
    assert not caplog.text


@pytest.mark.parametrize("kept", [slice(400), slice(-700)])
def test_an_mp4_with_no_index_says_why(tmp_path, kept):
    path = save(tmp_path / "a.mp4", frames(20))
    path.write_bytes(path.read_bytes()[kept])
    with pytest.raises(EnfaceError, match=r"has no index .* stopped before its end"):
        Video.open(path)


def test_a_size_over_the_limit_is_refused_from_the_heading(tmp_path):
    path = save(tmp_path / "a.avi", frames(1, full=True), "mjpeg")
    content = path.read_bytes().replace(
        struct.pack("<2i", 96, 64), struct.pack("<2i", *[16_000] * 2)
    )
    path.write_bytes(content.replace(struct.pack(">2H", 64, 96), struct.pack(">2H", *[16_000] * 2)))
    with pytest.raises(EnfaceError, match="over the limit of 8192 px a side"):
        Video.open(path)


@pytest.mark.parametrize(("width", "aspect"), [(8200, 1), (4200, 2)])
def test_the_limit_holds_as_stored_and_as_shown(tmp_path, width, aspect):
    path = save(tmp_path / "a.mp4", frames(1, np.zeros((16, width, 3))), aspect=Fraction(aspect))
    with pytest.raises(EnfaceError, match=f"is {width * aspect}x16, over the limit"):
        Video.open(path)


def test_a_length_over_the_limit_is_refused_whether_stated_or_not(tmp_path):
    stamps_s = [0, 0.04, 13 * 3600]
    with pytest.raises(EnfaceError, match="limit of 12 hours"):
        Video.open(save(tmp_path / "a.webm", frames(3), "libvpx", times_s=stamps_s))
    with pytest.raises(EnfaceError, match="limit of 12 hours"):
        times_s(save(tmp_path / "b.webm", frames(3), times_s=stamps_s, **NO_DURATION))
