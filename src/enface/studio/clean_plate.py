"""Capture of a clean plate: an image of the empty room from the frontal camera."""

import time
from threading import Event, Thread

import numpy as np

from enface.arrays import Picture
from enface.errors import EnfaceError
from enface.live.recorder import Recorder
from enface.manifests import Record
from enface.media.pictures import resized

COUNTDOWN_S = 8.0
FRAME_COUNT = 5  # averaged, to reduce sensor noise
FRAMES_TIMEOUT_S = 10.0
POLL_INTERVAL_S = 0.02


class CleanPlateState(Record):
    countdown_s: float | None = None  # None unless a capture is running
    is_captured: bool = False
    error: str | None = None


class CleanPlateCapture:
    """One attempt, on its own thread. `image` is set once it has succeeded."""

    def __init__(self, recorder: Recorder) -> None:
        self.image: Picture | None = None
        self._recorder, self._capture_time_s = recorder, time.monotonic() + COUNTDOWN_S
        self._error: str | None = None
        self._cancelled = Event()
        self._thread = Thread(target=self._run_capture, daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def cancel(self) -> None:
        self._cancelled.set()

    def get_state(self) -> CleanPlateState:
        if self.is_running:
            return CleanPlateState(countdown_s=max(0, self._capture_time_s - time.monotonic()))
        return CleanPlateState(is_captured=self.image is not None, error=self._error)

    def _run_capture(self) -> None:
        from enface.face.tracker import FaceTracker  # slow to import

        if self._cancelled.wait(self._capture_time_s - time.monotonic()):
            return
        try:
            frames = self._collect_frames()
            # A new tracker searches the whole frame, for small faces too.
            if any(FaceTracker().track(frame) is not None for frame in frames):
                raise EnfaceError(
                    "a face is still in view; step out of the picture completely, and try again"
                )
        except EnfaceError as error:
            self._error = str(error)
            return
        height, width = frames[-1].shape[:2]
        size = (max(2, width // 2 * 2), max(2, height // 2 * 2))  # as `Recorder` stores frames
        mean = np.mean([resized(frame, size) for frame in frames], 0, np.float32)
        self.image = np.rint(mean).astype(np.uint8)

    def _collect_frames(self) -> list[Picture]:
        """FRAME_COUNT frames that arrive from now on, with the recording's orientation."""
        frames: list[Picture] = []
        previous, deadline_s = self._recorder.latest, time.monotonic() + FRAMES_TIMEOUT_S
        while len(frames) < FRAME_COUNT:
            if self._cancelled.wait(POLL_INTERVAL_S) or time.monotonic() > deadline_s:
                raise EnfaceError("the frontal camera sends no frames; check it, and try again")
            if (frame := self._recorder.latest) is not None and frame is not previous:
                frames.append(previous := frame)
        return frames
