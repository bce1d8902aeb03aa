"""Where the head's pose comes from. The glasses camera moves with the head and cannot tell."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from enface.arrays import Floats
from enface.avatar.easing import eased
from enface.avatar.file import PersonArrays
from enface.avatar.pose_file import read_pose_file
from enface.errors import EnfaceError
from enface.face.pose import REST_POSE
from enface.outputs import PathLike

# How far beyond its recorded range a pose is still drawn well. Roll, shift and zoom only move
# the picture of the head, but a turn shows new sides of it.
LEEWAY = np.array([2, 2, 12, 0.15, 0.15, 0.15], np.float32)
# The head slows down over so much before each limit, as a sudden stop looks like a fault.
BRAKING = np.array([3, 3, 6, 0.07, 0.07, 0.07], np.float32)
RIDGE_DEG = 3.0
# Time constants of a head that follows a face: against the tracker's jitter, and on losing it.
FOLLOWING_S, RESTING_S = 0.03, 0.3
FASTEST_DEG_S = 240.0  # so that the head glides to a face that is found again
NAMED = ("natural", "still", "follow")


class PoseModel(NamedTuple):
    limits: tuple[Floats, Floats]  # the lowest and highest pose (6,) that is drawn
    angles_to_shift: (
        Floats  # (3, 3): from the angles to the shift and zoom, as a head turns about the neck
    )
    loop: Floats | None = None  # (N, 6): the natural motion, unless the renderer has its own
    loop_fps: float = 1.0

    @classmethod
    def from_recording(cls, arrays: PersonArrays, fps: float) -> PoseModel:
        loop, recorded = arrays.motion, arrays.pose_range
        assert loop is not None and recorded is not None
        angles = loop[:, :3].astype(float)
        gram = angles.T @ angles + len(loop) * RIDGE_DEG**2 * np.eye(3)
        carry = np.linalg.solve(gram, angles.T @ loop[:, 3:])
        return cls((recorded[0] - LEEWAY, recorded[1] + LEEWAY), carry, loop, fps)


class HeadPoser:
    def __init__(
        self, source: PathLike | None, sees_face: bool, steers: bool, model: PoseModel
    ) -> None:
        """Unless it `steers` the avatar's head, it refuses any pose but the default."""
        self._steers, default = steers, "follow" if sees_face else "natural"
        source = default if source is None else source
        if source != default:
            self.check_steers()
        self.set_limits(*model.limits)
        self.was_limited, self.is_still = False, source == "still"
        self._loop = REST_POSE[None] if self.is_still else model.loop
        self._loop_rate, self._carry = model.loop_fps, model.angles_to_shift
        self._file = None if source in NAMED else read_pose_file(Path(source))
        self._follows, self._angles = source == "follow", np.zeros(3)
        self._frames, self._start_s, self._last_s = 0, 0.0, -math.inf

    def set_limits(self, low: Floats, high: Floats) -> None:
        self.limits = low, high
        self._braking = np.minimum(BRAKING, (high - low) / 2)
        self._free = low + self._braking, high - self._braking

    def at(
        self, time_s: float, given: Sequence[float] | Floats | None, seen: Floats | None
    ) -> Floats | None:
        """The pose (6,) of the next frame, or None for the renderer's own motion.

        `seen` are the angles of a driving face.
        """
        pose: Floats | None = None
        if not self._frames:
            self._start_s = time_s
        time_s -= self._start_s
        if given is not None:
            self.check_steers()
            pose = self._completed(_checked(given))
        elif self._follows:
            pose = self._completed(_checked(self._followed(seen, abs(time_s - self._last_s))))
        elif self._file:
            pose = self._completed(self._file.at(time_s, self._frames))
        elif self._loop is not None:
            index, share = divmod(time_s * self._loop_rate, 1)
            before, after = (self._loop[(int(index) + k) % len(self._loop)] for k in (0, 1))
            pose = before + share * (after - before)
        self._frames, self._last_s = self._frames + 1, time_s
        return pose

    def _followed(self, seen: Floats | None, step_s: float) -> Floats:
        wanted, lag_s = (REST_POSE[:3], RESTING_S) if seen is None else (seen, FOLLOWING_S)
        step_s = step_s or math.inf  # a clock that stands still gives nothing to smooth over
        move = eased(self._angles, wanted, step_s, lag_s) - self._angles
        most = FASTEST_DEG_S * step_s
        self._angles += move.clip(-most, most)
        angles: Floats = self._angles
        return angles

    def check_steers(self) -> None:
        if not self._steers:
            raise EnfaceError(
                "this avatar's recipe has no pose conditioning, so its networks alone "
                "place the head; leave out --pose"
            )

    def _completed(self, partial: Floats) -> Floats:
        """A pose whose shift or zoom may be NaN, filled in and kept within the limits."""
        usual = np.concatenate(
            [np.zeros(3), partial[:3].clip(*(b[:3] for b in self.limits)) @ self._carry]
        )
        pose = np.where(np.isnan(partial), usual, partial)
        self.was_limited |= bool((pose.clip(*self.limits) != pose).any())
        free = pose.clip(*self._free)
        braked: Floats = free + self._braking * np.tanh((pose - free) / self._braking)
        return braked


def _checked(given: Sequence[float] | Floats) -> Floats:
    pose = np.asarray(given, float)
    if pose.shape not in ((3,), (6,)) or not np.isfinite(pose).all():
        raise EnfaceError("a pose is yaw, pitch and roll in degrees, then x, y and zoom if known")
    return np.concatenate([pose, np.full(6 - len(pose), np.nan)])
