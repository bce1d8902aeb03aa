"""Teaching the face driver to read the target's expression code from anyone's boundaries."""

from statistics import fmean

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor
from torch.nn import functional

from enface.arrays import Floats, Integers
from enface.face.actions import ACTIONS, LID_GAP, LIP_GAP, actions
from enface.face.boundaries import LANDMARK_COUNT, upright
from enface.face.pose import compute_pose_terms
from enface.networks.face_transformer import FaceTransformer
from enface.training.components import principal_axes, regression, unexplained
from enface.training.driver_learner import BATCH as EGO_BATCH
from enface.training.driver_learner import missed_share
from enface.training.export import to_onnx
from enface.training.faces import CLOSING_RANGE, Disguises, Face
from enface.training.learner import Learner
from enface.training.recipes.fast.dataset import Dataset
from enface.training.recipes.fast.expression_codes import (
    MOUTH_CODE_SIZE,
    Codes,
    compute_sampling_weights,
)

BATCH = 128
LEARNING_RATE = 2e-3
WEIGHT_DECAY = 0.05
SHAPE_WEIGHT = 0.25
FEATURES = 64
LEAST_SPREAD = 0.004  # eye spans: an action that the target moves less is mostly jitter
# A mouth's actions can be met by a code that the target never had, which draws teeth through shut
# lips. So it is drawn towards this share of the target's frames, the likest by these weights.
LIKEST_SHARE = 1 / 64
MOUTH_LIKENESS = {"jaw": 1.0, "lips": 3.0, "smile": 1.0}
EYE_ACTIONS = [row for row, name in enumerate(ACTIONS) if name not in MOUTH_LIKENESS]
HELD_OUT_FACES = 1000


class FaceLearner(Learner):
    """*ReenactGAN*'s cycle and shape losses, and one in its third's place: see docs/design.md."""

    def __init__(
        self,
        dataset: Dataset,
        codes: Codes,
        mean_face: Floats,
        others: list[Face],
        device: torch.device,
    ) -> None:
        known = dataset.training_count
        marks, angles = upright(dataset.faces, mean_face)
        # The code leaves out what the head's turn explains, so the target's boundaries do too.
        turns = compute_pose_terms(dataset.textures.poses)
        level = unexplained(marks.reshape(len(marks), -1), turns, known).reshape(marks.shape)
        marks = level + marks[:known].mean(0)
        target = Face(marks[:known], angles[:known])
        self._changes, self._mean = marks - target.usual, target.marks.mean(0) - target.usual
        self._codes, self._chances = codes.training, compute_sampling_weights(codes.training)
        self._disguises = Disguises(target, others)
        self._acted = _Acted(target, self._codes, others)

        random = np.random.default_rng(0)
        held = np.resize(np.arange(len(codes.validation)), HELD_OUT_FACES)
        held_faces = self._disguised(known + held, known, random)
        sample = self._disguised(random.choice(known, 2000, p=self._chances), known, random)
        self.transformer = FaceTransformer(
            *map(torch.from_numpy, (_features(*sample[:2]), sample[0].mean(0), self._codes))
        )
        parameters = self.transformer.parameters()
        group = {"params": parameters, "lr": LEARNING_RATE, "weight_decay": WEIGHT_DECAY}
        # Its steps are cheap, so an epoch gives it as many as the ego driver.
        super().__init__("face driver", self.transformer, [group], device, EGO_BATCH, known)
        self._held_faces = [self.tensor(each) for each in held_faces]
        self._held_codes = self.tensor(codes.validation[held])

    def loss(self, progress: float) -> Tensor:
        rows = self.random.choice(self.frames, BATCH, p=self._chances)
        *strangers, wanted, mouths = self._acted.sample(BATCH // 2, self.random)
        faces = zip(self._disguised(rows, self.frames, self.random), strangers, strict=True)
        returned, reenacted = self.transformer.estimate(
            *(self.tensor(np.vstack(each, dtype=np.float32)) for each in faces)
        ).split(BATCH)
        shown = reenacted[:, MOUTH_CODE_SIZE:] @ self.tensor(self._acted.from_eye_code)
        terms = {
            "cycle": functional.smooth_l1_loss(returned, self.tensor(self._codes[rows]), beta=0.5),
            "shape": SHAPE_WEIGHT * functional.smooth_l1_loss(shown, self.tensor(wanted), beta=0.5),
            "likeness": functional.smooth_l1_loss(
                reenacted[:, :MOUTH_CODE_SIZE], self.tensor(mouths), beta=0.5
            ),
        }
        return self.summed(terms)

    def held_out_codes(self, rows: Integers | slice = slice(None)) -> Tensor:
        codes: Tensor = self.transformer(*(each[rows] for each in self._held_faces))
        return codes

    def validation_error(self) -> float:
        return missed_share(self.held_out_codes(), self._held_codes)

    def graph(self) -> bytes:
        marks, usual = (torch.zeros(1, LANDMARK_COUNT, 2) for _ in range(2))
        return to_onnx(self.transformer.eval(), marks=marks, usual=usual, angles=torch.zeros(1, 3))

    def _disguised(self, rows: Integers, known: int, random: np.random.Generator) -> list[Floats]:
        """The transformer's inputs for these frames of the target, each on another face."""
        now = self._changes[rows]
        usual = _so_far(now, self._mean, self._changes[random.choice(known, len(rows))], random)
        worn, angles = self._disguises.worn([now, usual], random)
        return [*worn, angles]


class _Acted:
    """Other people's own frames, and the actions that the target should show for each."""

    def __init__(self, target: Face, codes: Floats, others: list[Face]) -> None:
        own, own_rest = actions(target.marks), actions(target.usual)
        mean, unit = own.mean(0), own.std(0).clip(LEAST_SPREAD)
        shown = (own - mean) / unit
        self.from_eye_code = regression(codes[:, MOUTH_CODE_SIZE:], shown[:, EYE_ACTIONS], 1e-3)
        wanted = []
        for face in others:
            theirs, rest = actions(face.marks), actions(face.usual)
            carried = own_rest + theirs - rest
            closure = 1 - theirs[:, LID_GAP] / rest[LID_GAP]
            carried[:, LIP_GAP] = theirs[:, LIP_GAP]
            carried[:, LID_GAP] = own_rest[LID_GAP] * (1 - closure / fmean(CLOSING_RANGE))
            wanted.append((carried.clip(own.min(0), own.max(0)) - mean) / unit)
        self._wanted = np.vstack(wanted)
        weights = np.array([MOUTH_LIKENESS.get(name, 0) for name in ACTIONS])
        ranks = np.arange(1, 2 + int(LIKEST_SHARE * len(own)))
        _, likest = KDTree(weights * shown).query(weights * self._wanted, ranks)
        self._mouths = np.array([codes[rows, :MOUTH_CODE_SIZE].mean(0) for rows in likest])
        self._marks = np.vstack([face.marks for face in others])
        self._angles = np.vstack([face.angles for face in others])
        self._means = np.array([face.marks.mean(0) for face in others])
        self._counts = np.array([len(face.marks) for face in others])

    def sample(self, count: int, random: np.random.Generator) -> list[Floats]:
        """The transformer's inputs, then the eyes' actions and the mouth's code."""
        people = random.choice(len(self._counts), count, p=self._counts / self._counts.sum())
        firsts = (self._counts.cumsum() - self._counts)[people]
        rows, earlier = firsts + random.integers(self._counts[people], size=(2, count))
        now = self._marks[rows]
        usual = _so_far(now, self._means[people], self._marks[earlier], random)
        return [
            now,
            usual,
            self._angles[rows],
            self._wanted[rows][:, EYE_ACTIONS],
            self._mouths[rows],
        ]


def _so_far(now: Floats, mean: Floats, earlier: Floats, random: np.random.Generator) -> Floats:
    """A stream's running mean: the present frame at its start, and later close to the true one."""
    astray, fresh = random.random((2, len(now), 1, 1), np.float32)
    settled = mean + astray**2 * (earlier - mean)
    result: Floats = settled + (1.2 * fresh**4).clip(max=1) * (now - settled)
    return result


def _features(marks: Floats, usual: Floats) -> Floats:
    """(196, F): the actions, and the leading directions of change, half whitened."""
    changes = (marks - usual).reshape(len(marks), -1)
    axes = principal_axes(changes, FEATURES)
    spreads = (changes @ axes).std(0)
    of_actions = actions(
        np.eye(2 * LANDMARK_COUNT, dtype=np.float32).reshape(-1, LANDMARK_COUNT, 2)
    )
    return np.hstack(
        [
            of_actions / (changes @ of_actions).std(0).clip(LEAST_SPREAD),
            axes / np.sqrt(spreads * spreads[0]),
        ],
        dtype=np.float32,
    )
