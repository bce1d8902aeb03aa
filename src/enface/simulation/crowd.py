"""Synthetic strangers, who stand in for other people's faces in training.

`python -m enface.simulation.crowd src/enface/face/crowd.npz` makes the package's crowd afresh.
"""

import sys
from collections.abc import Iterator
from itertools import islice

import numpy as np

from enface.arrays import Floats, Picture
from enface.face.boundaries import upright
from enface.face.crowd import Crowd
from enface.face.points import OUTER_EYE_CORNERS, eye_span
from enface.face.pose import fit_neutral
from enface.face.tracker import FaceTracker
from enface.media.pictures import over, premultiplied
from enface.simulation.rig import Rig
from enface.simulation.settings import Settings
from enface.simulation.synthetic.chance import stream
from enface.simulation.synthetic.person import SyntheticPerson

FIRST_SEED = 1_000_000  # far from any that a benchmark or a user would choose
PEOPLE, FRAMES = 24, 128
APART_S, LONGEST_S = 0.73, 600.0
SIZE, BACKDROP = (480, 480), (110, 116, 124)


def portraits(number: int) -> Iterator[tuple[Picture, Floats]]:
    """Moments of one stranger: premultiplied RGBA, and the tracked points in its pixels."""
    seed, tracker = FIRST_SEED + number, FaceTracker()
    person = SyntheticPerson(seed, LONGEST_S, SIZE)
    mount = Rig(Settings().camera_mm, 0, LONGEST_S, stream(seed, "slip")).mount(0)
    for time_s in np.arange(0, LONGEST_S, APART_S).tolist():
        picture = premultiplied(person.front(time_s, mount))
        if (points := tracker.track(over(picture, BACKDROP))) is not None:
            yield picture, points


def tracked_crowd() -> Crowd:
    people = [
        np.array([points for _, points in islice(portraits(number), FRAMES)])
        for number in range(PEOPLE)
    ]
    neutrals = [fit_neutral(points) for points in people]
    mean_face = np.mean(
        [(each - each[OUTER_EYE_CORNERS].mean(0)) / eye_span(each) for each in neutrals], 0
    )
    marks, angles = zip(*(upright(points, mean_face) for points in people), strict=True)
    return Crowd(mean_face, np.array(marks, np.float16), np.array(angles, np.float16))


if __name__ == "__main__":
    np.savez_compressed(sys.argv[1], **vars(tracked_crowd()))
