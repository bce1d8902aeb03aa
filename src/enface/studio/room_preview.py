"""A camera frame with its room and as a cut-out, to choose `keep_background` by."""

from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from enface.arrays import Floats, Picture
from enface.face.points import eye_span
from enface.media.filtering import within
from enface.media.pictures import over, premultiplied, resized
from enface.media.reading import Video
from enface.take.contact import BACKDROP

PREVIEW_PX = 480  # the longer side
SEARCHED_FRAME_COUNT, SEARCH_STRIDE = 300, 30  # a video may fade in, or start with an empty chair


def find_preview_frame(video_path: Path) -> Picture | None:
    """An early frame that shows a face, or else the last one that was searched."""
    video, rgb = Video.open(video_path), None
    frames = video.frames(within(video.size, PREVIEW_PX))
    for _, rgb in islice(frames, 0, SEARCHED_FRAME_COUNT, SEARCH_STRIDE):
        if _detect_landmarks(rgb) is not None:
            break
    return rgb


def render_room_preview(rgb: Picture, keep_background: bool) -> Picture:
    """The matte is fitted to this frame alone, so it is rougher than that of `prepare`."""
    size = within(rgb.shape[1::-1], PREVIEW_PX)
    preview = resized(rgb, size)
    if keep_background:
        return preview
    if (landmarks := _detect_landmarks(preview)) is None:
        return np.full_like(preview, BACKDROP)
    from enface.preprocessing.matting import VideoMatter, choose_working_size  # slow to import

    working_size = choose_working_size(size, float(eye_span(landmarks)))
    matte = VideoMatter([(preview, landmarks)], working_size).compute_matte(preview, landmarks)
    return over(premultiplied(cv2.merge(matte)), BACKDROP)


def _detect_landmarks(rgb: Picture) -> Floats | None:
    from enface.face.tracker import FaceTracker  # slow to import

    return FaceTracker().track(rgb)
