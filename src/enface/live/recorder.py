"""One camera's part in a recording: a preview at all times, and a file once it has begun."""

import time
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path

from enface.arrays import Picture
from enface.live.stream import Stream
from enface.manifests import Orientation, same_shape
from enface.media.cameras.camera import Arrival, Camera
from enface.media.cameras.source import Source
from enface.media.capture import Capture
from enface.media.filtering import within
from enface.media.pictures import oriented, resized
from enface.media.writing import Sink, video_writer

LONGEST_PX, PREVIEW_PX = 1920, 640
BACKLOG = 30  # frames
QUIET_S = 0.5
NOMINAL_RATE = Fraction(30)  # only each frame's own time counts
ENCODING = {"preset": "ultrafast", "crf": "16"}  # two cameras must leave a laptop time to spare


class Recorder:
    def __init__(self, source: Source, orientation: Orientation, path: Path) -> None:
        self.path, self.preview = path, Stream()
        self.camera = Camera(source, LONGEST_PX, BACKLOG, loops=False)
        self.frames, self.last_s = 0, 0.0  # that the file holds
        self._orientation = orientation
        self.latest: Picture | None = None
        self._arrived_s, self._is_reshaped = 0.0, False
        self._sink: Sink | None = None

    @property
    def trouble(self) -> str | None:
        if self.latest is None or time.perf_counter() - self._arrived_s > QUIET_S:
            return self.camera.trouble
        return f"{self.camera.name} has changed its shape" if self._is_reshaped else None

    def begin(self, stack: ExitStack, clock: str, began_s: float) -> None:
        """The picture of the moment is the file's first, so that all files begin together."""
        assert self.latest is not None
        height, width = self.latest.shape[:2]
        self._size, self._began_s = (max(2, width // 2 * 2), max(2, height // 2 * 2)), began_s
        note = Capture(clock=clock, orientation=self._orientation).model_dump_json()
        self._sink = stack.enter_context(
            video_writer(
                self.path, self._size, NOMINAL_RATE, options=ENCODING, live=True, comment=note
            )
        )
        self._write(self.latest, 0)

    def pass_on(self, arrival: Arrival) -> None:
        self.latest = picture = oriented(arrival.rgb, self._orientation)
        self._arrived_s = arrival.shot.arrived_s
        self.preview.write(resized(picture, within(picture.shape[1::-1], PREVIEW_PX)), 0)
        if self._sink and self._arrived_s > self._began_s:
            self._write(picture, self._arrived_s - self._began_s)

    def _write(self, picture: Picture, time_s: float) -> None:
        assert self._sink
        size = picture.shape[1], picture.shape[0]
        self._is_reshaped = not same_shape(size, self._size)
        if not self._is_reshaped:
            self._sink.write(
                picture if size == self._size else resized(picture, self._size), time_s
            )
            self.frames, self.last_s = self.frames + 1, time_s
