"""The serial framing, on random bytes. tests/test_cameras.py has it on JPEGs and on a port."""

import numpy as np

from enface.media.cameras.openiris import MARK, Unframer


def framed(payload):
    return MARK + len(payload).to_bytes(2, "little") + payload


def fed_in_pieces(sent, random):
    unframer, ends = Unframer(), np.sort(random.integers(len(sent) + 1, size=random.integers(200)))
    pieces = np.split(np.frombuffer(sent, np.uint8), ends)
    return [frame for piece in pieces for frame in unframer.feed(piece.tobytes())]


def test_frames_of_any_length_come_out_whole():
    # The second and third lengths are written as halves of the mark.
    for seed, length in enumerate((1, 0xA0FF, 0xA1FF, 0xFF00, 0xFFFF, *range(250, 260))):
        random = np.random.default_rng(seed)
        payloads = [b"\xff\xd8" + random.bytes(length) + b"\xff\xd9" for _ in range(3)]
        payloads = [payload[-length:] for payload in payloads]
        assert fed_in_pieces(b"".join(map(framed, payloads)), random) == payloads


def test_after_any_noise_it_finds_the_frames_again():
    scraps = [MARK, MARK[:2], MARK[:3], MARK[2:], b"\xff", b"\x00", b"\x05\x00", b"log\n"]
    for seed in range(300):
        random = np.random.default_rng(seed)
        noise = b"".join(scraps[k] for k in random.integers(len(scraps), size=random.integers(20)))
        payloads = [b"\xff\xd8" + random.bytes(30) + b"\xff\xd9" for _ in range(3)]
        # Noise that ends like a short frame's header can cost the first.
        assert fed_in_pieces(noise + b"".join(map(framed, payloads)), random)[-2:] == payloads[1:]
