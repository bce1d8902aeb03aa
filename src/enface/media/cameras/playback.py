"""A video file that plays at its own pace, as a camera would give it."""

import time

from enface.errors import EnfaceError
from enface.media.cameras.source import CameraFault, Shot, Shots
from enface.media.reading import Video
from enface.outputs import PathLike

LONGEST_GAP_S = 1.0


class Playback:
    def __init__(self, path: PathLike) -> None:
        self.video = Video.open(path)
        self.name = str(self.video.path)

    def shots(self) -> Shots:
        began_s = time.perf_counter()
        try:
            for time_s, frame in self.video.decoded():
                early_s = began_s + time_s - time.perf_counter()
                if abs(early_s) > LONGEST_GAP_S:  # a leap in its times, or this machine slept
                    began_s -= early_s
                elif early_s > 0:
                    time.sleep(early_s)
                yield Shot.of_frame(frame, time.perf_counter())
        except EnfaceError as error:
            raise CameraFault("can no longer be read") from error
        time.sleep(float(1 / self.video.rate))
