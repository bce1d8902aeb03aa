"""Frames as an H.264 elementary stream with a packet index, for random access.

The stream has no container and no B-frames, so packet N is frame N and no demuxer reads the file.
"""

import os
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import BinaryIO, Literal

import av
import cv2
import numpy as np
from av.video.frame import PictureType

from enface.arrays import Integers, Picture
from enface.errors import EnfaceError

# Columns of a packet index, int64 (frame_count, 3).
PACKET_BYTES, IS_KEYFRAME, CHECKSUM = range(3)
MAX_KEYFRAME_INTERVAL = 64  # frames decoded for one seek
MAX_PACKET_BYTES = 10**7
MACROBLOCK_PX = 16
ALPHA_NOISE_LEVELS = 4  # that the codec leaves in an alpha of 0 or 255

type ErrorFactory = Callable[[str], EnfaceError]
type StreamName = Literal["foreground", "alpha", "recorded", "ego"]


def get_frontal_stream_names(has_background: bool) -> list[StreamName]:
    """The frontal camera's streams, in a take and in an avatar."""
    return ["foreground", "alpha", "recorded"] if has_background else ["foreground", "alpha"]


@dataclass(frozen=True)
class StreamFormat:
    size: tuple[int, int]  # width and height in pixels
    is_alpha: bool = False  # frames are (H, W) opacities, not (H, W, 3) RGB

    @property
    def coded_size(self) -> tuple[int, int]:
        """4:2:0 chroma needs even sides."""
        width, height = self.size
        return width + width % 2, height + height % 2


class FrameEncoder:
    def __init__(
        self, file: BinaryIO, stream_format: StreamFormat, fps: float, options: dict[str, str]
    ) -> None:
        """`options` are libx264's."""
        self._file, self._format = file, stream_format
        codec = self._codec = av.CodecContext.create("libx264", "w")
        codec.width, codec.height = stream_format.coded_size
        codec.pix_fmt = "gray" if stream_format.is_alpha else "yuv420p"
        codec.framerate = Fraction(max(1, round(fps)))
        codec.time_base = 1 / codec.framerate
        codec.thread_count = 1  # keeps the output deterministic
        fixed_options = {"bf": "0", "forced-idr": "1", "sc_threshold": "0"}
        codec.options = {"g": str(MAX_KEYFRAME_INTERVAL), **options, **fixed_options}
        self._rows: list[tuple[int, int, int]] = []
        self._frame_count = 0

    def write(self, image: Picture, is_keyframe: bool = False) -> None:
        width, height = self._format.size
        padded: Picture = cv2.copyMakeBorder(
            image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE
        )
        if self._format.is_alpha:
            frame = av.VideoFrame.from_ndarray(padded, "gray")
        else:
            planes: Picture = cv2.cvtColor(padded, cv2.COLOR_RGB2YUV_I420)
            frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
        frame.pts = self._frame_count
        frame.pict_type = PictureType.I if is_keyframe else PictureType.NONE
        self._frame_count += 1
        self._encode(frame)

    def finish(self) -> Integers:
        """Flush the encoder and return the packet index."""
        self._encode(None)
        return np.array(self._rows, np.int64)

    def _encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self._codec.encode(frame):
            content = bytes(packet)
            self._file.write(content)
            self._rows.append((len(content), packet.is_keyframe, zlib.crc32(content)))


class FrameDecoder:
    """Reads one stream. Consecutive frames are cheapest. Not to be shared between threads."""

    def __init__(
        self, file: BinaryIO, index: Integers, stream_format: StreamFormat, fail: ErrorFactory
    ) -> None:
        """`fail` makes the error to raise from a description of the damage."""
        self._file, self._index, self._format, self._fail = file, index, stream_format, fail
        sizes = index[:, PACKET_BYTES]
        self._offsets = sizes.cumsum() - sizes
        self._keyframes = np.flatnonzero(index[:, IS_KEYFRAME])
        if (
            not 0 < sizes.min() <= sizes.max() <= MAX_PACKET_BYTES
            or sizes.sum() != file.seek(0, os.SEEK_END)
            or not index[0, IS_KEYFRAME]
            or np.diff(self._keyframes, append=len(index)).max() > MAX_KEYFRAME_INTERVAL
        ):
            raise fail("does not match its packet index")
        self._codec = av.CodecContext.create("h264", "r")
        self._codec.thread_count = 1
        self._codec.flags |= av.codec.context.Flags.low_delay
        # FFmpeg refuses a larger frame before it allocates one. It counts its row padding too.
        width, height = stream_format.size
        max_pixels = (width + 8 * MACROBLOCK_PX) * (height + 2 * MACROBLOCK_PX)
        self._codec.options = {"max_pixels": str(max_pixels), "err_detect": "explode"}
        self._last: tuple[int, av.VideoFrame] | None = None

    def verify_checksums(self) -> None:
        for frame_index in range(len(self._index)):
            self._read_packet(frame_index)

    def read(self, frame_index: int, as_rgba: bool = False) -> Picture:
        """The frame as a new array. `as_rgba` adds an opaque alpha to a color frame."""
        frame = self._seek(frame_index)
        planes = frame.to_ndarray()
        if self._format.is_alpha:
            luma, gain = planes[: frame.height], 255 / (255 - 2 * ALPHA_NOISE_LEVELS)
            image = cv2.addWeighted(luma, gain, luma, 0, -gain * ALPHA_NOISE_LEVELS)
        else:
            conversion = cv2.COLOR_YUV2RGBA_I420 if as_rgba else cv2.COLOR_YUV2RGB_I420
            image = cv2.cvtColor(planes, conversion)
        width, height = self._format.size
        return np.ascontiguousarray(image[:height, :width])

    def _seek(self, frame_index: int) -> av.VideoFrame:
        start = self._keyframes[np.searchsorted(self._keyframes, frame_index, "right") - 1]
        if self._last and start <= self._last[0] <= frame_index:
            start = self._last[0] + 1
        for index in range(start, frame_index + 1):
            self._last = index, self._decode_packet(index)
        assert self._last
        return self._last[1]

    def _read_packet(self, frame_index: int) -> bytes:
        self._file.seek(self._offsets[frame_index])
        content = self._file.read(self._index[frame_index, PACKET_BYTES])
        if zlib.crc32(content) != self._index[frame_index, CHECKSUM]:
            raise self._fail(f"fails its checksum at frame {frame_index}")
        return content

    def _decode_packet(self, frame_index: int) -> av.VideoFrame:
        try:
            [frame] = self._codec.decode(av.Packet(self._read_packet(frame_index)))
        except (av.FFmpegError, ValueError) as error:
            raise self._fail(f"cannot be decoded at frame {frame_index}") from error
        pixel_formats = ("gray", "yuvj420p", "yuv420p") if self._format.is_alpha else ("yuv420p",)
        is_expected_size = (frame.width, frame.height) == self._format.coded_size
        if not is_expected_size or frame.format.name not in pixel_formats:
            raise self._fail(f"has an unexpected size or pixel format at frame {frame_index}")
        return frame
