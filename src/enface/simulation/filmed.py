"""A real person: the glasses see the tracked mesh of frontal clips, painted with each frame."""

import sys
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from enface.ahead import ahead
from enface.arrays import Floats, Picture
from enface.errors import EnfaceError
from enface.face.pose import rotation
from enface.face.raster import rasterise
from enface.media.reading import Video
from enface.progress import counted, log
from enface.simulation.clips import fitted_pictures, joined_sound, steady_pictures
from enface.simulation.head import SMOOTHING_FRAMES, Head, Moment
from enface.simulation.optics import Lens
from enface.simulation.subject import Mount
from enface.simulation.tracks import Track

TEXTURE_PX = 1280  # the longer side, at most
DRAWN_PX = 480  # a face stretched over a larger ego picture has no more detail to show
NEUTRAL_SAMPLES = 400
USUAL_RATES = (5, 120)  # files with a variable rate claim almost anything
FALLBACK_RATE = Fraction(30)


class Clip(NamedTuple):
    video: Video
    track: Track


class FilmedPerson:
    """A `Subject`. Each view reads the clips for itself, so each may have its own thread."""

    def __init__(
        self,
        videos: Sequence[Video],
        scratch: Path,
        seconds: float | None = None,
        front_size: tuple[int, int] | None = None,
    ) -> None:
        first = videos[0]
        usual = USUAL_RATES[0] <= first.rate <= USUAL_RATES[1]
        self.rate = first.rate.limit_denominator(1001) if usual else FALLBACK_RATE
        width, height = first.size
        self.front_size = front_size or (width + width % 2, height + height % 2)
        self._clips = _tracked(videos, self.rate, seconds, scratch)
        self._starts = np.cumsum([0] + [clip.track.frame_count for clip in self._clips])
        self.duration_s = float(int(self._starts[-1]) / self.rate)
        spread = np.linspace(0, self.duration_s, NEUTRAL_SAMPLES)
        faces = sorted({self._face_at(time_s) for time_s in spread})
        self._head = Head(np.vstack([self._clips[c].track.points(frame) for c, frame in faces]))
        self._moment_of = lru_cache(maxsize=4)(self._fit_moment)
        self._fronts = _Playhead(
            lambda c: fitted_pictures(self._clips[c].video, self.rate, self.front_size)
        )
        self._textures = _Playhead(lambda c: _textures(self._clips[c].video, self.rate))

    def front(self, time_s: float, mount: Mount) -> Picture:
        return cv2.cvtColor(self._fronts.at(*self._frame_at(time_s)), cv2.COLOR_RGB2RGBA)

    def ego(self, time_s: float, mount: Mount, lens: Lens) -> Picture:
        moment = self._moment(time_s)
        scale = min(1.0, DRAWN_PX / max(lens.size))
        size = round(lens.size[0] * scale), round(lens.size[1] * scale)
        screen = lens.project(mount.seen(moment.vertices_mm))
        screen[:, :2] = (screen[:, :2] + 0.5) * scale - 0.5
        source_px, depth = rasterise(screen, self._head.triangles, moment.texture_px, size)
        texture = cv2.cvtColor(self._textures.at(*self._face_at(time_s)), cv2.COLOR_RGB2RGBA)
        view = cv2.remap(texture, source_px, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        # Clear black around the head is premultiplied alpha, which scales without a fringe.
        head = cv2.copyTo(view, np.isfinite(depth).view(np.uint8))
        return cv2.cvtColor(cv2.resize(head, lens.size), cv2.COLOR_mRGBA2RGBA)

    def head_turn(self, time_s: float) -> Floats:
        return rotation(self._moment(time_s).pose[:3])

    def truth(self, time_s: float) -> dict[str, float]:
        clip, frame = self._frame_at(time_s)
        yaw, pitch, roll = self._moment(time_s).pose[:3]
        has_face = float(self._face_at(time_s) == (clip, frame))
        return {"clip": clip, "has_face": has_face, "yaw": yaw, "pitch": pitch, "roll": roll}

    def sound(self) -> Iterator[Floats] | None:
        if not any(clip.video.has_sound for clip in self._clips):
            return None
        return joined_sound(((c.video, c.track.frame_count) for c in self._clips), self.rate)

    def _frame_at(self, time_s: float) -> tuple[int, int]:
        """The nearest frame, as its clip and its place in that clip."""
        frame = min(round(time_s * self.rate), self._starts[-1] - 1)
        clip = int(np.searchsorted(self._starts, frame, "right")) - 1
        return clip, int(frame - self._starts[clip])

    def _face_at(self, time_s: float) -> tuple[int, int]:
        """As `_frame_at`; but glasses never lose their face, so a frame with one stands in."""
        clip, frame = self._frame_at(time_s)
        return clip, self._clips[clip].track.stand_in(frame)

    def _moment(self, time_s: float) -> Moment:
        return self._moment_of(*self._face_at(time_s))

    def _fit_moment(self, clip: int, frame: int) -> Moment:
        before = min(frame, SMOOTHING_FRAMES)
        window = self._clips[clip].track.points(frame - before, before + 1 + SMOOTHING_FRAMES)
        return self._head.moment(window, before)


class _Playhead:
    """Pictures by clip and frame, for a caller who never goes back."""

    def __init__(self, play: Callable[[int], Iterator[Picture]]) -> None:
        self._play = play
        self._clip = self._frame = -1

    def at(self, clip: int, frame: int) -> Picture:
        if clip != self._clip:
            self._pictures, self._clip, self._frame = self._play(clip), clip, -1
        while self._frame < frame:
            self._picture = next(self._pictures)
            self._frame += 1
        return self._picture


def _textures(video: Video, rate: Fraction) -> Iterator[Picture]:
    return steady_pictures(video, rate, video.size_within(TEXTURE_PX))


def _tracked(
    videos: Sequence[Video], rate: Fraction, seconds: float | None, scratch: Path
) -> list[Clip]:
    frames_left = sys.maxsize if seconds is None else max(1, round(seconds * rate))
    clips = []
    for number, video in enumerate(videos):
        if not frames_left:
            break
        pictures = ahead(islice(_textures(video, rate), frames_left))
        doing = f"Tracking clip {number + 1} of {len(videos)}"
        track = Track.record(
            counted(pictures, doing, video.expected_frames), scratch / f"{number}.points"
        )
        if not track.with_face.size:
            raise EnfaceError(f"{video.path} shows no face; give clips of a face from the front")
        if lost := track.frame_count - len(track.with_face):
            log.warning("%s has no face in %d frames: the ego view holds still", video.path, lost)
        clips.append(Clip(video, track))
        frames_left -= track.frame_count
    return clips
