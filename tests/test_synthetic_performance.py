import numpy as np
import pytest

from enface.media.reading import SOUND_RATE_HZ
from enface.simulation.synthetic.identity import Identity
from enface.simulation.synthetic.light import Lighting
from enface.simulation.synthetic.performance import Performance
from enface.simulation.synthetic.units import UNITS
from enface.simulation.synthetic.voice import babble

TIMES_S = np.arange(0, 60, 1 / 25)


@pytest.fixture(scope="module", params=[0, 1, 2])
def performance(request):
    return Performance(request.param, 60)


@pytest.fixture(scope="module")
def units(performance):
    return dict(zip(UNITS, np.transpose([performance.weights(t) for t in TIMES_S]), strict=True))


def run_lengths(active):
    edges = np.flatnonzero(np.diff(np.concatenate([[0], active, [0]])))
    return edges[1::2] - edges[::2]


def test_any_five_seeds_in_a_row_span_the_skin_tones():
    people = [Identity.from_seed(seed) for seed in range(-3, 20)]
    for first in range(len(people) - 5):
        darkness = [person.darkness for person in people[first : first + 5]]
        assert min(darkness) < 0.25 and max(darkness) > 0.75
    assert len({person.hair_style for person in people}) >= 6


def test_weights_stay_in_range(units):
    assert len(units) == 52
    assert all(weights.min() >= 0 and weights.max() <= 1 for weights in units.values())


def test_gestures_recur(units):
    lopsided = np.abs(units["mouthSmileLeft"] - units["mouthSmileRight"])
    smile = np.minimum(units["mouthSmileLeft"], units["mouthSmileRight"])
    others = (units[name] for name in ("cheekPuff", "mouthRollUpper", "tongueOut"))
    for weights in (lopsided, smile - 0.15, *others):
        assert len(run_lengths(weights > 0.55)) >= 2


def test_speech_opens_and_closes_the_mouth(units):
    assert len(run_lengths(units["jawOpen"] > 0.2)) > 40
    assert 0.15 < np.mean(units["jawOpen"] == 0) < 0.6


def test_every_blink_is_short_and_has_a_closed_frame(units):
    blinks = run_lengths(units["eyeBlinkLeft"] > 0)
    assert 14 <= len(blinks) <= 28
    assert blinks[:-1].min() >= 4 and blinks.max() <= 8
    assert len(run_lengths(units["eyeBlinkLeft"] > 0.999)) >= len(blinks) - 1


def test_the_head_turns_smoothly_mostly_a_little_and_at_times_far(performance):
    angles = np.array([performance.angles_deg(t) for t in TIMES_S])
    yaw = angles[:, 0]
    assert 24 < yaw.max() < 34 and -34 < yaw.min() < -24
    assert np.median(np.abs(yaw)) < 10
    assert np.abs(angles[:, 1:]).max() < 16
    assert np.abs(np.diff(angles, 2, axis=0)).max() < 0.5


def test_light_changes_slowly():
    lighting = Lighting(0, 60)
    lights = np.array([np.concatenate(lighting.at(t)[:2]) for t in TIMES_S])
    assert np.ptp(lights, axis=0).min() > 0.02
    assert np.abs(np.diff(lights, axis=0)).max() < 0.01


def test_the_voice_follows_the_mouth_and_a_longer_one_continues_it():
    def voice(seconds):
        return np.hstack(list(babble(Identity.from_seed(0), Performance(0, seconds), seconds)))

    sound, start = voice(10), voice(2.5)
    assert sound.shape == (2, 10 * SOUND_RATE_HZ)
    assert 0.05 < np.abs(sound).max() < 0.7
    np.testing.assert_array_equal(start, sound[:, : start.shape[1]])
    weights, _ = Performance(0, 10).speech(TIMES_S[:250] + 0.02)
    jaw, tongue = (weights[:, UNITS.index(name)] for name in ("jawOpen", "tongueOut"))
    loudness = sound[0].reshape(250, -1).std(1)
    assert np.corrcoef(loudness[tongue < 0.3], jaw[tongue < 0.3])[0, 1] > 0.8
    assert np.mean(loudness == 0) > 0.15
