"""From anyone's face to the `fast` recipe's expression code and a head pose."""

import numpy as np

from enface.arrays import Floats, Picture
from enface.avatar.driving import Reading, Status
from enface.avatar.graph import Graph
from enface.face.boundaries import LANDMARK_COUNT, upright
from enface.face.tracker import FaceTracker

MEMORY_S = 60.0  # how long an expression or a turn is held before it counts as usual
LOSS_S = 1.0  # a face that was away for longer may be another, so only this much memory stays
STEP_RANGE_S = (1 / 240, 0.1)  # what one frame counts for, whatever the clock does
# At first the usual pose is to face the camera, with the weight of so many seconds. Yaw is
# slower than pitch and roll: people look aside, and cameras stand low or askew.
FRONTAL_S = np.array([6.0, 1.0, 1.0])
USUAL_TURN_DEG = np.array([6.0, 15.0, 15.0])  # a wider turn pulls the usual pose no harder


class FaceDriver:
    """Reads one stream. It learns the face's usual shape and pose as it goes, from any start."""

    def __init__(self, transformer: Graph, mean_face: Floats) -> None:
        self._transformer, self._mean_face = transformer, mean_face
        self._tracker = FaceTracker()
        self._usual_marks = np.zeros((LANDMARK_COUNT, 2), np.float32)
        self._usual_angles = np.zeros(3)
        self._seen_s, self._last_s = 0.0, np.inf

    def read(self, rgb: Picture, time_s: float) -> Reading | Status:
        if (points := self._tracker.track(rgb)) is None:
            return Status.FACE_LOST
        away_s, self._last_s = time_s - self._last_s, time_s
        if away_s > LOSS_S:
            self._seen_s = min(self._seen_s, LOSS_S)
        step_s = min(max(away_s, STEP_RANGE_S[0]), STEP_RANGE_S[1])
        [marks], [angles] = upright(points[None], self._mean_face)
        self._seen_s = min(MEMORY_S, self._seen_s + step_s)
        self._usual_marks += (marks - self._usual_marks) * (step_s / self._seen_s)
        pull = (angles - self._usual_angles).clip(-USUAL_TURN_DEG, USUAL_TURN_DEG)
        self._usual_angles += pull * (step_s / (self._seen_s + FRONTAL_S))
        code = self._transformer.first(marks, self._usual_marks, angles.astype(np.float32))
        return Reading(code, angles - self._usual_angles)
