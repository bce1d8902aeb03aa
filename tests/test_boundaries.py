from itertools import islice

import cv2
import numpy as np
import pytest

from enface import EnfaceError
from enface.face.actions import ACTIONS, actions
from enface.face.boundaries import (
    BOUNDARIES,
    aligned,
    alignment,
    boundary_maps,
    landmarks,
    upright,
)
from enface.face.crowd import Crowd
from enface.face.pose import pivot, posed
from enface.media.pictures import write_picture
from enface.simulation.crowd import portraits
from enface.training.reenactgan.wflw import Wflw

CROWD = Crowd.load()
MEAN = landmarks(CROWD.mean_face)[:, :2]


def in_crop(marks):
    return cv2.transform(marks[None].astype(float), alignment(marks, CROWD.mean_face))[0]


def test_landmarks_are_in_wflws_order():
    x, y = MEAN.T
    assert y.argmax() == 16 and (np.diff(x[4:29]) > 0).all()
    for first, last in ((33, 37), (42, 46), (55, 59), (60, 64), (68, 72), (76, 82), (88, 92)):
        assert (np.diff(x[first : last + 1]) > 0).all()
    for first, last in ((38, 41), (47, 50), (64, 67), (72, 75), (82, 87), (92, 95)):
        assert (np.diff(x[first : last + 1]) < 0).all()
    assert (np.diff(y[[35, 40, 62, 96, 66, 53, 54, 57, 79, 90, 85, 16]]) > 0).all()
    assert x[60] < x[96] < x[64] < 0 < x[68] < x[97] < x[72]


def test_each_map_is_its_own_blurred_line():
    marks = in_crop(MEAN)
    maps = boundary_maps(marks)
    assert maps.shape == (15, 64, 64) and maps.min() == 0 and (maps.max((1, 2)) == 1).all()
    cells = np.dstack(np.meshgrid(range(64), range(64)))
    for drawn, line in zip(maps, BOUNDARIES.values(), strict=True):
        places = (marks[line] + 0.5) / 4 - 0.5
        assert drawn[*np.rint(places[1:-1]).astype(int).T[::-1]].min() > 0.6
        assert drawn[np.linalg.norm(cells[:, :, None] - places, axis=3).min(2) > 6].max() < 0.01


def test_maps_show_a_movement_of_a_quarter_of_a_cell():
    lips = list(BOUNDARIES).index("lower lip's top")
    rows = [boundary_maps(in_crop(MEAN) + np.array([0, down]))[lips].sum(1) for down in (0, 1)]
    before, after = (np.average(range(64), weights=each) for each in rows)
    assert after - before == pytest.approx(0.25, abs=0.08)


@pytest.mark.parametrize("seed", range(5))
def test_alignment_undoes_any_turn_zoom_and_shift(seed):
    random = np.random.default_rng(seed)
    matrix = cv2.getRotationMatrix2D((0, 0), random.uniform(-60, 60), random.uniform(30, 400))
    marks = MEAN @ matrix[:, :2].T + 700
    assert in_crop(marks) == pytest.approx(in_crop(MEAN), abs=0.01)
    picture = np.zeros((1400, 1400, 3), np.uint8)
    cv2.circle(picture, np.rint(marks[54]).astype(int).tolist(), 4, (255,) * 3, -1)
    spot = cv2.moments(aligned(picture, alignment(marks, CROWD.mean_face))[..., 0])
    assert np.divide([spot["m10"], spot["m01"]], spot["m00"]) == pytest.approx(
        in_crop(MEAN)[54], abs=2
    )


def test_upright_takes_the_pose_out():
    face = posed(CROWD.mean_face, np.array([20, -10, 15, 300, 200, 4.5]), pivot(CROWD.mean_face))
    [marks], [angles] = upright(face[None] + (0, 0, 77), CROWD.mean_face)
    assert angles == pytest.approx([20, -10, 15], abs=0.01)
    assert marks == pytest.approx(MEAN, abs=1e-4)


@pytest.mark.parametrize(
    ("action", "moved", "shift"),
    [
        ("jaw", [15, 16, 17], (0, 0.1)),
        ("lips", [93, 94, 95], (0, 0.1)),
        ("smile", [82], (0.1, 0)),
        ("brows", range(33, 51), (0, -0.1)),
        ("blink", [61, 62, 63, 69, 70, 71], (0, -0.1)),
        ("gaze", [96, 97], (0.1, 0)),
    ],
)
def test_each_action_measures_its_own_movement(action, moved, shift):
    marks = MEAN.copy()
    marks[list(moved)] += shift
    expected = 0.1 * (np.array(ACTIONS) == action)
    assert actions(marks) - actions(MEAN) == pytest.approx(expected, abs=1e-6)


def test_the_packaged_crowd_is_what_its_maker_makes():
    points = np.array([points for _, points in islice(portraits(2), 4)])
    assert np.abs(upright(points, CROWD.mean_face)[0] - CROWD.marks[2, :4]).mean() < 0.002


@pytest.fixture
def wflw(tmp_path):
    """A function that writes annotations in WFLW's folders, from a good line."""
    folder = tmp_path / "WFLW_annotations" / "list_98pt_rect_attr_train_test"
    folder.mkdir(parents=True)
    (tmp_path / "WFLW_images" / "0--Parade").mkdir(parents=True)
    write_picture(tmp_path / "WFLW_images/0--Parade/a é.png", np.full((9, 9, 3), 7, np.uint8))
    line = " ".join(map(str, in_crop(MEAN).ravel())) + " 1 2 3 4 0 0 1 0 0 0 0--Parade/a é.png"

    def written(change):
        (folder / "list.txt").write_bytes(change(line).encode())
        return Wflw(folder / "list.txt")

    return written


@pytest.mark.parametrize(
    "change",
    [
        lambda line: f"{line}\n{line}\n",
        lambda line: f"\ufeff{line} \r\n\r\n  {line}",
        lambda line: "\r".join([line.replace(" ", "\t", 206).replace("/", "\\")] * 2),
    ],
)
def test_reads_wflw_however_it_was_saved(wflw, change):
    faces = wflw(change)
    picture, marks = faces[1]
    assert len(faces) == 2 and (picture == 7).all()
    assert marks == pytest.approx(in_crop(MEAN), abs=1e-3)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda line: "\n", "is empty"),
        (lambda line: f"{line}\n{line.partition(' ')[2]}", "line 2 is not 206 numbers"),
        (lambda line: line.replace(".", ",", 5), "line 1 is not 206 numbers"),
        (lambda line: "nan " + line.partition(" ")[2], "fit no face"),
        (lambda line: line.replace("Parade", "Other"), "is not in .*WFLW_images"),
    ],
)
def test_names_what_is_wrong_with_annotations(wflw, change, cause):
    with pytest.raises(EnfaceError, match=cause):
        wflw(change)
