"""Video files that browsers play, and folders of PNG frames."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, Protocol, cast

import av
from av.container import OutputContainer
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from enface.arrays import Floats, Picture
from enface.media.colours import BT709
from enface.media.numbered_frames import TIMES
from enface.media.pictures import write_picture
from enface.media.reading import SOUND_RATE_HZ

TIME_BASE = Fraction(1, 90_000)
SYNTHETIC = "Synthetic video: an AI avatar made with enface"
AT_ONCE = {"flush_packets": "1"}


@dataclass(frozen=True)
class Encoding:
    video_codec: str
    video_options: dict[str, str]
    sound_codec: str
    container_options: dict[str, str]
    holds_alpha: bool
    # In place of the container's options, and on top of the video's, for a file that is written
    # as things happen: quick to encode, and playable up to its last half second at any moment.
    live_container_options: dict[str, str]
    live_video_options: dict[str, str]


ENCODINGS = {
    ".mp4": Encoding(
        "libx264",
        {"preset": "veryfast", "crf": "18"},
        "aac",
        {"movflags": "+faststart"},
        False,
        {"movflags": "+hybrid_fragmented+empty_moov", "frag_duration": "500000"} | AT_ONCE,
        {"preset": "superfast", "tune": "zerolatency", "g": "60", "threads": "1"},
    ),
    ".webm": Encoding(
        "libvpx-vp9",
        {"deadline": "realtime", "cpu-used": "7", "crf": "20", "b": "0"},
        "libopus",
        {},
        True,
        {"cluster_time_limit": "500"} | AT_ONCE,
        {"cpu-used": "8", "lag-in-frames": "0", "g": "60"},
    ),
}


class Sink(Protocol):
    def write(self, picture: Picture, time_s: float) -> None: ...


@contextmanager
def video_writer(
    path: Path,
    size: tuple[int, int],
    rate: Fraction,
    sound: Iterable[Floats] | None = None,
    alpha: bool = False,
    options: dict[str, str] | None = None,
    shows_avatar: bool = False,
    live: bool = False,
    comment: str = "",
) -> Iterator[Sink]:
    """Encode by the suffix of `path`, at an even `size`.

    `sound` is stereo blocks (2, samples) from time 0; it is cut where the picture ends.
    `options` go to the video encoder. A file that `shows_avatar` is marked as synthetic.
    A `live` one plays even if the program is killed.
    """
    encoding = ENCODINGS[path.suffix.lower()]
    layout = encoding.live_container_options if live else encoding.container_options
    options = (encoding.live_video_options if live else {}) | (options or {})
    container = av.open(f"file:{path}", "w", container_options=layout)
    if shows_avatar or comment:
        container.metadata["comment"] = SYNTHETIC if shows_avatar else comment
    try:
        writer = _VideoWriter(container, encoding, size, rate, sound, alpha, options)
        yield writer
        writer.finish()
    except BaseException:
        with suppress(av.FFmpegError):  # the first error is the one to report
            container.close()
        raise
    container.close()
    if shows_avatar and encoding is ENCODINGS[".mp4"]:
        from enface.media.credentials import sign_as_synthetic  # slow to import

        sign_as_synthetic(path)


class _VideoWriter:
    def __init__(
        self,
        container: OutputContainer,
        encoding: Encoding,
        size: tuple[int, int],
        rate: Fraction,
        sound: Iterable[Floats] | None,
        alpha: bool,
        options: dict[str, str],
    ) -> None:
        self._container = container
        stream = container.add_stream(encoding.video_codec, rate, encoding.video_options | options)
        self._video = cast(av.VideoStream, stream)
        self._video.time_base = TIME_BASE
        codec = self._video.codec_context
        codec.width, codec.height = size
        codec.pix_fmt = self._pixel_format = "yuva420p" if alpha else "yuv420p"
        codec.time_base = TIME_BASE
        codec.colorspace = codec.color_primaries = codec.color_trc = BT709
        codec.color_range = ColorRange.MPEG
        self._reformatter = VideoReformatter()
        self._frame_ticks = round(1 / rate / TIME_BASE)
        self._last_pts = -1
        self._blocks = iter(sound or ())
        self._pending: Floats | None = None
        self._samples_written = 0
        self._sound: Any = None
        if sound is not None:
            self._sound = container.add_stream(encoding.sound_codec, SOUND_RATE_HZ)

    def write(self, picture: Picture, time_s: float) -> None:
        frame = self._reformatter.reformat(
            av.VideoFrame.from_ndarray(picture, "rgba" if picture.shape[2] == 4 else "rgb24"),
            format=self._pixel_format,
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
        )
        self._last_pts = frame.pts = max(round(time_s / TIME_BASE), self._last_pts + 1)
        frame.time_base = TIME_BASE
        self._mux_video(frame)
        self._write_sound_until(float((self._last_pts + self._frame_ticks) * TIME_BASE))

    def finish(self) -> None:
        self._mux_video(None)
        if self._sound:
            self._container.mux(self._sound.encode(None))

    def _mux_video(self, frame: av.VideoFrame | None) -> None:
        for packet in self._video.encode(frame):
            packet.duration = self._frame_ticks  # without it, players skip the last frame
            self._container.mux(packet)

    def _write_sound_until(self, time_s: float) -> None:
        while (wanted := round(time_s * SOUND_RATE_HZ) - self._samples_written) > 0:
            samples = next(self._blocks, None) if self._pending is None else self._pending
            if samples is None:
                return
            self._pending = samples[:, wanted:] if samples.shape[1] > wanted else None
            if not samples.size:
                continue
            block = av.AudioFrame.from_ndarray(
                samples[:, :wanted].astype("float32", order="C"), "fltp", "stereo"
            )
            block.sample_rate, block.pts = SOUND_RATE_HZ, self._samples_written
            block.time_base = Fraction(1, SOUND_RATE_HZ)
            self._samples_written += block.samples
            self._container.mux(self._sound.encode(block))


class FrameFolder:
    """Numbered PNG files, and `times.csv` with the moment of each."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._folder = folder
        self._count = 0
        (folder / TIMES).write_text("file,time_s\n")

    def write(self, picture: Picture, time_s: float) -> None:
        name = f"{self._count:06d}.png"
        write_picture(self._folder / name, picture)
        with (self._folder / TIMES).open("a") as times:
            times.write(f"{name},{time_s:.6f}\n")
        self._count += 1

    @staticmethod
    def owns(file: Path) -> bool:
        is_frame = file.match("[0-9]" * 6 + ".png") and file.with_name(TIMES).exists()
        return is_frame or file.name == TIMES
