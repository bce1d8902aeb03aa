"""A video file's streams, and their frames as the decoder gives them."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition

from enface.errors import EnfaceError
from enface.media.colours import UNTAGGED
from enface.media.endings import lacks_mp4_index
from enface.media.limits import MOST_SIDE_PX, check_resolution

# FFmpeg also reads playlists and name patterns, which lead to other files, and draws text files.
FORMATS = (
    "mov,matroska,mpegts,mpeg,avi,asf,flv,ogg,mxf,dv,nut,ivf,gif,apng,yuv4mpegpipe,"
    "h264,hevc,obu,m4v,mpegvideo,mjpeg,mpjpeg,jpeg_pipe,"
    "wav,mp3,flac,aac"  # only to say that they have no picture
)
PLAYLIST_OPENINGS = (b"#EXTM3U", b"ffconcat")
PIXEL_LIMIT = {"max_pixels": str(MOST_SIDE_PX**2)}  # a decoder checks it before it takes memory


@contextmanager
def opened(path: Path, **options: str) -> Iterator[InputContainer]:
    if not path.is_file():
        cause = "is not a file" if path.exists() else "does not exist"
        raise EnfaceError(f"{path} {cause}; give the path of a video file")
    options |= {"protocol_whitelist": "file", "format_whitelist": FORMATS} | PIXEL_LIMIT
    options["correct_ts_overflow"] = "0"  # or a clock that starts again would leap by 26 hours
    with reading(path):
        _check_layout(path)
        # "file:" keeps a name such as "take:1.mp4" from being read as a protocol.
        with av.open(f"file:{path}", options=options) as container:
            yield container


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report FFmpeg's or the system's refusal of `path` in one line."""
    try:
        yield
    except (av.FFmpegError, OSError) as error:
        if error.errno == errno.EINVAL:
            raise EnfaceError(
                f"cannot read {path} as a video, as its format is not one of those that are read; "
                "give an MP4, MOV or WebM file, or a folder of numbered frames"
            ) from error
        raise EnfaceError(
            f"cannot read {path} as a video ({error.strerror}); check that it plays"
        ) from error


def _check_layout(path: Path) -> None:
    """Two causes for which FFmpeg has only "invalid data"."""
    with path.open("rb") as file:
        if file.read(8).startswith(PLAYLIST_OPENINGS):
            raise EnfaceError(f"{path} is a playlist; give the videos that it names")
    if lacks_mp4_index(path):
        raise EnfaceError(
            f"{path} has no index (its moov box), as the recording or the copy stopped "
            "before its end; copy or record it again"
        )


def stated_length_s(container: InputContainer) -> float:
    """0 if there is none. Matroska states the end, on a clock that may start late."""
    start = container.start_time if "matroska" in container.format.name else 0
    return max(0, (container.duration or 0) - (start or 0)) / av.time_base


def picture_stream(container: InputContainer, path: Path) -> av.VideoStream:
    stills = Disposition.attached_pic | Disposition.timed_thumbnails
    streams = [stream for stream in container.streams.video if not stream.disposition & stills]
    if not streams:
        raise EnfaceError(f"{path} has no picture; give a video file")
    stream = max(streams, key=lambda stream: bool(stream.disposition & Disposition.default))
    if not (decoder := stream.codec_context):
        raise EnfaceError(f"{path} has a codec that cannot be read; convert it to H.264")
    check_resolution(path, (decoder.width, decoder.height))
    if not decoder.width:  # a decoder forgets a size that it refuses
        with opened(path, codec_whitelist="none") as undecoded:
            for stated in (other.codec_context for other in undecoded.streams.video):
                check_resolution(path, (stated.width, stated.height) if stated else (0, 0))
    decoder.options = dict(PIXEL_LIMIT)
    return stream


def sound_stream(container: InputContainer) -> av.AudioStream | None:
    """Some phones add a track of spatial sound that FFmpeg cannot decode."""
    return next((stream for stream in container.streams.audio if stream.codec_context), None)


def pictures_of(
    container: InputContainer, stream: av.VideoStream
) -> Iterator[av.VideoFrame | None]:
    """`frames_of`, with the tags and stamps that FFmpeg gets wrong put right."""
    decoder = stream.codec_context
    matrix, color_range = decoder.colorspace, decoder.color_range
    for frame in frames_of(container, stream):
        # VP8's decoder overrides the file's tags, which browsers write and follow.
        if frame and decoder.name == "vp8" and matrix != UNTAGGED:
            frame.colorspace, frame.color_range = matrix, color_range
        if frame and container.format.name == "avi":  # it stamps frames in the order of decoding
            frame.pts = frame.dts
        yield frame


def frames_of(container: InputContainer, stream: Any) -> Iterator[Any]:
    """None stands for a frame that is lost. As in players, that does not end a recording."""
    packets = (packet for packet in container.demux(stream) if packet.size)
    for packet, following in pairwise(chain[Any](packets, [None])):
        if following is not None:
            yield from _decoded(stream, packet)
            continue
        # A decoder paints over what a cut has taken from the last frame.
        ending = [None] if packet.is_corrupt else _decoded(stream, packet)
        for frame in ending + _decoded(stream, None):
            yield None if frame is None or frame.is_corrupt else frame


def _decoded(stream: Any, packet: Any) -> list[Any]:
    try:
        frames: list[Any] = stream.codec_context.decode(packet)
    except av.FFmpegError:  # decoders have many words for damage
        return [None]
    for frame in frames:
        frame.time_base = stream.time_base  # flushed frames come without one
    return frames
