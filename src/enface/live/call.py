"""An avatar that a live camera drives, sent to every output at a steady rate."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from functools import partial
from pathlib import Path

from enface.avatar.animator import Animator
from enface.avatar.avatar import Avatar
from enface.avatar.compositing import DEFAULT_BACKGROUND, Background, is_transparent
from enface.avatar.driving import Status
from enface.errors import EnfaceError, check_range
from enface.live.meter import Durations, Rate, Times
from enface.live.opentrack import DEFAULT_PORT, OpenTrack
from enface.live.preview import preview_routes
from enface.live.relay import Relay
from enface.live.running import Running, Shown
from enface.live.server import LOOPBACK, Server
from enface.live.stream import Stream
from enface.live.watching import Watcher
from enface.manifests import Orientation
from enface.media.cameras.choosing import GivenCamera
from enface.media.cameras.usb import UsbCamera
from enface.media.virtual_camera import FRAME, RATE, virtual_camera
from enface.media.writing import ENCODINGS, Sink, video_writer
from enface.outputs import PathLike, check_output, writing
from enface.progress import log

OPENTRACK = "opentrack"
PAUSED = "at rest: paused"
# A frame that is about to come is waited for. Otherwise a camera that runs in step with the
# output would have one frame shown twice and the next dropped, over and over.
GRACE_SHARE = 0.25
RECORDING_BACKLOG = 15  # pictures


class CallStatus(Shown):
    fps: float
    camera_fps: float
    work_ms: Times  # from a frame's arrival to the finished picture, but for the wait
    wait_ms: Times  # for its turn in the steady rate
    pictures: int
    missed: int  # turns at which no picture was ready
    dropped: int  # camera frames that a newer one replaced
    broken: int


class Call(Running):
    """`enface live`. docs/live.md has the keywords."""

    def __init__(
        self,
        avatar: Avatar | PathLike,
        camera: GivenCamera,
        *,
        driver: str | None = None,
        pose: PathLike | None = None,
        background: Background = DEFAULT_BACKGROUND,
        blur: bool = False,
        light: str = "recorded",
        label: bool = True,
        person: str | None = None,
        through: Avatar | PathLike | None = None,
        frame: tuple[int, int] | None = None,
        fps: int = RATE,
        rotate: int | None = None,
        flip: str | None = None,
        opentrack: str | int | None = None,
        virtual_camera: str | bool = True,
        output: PathLike | None = None,
        host: str = LOOPBACK,
        port: int | None = 0,
        force: bool = False,
    ) -> None:
        super().__init__()
        check_range("--fps", fps, 1, 60)
        if opentrack is not None and pose not in (None, OPENTRACK):
            raise EnfaceError("--opentrack gives the head's pose; leave out --pose")
        sensed = pose == OPENTRACK or opentrack is not None
        self._sensor_address = (
            str(DEFAULT_PORT if opentrack is None else opentrack) if sensed else None
        )
        self._sensor: OpenTrack | None = None
        self._new_animator = partial(
            Avatar.of(avatar).animator,
            driver=driver,
            label=label,
            person=person,
            through=through,
            frame=frame or FRAME,
            smooth=True,
        )
        self._animator = self._create_animator(pose, background, blur, light)
        if sensed:
            self._animator.poser.check_steers()
        given = None if rotate is None and flip is None else Orientation.given(rotate, flip)
        self._watcher = Watcher(camera, self._animator.glasses, given)
        self._recording = Path(output) if output else None
        if self._recording:
            if self._recording.suffix.lower() not in ENCODINGS:
                raise EnfaceError(f"cannot record to {output}; name an .mp4 or a .webm")
            check_output(self._recording, force, [self._watcher.source.name])
        self._fps, self._virtual_camera = fps, virtual_camera
        self.is_paused = False
        self.no_virtual_camera: str | None = None  # the reason, if one was wanted
        self.stream, self.camera_view = Stream(), self._watcher.view
        actions = {"recentre": self.recentre} if sensed else {}
        routes = preview_routes({"stream": self.stream}, self.status, actions)
        self._server = None if port is None else Server(host, port, routes)
        self._relays: list[Relay] = []
        self._state: str = Status.WAITING
        self._work_times, self._waits = Durations(), Durations()
        self._rate, self._camera_rate = Rate(), Rate()
        self._pictures = self._missed = 0

    def restyle(
        self,
        pose: PathLike | None = None,
        background: Background = DEFAULT_BACKGROUND,
        blur: bool = False,
        light: str = "recorded",
    ) -> None:
        """Set all four anew, with no break in the outputs. A head sensor stays as it is."""
        animator = self._create_animator(pose, background, blur, light)
        animator.continue_from(self._animator)
        self._animator = animator

    def _create_animator(
        self, pose: PathLike | None, background: Background, blur: bool, light: str
    ) -> Animator:
        if is_transparent(background):
            raise EnfaceError("a camera cannot be transparent; give --background lime, to key out")
        own_pose = pose if self._sensor_address is None else None
        return self._new_animator(own_pose, background, blur=blur, light=light)

    def recentre(self) -> None:
        """The way that the sensor points now is straight ahead."""
        if self._sensor:
            self._sensor.recentre()

    def status(self) -> CallStatus:
        camera, work, wait = self._watcher.camera, self._work_times.times(), self._waits.times()
        state, fps, camera_fps = (
            self._state,
            self._rate.per_second(),
            self._camera_rate.per_second(),
        )
        notes = [relay.failure for relay in self._relays]
        if self._recording and self._relays and self._relays[-1].dropped:
            notes.append("the recording has not kept up, and lacks some pictures")
        if state == Status.LIVE:
            notes.append(self._watcher.doubt)
        if self._sensor and not self._sensor.is_heard:
            notes.append(f"no head pose is coming to {self._sensor.url}")
        return CallStatus(
            state=state,
            is_well=state == Status.LIVE,
            figures=f"{fps:.0f} fps (camera {camera_fps:.0f}), delay {work.now + wait.now:.0f} ms "
            f"({wait.now:.0f} waiting), {camera.dropped + camera.broken} dropped",
            notes=list(filter(None, notes)),
            buttons={"recentre": "Re-centre the head"} if self._sensor else {},
            fps=fps,
            camera_fps=camera_fps,
            work_ms=work,
            wait_ms=wait,
            pictures=self._pictures,
            missed=self._missed,
            dropped=camera.dropped,
            broken=camera.broken,
        )

    def _open(self, stack: ExitStack) -> None:
        stack.callback(self._check_recorded)
        if self._server:
            url = stack.enter_context(self._server).url
            self.addresses |= {"Page": url, "Stream": f"{url}stream.mjpg"}
        if self._sensor_address is not None:
            self._sensor = stack.enter_context(OpenTrack(self._sensor_address))
            self.addresses["Head pose"] = self._sensor.url
        if self._virtual_camera:
            try:
                self._relay(stack, Relay("the virtual camera", self._virtual_sink(), 1))
            except EnfaceError as error:
                if self._virtual_camera is not True:  # it was asked for by name
                    raise
                self.no_virtual_camera = str(error)
                log.warning("Going on with the page alone, as %s", error)
        if path := self._recording:  # last, so that a refusal above leaves any old file whole
            size, rate = self._animator.size, Fraction(self._fps)
            with writing(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(b"")
            sink = video_writer(path, size, rate, shows_avatar=True, live=True)
            self._relay(stack, Relay("the recording", sink, RECORDING_BACKLOG))
            self.addresses["Recording"] = path.absolute().as_uri()
        stack.enter_context(self._watcher.camera)

    def _relay(self, stack: ExitStack, relay: Relay) -> None:
        self._relays.append(stack.enter_context(relay))

    @contextmanager
    def _virtual_sink(self) -> Iterator[Sink]:
        source, wanted = self._watcher.source, self._virtual_camera
        # A phone app can feed a virtual device too, and that one carries the raw picture.
        spared = [source.device.identifier] if isinstance(source, UsbCamera) else []
        device = wanted if isinstance(wanted, str) else None
        with virtual_camera(self._animator.size, self._fps, device, spared) as camera:
            self.addresses["Camera"] = camera.name
            yield camera.sink

    def _check_recorded(self) -> None:
        if self._recording and self._relays and (failure := self._relays[-1].failure):
            raise EnfaceError(f"{failure}; {self._recording} holds the call up to then")

    def _run(self) -> None:
        period_s, began_s, turn = 1 / self._fps, time.perf_counter(), 0
        while not self._stopping.is_set():
            self._show(turn * period_s, GRACE_SHARE * period_s)
            # After a hold-up the missed turns are skipped, as hurrying through them would be lag.
            due = max(turn + 1, round((time.perf_counter() - began_s) / period_s))
            self._missed, turn = self._missed + due - turn - 1, due
            time.sleep(max(0, began_s + turn * period_s - time.perf_counter()))

    def _show(self, time_s: float, grace_s: float) -> None:
        watcher, animator, asked_s = self._watcher, self._animator, time.perf_counter()
        arrival, is_paused = watcher.update(grace_s), self.is_paused
        angles = self._sensor.angles(time_s) if self._sensor and not is_paused else None
        picture = animator.step(None if is_paused else watcher.picture, time_s, angles)
        done_s = time.perf_counter()
        self.stream.write(picture, time_s)
        for output in self._relays:
            output.write(picture, time_s)

        state = f"at rest: {watcher.trouble}" if watcher.picture is None else animator.status
        self._state = PAUSED if is_paused else state
        self._pictures += 1
        self._rate.add(time_s, self._pictures)
        self._camera_rate.add(time_s, watcher.camera.received)
        if arrival:
            wait_s = max(0, asked_s - arrival.shot.ready_s)
            self._waits.add(wait_s)
            self._work_times.add(done_s - arrival.shot.arrived_s - wait_s)
