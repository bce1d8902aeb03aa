from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from enface.face.points import eye_span, openings
from enface.face.pose import fit_pose, rotation
from enface.face.tracker import FaceTracker
from enface.simulation.optics import Fisheye, Pinhole
from enface.simulation.subject import Mount
from enface.simulation.synthetic.body import Body
from enface.simulation.synthetic.figure import Figure, Moment
from enface.simulation.synthetic.human import Human
from enface.simulation.synthetic.identity import Identity
from enface.simulation.synthetic.light import Lighting
from enface.simulation.synthetic.person import SyntheticPerson
from enface.simulation.synthetic.units import UNITS, expression

LENS = Fisheye((320, 240))
DARK_SEED, PALE_SEED = 1, 6
RED, GREEN, BLUE = range(3)


def mount(position_mm=(62, 22, -55), slip_mm=(0, 0, 0)):
    forward = np.subtract((8, 38, -8), position_mm)
    right = np.cross((0, 1, 0), forward)
    axes = np.array([right, np.cross(forward, right), forward])
    axes = axes / np.linalg.norm(axes, axis=1, keepdims=True)
    return Mount(np.add(position_mm, slip_mm, dtype=float), axes, np.array(slip_mm, float))


@cache
def person(seed):
    return SyntheticPerson(seed, 20)


@pytest.fixture(scope="module", params=[0, 1, 3, 5])
def dyed(request):
    """Films someone with red skin, green irises and blue glasses, in an otherwise grey world."""
    dyes, grey = 200 * np.eye(3), np.full(3, 60.0)
    identity = replace(
        Identity.from_seed(request.param),
        skin_rgb=dyes[RED],
        iris_rgb=dyes[GREEN],
        frame_rgb=dyes[BLUE],
        hair_rgb=grey,
        shirt_rgb=grey,
    )
    body = Body(Human(), identity)
    figure = Figure(body, identity)

    def film(view="front", yaw=0, worn=None, **weights):
        turn = rotation(np.array([yaw, 0, 0]))
        shift_mm = body.neck_pivot - turn @ body.neck_pivot
        moment = Moment(
            expression(**weights), turn, shift_mm, Lighting(0, 1).at(0), worn or mount()
        )
        if view == "ego":
            return figure.from_glasses(moment, LENS)
        # A pixel is about a millimetre, and the eyes are on row 200.
        return figure.from_room(moment, Pinhole((400, 600), 46.4), np.array([0, 100, -700]))

    return film


def showing(picture, dye):
    rgb = picture[..., :3].astype(int)
    return rgb[..., dye] > 2 * np.delete(rgb, dye, axis=-1).max(-1) + 30


@pytest.mark.parametrize("seed", [DARK_SEED, PALE_SEED])
def test_the_tracker_follows_the_truth(seed):
    tracker, points, truths = FaceTracker(), [], []
    for time_s in np.arange(0, 20, 0.16):
        picture = person(seed).front(time_s, mount())
        assert not picture[0, :, 3].any() and not picture[:, [0, -1], 3].any()
        points.append(tracker.track(np.where(picture[..., 3:] > 127, picture[..., :3], 150)))
        truths.append(person(seed).truth(time_s))
    assert all(found is not None for found in points)
    points = np.array(points)

    def agreement(measured, name):
        return np.corrcoef(measured, [truth[name] for truth in truths])[0, 1]

    assert np.median(eye_span(points)) == pytest.approx(95, abs=5)
    assert agreement(openings(points)[:, 0], "jawOpen") > 0.93
    assert agreement(openings(points)[:, 1:].mean(1), "eyeBlinkLeft") < -0.8
    poses = fit_pose(points, points[0])
    for column, name in enumerate(("yaw", "pitch", "roll", "x_mm", "y_mm")):
        assert agreement(poses[:, column], name) > 0.8, name


def test_the_seed_alone_decides_and_two_people_can_be_filmed_at_once():
    def film(subject):
        times_s = (0.5, 1.5, 2.9)
        views = [(subject.front(t, mount()), subject.ego(t, mount(), LENS)) for t in times_s]
        return views, [subject.truth(t) for t in times_s]

    with ThreadPoolExecutor(2) as pool:
        long, short = pool.map(film, [person(DARK_SEED), SyntheticPerson(DARK_SEED, 3)])
    np.testing.assert_equal(long, short)
    assert film(person(PALE_SEED))[1] != long[1]


def test_another_picture_size_shows_the_same_person():
    small = SyntheticPerson(DARK_SEED, 3, (320, 240)).front(1, mount())
    halved = person(DARK_SEED).front(1, mount()).reshape(240, 2, 320, 2, 4).mean((1, 3))
    assert np.abs(small - halved).mean() < 1.5


def test_the_truth_names_the_pose_and_every_unit():
    truth = person(DARK_SEED).truth(7)
    assert list(truth) == ["yaw", "pitch", "roll", "x_mm", "y_mm", "z_mm", *UNITS]
    angles = np.array([truth["yaw"], truth["pitch"], truth["roll"]])
    np.testing.assert_allclose(person(DARK_SEED).head_turn(7), rotation(angles))


@pytest.mark.parametrize("view", ["front", "ego"])
def test_a_blink_hides_the_irises(dyed, view):
    assert showing(dyed(view), GREEN).sum() > 50
    assert showing(dyed(view, eyeBlink=1), GREEN).sum() == 0


def test_closed_lips_hide_the_teeth(dyed):
    def teeth(**weights):
        return (dyed(**weights)[250:295, 180:220, GREEN] > 110).sum()

    assert teeth() == 0
    assert teeth(jawOpen=0.2, mouthUpperUp=0.4, mouthLowerDown=0.4) > 30


def test_the_shoulders_are_clothed_and_stay_as_the_head_turns(dyed):
    left, right = dyed(yaw=-30), dyed(yaw=30)
    assert not showing(left, RED)[375:].any() and not showing(right, RED)[375:].any()
    assert left[-1, 100:300, 3].min() == 255
    assert np.mean(left[400:, :, 3] != right[400:, :, 3]) < 1e-3
    assert np.nonzero(showing(right, GREEN))[1].mean() > 225


def test_the_glasses_slip_on_the_face_but_not_in_their_own_view(dyed):
    slipped = mount(slip_mm=(0, 5, 0))

    def drop_px(view, dye):
        before, after = (showing(dyed(view, worn=worn), dye) for worn in (mount(), slipped))
        return np.nonzero(after)[0].mean() - np.nonzero(before)[0].mean()

    assert drop_px("front", BLUE) == pytest.approx(5, abs=1.5)
    assert drop_px("front", GREEN) == pytest.approx(0, abs=0.5)
    assert drop_px("ego", BLUE) == pytest.approx(0, abs=3)
    assert drop_px("ego", GREEN) < -6


def test_the_camera_moves_with_its_mount(dyed):
    other_side = dyed(worn=mount((-62, 22, -55)))
    rows, columns = np.nonzero((other_side != dyed()).any(-1))
    assert (columns < 150).sum() > 50 and (columns > 250).sum() > 50
    assert rows.min() > 180 and rows.max() < 240
