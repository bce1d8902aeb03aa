"""The two cameras, each filming a subject into a file."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np

from enface.ahead import ahead
from enface.arrays import Floats, Picture
from enface.media.writing import video_writer
from enface.simulation.backdrop import Backdrop
from enface.simulation.clips import excerpt
from enface.simulation.flash import draw_phone, lit_share
from enface.simulation.optics import Fisheye, Pinhole
from enface.simulation.rig import Rig
from enface.simulation.sensor import GLASSES_CAMERA, WEBCAM, Sensor, overheard
from enface.simulation.settings import Settings
from enface.simulation.subject import Subject
from enface.simulation.synthetic.chance import stream

FRONT_VIEW_DEG = 35.0  # of the room only: a subject brings its own lens
EGO_ENCODING = {"preset": "ultrafast", "crf": "26"}
FRONT_ENCODING = {"preset": "ultrafast", "crf": "17"}

type Filming = Generator[float]  # each step writes a frame and gives its moment


@dataclass(frozen=True)
class Clock:
    """When a camera takes its frames, in the subject's time."""

    start_s: float
    end_s: float
    rate: Fraction

    @property
    def frame_count(self) -> int:
        return max(1, round((self.end_s - self.start_s) * self.rate))

    def times_s(self) -> Iterator[float]:
        return (self.start_s + float(frame / self.rate) for frame in range(self.frame_count))


class Camera:
    def __init__(
        self, subject: Subject, settings: Settings, seed: int, start_s: float, rate: Fraction
    ) -> None:
        self.subject = subject
        self.clock = Clock(start_s, subject.duration_s, rate)
        self.rig = Rig(
            settings.camera_mm,
            settings.slip_mm,
            subject.duration_s,
            stream(seed, "slip"),
            settings.slip_deg,
        )
        self._settings = settings
        self._seed = seed

    def _with_phone(self, scene: Picture, time_s: float, on_right: bool) -> Picture:
        if self._settings.flash:
            draw_phone(scene, lit_share(time_s, self.clock.rate, self.subject.rate), on_right)
        return scene

    def _sound(self) -> Iterator[Floats] | None:
        sound = self.subject.sound()
        return None if sound is None else excerpt(sound, self.clock.start_s, self.clock.end_s)

    def _record(
        self,
        path: Path,
        size: tuple[int, int],
        pictures: Iterator[Picture],
        sound: Iterable[Floats] | None,
        encoding: dict[str, str],
    ) -> Filming:
        with (
            video_writer(path, size, self.clock.rate, sound, options=encoding) as sink,
            closing(ahead(pictures)) as drawn,
        ):
            for time_s, picture in zip(self.clock.times_s(), drawn, strict=True):
                sink.write(picture, time_s - self.clock.start_s)
                yield time_s


class EgoCamera(Camera):
    def __init__(self, subject: Subject, settings: Settings, seed: int) -> None:
        rate = Fraction(settings.ego_rate or subject.rate).limit_denominator(1001)
        super().__init__(subject, settings, seed, max(0.0, settings.late_start_s), rate)

    def film(self, path: Path) -> Filming:
        sound = self._sound() if self._settings.ego_sound else None
        if sound is not None:
            sound = overheard(sound, stream(self._seed, "microphone"))
        return self._record(path, self._settings.ego_size, self._pictures(), sound, EGO_ENCODING)

    def _pictures(self) -> Iterator[Picture]:
        lens = Fisheye(self._settings.ego_size)
        backdrop = Backdrop(lens, self.clock.end_s, stream(self._seed, "room"))
        random = stream(self._seed, "ego sensor")
        sensor = Sensor(lens.size, float(self.clock.rate), GLASSES_CAMERA, random)
        for time_s in self.clock.times_s():
            mount = self.rig.mount(time_s)
            to_world = self.subject.head_turn(time_s) @ mount.axes.T
            scene = backdrop.behind(self.subject.ego(time_s, mount, lens), time_s, to_world)
            # The room shows past the far cheek.
            yield sensor.expose(self._with_phone(scene, time_s, self._settings.camera_mm[0] < 0))


class FrontCamera(Camera):
    def __init__(self, subject: Subject, settings: Settings, seed: int, recorded: bool) -> None:
        """A `recorded` subject's frontal view has been through a real camera already."""
        late_frames = round(max(0.0, -settings.late_start_s) * subject.rate)
        super().__init__(subject, settings, seed, float(late_frames / subject.rate), subject.rate)
        self._recorded = recorded

    def film(self, path: Path) -> Filming:
        pictures = self._as_recorded() if self._recorded else self._pictures()
        return self._record(path, self.subject.front_size, pictures, self._sound(), FRONT_ENCODING)

    def _as_recorded(self) -> Iterator[Picture]:
        for time_s in self.clock.times_s():
            view = self.subject.front(time_s, self.rig.mount(time_s))
            yield self._with_phone(cv2.cvtColor(view, cv2.COLOR_RGBA2RGB), time_s, False)

    def _pictures(self) -> Iterator[Picture]:
        lens = Pinhole(self.subject.front_size, FRONT_VIEW_DEG)
        backdrop = Backdrop(lens, self.clock.end_s, stream(self._seed, "room"))
        random = stream(self._seed, "front sensor")
        sensor = Sensor(lens.size, float(self.clock.rate), WEBCAM, random)
        for time_s in self.clock.times_s():
            view = self.subject.front(time_s, self.rig.mount(time_s))
            to_world = self.subject.head_turn(time_s) if self._settings.walking else np.eye(3)
            scene = backdrop.behind(view, time_s, to_world)
            yield sensor.expose(self._with_phone(scene, time_s, False))
