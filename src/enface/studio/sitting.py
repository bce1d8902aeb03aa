"""A guided recording: advice while the cameras are aimed, then cues and a meter."""

import os
from collections import Counter
from contextlib import ExitStack
from threading import Thread

import numpy as np

from enface.arrays import Floats, Picture
from enface.errors import EnfaceError
from enface.face.crowd import Crowd
from enface.live.recording import Recording
from enface.manifests import Record
from enface.media.pictures import write_picture
from enface.outputs import staged
from enface.studio.aiming import front_advice, glasses_advice
from enface.studio.cameras import Choice, Chosen, View
from enface.studio.clean_plate import CleanPlateCapture, CleanPlateState
from enface.studio.coverage import MOVEMENTS, Covered, covered, measures, times_shown
from enface.studio.library import CLEAN_PLATE, Library, PrepareOptions
from enface.studio.script import ENDS_S, SCRIPT, Cue, cue_number

LOOK_EVERY_S = 0.06  # a slow blink lasts several times as long
# With fewer cores, the browser and the recorder cannot keep up with 1280x720, and lose frames.
CORES_FOR_HD, SMALL_CAMERA = 4, (640, 480)


class Aim(Record):
    has_picture: bool
    advice: str | None


class SittingState(Record):
    take: str
    aims: dict[str, Aim]
    is_recording: bool
    elapsed_s: float
    length_s: float
    cue: Cue
    cue_left_s: float
    next_cue: Cue | None
    coverage: list[Covered]
    keep_background: bool
    clean_plate: CleanPlateState


class Sitting:
    """Its cameras are open from its making to `close`."""

    def __init__(self, library: Library, front: Choice, ego: Choice | None) -> None:
        if ego and (front.kind, front.name) == (ego.kind, ego.name):
            raise EnfaceError("both views have the same camera; give each its own")
        self.take = library.fresh_name("take", "Take")
        self.cameras: dict[View, Chosen] = {"front": Chosen(front, "front", library)}
        if ego:
            self.cameras["ego"] = Chosen(ego, "ego", library)
        self.recording = Recording(
            *(each.given for each in self.cameras.values()),
            output=library.recording(self.take),
            seconds=ENDS_S[-1],
            front_rotate=front.rotate,
            front_flip=front.flip,
            ego_rotate=ego.rotate if ego else None,
            ego_flip=ego.flip if ego else None,
            port=None,
        )
        few_cores = (os.process_cpu_count() or 1) < CORES_FOR_HD
        if (pushed := self.cameras["front"].pushed) and few_cores:
            pushed.size = SMALL_CAMERA
        self.keep_background = False
        self._library, self._has_saved_options = library, False
        self._capture: CleanPlateCapture | None = None
        self._advice: str | None = "Looking for your face…"
        self._seen: list[tuple[float, Floats]] = []  # the time, and the face's measures
        self._opened = ExitStack()
        self._opened.enter_context(self.recording)
        Thread(target=self._watch, daemon=True).start()

    def close(self) -> None:
        """Raises the error that ended the recording, if one did."""
        if self._capture:
            self._capture.cancel()
        try:
            self._opened.close()
        finally:
            self.save_options()

    @property
    def clean_plate(self) -> Picture | None:
        capture = self._capture
        return capture.image if capture else None

    def begin_recording(self) -> None:
        if self._capture and self._capture.is_running:
            raise EnfaceError("the empty room is being captured; wait for that, or cancel it")
        self.recording.begin()

    def capture_clean_plate(self) -> None:
        self.discard_clean_plate()
        self._capture = CleanPlateCapture(self.recording.recorders["front"])

    def discard_clean_plate(self) -> None:
        capture, self._capture = self._capture, None
        if capture:
            capture.cancel()

    def save_options(self) -> None:
        """Store the room choice and the clean plate, once, if the recording has begun.

        Until then its directory must stay empty, so that it is removed when the cameras go off.
        """
        if not self.recording.has_begun or self._has_saved_options:
            return
        self._library.write_options(self.take, PrepareOptions(keep_background=self.keep_background))
        if (image := self.clean_plate) is not None:
            with staged(self._library.recording(self.take) / CLEAN_PLATE, force=True) as temp_path:
                write_picture(temp_path, image)
        self._has_saved_options = True

    def state(self) -> SittingState:
        aims = {}
        for view, recorder in self.recording.recorders.items():
            if (trouble := recorder.trouble) or recorder.latest is None:
                aims[view] = Aim(has_picture=False, advice=trouble)
            else:
                advice = self._advice if view == "front" else glasses_advice(recorder.latest)
                aims[view] = Aim(has_picture=True, advice=advice)
        elapsed_s = self.recording.elapsed_s
        number, capture = cue_number(elapsed_s), self._capture
        return SittingState(
            take=self.take,
            aims=aims,
            is_recording=self.recording.has_begun,
            elapsed_s=elapsed_s,
            length_s=ENDS_S[-1],
            cue=SCRIPT[number],
            cue_left_s=ENDS_S[number] - elapsed_s,
            next_cue=next(iter(SCRIPT[number + 1 :]), None),
            coverage=self._coverage(number),
            keep_background=self.keep_background,
            clean_plate=capture.get_state() if capture else CleanPlateState(),
        )

    def _coverage(self, present_cue: int) -> list[Covered]:
        seen = self._seen.copy()
        times_s = np.array([time_s for time_s, _ in seen])
        attended = set(map(cue_number, times_s.tolist())) - {present_cue}
        asked = Counter(key for number in attended for key in SCRIPT[number].asks)
        shown = times_shown(np.array([measured for _, measured in seen]), times_s)
        return covered({key: asked[key] for key in MOVEMENTS} | shown)

    def _watch(self) -> None:
        from enface.face.tracker import FaceTracker  # slow to import

        try:
            tracker, mean_face = FaceTracker(), Crowd.load().mean_face
        except EnfaceError as error:
            self._advice = str(error)
            return
        last: Picture | None = None
        while not self.recording.wait(LOOK_EVERY_S):
            picture = self.recording.recorders["front"].latest
            if picture is not None and picture is not last:
                points, last = tracker.track(picture), picture
                self._advice = front_advice(picture, points)
                if points is not None and self.recording.has_begun:
                    [measured] = measures(points[None], mean_face)
                    self._seen.append((self.recording.elapsed_s, measured))
