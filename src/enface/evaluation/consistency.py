"""Facial action consistency (*ReenactGAN*, section 4.3). docs/evaluating.md has the measures."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import ndimage

from enface.ahead import ahead
from enface.arrays import Booleans, Floats, Picture
from enface.avatar.avatar import Avatar
from enface.avatar.driving import no_face_in
from enface.evaluation.metrics import Agreement, agreement
from enface.face.actions import ACTIONS, LID_GAP, LIP_GAP, actions, resting
from enface.face.boundaries import LANDMARK_COUNT, typical_move, upright
from enface.face.crowd import Crowd
from enface.face.points import TRACKING_PX
from enface.face.tracker import FaceTracker
from enface.manifests import Record
from enface.media.reading import Video
from enface.progress import counted

SHUT_SHARE, NARROWED_SHARE = 0.5, 0.75  # of the gap between a person's open lids
CLOSED_SPANS, PARTED_SPANS = 0.015, 0.03  # between the lips: about 1.4 and 2.7 mm


class Count(Record):
    kept: int
    of: int


class Reenactment(Record):
    faces: Count  # frames in which the tracker finds the result's face
    actions: dict[str, Agreement]
    blinks: Count
    added_blinks: int
    closed_mouth: Count  # frames
    # These are None if the result has no face. Shapes are in hundredths of an eye span.
    pose_error_deg: float | None
    shape_distance: float | None
    source_shape_distance: float


class Consistency(Record):
    driving: list[str]
    frames: int  # that show the source's face
    avatars: dict[str, Reenactment]  # by path


@dataclass
class Track:
    """A face through the videos. Its rows are NaN where it is not found."""

    mean_face: Floats
    marks: list[Floats] = field(default_factory=list)
    angles: list[Floats] = field(default_factory=list)

    def add(self, tracker: FaceTracker, rgb: Picture) -> None:
        marks, angles = np.full((1, LANDMARK_COUNT, 2), np.nan, "f"), np.full((1, 3), np.nan)
        if (points := tracker.track(rgb)) is not None:
            marks, angles = upright(points[None], self.mean_face)
        self.marks.append(marks[0])
        self.angles.append(angles[0])


def consistency(cast: Sequence[tuple[Avatar, str | None]], videos: Sequence[Video]) -> Consistency:
    """Each avatar, as the person named, driven by videos of one face."""
    mean_face = Crowd.load().mean_face
    source, results = Track(mean_face), [Track(mean_face) for _ in cast]
    for video in videos:
        animators = [avatar.animator(driver="face", person=person) for avatar, person in cast]
        first, (tracker, *trackers) = (
            len(source.angles),
            [FaceTracker() for _ in range(1 + len(cast))],
        )
        frames = ahead(video.frames(video.size_within(TRACKING_PX)))
        for time_s, rgb in counted(frames, "Evaluating", video.expected_frames):
            source.add(tracker, rgb)
            for result, own, animator in zip(results, trackers, animators, strict=True):
                result.add(own, animator.step(rgb, time_s))
        if np.isnan(source.angles[first:]).all():
            raise no_face_in(video.path)
        source.angles[first:] = source.angles[first:] - np.nanmedian(source.angles[first:], 0)
    return Consistency(
        driving=[str(video.path) for video in videos],
        frames=int(np.isfinite(source.angles).all(1).sum()),
        avatars={
            str(avatar.path): judged(source, result, avatar.person(person).arrays.neutral)
            for (avatar, person), result in zip(cast, results, strict=True)
        },
    )


def judged(source: Track, result: Track, neutral: Floats) -> Reenactment:
    """`neutral` is the target's own face. The source's angles count from its usual pose."""
    [own], [usual] = upright(neutral[None], source.mean_face)
    present = np.isfinite(source.angles).all(1)
    given, shown = np.array(source.marks)[present], np.array(result.marks)[present]
    turns = (np.subtract(result.angles, usual) - source.angles)[present]
    found, angles = np.isfinite(turns).all(1), np.array(source.angles)[present]
    wanted, done = actions(given), actions(shown)
    source_lids = wanted[:, LID_GAP] / np.median(wanted[:, LID_GAP])
    result_lids = done[:, LID_GAP] / actions(own)[LID_GAP]
    closed = wanted[:, LIP_GAP] < CLOSED_SPANS
    imitated = _matched(result_lids < SHUT_SHARE, source_lids < NARROWED_SHARE)
    return Reenactment(
        faces=Count(kept=int(found.sum()), of=len(found)),
        actions={
            name: agreement(wanted[found, k], done[found, k]) for k, name in enumerate(ACTIONS)
        },
        blinks=_matched(source_lids < SHUT_SHARE, result_lids < SHUT_SHARE),
        added_blinks=imitated.of - imitated.kept,
        closed_mouth=Count(
            kept=int((done[closed, LIP_GAP] < PARTED_SPANS).sum()), of=int(closed.sum())
        ),
        pose_error_deg=np.linalg.norm(turns[found], axis=1).mean() if found.any() else None,
        shape_distance=_shape_distance(shown[found], angles[found], own) if found.any() else None,
        source_shape_distance=_shape_distance(given, angles, own),
    )


def _matched(events: Booleans, answers: Booleans) -> Count:
    """The runs of `events` that have one of the `answers` within a frame."""
    numbers, count = ndimage.label(events)
    answered = numbers[events & ndimage.binary_dilation(answers)]
    return Count(kept=len(np.unique(answered)), of=count)


def _shape_distance(marks: Floats, angles: Floats, own: Floats) -> float:
    return 100 * typical_move(resting(marks, angles) - own)
