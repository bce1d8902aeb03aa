"""The frames of one person's takes that the `fast` recipe holds in memory."""

from dataclasses import dataclass

import numpy as np

from enface.arrays import Floats, Integers, Picture
from enface.face.points import MESH_POINT_COUNT, OUTER_LIPS, at_rest, openings
from enface.face.pose import compute_pose_terms, expressions
from enface.manifests import EgoView
from enface.media.pictures import square_of
from enface.take.stored import Part, Take, chunks, spread
from enface.training.augmentation import EGO_GROWTH, EGO_PX
from enface.training.components import RIDGE, regression
from enface.training.recipe import merge_ego_views
from enface.training.recipes.fast.glasses import detect_glasses
from enface.training.recipes.fast.mesh import TextureLayout, build_layout, compute_texel_density
from enface.training.recipes.fast.unwrapping import Textures, Unwrapper

MAX_TRAINING_BYTES = 0.65e9  # beside the validation frames and those of the plates
MAX_VALIDATION_FRAMES = 300
MAX_CANDIDATE_FRAMES = 20_000
FIXED_FRAME_BYTES = 145_000  # an ego crop, the skin and the landmarks
PATCH_AREA = 1.5  # of the mouth and the eyes, in eye spans squared
MAX_PLATE_SOURCE_FRAMES = 650
MIN_FIRST_TAKE_FRACTION = 1 / 3  # of the frames, as the avatar has the first take's look


@dataclass(frozen=True)
class EgoFrames:
    view: EgoView
    mask: Picture  # of the whole view
    training: Picture  # (N, 176, 176, 3)
    validation: Picture


@dataclass(frozen=True)
class Dataset:
    """Rows are the training frames of each take in turn, then the validation frames."""

    neutral: Floats  # the first take's, which all poses are measured from
    training_count: int
    take_indices: Integers  # (N,)
    frame_indices: Integers  # (N,), within the take
    run_indices: Integers  # (N,): equal for frames with no cut between them
    faces: Floats  # (N, 478, 3): the tracked landmarks, without the pose
    layout: TextureLayout
    textures: Textures
    ego: EgoFrames | None

    def get_training_rows(self, take_index: int) -> Integers:
        return np.flatnonzero(self.take_indices[: self.training_count] == take_index)

    def find_resting_rows(self, take_index: int) -> Integers:
        """Closed lips alone could be a smile or puffed cheeks, so they must be near neutral too."""
        rows = self.get_training_rows(take_index)
        closed = rows[at_rest(openings(self.faces[rows]))]
        offsets = (self.faces[closed] - self.neutral)[:, OUTER_LIPS, :2]
        return np.asarray(closed[np.argsort((offsets**2).sum((1, 2)))[: 1 + len(closed) // 2]])


def estimate_dataset_bytes(takes: list[Take]) -> float:
    frame_bytes = _estimate_frame_bytes(takes[0])
    limit = MAX_TRAINING_BYTES + (MAX_VALIDATION_FRAMES + MAX_PLATE_SOURCE_FRAMES) * frame_bytes
    return min(limit, frame_bytes * sum(take.manifest.frames for take in takes))


def load_dataset(takes: list[Take], plate_frames: Integers) -> Dataset:
    """The training rows include `plate_frames`, of the first take."""
    neutral = takes[0].neutral
    weights = np.array([take.manifest.frames for take in takes], float)
    odds = MIN_FIRST_TAKE_FRACTION / (1 - MIN_FIRST_TAKE_FRACTION)
    weights[0] = max(weights[0], odds * weights[1:].sum())
    fractions = list(zip(takes, weights / weights.sum(), strict=True))
    max_count = MAX_TRAINING_BYTES / _estimate_frame_bytes(takes[0])
    training = [_select_frames(take, 1 + int(max_count * f)) for take, f in fractions]
    training[0] = np.union1d(training[0], plate_frames)
    validation = [
        spread(take.frames_of(Part.VALIDATION), 1 + int(MAX_VALIDATION_FRAMES * fraction))
        for take, fraction in fractions
    ]
    groups = list(zip(2 * takes, training + validation, strict=True))
    training_count = sum(map(len, training))
    take_indices = np.repeat(2 * list(range(len(takes))), [len(frames) for _, frames in groups])
    frame_indices = np.concatenate(training + validation)
    faces = np.vstack(
        [expressions(take.points(c), neutral) for take, frames in groups for c in chunks(frames)],
        dtype=np.float32,
    )

    first_faces = faces[: len(training[0])]
    density = compute_texel_density(takes[0].eye_span_px)
    layout = build_layout(neutral, first_faces, density, detect_glasses(takes[0], training[0]))
    pose_basis = _fit_pose_basis(first_faces, takes[0].poses[training[0]])
    unwrappers = [
        Unwrapper(take, neutral, layout, pose_basis, frames)
        for take, frames in zip(takes, training, strict=True)
    ]
    textures = Textures.allocate_like(unwrappers[0].unwrap_chunk(training[0][:1]), len(faces))
    for take_index, unwrapper in enumerate(unwrappers):
        rows = np.flatnonzero(take_indices == take_index)
        rows = rows[np.argsort(frame_indices[rows])]
        unwrapper.unwrap_frames(frame_indices[rows], textures, rows)
    ego = None
    if takes[0].manifest.ego:
        view, mask = merge_ego_views(takes)
        crops = (_load_ego_crops(takes, frames, view) for frames in (training, validation))
        ego = EgoFrames(view, mask, *crops)
    return Dataset(
        neutral,
        training_count,
        take_indices,
        frame_indices,
        np.concatenate([take.runs[frames] for take, frames in groups]),
        faces,
        layout,
        textures,
        ego,
    )


def _estimate_frame_bytes(take: Take) -> float:
    return FIXED_FRAME_BYTES + 3 * PATCH_AREA * compute_texel_density(take.eye_span_px) ** 2


def _fit_pose_basis(faces: Floats, poses: Floats) -> Floats:
    """(6, 468, 3): how the tracked shape changes with each pose term."""
    terms, shapes = compute_pose_terms(poses), faces[:, :MESH_POINT_COUNT].reshape(len(faces), -1)
    basis = regression(terms - terms.mean(0), shapes - shapes.mean(0), RIDGE)
    return basis.reshape(-1, MESH_POINT_COUNT, 3)


def _select_frames(take: Take, max_count: int) -> Integers:
    """Training frames, with blinks and wide mouths ahead of the rest."""
    frames = spread(take.frames_of(Part.TRAIN), MAX_CANDIDATE_FRAMES)
    if len(frames) <= max_count:
        return frames
    gaps = np.vstack([openings(take.points(chunk)) for chunk in chunks(frames)]).astype(float)
    weights = 1 + (((gaps - gaps.mean(0)) / (gaps.std(0) + 1e-6)) ** 2).mean(1)
    rng = np.random.default_rng(0)
    return np.sort(rng.choice(frames, max_count, False, weights / weights.sum()))


def _load_ego_crops(takes: list[Take], selected: list[Integers], view: EgoView) -> Picture:
    left, top, side = view.crop
    margin = side * (EGO_GROWTH - 1) / 2
    crops = (
        square_of(image, (left - margin, top - margin, side * EGO_GROWTH), EGO_PX)
        for take, frames in zip(takes, selected, strict=True)
        for image in take.iterate_frames("ego", frames)
    )
    return np.fromiter(crops, (np.uint8, (EGO_PX, EGO_PX, 3)), sum(map(len, selected)))
