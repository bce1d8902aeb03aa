"""What is going on in the studio, and all that the page can ask of it.

Nothing is kept in the page, so a reload loses nothing.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from threading import RLock

from enface.arrays import Picture
from enface.errors import EnfaceError
from enface.live.stream import Stream
from enface.manifests import Record
from enface.studio import names, work
from enface.studio.calling import Calling, CallState, Hookup, Looks
from enface.studio.cameras import Asked, Cameras, Choice, Chosen, View
from enface.studio.jobs import Job, JobState
from enface.studio.library import Kind, Library, PrepareOptions, read_note, write_note
from enface.studio.sitting import Sitting, SittingState
from enface.studio.work import Plan
from enface.take.manifest import read_take_manifest
from enface.training.folder import latest_preview

UNWATCHED_S = 10.0  # after which cameras that are only being aimed are turned off
CAMERAS = "cameras.json"


class DeskState(Record):
    sitting: SittingState | None
    call: CallState | None
    job: JobState | None
    preview: str | None  # changes with the job's latest one
    asked: dict[View, Asked]
    opening: int  # counts up whenever cameras are opened, and so the streams are new
    trouble: str | None  # that ended a recording or a call


class Desk:
    """Whoever calls a method that changes something holds `lock`."""

    def __init__(self, library: Library) -> None:
        self.library, self.lock = library, RLock()
        self._sitting: Sitting | None = None
        self._calling: Calling | None = None
        self._job: Job | None = None
        self._trouble: str | None = None
        self._opening, self._watched_s = 0, 0.0

    def state(self) -> DeskState:
        self._watched_s = time.monotonic()
        sitting, calling, job = self._sitting, self._calling, self._job
        preview = None
        if job and job.state.kind == "avatar":
            with suppress(OSError):
                path = latest_preview(self.library.avatar(job.state.name))
                preview = f"{path.name} {path.stat().st_size}" if path else None
        return DeskState(
            sitting=sitting.state() if sitting else None,
            call=calling.state() if calling else None,
            job=job.state if job else None,
            preview=preview,
            asked={
                view: Asked(label=each.choice.name, size=each.pushed.size)
                for view, each in self.cameras.items()
                if each.pushed
            },
            opening=self._opening,
            trouble=self._trouble,
        )

    @property
    def cameras(self) -> dict[View, Chosen]:
        """Those that are open."""
        user = self._sitting or self._calling
        return user.cameras if user else {}

    def stream(self, name: str) -> Stream | None:
        if sitting := self._sitting:
            recorder = sitting.recording.recorders.get(name)
            return recorder.preview if recorder else None
        if calling := self._calling:
            return {"avatar": calling.call.stream, "camera": calling.call.camera_view}.get(name)
        return None

    def get_front_frame(self) -> Picture | None:
        sitting = self._sitting
        return sitting.recording.recorders["front"].latest if sitting else None

    def get_clean_plate(self) -> Picture | None:
        sitting = self._sitting
        return sitting.clean_plate if sitting else None

    def last_cameras(self) -> Cameras:
        return read_note(Cameras, self.library.settings / CAMERAS) or Cameras()

    def aim(self, front: Choice, ego: Choice | None) -> None:
        if self._calling:
            raise EnfaceError("your avatar is live; end that under Go live, and try again")
        self._check_not_recording()
        self.finish()
        self._sitting, self._trouble = Sitting(self.library, front, ego), None
        self._opening, self._watched_s = self._opening + 1, time.monotonic()
        self._remember({"front": front, "ego": ego})

    def set_keep_background(self, keep_background: bool) -> None:
        self._check_not_recording()
        self._require_sitting().keep_background = keep_background

    def capture_clean_plate(self) -> None:
        self._check_not_recording()
        self._require_sitting().capture_clean_plate()

    def discard_clean_plate(self) -> None:
        self._check_not_recording()
        self._require_sitting().discard_clean_plate()

    def record(self) -> None:
        self._require_sitting().begin_recording()

    def finish(self) -> None:
        """Turn the recording's cameras off, and prepare whatever it has saved."""
        sitting, self._sitting = self._sitting, None
        if sitting and self._closed(sitting) and sitting.recording.files and not self._is_busy:
            try:
                self.prepare(sitting.take, None)
            except (EnfaceError, OSError) as error:  # `tend` has nobody to raise it to
                self._trouble = str(error)

    def lose_camera(self) -> None:
        """The page that sent one is gone, and with it the cues. This needs no lock."""
        if (sitting := self._sitting) and sitting.recording.has_begun:
            sitting.recording.stop()

    def film(self, seconds: float | None = None) -> None:
        name = self.library.fresh_name("take", "Synthetic person")
        self._start("take", name, partial(work.film, self.library, name, seconds))

    def prepare(
        self, name: str, offset_s: float | None, options: PrepareOptions | None = None
    ) -> None:
        """Without `options`, those that are stored with the recording apply."""
        self._check_idle("take", name)
        if "front" not in self.library.videos(name):
            raise EnfaceError(f"the videos of “{name}” are not here; record it again")
        self._check_no_job()
        if options:
            self.library.write_options(name, options)
        self._start("take", name, partial(work.prepare, self.library, name, offset_s))

    def train(self, name: str, plan: Plan) -> None:
        name = names.checked(name, self.library.names("avatar"))
        manifests = [read_take_manifest(self.library.take(each)) for each in plan.takes]
        if not (plan.consent or all(each.ego for each in manifests)):
            raise EnfaceError(
                "a take with no glasses view makes an avatar that any face can drive; "
                "confirm that its person has agreed"
            )
        self._check_no_job()
        write_note(plan.model_copy(update={"verdict": None}), self.library.plan(name))
        self.resume(name)

    def resume(self, name: str) -> None:
        plan = read_note(Plan, self.library.plan(name))
        if plan is None or self.library.avatar(name).exists():
            raise EnfaceError(f"“{name}” has no training to go on with; train a new avatar")
        for take in plan.takes:
            self.library.known("take", take)
        self._start("avatar", name, partial(work.train, self.library, name, plan))

    def stop_job(self) -> None:
        if self._job:
            self._job.stop()

    def go_live(self, hookup: Hookup, looks: Looks) -> None:
        self._check_not_recording()
        old, new = self._calling, Calling(self.library, hookup, looks)
        is_paused = bool(old and old.call.is_paused)
        self.finish()
        self.end_call()
        try:
            self._open_call(new, is_paused)
        except EnfaceError:
            if old:  # a change that fails must not end the call
                self._open_call(Calling(self.library, old.hookup, old.looks), is_paused)
            raise
        if hookup.camera.kind != "recording":
            self._remember({hookup.view: hookup.camera})

    def restyle(self, looks: Looks) -> None:
        if self._calling and self._calling.can_restyle(looks):
            self._calling.restyle(looks)
        elif self._calling:
            self.go_live(self._calling.hookup, looks)

    def switch_virtual_camera(self, is_on: bool) -> None:
        if calling := self._calling:
            hookup = calling.hookup.model_copy(update={"virtual_camera": is_on})
            self.go_live(hookup, calling.looks)

    def pause(self, is_paused: bool) -> None:
        if self._calling:
            self._calling.call.is_paused = is_paused

    def recentre(self) -> None:
        if self._calling:
            self._calling.call.recentre()

    def end_call(self) -> None:
        calling, self._calling = self._calling, None
        if calling:
            self._closed(calling)

    def rename(self, kind: Kind, name: str, new_name: str) -> None:
        self._check_idle(kind, name)
        new_name = self.library.rename(kind, name, new_name)
        self._forget_job(kind, name)
        for avatar, plan in self._plans_with(name).items() if kind == "take" else ():
            takes = [new_name if each == name else each for each in plan.takes]
            write_note(plan.model_copy(update={"takes": takes}), self.library.plan(avatar))

    def delete(self, kind: Kind, name: str) -> None:
        self._check_idle(kind, name)
        # Another person's take could get its name, and be trained on with this one's consent.
        for avatar in self._plans_with(name) if kind == "take" else ():
            if not self.library.avatar(avatar).exists():
                raise EnfaceError(f"“{avatar}” needs this take; finish or delete that avatar first")
        self.library.delete(kind, name)
        self._forget_job(kind, name)

    def dismiss(self) -> None:
        self._trouble = None

    def tend(self) -> None:
        """Clear up after whatever has ended by itself."""
        with self.lock:
            if sitting := self._sitting:
                with suppress(EnfaceError):  # `Sitting.close` retries and reports the error
                    sitting.save_options()
                is_left = time.monotonic() - self._watched_s > UNWATCHED_S
                if sitting.recording.wait(0) or (is_left and not sitting.recording.has_begun):
                    self.finish()
            if self._calling and self._calling.call.wait(0):
                self.end_call()

    def close(self) -> None:
        with self.lock:
            if self._sitting:
                self._closed(self._sitting)
            self.end_call()
            self.stop_job()

    @property
    def _is_busy(self) -> bool:
        return bool(self._job and self._job.is_running)

    def _open_call(self, calling: Calling, is_paused: bool) -> None:
        calling.call.is_paused = is_paused
        calling.open()
        self._calling, self._trouble, self._opening = calling, None, self._opening + 1

    def _plans_with(self, take: str) -> dict[str, Plan]:
        """By their avatar."""
        library = self.library
        plans = {name: read_note(Plan, library.plan(name)) for name in library.names("avatar")}
        return {name: plan for name, plan in plans.items() if plan and take in plan.takes}

    def _start(self, kind: Kind, name: str, task: Callable[[], None]) -> None:
        self._check_no_job()
        self._job = Job(kind, name, task)

    def _closed(self, user: Sitting | Calling) -> bool:
        """Whether all went well."""
        try:
            user.close()
        except Exception as error:  # the studio must outlive a camera driver's own errors too
            self._trouble = str(error)
            return False
        return True

    def _remember(self, chosen: dict[View, Choice | None]) -> None:
        news = {str(view): each and each.without_secrets() for view, each in chosen.items()}
        with suppress(EnfaceError):  # a full disk must not stop a call
            write_note(self.last_cameras().model_copy(update=news), self.library.settings / CAMERAS)

    def _forget_job(self, kind: Kind, name: str) -> None:
        if self._job and (self._job.state.kind, self._job.state.name) == (kind, name):
            self._job = None

    def _require_sitting(self) -> Sitting:
        if not self._sitting:
            raise EnfaceError("the cameras are off; turn them on under Set up")
        return self._sitting

    def _check_no_job(self) -> None:
        if self._job and self._is_busy:
            raise EnfaceError(
                f"the studio is still working on “{self._job.state.name}”; "
                "wait for that, or stop it under Train"
            )

    def _check_not_recording(self) -> None:
        if self._sitting and self._sitting.recording.has_begun:
            raise EnfaceError("a recording is under way; finish it first")

    def _check_idle(self, kind: Kind, name: str) -> None:
        used: list[tuple[Kind, str]] = [
            ("take", each.choice.name)
            for each in self.cameras.values()
            if each.choice.kind == "recording"
        ]
        if self._sitting:
            used.append(("take", self._sitting.take))
        if self._calling:
            used.append(("avatar", self._calling.hookup.avatar))
        if self._job and self._is_busy:
            job = self._job.state
            plan = read_note(Plan, self.library.plan(job.name)) if job.kind == "avatar" else None
            used.append((job.kind, job.name))
            used += [("take", each) for each in (plan.takes if plan else ())]
        if (kind, name) in used:
            raise EnfaceError(f"“{name}” is in use; stop its recording, training or call first")
