"""Frames and sound from a video, upright and as a player would show them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np

from enface.arrays import Floats, Picture
from enface.errors import EnfaceError
from enface.media.capture import Capture
from enface.media.colours import Filter, settle_tags
from enface.media.containers import (
    frames_of,
    opened,
    picture_stream,
    pictures_of,
    reading,
    sound_stream,
    stated_length_s,
)
from enface.media.endings import is_cut_off
from enface.media.filtering import filtered, kind_of, to_rgb, within
from enface.media.geometry import Geometry
from enface.media.limits import check_length, check_resolution
from enface.media.numbered_frames import NumberedFrames
from enface.media.sound import gapless
from enface.media.timing import ASSUMED_RATE, timed, usual_rate
from enface.outputs import PathLike
from enface.progress import log

SOUND_RATE_HZ = 48_000
RATE_FRAMES = 300  # whose stamps the rate is checked against


class Frame(NamedTuple):
    time_s: float  # since the video's first frame
    rgb: Picture


class Box(NamedTuple):
    """A region of a picture, in pixels."""

    left: int
    top: int
    width: int
    height: int


@dataclass
class Video:
    path: Path
    geometry: Geometry
    rate: Fraction  # usual frames a second; only each frame's time is reliable
    expected_frames: int | None
    start_s: float
    has_sound: bool = False
    capture: Capture | None = None  # if `enface record` made it
    folder: NumberedFrames | None = field(default=None, repr=False)
    has_warned: bool = False  # of missing frames: once, however often it is read

    @classmethod
    def open(cls, path: PathLike) -> Video:
        """A file, or a folder of numbered frames."""
        path = Path(path)
        video = cls._of_folder(path) if path.is_dir() else cls._of_file(path)
        check_resolution(path, video.size)
        return video

    @classmethod
    def _of_folder(cls, path: Path) -> Video:
        folder = NumberedFrames.within(path)
        first = _first(folder.frames(), path)
        return cls(
            path=path,
            geometry=Geometry.of(first, Fraction(1)),
            rate=usual_rate(folder.times_s),
            expected_frames=len(folder.files),
            start_s=first.time or 0.0,
            folder=folder,
        )

    @classmethod
    def _of_file(cls, path: Path) -> Video:
        with opened(path) as container:
            stream = picture_stream(container, path)
            check_length(path, duration_s := stated_length_s(container))
            first = _first(pictures_of(container, stream), path)
            rate = _fraction(stream.guessed_rate or stream.average_rate or ASSUMED_RATE)
            if not first.interlaced_frame:  # there, a packet may be half a frame
                packets = islice(container.demux(stream), RATE_FRAMES)
                stamps_s = [float(p.pts * p.time_base) for p in packets if p.pts is not None]
                rate = usual_rate(stamps_s, rate)
            if is_cut := is_cut_off(path):
                log.warning("%s ends early, as it is cut off: using what is there", path)
            if container.streams.audio and not sound_stream(container):
                log.warning("%s has sound that cannot be read: using its picture alone", path)
            return cls(
                path=path,
                geometry=Geometry.of(first, _fraction(stream.sample_aspect_ratio or 1)),
                rate=rate,
                expected_frames=stream.frames or round(duration_s * rate) or None,
                start_s=first.time or 0.0,
                has_sound=sound_stream(container) is not None,
                capture=Capture.of_comment(container.metadata.get("comment", "")),
                has_warned=is_cut,
            )

    @property
    def size(self) -> tuple[int, int]:
        """Width and height as shown."""
        return self.geometry.size

    def size_within(self, longest: int) -> tuple[int, int]:
        return within(self.size, longest)

    def frames(
        self, size: tuple[int, int] | None = None, box: Box | None = None
    ) -> Iterator[Frame]:
        """Every frame, cut to `box` and then scaled to `size`. Times strictly increase."""
        cut = [("crop", f"{box.width}:{box.height}:{box.left}:{box.top}:exact=1")] if box else []
        own = box[2:] if box else self.size
        for time_s, frame in self.decoded(lambda like: cut + to_rgb(like, size or own, own[0])):
            yield Frame(time_s, np.ascontiguousarray(frame.to_ndarray()))

    def decoded(
        self, further: Callable[[av.VideoFrame], list[Filter]] = lambda _: []
    ) -> Iterator[tuple[float, av.VideoFrame]]:
        """Each frame's time, and the frame as shown, after the `further` filters for its kind."""
        times_s = deque[float]()  # of the frames that are inside the filters

        def entering() -> Iterator[av.VideoFrame]:
            for time_s, frame in timed(self._readable_frames(), self.start_s, self.rate):
                check_length(self.path, time_s)  # a file need not state its length, nor truly
                settle_tags(frame)
                times_s.append(time_s)
                yield frame

        with reading(self.path):
            for _, run in groupby(entering(), kind_of):
                first = next(run)
                check_resolution(self.path, (first.width, first.height))
                filters = self.geometry.corrections(first) + further(first)
                for frame in filtered(chain([first], run), filters):
                    yield times_s.popleft(), frame

    def sound(self, rate_hz: int = SOUND_RATE_HZ, channels: int = 2) -> Iterator[Floats]:
        """Blocks (channels, samples) that run on without a gap from the first frame's time."""
        if self.has_sound:
            with opened(self.path) as container:
                blocks = filter(None, frames_of(container, sound_stream(container)))
                yield from gapless(blocks, self.start_s, rate_hz, channels)

    def _readable_frames(self) -> Iterator[av.VideoFrame]:
        for frame in self.folder.frames() if self.folder else _stored_frames(self.path):
            if frame is not None:
                yield frame
            elif not self.has_warned:
                log.warning(
                    "%s is damaged or cut off: using the frames that can be read", self.path
                )
                self.has_warned = True


def _stored_frames(path: Path) -> Iterator[av.VideoFrame | None]:
    with opened(path) as container:
        stream = picture_stream(container, path)
        stream.codec_context.thread_type = "AUTO"
        yield from pictures_of(container, stream)


def _first(frames: Iterable[av.VideoFrame | None], path: Path) -> av.VideoFrame:
    if (first := next(filter(None, frames), None)) is None:
        raise EnfaceError(f"{path} has no frame that can be read; copy or record it again")
    return first


def _fraction(ratio: Any) -> Fraction:
    """PyAV 19 has a rational type of its own."""
    return Fraction(ratio.numerator, ratio.denominator)
