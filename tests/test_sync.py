"""Synchronising real files, checked against the moment at which each frame was truly taken."""

from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count

import numpy as np
import pytest
from scipy.signal import resample_poly

from enface import EnfaceError, simulate
from enface.manifests import Orientation
from enface.media.capture import Capture
from enface.media.reading import SOUND_RATE_HZ, Video
from enface.media.writing import video_writer
from enface.take.scan import scan_ego, scan_front
from enface.take.sync.pairing import synchronise

FRAME_S = 1 / 25  # of the frontal camera
SIZES = {"front_size": (320, 240), "ego_size": (320, 240)}
EGO_SIZE = (96, 72)  # synchronising sees only thumbnails, and small files are quick to write
QUIET_FROM_S = 23  # the face then moves too little to prove the end of the take
CUES = ["flash", "sound", "motion"]


@dataclass(frozen=True, eq=False)
class Film:
    """A recording to be spoilt and then written. Each change keeps the truth of every frame."""

    pictures: np.ndarray
    true_s: np.ndarray
    file_s: np.ndarray
    rate: float
    sound: np.ndarray | None  # (2, samples)
    comment: str = ""

    @classmethod
    def read(cls, path, size=None):
        video = Video.open(path)
        times_s, pictures = map(np.array, zip(*video.frames(size), strict=True))
        return cls(pictures, times_s, times_s, float(video.rate), np.hstack(list(video.sound())))

    def only(self, frames):
        """The other frames are dropped, and the timestamps show it."""
        return Film(
            self.pictures[frames], self.true_s[frames], self.file_s[frames], self.rate, self.sound
        )

    def between(self, start_s, end_s=np.inf):
        film = self.only((self.true_s >= start_s) & (self.true_s < end_s))
        first = round(film.file_s[0] * SOUND_RATE_HZ)
        sound = None if self.sound is None else self.sound[:, first:]
        return replace(film, file_s=film.file_s - film.file_s[0], sound=sound)

    def at_rate(self, rate):
        ticks_s = np.arange(0, self.file_s[-1], 1 / rate)
        film = self.only(np.rint(ticks_s * self.rate).astype(int))
        return replace(film, file_s=ticks_s, rate=rate)

    def renumbered(self, rate=None):
        """Stamped by counting frames, which hides any that were dropped."""
        rate = rate or self.rate
        return replace(self, file_s=np.arange(len(self.file_s)) / rate, rate=rate)

    def without(self, start_s, end_s):
        return self.only((self.true_s < start_s) | (self.true_s >= end_s))

    def on_clock(self, up, down):
        """Picture and sound both last `up / down` times as long as they should."""
        sound = None if self.sound is None else resample_poly(self.sound, up, down, axis=1)
        return replace(
            self, file_s=self.file_s * up / down, rate=self.rate * down / up, sound=sound
        )

    def silent(self):
        return replace(self, sound=None)

    def recorded(self, lag_s, burst_s=0.01):
        """As `record` saves it, from a camera whose frames come late and in bursts."""
        gaps_s = np.random.default_rng(len(self.true_s)).uniform(0.3, 1, 9999) * burst_s
        bursts_s = np.cumsum(gaps_s)
        arrived_s = bursts_s[np.searchsorted(bursts_s, self.true_s + lag_s)]
        arrived_s += 0.002 * (np.arange(len(arrived_s)) - np.searchsorted(arrived_s, arrived_s))
        note = Capture(clock="one", orientation=Orientation()).model_dump_json()
        file_s = np.append(0, arrived_s[1:])
        return replace(self.offering("motion"), file_s=file_s, rate=30, comment=note)

    def unlit(self):
        pictures = self.pictures.copy()
        pictures[self._phone] = pictures[0][self._phone[1:]]
        return replace(self, pictures=pictures)

    def still(self):
        """Nothing moves but the phone's screen."""
        pictures = np.repeat(self.pictures[:1], len(self.pictures), axis=0)
        pictures[self._phone] = self.pictures[self._phone]
        return replace(self, pictures=pictures)

    def offering(self, cue):
        """The face's motion, and at most one other cue."""
        film = self if cue == "flash" else self.unlit()
        return film if cue == "sound" else film.silent()

    @property
    def _phone(self):
        height, width = self.pictures.shape[1:3]
        return np.s_[:, height * 19 // 24 :, : width // 9]


class Studio:
    """Writes films to files, and reads them as `enface prepare` does."""

    def __init__(self, folder):
        self._paths = (folder / f"{number}.mp4" for number in count())
        self._folder, self._fronts = folder, {}

    def pair(self, front, ego, offset_s=None):
        if front not in self._fronts:
            video = self._written(front)
            self._fronts[front] = scan_front(video, self._folder)
        scan = self._fronts[front]
        ego_trace = scan_ego(self._written(ego), self._folder)
        return synchronise(scan.trace, ego_trace, scan.openings, offset_s, scan.points)

    def rate_of(self, film):
        return scan_ego(self._written(film), self._folder).rate

    def check(self, front, ego, method, paired=0.95):
        """No pair is over a frame apart, and this share of the frames that both saw is paired."""
        pairing = self.pair(front, ego)
        found = pairing.ego_frames >= 0
        apart_s = np.abs(ego.true_s[pairing.ego_frames] - front.true_s)
        shared = np.abs(ego.true_s - front.true_s[:, None]).min(1) < 0.51 / ego.rate
        assert pairing.method == method
        assert apart_s[found].max() <= max(FRAME_S, 1 / ego.rate) + 1e-4
        assert found[shared & (front.true_s < QUIET_FROM_S)].mean() >= paired
        return pairing

    def _written(self, film):
        path, size = next(self._paths), film.pictures.shape[2:0:-1]
        rate = Fraction(film.rate).limit_denominator(1001)
        sound = None if film.sound is None else [film.sound]
        options = {"preset": "ultrafast", "threads": "1"}
        with video_writer(path, size, rate, sound, options=options, comment=film.comment) as sink:
            for picture, time_s in zip(film.pictures, film.file_s, strict=True):
                sink.write(picture, time_s)
        return Video.open(path)


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    return Studio(tmp_path_factory.mktemp("films"))


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    """Flashes at 1, 11 and 21 s."""
    folder = tmp_path_factory.mktemp("take")
    return simulate(folder, seed=1, seconds=26, ego_rate=50, flash=True, **SIZES)


@pytest.fixture(scope="module")
def front(footage):
    return Film.read(footage.front)


@pytest.fixture(scope="module")
def ego(footage):
    return Film.read(footage.ego, EGO_SIZE)


@pytest.fixture(scope="module")
def still_front(front):
    return front.still()


@pytest.fixture(scope="module")
def stranger(tmp_path_factory):
    """Another person's glasses view, with a phone that flashes at the same moments."""
    folder = tmp_path_factory.mktemp("stranger")
    return Film.read(simulate(folder, seed=2, seconds=12, flash=True, **SIZES).ego, EGO_SIZE)


@pytest.mark.parametrize("cue", CUES)
def test_each_cue_finds_a_late_start(studio, front, ego, cue):
    pairing = studio.check(front, ego.between(3.3).offering(cue), cue)
    assert pairing.offset_s == pytest.approx(3.3, abs=FRAME_S / 2)
    assert pairing.rate_ratio == pytest.approx(1, abs=0.001)


def test_the_frontal_camera_may_start_later(studio, front, ego):
    late = front.between(12)
    for cue in CUES:
        pairing = studio.check(late, ego.offering(cue), cue)
        assert pairing.offset_s == pytest.approx(-12, abs=FRAME_S / 2)


def test_a_start_one_flash_late_is_not_taken_for_no_offset(studio, front, ego):
    pairing = studio.check(front, ego.between(10).offering("flash"), "flash")
    assert pairing.offset_s == pytest.approx(10, abs=FRAME_S / 2)


@pytest.mark.parametrize("rate", [15, 30000 / 1001])
@pytest.mark.parametrize("cue", ["sound", "motion"])
def test_frame_rates_may_differ(studio, front, ego, cue, rate):
    studio.check(front, ego.between(1.7).at_rate(rate).offering(cue), cue)


@pytest.mark.parametrize("cue", CUES)
def test_clock_drift_is_followed(studio, front, ego, cue):
    pairing = studio.check(front, ego.between(0.5).offering(cue).on_clock(201, 200), cue)
    assert pairing.rate_ratio == pytest.approx(1.005, abs=0.001)


@pytest.mark.parametrize("claimed", [30, 60])
@pytest.mark.parametrize("cue", CUES)
def test_a_wrong_nominal_rate_is_measured(studio, front, ego, cue, claimed):
    pairing = studio.check(front, ego.between(0.5).offering(cue).on_clock(50, claimed), cue)
    assert pairing.rate_ratio == pytest.approx(50 / claimed, rel=0.002)


def test_a_wrong_nominal_rate_may_leave_the_sound_as_it_was(studio, front, ego):
    studio.check(front, ego.between(1.7).unlit().renumbered(30), "sound")


@pytest.mark.parametrize("cue", CUES)
def test_frames_in_a_stamped_gap_stay_unpaired(studio, front, ego, cue):
    pairing = studio.check(front, ego.between(1.7).without(14, 15).offering(cue), cue)
    assert (pairing.ego_frames[(front.true_s > 14.02) & (front.true_s < 14.98)] == -1).all()


@pytest.mark.parametrize(("lost_s", "cue"), [(0.12, "flash"), (0.12, "sound"), (1.0, "motion")])
def test_frames_dropped_without_a_trace_are_noticed(studio, front, ego, cue, lost_s):
    spoilt = ego.between(1.7).without(14, 14 + lost_s).renumbered()
    studio.check(front, spoilt.offering(cue), cue, paired=0.8)


@pytest.mark.parametrize("lost", [(2.3, 2.8), (23.6, 24.6)])
def test_frames_dropped_close_to_an_end_are_not_paired_wrongly(studio, front, ego, lost):
    spoilt = ego.between(1.7).without(*lost).renumbered()
    studio.check(front, spoilt.offering("motion"), "motion", paired=0.8)


def test_the_frontal_camera_may_drop_frames_too(studio, front, ego):
    spoilt = front.without(8, 8.5).renumbered().without(17, 17.3)
    studio.check(spoilt, ego.between(1.7).offering("motion"), "motion", paired=0.8)


def test_the_picture_counts_where_its_sound_lags(studio, front, ego):
    lagging = replace(ego, sound=np.pad(ego.sound, ((0, 0), (SOUND_RATE_HZ // 5, 0))))
    studio.check(front, lagging.between(1.7).unlit(), "sound")


def test_sound_is_enough_for_a_still_face(studio, still_front, ego):
    studio.check(still_front, ego.between(3.3).still().unlit().on_clock(201, 200), "sound")


def test_sound_tells_the_flashes_apart_and_they_correct_its_lag(studio, still_front, ego):
    lagging = replace(ego, sound=np.pad(ego.sound, ((0, 0), (SOUND_RATE_HZ // 5, 0))))
    studio.check(still_front, lagging.between(10).still(), "flash")


def test_a_flash_is_enough_where_it_has_one_reading(studio, still_front, ego):
    studio.check(still_front.between(6, 16), ego.between(7.3, 15).still().silent(), "flash")


@pytest.mark.parametrize("offset_s", [2.0, -2.0])
def test_a_given_offset_overrides_every_cue(studio, front, ego, offset_s):
    pairing = studio.pair(front, ego, offset_s)
    wanted = np.rint((front.true_s - offset_s) * 50)
    wanted[(wanted < 0) | (wanted >= len(ego.true_s))] = -1
    assert (pairing.method, pairing.offset_s, pairing.rate_ratio) == ("given", offset_s, 1)
    np.testing.assert_array_equal(pairing.ego_frames, wanted)


def test_a_given_offset_must_leave_an_overlap(studio, front, ego):
    with pytest.raises(EnfaceError, match="do not overlap at --offset 30"):
        studio.pair(front, ego.between(0, 3), 30)


@pytest.mark.parametrize("cue", CUES)
def test_another_persons_recording_is_refused(studio, front, stranger, cue):
    with pytest.raises(EnfaceError, match="same take"):
        studio.pair(front, stranger.offering(cue))


def test_another_take_of_the_same_person_is_refused(studio, front, ego):
    with pytest.raises(EnfaceError, match="same take"):
        studio.pair(front.between(0, 10), ego.between(10))


def test_shared_sound_does_not_outweigh_a_different_face(studio, front, ego, stranger):
    with pytest.raises(EnfaceError, match="share their sound but not the face's motion"):
        studio.pair(front, replace(stranger.unlit(), sound=ego.sound))


def test_sound_is_not_trusted_where_the_picture_has_strayed_from_it(studio, front, ego):
    spoilt = ego.unlit().without(5, 5.5).without(8, 9).renumbered().between(0, 12.5)
    with pytest.raises(EnfaceError, match="share their sound but not the face's motion"):
        studio.pair(front.between(0, 11), spoilt)


def test_flashes_that_nothing_tells_apart_are_refused(studio, still_front, ego):
    with pytest.raises(EnfaceError, match="which flash is which"):
        studio.pair(still_front, ego.between(10).still().silent())


def test_two_lone_flashes_are_not_taken_for_one(studio, still_front, ego):
    with pytest.raises(EnfaceError, match="which flash is which"):
        studio.pair(still_front.between(0, 9), ego.between(4, 13).still().silent())


def test_recordings_without_any_cue_are_refused(studio, still_front, ego):
    with pytest.raises(EnfaceError, match="no flash or sound, and the face is still"):
        studio.pair(still_front, ego.still().offering("motion"))


def test_sound_alone_is_refused_where_it_does_not_fit_its_picture(studio, still_front, ego):
    spoilt = replace(ego.still().unlit(), sound=ego.sound[:, : 24 * SOUND_RATE_HZ])
    with pytest.raises(EnfaceError, match="sound and picture differ in length"):
        studio.pair(still_front, spoilt)


@pytest.mark.parametrize("length_s", [0.01, 1.5])
def test_a_very_short_recording_is_refused(studio, front, ego, length_s):
    with pytest.raises(EnfaceError, match="too little to synchronise"):
        studio.pair(front, ego.between(0, length_s))


@pytest.mark.parametrize(
    ("front_lag_s", "ego_lag_s", "burst_s"), [(0, 0.3, 0.01), (0.1, 0.42, 0.15), (1.2, 0, 0.2)]
)
def test_recorded_frames_that_came_late_and_in_bursts(
    studio, front, ego, front_lag_s, ego_lag_s, burst_s
):
    late_ego = ego.at_rate(25).recorded(ego_lag_s, burst_s)
    studio.check(front.recorded(front_lag_s, burst_s), late_ego, "motion", paired=0.9)
    assert studio.rate_of(late_ego) == pytest.approx(25, abs=0.7)


@pytest.mark.parametrize("lag_s", [0.1, 0.2])
def test_a_short_recording_shows_a_cameras_usual_lag(studio, front, ego, lag_s):
    brief_front, brief_ego = front.between(8, 14), ego.at_rate(25).between(8, 14)  # of talk
    studio.check(brief_front.recorded(0), brief_ego.recorded(lag_s, 0.06), "motion", paired=0.8)


def test_a_recorded_camera_that_comes_back_from_a_stall_with_another_lag(studio, front, ego):
    stalled = ego.without(10, 13)
    lags_s = np.where(stalled.true_s < 10, 0.28, 0.12)
    studio.check(front.recorded(0), stalled.recorded(lags_s), "motion", paired=0.85)


def test_a_shared_clock_does_not_pair_faces_that_move_unalike(studio, front, stranger):
    with pytest.raises(EnfaceError, match="how much later one camera's pictures came"):
        studio.pair(front.between(0, 12).recorded(0), stranger.recorded(0))
