"""Plate avatars that are damaged or beyond their limits."""

import json
import zlib

import numpy as np
import pytest
import safetensors.numpy

from enface import Avatar, EnfaceError
from tests.formats.make import SAMPLES
from tests.test_avatar_file import ARRAYS, CAMERA, changed, leaves, members_of, refused  # noqa: F401

PLATES = SAMPLES / "fast-2.avatar"
STREAMS = ["foreground", "alpha", "recorded"]
pytestmark = pytest.mark.usefixtures("changed")


@pytest.fixture
def edit_member(request):
    return lambda name, change, source=PLATES: request.getfixturevalue("changed")(
        name, change, source
    )


def load_arrays():
    return safetensors.numpy.load(members_of(PLATES)[ARRAYS])


def assert_renders_or_fails_cleanly(path):
    try:
        avatar = Avatar.load(path)
        for pose, background, light in (
            ("natural", None, "follow"),
            ("still", "recorded", "recorded"),
        ):
            animator = avatar.animator(pose, background, light=light)
            images = [animator.step(CAMERA, time_s) for time_s in (0, 0.7)]
            assert all(image.shape[:2] == animator.size for image in images)
    except EnfaceError as error:
        assert str(error).isprintable()


@pytest.mark.parametrize("name", STREAMS)
def test_a_damaged_plate_gets_one_line_on_loading(edit_member, name):
    for change in (lambda data: data[:-50], lambda data: data[:-9] + bytes(9)):
        refused(edit_member(f"{name}.h264", change), rf"plate video {name}\.h264 .*train it again")


@pytest.mark.parametrize("name", STREAMS)
def test_a_packet_that_is_no_frame_gets_one_line(edit_member, tmp_path, name, capfd):
    arrays = load_arrays()
    size = arrays[f"{name}/index"][0, 0]
    arrays[f"{name}/index"][0, 2] = zlib.crc32(bytes(size))
    source = edit_member(ARRAYS, lambda _: safetensors.numpy.save(arrays)).rename(tmp_path / "a")
    refused(edit_member(f"{name}.h264", lambda data: bytes(size) + data[size:], source), "decoded")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("size", [[1922, 1080], [1920, 1920]])
def test_the_frame_size_is_limited_before_any_decoding(edit_member, size):
    manifest = json.loads(members_of(PLATES)["avatar.json"])
    manifest["layout"]["frame"]["size"] = size
    refused(edit_member("avatar.json", lambda _: json.dumps(manifest)), "layout")


@pytest.mark.parametrize("absurd", [0, -1, 17, 1900, 1e308, None])
def test_any_value_in_the_layout_renders_or_fails_cleanly(edit_member, absurd):
    manifest = json.loads(members_of(PLATES)["avatar.json"])
    for branch, key in leaves(manifest["layout"]):
        original, branch[key] = branch[key], absurd
        assert_renders_or_fails_cleanly(edit_member("avatar.json", lambda _: json.dumps(manifest)))
        branch[key] = original


@pytest.mark.parametrize(
    "change",
    [
        np.zeros_like,
        lambda array: array[:-1],
        lambda array: array[..., :-1],
        lambda array: np.full_like(array, np.array(30_000).astype(array.dtype)),
        lambda array: -array,
    ],
    ids=["zeros", "shorter", "narrower", "large", "negated"],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_any_array_renders_or_fails_cleanly(edit_member, change):
    arrays = load_arrays()
    for name, array in arrays.items():
        content = safetensors.numpy.save(arrays | {name: np.ascontiguousarray(change(array))})
        assert_renders_or_fails_cleanly(edit_member(ARRAYS, lambda _, content=content: content))
