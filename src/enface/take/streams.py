"""The video streams of a take. docs/formats.md describes them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from enface.media.frame_store import FrameEncoder, StreamFormat, StreamName

# At 1280x720, in kbit/s. With the landmarks they add up to under 150 MB a minute.
MAX_BITRATES: dict[StreamName, int] = {
    "foreground": 6500,
    "alpha": 1500,
    "recorded": 6500,
    "ego": 2000,
}
REFERENCE_PIXEL_COUNT = 1280 * 720
KEYFRAME_INTERVAL = 16  # short, as training reads frames at random


def get_stream_files(name: StreamName) -> tuple[str, str]:
    """The file names of the stream and of its packet index."""
    return f"{name}.h264", f"{name}_index.npy"


@contextmanager
def write_stream(
    directory: Path, name: StreamName, size: tuple[int, int], fps: float
) -> Iterator[FrameEncoder]:
    stream_file, index_file = get_stream_files(name)
    bitrate = round(MAX_BITRATES[name] * max(1, size[0] * size[1] / REFERENCE_PIXEL_COUNT))
    options = {
        "preset": "superfast",
        "crf": "13",
        "g": str(KEYFRAME_INTERVAL),
        "maxrate": f"{bitrate}k",
        "bufsize": f"{bitrate}k",
    }
    with (directory / stream_file).open("wb") as file:
        encoder = FrameEncoder(file, StreamFormat(size, name == "alpha"), fps, options)
        yield encoder
        np.save(directory / index_file, encoder.finish())
