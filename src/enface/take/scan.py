"""The first pass over a recording: what each frame holds, without keeping its picture."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

import cv2
import numpy as np

from enface.ahead import ahead
from enface.arrays import Booleans, Floats, Picture
from enface.errors import EnfaceError
from enface.face.patterns import SKIN_POINTS, colours_at
from enface.face.points import (
    OUTER_EYE_CORNERS,
    POINT_COUNT,
    TRACKING_PX,
    eye_span,
    openings,
)
from enface.face.tracker import FaceTracker
from enface.media.pictures import shrunk
from enface.media.reading import Box, Video
from enface.preprocessing.camera_view import CameraView
from enface.preprocessing.letterbox import find_content_box
from enface.preprocessing.stabilization import CameraTracker, is_handheld, plan_stabilization
from enface.progress import counted, log
from enface.take.garbled import garbled
from enface.take.rows import Rows, RowWriter, row_writer
from enface.take.stored import chunks
from enface.take.trace import THUMBNAIL_PX, Trace


@dataclass(frozen=True)
class FrontScan:
    """A row for each frame, NaN where it shows no face. Places are in the view's pixels."""

    trace: Trace
    openings: Floats  # (N, 3)
    eyes: Floats  # (N, 3): x and y of the point between the eyes, and their span
    colours: Rows  # (N, P, 3): at the skin points, or black
    points: Rows  # (N, 478, 3)
    view: CameraView

    @property
    def has_face(self) -> Booleans:
        found: Booleans = np.isfinite(self.eyes[:, 0])
        return found

    def garbled(self, strangers: Booleans) -> Booleans:
        """Of the frames that show the take's own person."""
        spoilt, own = np.zeros(len(strangers), bool), np.flatnonzero(self.has_face & ~strangers)
        if len(own):
            layout = self.points[own[:1]][0, SKIN_POINTS]
            spoilt[own] = garbled(own, self.colours.__getitem__, layout, self.trace.rate)
        return spoilt


def scan_front(video: Video, scratch: Path) -> FrontScan:
    """The scan reads from files in `scratch`, which must outlast it."""
    tracker = FaceTracker(patience=0)  # whose take it is, is decided afterwards
    size = video.size_within(TRACKING_PX)
    growth = video.size[0] / size[0]
    absent: Floats = np.full((POINT_COUNT, 3), np.nan, np.float32)
    black = np.zeros((len(SKIN_POINTS), 3), np.uint8)
    folder = Path(mkdtemp(dir=scratch))
    camera, luma_sum = CameraTracker(video.size[0]), np.zeros(size[::-1], np.float32)
    times_s, gaps, eyes = [], [], []
    with (
        row_writer(folder / "points.npy", absent.shape, np.float32) as tracked,
        row_writer(folder / "colours.npy", black.shape, np.uint8) as colours,
        _thumbnail_writer(video, folder) as thumbnails,
    ):
        for time_s, rgb in counted(ahead(video.frames(size)), "Tracking", video.expected_frames):
            times_s.append(time_s)
            gray = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
            thumbnails.append(_thumbnail(gray, video))
            points, seen = absent, black
            if (found := tracker.track(rgb)) is not None:
                points, seen = (found + 0.5) * growth - 0.5, colours_at(rgb, found)
                cv2.accumulate(gray, luma_sum)
            camera.add_frame(gray, found)
            colours.append(seen)
            tracked.append(points)
            gaps.append(openings(points))
            eyes.append(_locate_eyes(points))
    if np.isnan(eyes).all():
        raise EnfaceError(f"{video.path} shows no face; give the frontal camera's file as --front")
    trace = Trace.of(video, times_s, thumbnails.rows)
    view = _choose_view(trace, np.array(eyes), luma_sum, camera)
    landmarks = tracked.rows
    if view.size != video.size or view.transforms is not None:
        landmarks, eyes = _transform_landmarks(landmarks, view, folder / "view_points.npy")
    return FrontScan(trace, np.array(gaps), np.array(eyes), colours.rows, landmarks, view)


def _locate_eyes(landmarks: Floats) -> Floats:
    return np.append(landmarks[OUTER_EYE_CORNERS, :2].mean(0), eye_span(landmarks))


def _choose_view(trace: Trace, eyes: Floats, luma_sum: Floats, camera: CameraTracker) -> CameraView:
    """`luma_sum` is over the frames that show a face."""
    video = trace.video
    content = find_content_box(luma_sum / np.isfinite(eyes[:, 0]).sum(), video.size)
    if content != Box(0, 0, *video.size):
        log.info("%s: removing black bars, which leaves %dx%d", video.path, *content[2:])
    if not is_handheld(camera.path, camera.has_tracked_room, eyes, trace.rate):
        return CameraView(video, content)
    transforms, box = plan_stabilization(camera.path, eyes, content, trace.rate)
    log.info("%s: stabilizing a moving camera, which leaves %dx%d", video.path, *box[2:])
    return CameraView(video, box, transforms)


def _transform_landmarks(
    landmarks: Rows, view: CameraView, path: Path
) -> tuple[Rows, list[Floats]]:
    """Write `landmarks` to `path` in the pixels of `view`, and return them and their eyes."""
    eyes = []
    with row_writer(path, landmarks.shape[1:], np.float32) as writer:
        for chunk in chunks(np.arange(len(landmarks))):
            for index, row in zip(chunk, landmarks[chunk], strict=True):
                transformed = view.transform_landmarks(row, index)
                writer.append(transformed)
                eyes.append(_locate_eyes(transformed))
    return writer.rows, eyes


def scan_ego(video: Video, scratch: Path) -> Trace:
    times_s = []
    frames = video.frames(video.size_within(4 * THUMBNAIL_PX))
    with _thumbnail_writer(video, Path(mkdtemp(dir=scratch))) as thumbnails:
        for time_s, rgb in counted(frames, "Reading the glasses view", video.expected_frames):
            times_s.append(time_s)
            thumbnails.append(_thumbnail(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), video))
    return Trace.of(video, times_s, thumbnails.rows)


def _thumbnail_writer(video: Video, folder: Path) -> AbstractContextManager[RowWriter]:
    return row_writer(folder / "thumbnails.npy", video.size_within(THUMBNAIL_PX)[::-1], np.uint8)


def _thumbnail(gray: Picture, video: Video) -> Picture:
    return shrunk(gray, video.size_within(THUMBNAIL_PX))
