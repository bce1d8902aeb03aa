"""The tracker finds a face in many glasses views too, but is far less sure of it."""

from itertools import islice

import numpy as np

from enface.errors import EnfaceError
from enface.face.points import TRACKING_PX
from enface.face.tracker import FaceTracker, square_around
from enface.media.reading import Video

FRONTAL_LOGIT = 20.0  # frontal views score 22 to 32, and views from the side of the glasses 9 to 13
CLEARLY_MORE = 4.0
FRAMES, EVERY = 100, 20


def check_not_swapped(front: Video, ego: Video) -> None:
    clarity = _clarity(front)
    if clarity < FRONTAL_LOGIT and _clarity(ego) > max(FRONTAL_LOGIT, clarity + CLEARLY_MORE):
        raise EnfaceError(
            f"{ego.path} shows the face from the front and {front.path} does not; "
            "swap --front and --ego"
        )


def _clarity(video: Video) -> float:
    """How sure the tracker is of the face at the video's start; 0 if there is none."""
    tracker = FaceTracker()
    logits = [
        tracker.read(rgb, square_around(points))[1]
        for _, rgb in islice(video.frames(video.size_within(TRACKING_PX)), 0, FRAMES, EVERY)
        if (points := tracker.track(rgb)) is not None
    ]
    return float(np.median(logits or 0))
