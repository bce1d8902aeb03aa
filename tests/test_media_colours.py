import av
import numpy as np
import pytest
from device_videos import BT601, BT709, BT2020, HLG, PQ, UNTAGGED, hdr_signal, save, yuv_frame

from enface.media.cameras.camera import Camera
from enface.media.cameras.playback import Playback
from enface.media.reading import Video

GREYS = [(20,) * 3, (128,) * 3, (200,) * 3]
SKINS = [(224, 172, 140), (110, 70, 50)]
COLOURS = np.array([*GREYS, *SKINS, (200, 40, 40), (40, 180, 60), (50, 70, 200)])


def stripes(colours=COLOURS, height=32):
    return np.tile(np.repeat(colours, 16, 0), (height, 1, 1))


def colours_of(rgb):
    return rgb[8, 8::16].astype(int)


def read(path):
    return colours_of(next(Video.open(path).frames()).rgb)


@pytest.mark.parametrize(
    ("height", "coding"),
    [
        (32, {"matrix": BT709}),
        (720, {"matrix": BT601}),
        (32, {"matrix": BT709, "full": True}),
        (32, {"matrix": BT601, "full": True}),
        (32, {"matrix": BT709, "bits": 10}),
        (718, {"matrix": BT601, "colorspace": UNTAGGED, "color_range": 0}),
        (720, {"matrix": BT709, "colorspace": UNTAGGED, "color_range": 0}),
        (32, {"matrix": BT601, "colorspace": 3, "color_primaries": 3, "color_trc": 3}),  # reserved
    ],
)
def test_colours_follow_the_tags_or_else_the_height_as_in_chromium(tmp_path, height, coding):
    path = save(tmp_path / "a.mp4", [yuv_frame(stripes(height=height) / 255, **coding)])
    assert read(path) == pytest.approx(COLOURS, abs=2)


@pytest.mark.parametrize("coding", [{"full": True}, {}, {"matrix": BT601, "colorspace": UNTAGGED}])
def test_vp8_follows_its_containers_tags_as_chromium_writes_them(tmp_path, coding):
    path = save(tmp_path / "a.webm", [yuv_frame(stripes() / 255, **coding)], "libvpx")
    assert read(path) == pytest.approx(COLOURS, abs=2)


@pytest.mark.parametrize(("transfer", "vivid_error"), [(PQ, 5), (HLG, 21)])
def test_hdr_gives_the_same_scene_in_sdr(tmp_path, transfer, vivid_error):
    signal = hdr_signal(stripes(), transfer)
    frame = yuv_frame(signal, BT2020, bits=10, color_primaries=BT2020, color_trc=transfer)
    path = save(tmp_path / "a.ts", [frame] * 4, "libx265")
    assert read(path)[:5] == pytest.approx(COLOURS[:5], abs=4)
    assert read(path) == pytest.approx(COLOURS, abs=vivid_error)
    with Camera(Playback(path), 640) as camera:
        assert colours_of(camera.take(30).rgb) == pytest.approx(read(path), abs=1)


@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_hdr_highlights_are_squeezed_and_not_clipped(tmp_path, transfer):
    signal = hdr_signal(stripes([(level,) * 3 for level in (255, 320, 400, 490)]), transfer)
    frame = yuv_frame(signal, BT2020, bits=10, color_primaries=BT2020, color_trc=transfer)
    assert read(save(tmp_path / "a.mp4", [frame]))[:, 1] == pytest.approx(
        [232, 244, 249, 251], abs=1
    )


@pytest.mark.parametrize(
    ("matrix", "primaries", "in_chromium"),
    [(BT709, 12, [(233, 169, 135), (116, 68, 45)]), (BT2020, 9, [(253, 164, 135), (128, 63, 44)])],
)
def test_wide_primaries_are_brought_to_the_screens(tmp_path, matrix, primaries, in_chromium):
    frame = yuv_frame(stripes(SKINS) / 255, matrix, color_primaries=primaries, color_trc=BT709)
    assert read(save(tmp_path / "a.mp4", [frame])) == pytest.approx(np.array(in_chromium), abs=2)


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
@pytest.mark.parametrize(("color_range", "levels"), [(1, (16, 126, 235)), (2, (0, 128, 255))])
def test_grey_video_keeps_its_range(tmp_path, codec, color_range, levels):
    frame = av.VideoFrame.from_ndarray(np.uint8(stripes(np.c_[list(levels)])[..., 0]), "gray")
    frame.color_range = color_range
    expected = np.repeat([[0], [128], [255]], 3, 1)
    assert read(save(tmp_path / "a.ts", [frame] * 4, codec)) == pytest.approx(expected, abs=1)
