"""Commands take a phone's file, or a folder of frames, as they take a clean file."""

import numpy as np
import pytest
from device_videos import BT2020, HLG, hdr_signal, save, with_matrix, yuv_frame

import enface
from enface.cli.main import main
from enface.media.reading import Video
from enface.media.writing import FrameFolder

PRIVATE = {"location": "+48.8577+002.2950/", "title": "Jo's Phone 15", "comment": "at home"}
COUNT = 25


def as_a_phone_saves(clean, path):
    """Sideways, in HDR, with its place."""
    pictures = [np.rot90(rgb) for _, rgb in Video.open(clean).frames()]
    tags = {"color_primaries": BT2020, "color_trc": HLG}
    frames = [yuv_frame(hdr_signal(rgb, HLG), BT2020, bits=10, **tags) for rgb in pictures]
    with_matrix(save(path, frames, tags=PRIVATE), (0, 1, -1, 0))
    assert all(tag.encode() in path.read_bytes() for tag in PRIVATE.values())
    return path


def as_a_folder(clean, path):
    sink = FrameFolder(path)
    for time_s, rgb in Video.open(clean).frames():
        sink.write(rgb, time_s)
    return path


@pytest.fixture(scope="module")
def clean(footage, excerpt):
    return excerpt(footage.front, COUNT), excerpt(footage.ego, COUNT)


@pytest.fixture(scope="module", params=[as_a_phone_saves, as_a_folder])
def odd(request, clean, tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")
    return [request.param(path, folder / f"私の 100%d: {path.stem}.mov") for path in clean]


def pictures(path):
    return np.array([rgb for _, rgb in Video.open(path).frames()], int)


def is_private(*files):
    secrets = [b"48.8577", b"Phone 15", b"at home", "私の".encode()]
    return not any(secret in file.read_bytes() for file in files for secret in secrets)


def test_render(avatar, clean, odd, tmp_path):
    expected = enface.render(avatar, clean[1], tmp_path / "clean.mp4")
    result = enface.render(avatar, odd[1], tmp_path / "odd.mp4")
    assert np.abs(pictures(result) - pictures(expected)).mean() < 1.5
    assert is_private(result)


def test_prepare(clean, odd, tmp_path):
    expected = enface.prepare(clean[0], output=tmp_path / "clean", size=64)
    take = enface.prepare(odd[0], output=tmp_path / "odd", size=64)
    assert take.manifest == expected.manifest
    rows = np.arange(COUNT)
    assert np.abs(take.front(rows).astype(int) - expected.front(rows)).mean() < 3
    assert is_private(*take.path.iterdir())


def test_simulate(clean, odd, tmp_path):
    result = enface.simulate(tmp_path, clips=odd[0], seconds=0.2, ego_size=(64, 64))
    assert np.abs(pictures(result.front) - pictures(clean[0])[:5]).mean() < 3
    assert is_private(*tmp_path.iterdir())


def test_record(clean, odd, tmp_path):
    assert main(["record", "--front", str(odd[0]), "-o", str(tmp_path)]) == 0
    gaps = np.abs(pictures(tmp_path / "front.mp4")[0] - pictures(clean[0])).mean((1, 2, 3))
    assert gaps.min() < 3
    assert is_private(tmp_path / "front.mp4")
