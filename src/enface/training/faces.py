"""People as upright landmarks, and one person's expressions put on the faces of others."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from enface.arrays import Floats
from enface.face.actions import LID_GAP, LIP_GAP, LOWER_LIDS, UPPER_LIDS, actions
from enface.face.boundaries import BROWS, EYES, JAW, LANDMARK_COUNT, LIPS, NOSE, upright
from enface.face.crowd import Crowd
from enface.face.pose import compute_pose_terms
from enface.take.stored import Take, chunks, spread
from enface.training.components import regression

OTHERS_FRAMES = 2000  # of each
PARTS = (JAW, BROWS, NOSE, *EYES, LIPS)
LIDS = [*UPPER_LIDS, *LOWER_LIDS]
LOWER_LIP = [83, 84, 85, 86, 87, 93, 94, 95]
# How made-up faces differ from the known ones, and the tracker's jitter: in eye spans.
PART_SHIFT, PART_GROWTH, POINT_SHIFT, JITTER = 0.015, 0.07, 0.003, 0.001
LID_GAP_RANGE = (0.055, 0.13)  # of open eyes
CLOSING_RANGE = (0.6, 0.95)  # how far the tracker sees lids close, as a share of the target's
VIGOUR = 0.15  # the spread of the logarithm of an expression's size


@dataclass(frozen=True)
class Face:
    """One person's frames."""

    marks: Floats  # (N, 98, 2)
    angles: Floats  # (N, 3)

    @classmethod
    def of_take(cls, take: Take, mean_face: Floats) -> Face:
        frames = spread(np.arange(take.manifest.frames), OTHERS_FRAMES)
        points = np.vstack([take.points(chunk) for chunk in chunks(frames)])
        marks, angles = upright(points, mean_face)
        return cls(marks, angles.astype(np.float32))

    @cached_property
    def usual(self) -> Floats:
        """The median. Frames with shut lips would not do: they hold pouts and puffed cheeks."""
        usual: Floats = np.median(self.marks, 0)
        return usual


def crowd_faces(crowd: Crowd) -> list[Face]:
    return [Face(*person) for person in zip(crowd.marks, crowd.angles, strict=True)]


class Disguises:
    """The way from the target to anyone. It needs no learning, which pairs the two for free."""

    def __init__(self, target: Face, others: list[Face]) -> None:
        self._own_gaps = actions(target.usual)
        self._rests = np.array([face.usual for face in (target, *others)])
        self._angles = np.vstack([face.angles for face in others])
        # A turned head shows the tracker a slightly different face.
        changes = np.vstack([face.marks - face.usual for face in others]).reshape(-1, 196)
        terms = compute_pose_terms(self._angles)
        self._turned = regression(terms - terms.mean(0), changes - changes.mean(0), 0.01)

    def worn(
        self, changes: list[Floats], random: np.random.Generator
    ) -> tuple[list[Floats], Floats]:
        """The target's `changes` from usual, each (B, 98, 2), on B made-up faces; and their angles.

        The first is seen at those angles.
        """
        count = len(changes[0])
        rests = self._made_up(count, random)
        gains = np.ones((count, LANDMARK_COUNT, 2), np.float32)
        for part in (JAW + LIPS, BROWS):
            gains[:, part] *= np.exp(random.normal(0, VIGOUR, (count, 1, 1)))
        gaps = actions(rests)
        closing = gaps[:, LID_GAP] / self._own_gaps[LID_GAP] * random.uniform(*CLOSING_RANGE, count)
        gains[:, LIDS, 1] = closing[:, None]
        # Lips are together or apart on any face alike, so their gap is the target's own.
        parted = self._own_gaps[LIP_GAP] * gains[:, LIPS[0], 1] - gaps[:, LIP_GAP]
        rests[:, LOWER_LIP, 1] += parted[:, None]
        worn = [rests + gains * change for change in changes]
        angles = random.choice(self._angles, count) * random.uniform(0, 1, (count, 1)) ** 0.5
        worn[0] += (compute_pose_terms(angles) @ self._turned).reshape(rests.shape)
        worn[0] += JITTER * random.standard_normal(rests.shape, np.float32)
        return worn, angles.astype(np.float32)

    def _made_up(self, count: int, random: np.random.Generator) -> Floats:
        """Between and beyond the target's face and the others', with each part moved and sized."""
        first, second, third = self._rests[random.integers(len(self._rests), size=(3, count))]
        like_target = random.uniform(-0.3, 1.3, (count, 1, 1)).astype(np.float32)
        rests: Floats = first + like_target * (self._rests[0] - first) + 0.6 * (second - third)
        for part in PARTS:
            centre = rests[:, part].mean(1, keepdims=True)
            shift, growth = random.standard_normal((2, count, 1, 2), np.float32)
            rests[:, part] += PART_SHIFT * shift + PART_GROWTH * growth * (rests[:, part] - centre)
        widening = random.uniform(*LID_GAP_RANGE, count) / actions(rests)[:, LID_GAP].clip(0.02)
        for eye in EYES:
            heights = rests[:, eye, 1] - rests[:, eye, 1].mean(1, keepdims=True)
            rests[:, eye, 1] += heights * (widening[:, None] - 1)
        rests += POINT_SHIFT * random.standard_normal(rests.shape, np.float32)
        return rests
