import io

import numpy as np
import pytest

from enface import EnfaceError
from enface.media.frame_store import (
    IS_KEYFRAME,
    PACKET_BYTES,
    FrameDecoder,
    FrameEncoder,
    StreamFormat,
)


def encode_frames(images, keyframes=()):
    file, stream_format = io.BytesIO(), StreamFormat(images[0].shape[1::-1], images[0].ndim == 2)
    encoder = FrameEncoder(file, stream_format, 30, {"crf": "12", "preset": "superfast"})
    for index, image in enumerate(images):
        encoder.write(image, index in keyframes)
    return file, encoder.finish(), stream_format


def make_frames(count, width=64, height=48):
    return [np.full((height, width, 3), (2 * k, 200 - k, 90), np.uint8) for k in range(count)]


@pytest.mark.parametrize("size", [(64, 48), (65, 47), (17, 200)])
def test_frames_are_read_in_any_order(size):
    images = make_frames(100, *size)
    file, index, stream_format = encode_frames(images, keyframes={7})
    assert index[[0, 7], IS_KEYFRAME].all()
    decoder = FrameDecoder(file, index, stream_format, EnfaceError)
    in_order = [decoder.read(k) for k in range(100)]
    assert np.abs(np.array(in_order, int) - images).mean((1, 2, 3)).max() < 2
    for k in np.random.default_rng(0).integers(100, size=40):
        assert np.array_equal(decoder.read(k), in_order[k])


def test_alpha_stays_exactly_clear_and_opaque_away_from_its_edge():
    ramp = np.interp(np.arange(96), [40, 56], [0, 255]).astype(np.uint8)
    alpha = FrameDecoder(*encode_frames([np.tile(ramp, (32, 1))]), EnfaceError).read(0)
    assert not alpha[:, :36].any() and (alpha[:, 60:] == 255).all()
    assert np.abs(alpha.astype(int) - ramp).max() <= 8


def test_a_changed_byte_is_found():
    file, index, stream_format = encode_frames(make_frames(10))
    file.getbuffer()[-3] ^= 1
    with pytest.raises(EnfaceError, match="checksum at frame 9"):
        FrameDecoder(file, index, stream_format, EnfaceError).verify_checksums()


@pytest.mark.parametrize(
    ("column", "value"), [(PACKET_BYTES, 0), (PACKET_BYTES, 2**62), (IS_KEYFRAME, 0)]
)
def test_an_index_must_match_its_stream(column, value):
    file, index, stream_format = encode_frames(make_frames(10))
    index[0, column] = value
    with pytest.raises(EnfaceError, match="packet index"):
        FrameDecoder(file, index, stream_format, EnfaceError)


@pytest.mark.parametrize(("side", "cause"), [(48, "unexpected size"), (1024, "cannot be decoded")])
def test_a_frame_of_another_size_is_refused_and_a_much_larger_one_is_not_decoded(side, cause):
    file, index, _ = encode_frames(make_frames(1, side, side))
    with pytest.raises(EnfaceError, match=cause):
        FrameDecoder(file, index, StreamFormat((64, 48)), EnfaceError).read(0)
