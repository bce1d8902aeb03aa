"""Folders of numbered frames, and still pictures."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from enface.errors import EnfaceError
from enface.media.cameras.choosing import source_of
from enface.media.pictures import read_picture
from enface.media.reading import Video
from enface.media.writing import FrameFolder


def fill(folder, *names):
    """Each picture is 20 levels brighter than the one before."""
    for number, name in enumerate(names):
        Image.new("RGB", (33, 21), (20 * number,) * 3).save(folder / name)
    return folder


def order(video):
    return [round(frame.rgb.mean() / 20) for frame in video.frames()]


@pytest.mark.parametrize(
    "names",
    [
        ("1.png", "2.png", "10.png", "100.png"),
        ("cam2 %d_0008.JPG", "cam2 %d_0009.jpeg", "cam2 %d_10.png", "cam2 %d_0011.jpg"),
        ("画像_9_8.png", "画像_9_10.png", "画像_10_1.png", "画像_10_2.png"),
    ],
)
def test_frames_come_in_the_order_of_their_numbers(tmp_path, caplog, names):
    caplog.set_level("INFO")
    video = Video.open(fill(tmp_path, *names, "cover.png", "._3.png"))
    assert (video.size, video.rate, video.expected_frames) == ((33, 21), 30, 4)
    assert order(video) == [0, 1, 2, 3]
    assert [frame.time_s for frame in video.frames()] == pytest.approx(np.arange(4) / 30, abs=1e-6)
    assert not list(video.sound())
    assert "30 frames a second" in caplog.text


def test_our_own_folders_keep_their_pictures_and_times(tmp_path):
    pictures = np.random.default_rng(0).integers(0, 256, (6, 21, 33, 3), np.uint8)
    sink = FrameFolder(tmp_path / "frames")
    for picture, time_s in zip(pictures, [1, 1.04, 1.08, 1.12, 1.16, 2], strict=True):
        sink.write(picture, time_s)
    (tmp_path / "frames" / "000002.png").unlink()
    video = source_of(tmp_path / "frames", (640, 480)).video
    assert video.rate == 25
    assert [frame.time_s for frame in video.frames()] == pytest.approx([0, 0.04, 0.12, 0.16, 1])
    assert np.array_equal([frame.rgb for frame in video.frames()], pictures[[0, 1, 3, 4, 5]])


def test_a_broken_frame_is_left_out_with_one_warning(tmp_path, caplog):
    fill(tmp_path, "1.png", "2.png", "3.png", "4.png")
    (tmp_path / "1.png").write_bytes(b"")
    (tmp_path / "4.png").write_bytes((tmp_path / "4.png").read_bytes()[:50])
    video = Video.open(tmp_path)
    assert order(video) == order(video) == [1, 2]
    assert next(video.frames()).time_s == 0
    assert caplog.text.count("damaged or cut off") == 1


@pytest.mark.parametrize(
    ("names", "table", "cause"),
    [
        (["cover.png"], None, "no numbered PNG or JPEG"),
        (["ego1.png", "front2.png"], None, "more than one series"),
        (["1.png", "01.jpg"], None, "more than one series"),
        (["1.png"], "name,seconds\n1.png,0", "not a table of `file` and `time_s`"),
        (["1.png"], "file,time_s\n1.png", "not a table"),
        (["1.png"], "file,time_s\n1.png,nan", "no time for 1.png"),
        (["1.png", "2.png"], "file,time_s\n1.png,0\n../2.png,1", "no time for 2.png"),
        (["1.png", "2.png"], "file,time_s\n1.png,1\n2.png,0", "back in time at 2.png"),
        (["1.png", "2.png"], "file,time_s\n1.png,0\n2.png,1e9", "limit of 12 hours"),
    ],
)
def test_a_folder_that_is_no_video_says_why(tmp_path, names, table, cause):
    if table:
        (tmp_path / "times.csv").write_text(table)
    with pytest.raises(EnfaceError, match=cause):
        Video.open(fill(tmp_path, *names))


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.tif"])
@pytest.mark.parametrize(("orientation", "corner"), [(2, (0, -1)), (3, (-1, -1)), (8, (-1, 0))])
def test_a_picture_is_turned_as_its_exif_says(tmp_path, name, orientation, corner):
    picture, exif = np.zeros((32, 48, 3), np.uint8), Image.Exif()
    picture[:16, :16], exif[0x0112] = 255, orientation
    Image.fromarray(picture).save(tmp_path / name, exif=exif)
    read = read_picture(tmp_path / name)
    assert read.shape == ((48, 32, 3) if orientation > 4 else (32, 48, 3))
    assert read[corner].min() > 245


def palette_picture():
    picture = Image.new("P", (8, 8), 1)
    picture.putpalette([0, 0, 0, 200, 100, 50])
    return picture


@pytest.mark.parametrize(
    ("name", "picture", "options", "colour"),
    [
        ("a.png", Image.new("RGBA", (8, 8), (255, 0, 0, 0)), {}, (91, 102, 114)),
        ("a.png", Image.new("RGBA", (8, 8), (255, 0, 0, 128)), {}, (173, 51, 57)),
        ("a.png", Image.new("LA", (8, 8), (0, 128)), {}, (45, 51, 57)),
        ("a.png", palette_picture(), {}, (200, 100, 50)),
        ("a.png", palette_picture(), {"transparency": 1}, (91, 102, 114)),
        ("a.png", Image.new("I;16", (8, 8), 100 * 257), {}, (100, 100, 100)),
        ("a.png", Image.new("1", (8, 8), 1), {}, (255, 255, 255)),
        ("a.jpg", Image.new("L", (8, 8), 100), {}, (100, 100, 100)),
        ("a.jpg", Image.new("CMYK", (8, 8), (0, 255, 255, 55)), {}, (200, 0, 0)),
    ],
)
def test_any_kind_of_picture_gives_rgb_over_grey(tmp_path, name, picture, options, colour):
    picture.save(tmp_path / name, **options)
    read = read_picture(tmp_path / name)
    assert (read.shape, read.dtype) == ((8, 8, 3), np.uint8)
    assert read[4, 4].tolist() == pytest.approx(colour, abs=1)


@pytest.mark.parametrize(
    ("side", "is_frame", "limit"),
    [(12_500, False, "150 megapixels"), (60_000, False, "150 megapixels"), (9000, True, "8192 px")],
)
def test_a_picture_over_the_limit_is_refused_from_its_heading(tmp_path, side, is_frame, limit):
    content = bytearray((fill(tmp_path, "1.png") / "1.png").read_bytes())
    struct.pack_into(">2I", content, 16, side, side)
    struct.pack_into(">I", content, 29, zlib.crc32(content[12:29]))
    (tmp_path / "1.png").write_bytes(content)
    with pytest.raises(EnfaceError, match=f"over the limit of {limit}"):
        Video.open(tmp_path) if is_frame else read_picture(tmp_path / "1.png")
