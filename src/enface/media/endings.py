"""Whether a file stops in the middle of one of its parts. FFmpeg reads such a file in silence."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

MP4_OPENINGS = (b"ftyp", b"wide", b"mdat", b"moov")
MP4_CONTENT = (b"moov", b"moof", b"mdat")  # makers add trailers of their own, which are no boxes
EBML_HEADER, EBML_SEGMENT, EBML_CLUSTER = 0x1A45DFA3, 0x18538067, 0x1F43B675
TS_SYNC, TS_PACKET_BYTES, CAMCORDER_STAMP_BYTES = 0x47, 188, 4


def is_cut_off(path: Path) -> bool:
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(2 * TS_PACKET_BYTES)
        if head[4:8] in MP4_OPENINGS:
            return any(end > size and name in MP4_CONTENT for name, end in _boxes(file, size))
        if int.from_bytes(head[:4]) == EBML_HEADER:
            return _ebml_end(file, size) > size
    if head.startswith(b"RIFF"):
        return int.from_bytes(head[4:8], "little") + 8 > size
    for stamp in (0, CAMCORDER_STAMP_BYTES):
        if list(head[stamp :: TS_PACKET_BYTES + stamp]) == [TS_SYNC] * 2:
            return size % (TS_PACKET_BYTES + stamp) > 0
    return False


def lacks_mp4_index(path: Path) -> bool:
    size = path.stat().st_size
    with path.open("rb") as file:
        return file.read(8)[4:] in MP4_OPENINGS and not any(
            name == b"moov" and end <= size for name, end in _boxes(file, size)
        )


def _boxes(file: BinaryIO, size: int) -> Iterator[tuple[bytes, int]]:
    """The name of each outermost box of an MP4, and where it says that it ends."""
    start = 0
    while start + 8 <= size:
        file.seek(start)
        length, name, long_length = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\xff"))
        start += max(8, {0: size - start, 1: long_length}.get(length, length))
        yield name, start


def _ebml_end(file: BinaryIO, size: int) -> int:
    """Where a WebM or Matroska file says that it ends."""
    end = 0
    while end < size:
        file.seek(end)
        (name, _), (marked, bits) = _ebml_number(file), _ebml_number(file)
        if not name:  # zeros, where room was set aside and never filled
            return size + 1
        if file.tell() >= size:  # Chrome has ended whole recordings on the next part's name
            return size
        length = marked - (1 << bits)
        is_open = name in (EBML_SEGMENT, EBML_CLUSTER) and length == (1 << bits) - 1
        end = file.tell() + (0 if is_open else length)  # a recorder's open parts are gone into
        if name == EBML_SEGMENT and not is_open:
            break
    return end


def _ebml_number(file: BinaryIO) -> tuple[int, int]:
    """With the bit that marks its length, and the count of bits below that one."""
    first = file.read(1) or b"\1"
    count = 9 - first[0].bit_length()
    marked = int.from_bytes(first + file.read(count - 1))
    return (marked, 7 * count) if first[0] else (0, 0)
