"""Synchronising a camera that sees the mouth and no eyes, as one under a headset does."""

from dataclasses import dataclass, replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from enface import EnfaceError
from enface.face import points as landmarks
from enface.media.reading import Video
from enface.take.scan import scan_ego, scan_front
from enface.take.sync.pairing import synchronise
from enface.take.trace import THUMBNAIL_PX, Trace
from tests.test_sync_length import SILENT

RATE = 30
VIEW_PX = 192


def generate_expressions(seed, duration_s=24):
    """Return (N, 4): jaw, smile, sideways shift and lip raise. The jaw opens only three times."""
    random = np.random.default_rng(seed)
    noise = gaussian_filter1d(random.normal(size=(duration_s * RATE, 4)), 3, axis=0)
    expressions = np.tanh(noise / noise.std(0) / 1.5)
    jaw = np.zeros(len(noise))
    for start in random.choice(len(jaw) // RATE - 1, 3, replace=False) * RATE:
        jaw[start : start + RATE] = 1
    expressions[:, 0] = gaussian_filter1d(jaw, 2)
    return expressions


def compute_lip_contour(expression, thickness):
    """Return 20 points (x, y), from the left corner over the upper lip, in view widths."""
    jaw, smile, sideways, lip_raise = expression
    angles = np.linspace(0, 2 * np.pi, 20, endpoint=False)
    x = 0.5 + 0.05 * sideways - (0.16 + 0.04 * smile) * np.cos(angles)
    heights = np.where(np.sin(angles) > 0, thickness, thickness + 0.2 * jaw)
    return np.column_stack([x, 0.45 - 0.025 * lip_raise - heights * np.sin(angles)])


def draw_mouth_view(expression, cheek_motion=0.0):
    """Return an RGB view of low-contrast lips, and a jaw against dark clothes."""
    jaw = expression[0]
    cheek, chin = cheek_motion * jaw, 0.8 + 0.14 * jaw
    outline = [(0.08, 0), (0.18 + cheek, 0.55), (0.36, chin), (0.64, chin), (0.82 - cheek, 0.55)]
    rgb = np.full((VIEW_PX, VIEW_PX, 3), 15, np.uint8)
    for polygon, colour in [
        ([*outline, (0.92, 0)], (170, 150, 135)),
        (compute_lip_contour(expression, 0.05), (160, 125, 120)),
        (compute_lip_contour(expression, 0.004), (120, 90, 90)),
    ]:
        vertices = np.rint(np.multiply(polygon, 16 * VIEW_PX)).astype(np.int32)
        cv2.fillPoly(rgb, [vertices], colour, cv2.LINE_AA, 4)
    for x in (0.43, 0.57):
        cv2.circle(rgb, (round(x * VIEW_PX), VIEW_PX // 6), VIEW_PX // 32, (50, 40, 40), -1)
    return rgb


@dataclass(frozen=True)
class Recording:
    """The frontal landmarks (N, 478, 3) and the mouth camera's thumbnails (N, H, W)."""

    points: np.ndarray
    thumbnails: np.ndarray

    @classmethod
    def generate(cls, expressions):
        random = np.random.default_rng(0)
        points = np.zeros((len(expressions), landmarks.POINT_COUNT, 3), np.float32)
        points[:, landmarks.OUTER_EYE_CORNERS, 0] = (0.2, 0.8)
        points[:, landmarks.FOREHEAD, :2] = (0.5, -0.3)
        points[:, landmarks.NOSE_BASE, :2] = (0.5, 0.3)
        for indices, thickness in ((landmarks.OUTER_LIPS, 0.05), (landmarks.INNER_LIPS, 0.004)):
            points[:, indices, :2] = [compute_lip_contour(row, thickness) for row in expressions]
        points += random.normal(0, 0.0005, points.shape)
        size = (THUMBNAIL_PX, THUMBNAIL_PX)
        views = (draw_mouth_view(row)[..., 1] for row in expressions)
        thumbnails = np.array([cv2.resize(v, size, interpolation=cv2.INTER_AREA) for v in views])
        return cls(points, random.normal(thumbnails, 1.5).clip(0, 255).astype(np.uint8))

    def synchronise(self, video=SILENT):
        front_s, ego_s = (np.arange(len(rows)) / RATE for rows in (self.points, self.thumbnails))
        front = Trace(video, front_s, np.zeros((len(front_s), 12, 16), np.uint8))
        ego = Trace(video, ego_s, self.thumbnails)
        return synchronise(front, ego, landmarks.openings(self.points), points=self.points)


@pytest.fixture(scope="module")
def recording():
    expressions = generate_expressions(0)
    expressions[:, 0] *= np.cumsum(expressions[:, 0]) < RATE  # one opening cannot prove a match
    return Recording.generate(expressions)


@pytest.fixture(scope="module")
def headset_scans(real_footage, tmp_path_factory):
    directory, scratch = real_footage / "headset-mouth-camera", tmp_path_factory.mktemp("scans")
    front = scan_front(Video.open(directory / "character.mp4"), scratch)
    names = ("mouth.mp4", "mouth-other-day.mp4")
    return front, *(scan_ego(Video.open(directory / name), scratch) for name in names)


@pytest.mark.parametrize("video", [SILENT, SimpleNamespace(capture=SimpleNamespace(clock="one"))])
@pytest.mark.parametrize("offset_frames", [0, 70])
def test_lip_shape_pairs_a_view_without_eyes(recording, offset_frames, video):
    pairing = replace(recording, thumbnails=recording.thumbnails[offset_frames:]).synchronise(video)
    expected = (np.arange(len(recording.points)) - offset_frames).clip(-1)
    np.testing.assert_array_equal(pairing.ego_frames, expected)


def test_frames_without_a_face_do_not_prevent_pairing(recording):
    points = recording.points.copy()
    points[200:230] = np.nan
    assert replace(recording, points=points).synchronise().offset_s == pytest.approx(0, abs=0.02)


def test_another_performance_is_refused(recording):
    other = Recording.generate(generate_expressions(1))
    with pytest.raises(EnfaceError, match="same take"):
        replace(recording, thumbnails=other.thumbnails).synchronise()


def test_a_short_match_of_lip_shape_is_refused():
    """Sentences of a few seconds match by chance, so lip shape needs 10 s even for a true pair."""
    closed = Recording.generate(generate_expressions(0)[: 8 * RATE] * [0, 1, 1, 1])
    with pytest.raises(EnfaceError, match="give --offset"):
        closed.synchronise()


def test_the_real_headset_pair_is_accepted(headset_scans):
    front, ego, _ = headset_scans
    pairing = synchronise(front.trace, ego, front.openings, points=front.points)
    assert pairing.method == "motion"
    assert abs(pairing.offset_s) < 1 / RATE
    assert (pairing.ego_frames >= 0).mean() > 0.99


def test_other_real_headset_footage_is_refused(headset_scans):
    front, ego, other_day = headset_scans
    for other in (other_day, replace(ego, thumbnails=ego.thumbnails[::-1])):
        with pytest.raises(EnfaceError, match="same take"):
            synchronise(front.trace, other, front.openings, points=front.points)
