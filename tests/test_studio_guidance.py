"""The script, the meter and the advice, against what synthetic people really do."""

from collections import Counter

import cv2
import numpy as np
import pytest

import enface
from enface.face.crowd import Crowd
from enface.face.tracker import FaceTracker
from enface.media.reading import Video
from enface.studio.aiming import front_advice, glasses_advice
from enface.studio.coverage import MOVEMENTS, measures, times_shown
from enface.studio.script import ENDS_S, SCRIPT
from enface.take.splits import block_split
from enface.take.stored import Part


def test_each_gesture_is_asked_for_three_times_in_three_minutes():
    asked = Counter(key for cue in SCRIPT for key in cue.asks)
    assert asked == dict.fromkeys(MOVEMENTS.keys() - {"open", "round"}, 3)
    assert 170 < sum(cue.seconds for cue in SCRIPT if cue.kind != "listen") < 190


def test_twenty_seconds_of_listening_precede_the_first_gesture():
    [index] = [index for index, cue in enumerate(SCRIPT) if cue.kind == "listen"]
    assert SCRIPT[index].seconds == 20 and "hands down" in SCRIPT[index].hint
    assert not any(cue.asks or cue.kind == "read" for cue in SCRIPT[: index + 1])


@pytest.mark.parametrize("rate", [15, 25, 30])
def test_training_sees_each_gesture_twice(rate):
    trained, seen = block_split(int(ENDS_S[-1] * rate), rate) == Part.TRAIN, Counter()
    for cue, end_s in zip(SCRIPT, ENDS_S, strict=True):
        share = trained[int((end_s - cue.seconds + 0.7) * rate) : int((end_s + 0.2) * rate)].mean()
        seen.update(dict.fromkeys(cue.asks, share))
    assert min(seen.values()) >= 2


def test_the_meter_counts_what_the_face_does_and_on_which_side(take, footage):
    truth = np.genfromtxt(footage.truth, delimiter=",", names=True)
    truth = truth[np.rint(take.times_s * take.manifest.rate).astype(int)]
    measured = measures(take.points(np.arange(len(truth))), Crowd.load().mean_face)
    smirk = truth["mouthSmileLeft"] - truth["mouthSmileRight"]
    # The truth's left is the person's own.
    doing = {
        "blink": (truth["eyeBlinkLeft"], 0.2),
        "open": (truth["jawOpen"], 0.1),
        "smirk left": (smirk, 0.1),
        "smirk right": (-smirk, 0.1),
        "look left": (truth["eyeLookOutLeft"], 0.1),
        "turn left": (truth["yaw"], 5),
        "chin up": (truth["pitch"], 1),
    }
    counts = times_shown(measured, take.times_s)
    assert all(counts[key] for key in ("blink", "open", "look left", "turn left", "turn right"))
    assert counts["smirk left"] + counts["smirk right"]
    for key, (strength, least) in doing.items():
        without = np.where((strength < least)[:, None], measured, np.median(measured, 0))
        assert times_shown(without, take.times_s)[key] == 0, key


def test_advice_names_each_fault_and_lets_dark_skin_pass(tmp_path):
    darkest = enface.simulate(tmp_path, seed=14, seconds=0.2)
    front, ego = (next(Video.open(path).frames()).rgb for path in (darkest.front, darkest.ego))

    def advice(rgb):
        rgb = np.ascontiguousarray(rgb)
        return front_advice(rgb, FaceTracker().track(rgb))

    height, width = front.shape[:2]
    far = cv2.copyMakeBorder(
        cv2.resize(front, None, fx=0.5, fy=0.5), *[150] * 4, cv2.BORDER_REFLECT
    )
    assert advice(front) is None and glasses_advice(ego) is None
    assert "too dark" in advice(front // 4) and "too dark" in glasses_advice(ego // 8)
    assert "too small" in advice(far)
    assert "Tilt the camera up" in advice(front[height // 4 :])
    assert "Move to the middle" in advice(front[:, : round(0.63 * width)])
    assert "No face" in advice(np.full_like(front, 128))
    assert "Uncover" in glasses_advice(np.zeros_like(ego))
