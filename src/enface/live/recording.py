"""A frontal camera and a glasses camera, saved on one clock."""

import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from threading import Lock

from enface.errors import EnfaceError, check_range
from enface.live.preview import preview_routes
from enface.live.recorder import Recorder
from enface.live.running import Running, Shown
from enface.live.server import LOOPBACK, Server
from enface.manifests import Orientation
from enface.media.cameras.choosing import GivenCamera, source_of
from enface.media.cameras.usb import UsbCamera
from enface.outputs import PathLike, check_output, writing
from enface.progress import log

SIZES = {"front": (1280, 720), "ego": (640, 480)}  # asked of USB cameras
POLL_S = 0.05
PATIENCE_S = 10.0  # for the cameras' first pictures, once told to begin
LONGEST_S = 86_400


class Recording(Running):
    """`enface record`. It previews until `begin`, and then records until `stop` or `seconds`."""

    def __init__(
        self,
        front: GivenCamera,
        ego: GivenCamera | None = None,
        *,
        output: PathLike,
        seconds: float | None = None,
        front_rotate: int | None = None,
        front_flip: str | None = None,
        ego_rotate: int | None = None,
        ego_flip: str | None = None,
        host: str = LOOPBACK,
        port: int | None = 0,
        force: bool = False,
    ) -> None:
        super().__init__()
        self._seconds = LONGEST_S if seconds is None else seconds
        check_range("--seconds", self._seconds, 0.1, LONGEST_S)
        self._folder = Path(output)
        cameras = {"front": (front, front_rotate, front_flip), "ego": (ego, ego_rotate, ego_flip)}
        sources = {
            name: source_of(given, SIZES[name])
            for name, (given, *_) in cameras.items()
            if given is not None
        }
        self.recorders = {
            name: Recorder(
                source,
                Orientation.given(*cameras[name][1:], f"--{name}-"),
                self._folder / f"{name}.mp4",
            )
            for name, source in sources.items()
        }
        devices = [each.device for each in sources.values() if isinstance(each, UsbCamera)]
        if str(front) == str(ego) or len(set(devices)) < len(devices):
            raise EnfaceError("--front and --ego are the same camera; give each its own")
        self._all_paths = [self._folder / f"{name}.mp4" for name in cameras]
        check_output(self._folder, force, owns=self._all_paths.__contains__)
        for path in self._all_paths:
            check_output(path, force, [each.camera.name for each in self.recorders.values()])
        previews = {name: each.preview for name, each in self.recorders.items()}
        routes = preview_routes(previews, self.status, {"begin": self.begin, "stop": self.stop})
        self._server = None if port is None else Server(host, port, routes)
        self._asked_s: float | None = None
        self._began_s = 0.0
        self._turns = {each: Lock() for each in self.recorders.values()}

    @property
    def files(self) -> dict[str, Path]:
        """Those that hold something, by their option of `prepare`."""
        return {name: each.path for name, each in self.recorders.items() if each.frames}

    @property
    def has_begun(self) -> bool:
        return bool(self._began_s)

    @property
    def elapsed_s(self) -> float:
        return time.perf_counter() - self._began_s if self.has_begun else 0

    def begin(self) -> None:
        self._asked_s = time.perf_counter()

    def status(self) -> Shown:
        troubles = {name: each.trouble for name, each in self.recorders.items()}
        notes = [f"{name}: {trouble}" for name, trouble in troubles.items() if trouble]
        if not self.has_begun:
            state = "waiting for the cameras" if notes else "aim the cameras, then start"
            return Shown(state=state, is_well=False, notes=notes, buttons={"begin": "Start"})
        counts = (
            f"{name} {each.frames} frames, {each.camera.dropped + each.camera.broken} dropped"
            for name, each in self.recorders.items()
        )
        return Shown(
            state="recording",
            is_well=not notes,
            figures=f"{max(each.last_s for each in self._turns):.0f} s; " + "; ".join(counts),
            notes=notes,
            buttons={"stop": "Stop"},
        )

    def _open(self, stack: ExitStack) -> None:
        if not self._folder.is_dir():
            with writing(self._folder):
                self._folder.mkdir(parents=True)
            stack.callback(lambda: None if self.has_begun else self._folder.rmdir())
        if self._server:
            self.addresses["Page"] = stack.enter_context(self._server).url
        for recorder in self.recorders.values():
            stack.enter_context(recorder.camera)

    def _run(self) -> None:
        try:
            self._record(list(self.recorders.values()))
        except OSError as error:
            raise EnfaceError(
                f"the recording has stopped ({error.strerror}); {self._folder} holds it up to then"
            ) from error

    def _record(self, recorders: list[Recorder]) -> None:
        with ExitStack() as files, ThreadPoolExecutor() as pool:
            jobs = [pool.submit(self._keep_up, recorder) for recorder in recorders]
            try:
                if self._is_ready():
                    self._begin_files(files)
                    self._stopping.wait(self._seconds)
            finally:
                self.stop()
            for job in jobs:
                job.result()
        for recorder in filter(lambda each: each.frames, recorders):
            missing_s = max(each.last_s for each in recorders) - recorder.last_s
            if missing_s > 1:
                log.warning("%s lacks the last %.0f s", recorder.path, missing_s)

    def _is_ready(self) -> bool:
        """Waits for the word to begin, and for every camera. False if it is stopped first."""
        while not self._stopping.wait(POLL_S / 10):
            if self._asked_s is not None:
                if not (troubles := self.status().notes):
                    return True
                if time.perf_counter() - self._asked_s > PATIENCE_S:
                    raise EnfaceError(f"{', and '.join(troubles)}; check it, and record again")
        return False

    def _begin_files(self, files: ExitStack) -> None:
        with ExitStack() as paused:
            for turn in self._turns.values():
                paused.enter_context(turn)
            for path in self._all_paths:  # an old partner would be taken for this recording's
                path.unlink(missing_ok=True)
            clock, self._began_s = secrets.token_hex(8), time.perf_counter()
            for recorder in self._turns:
                recorder.begin(files, clock, self._began_s)

    def _keep_up(self, recorder: Recorder) -> None:
        try:
            while not self._stopping.is_set():
                arrival = recorder.camera.take(POLL_S)
                if arrival:
                    with self._turns[recorder]:
                        recorder.pass_on(arrival)
                elif recorder.camera.has_ended:
                    break
        finally:
            self.stop()
