"""Each frontal frame's expression and light, as a few numbers.

A small network trained straight from camera to image learns to ignore the camera. So the code
between driver and face model is fixed first: principal components of the mouth and of the eyes,
from their landmarks and from their unwrapped pixels, which also show teeth, tongue and gaze.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from enface.arrays import Floats, Integers, Picture
from enface.face.boundaries import landmarks
from enface.face.points import (
    BROWS,
    CHIN,
    INNER_LIPS,
    IRIS_CENTRES,
    LEFT_EYE,
    OUTER_LIPS,
    RIGHT_EYE,
    at_rest,
    eye_span,
    openings,
)
from enface.face.pose import compute_pose_terms
from enface.media.pictures import resized, square_of
from enface.training.augmentation import EGO_GROWTH
from enface.training.components import (
    RIDGE,
    components,
    regression,
    standardised,
    unexplained,
    witnessed,
)
from enface.training.recipes.fast.dataset import Dataset

MOUTH_CODE_SIZE = 28  # a code is the mouth's numbers, then the eyes'
EYE_CODE_SIZE = 14
LIGHT_CODE_SIZE = 6
LIGHT_UNIT = 0.1  # the RMS change in log intensity for a light coefficient of 1
MOUTH_LANDMARKS = [*OUTER_LIPS, *INNER_LIPS, CHIN]
EYE_LANDMARKS = [*LEFT_EYE, *RIGHT_EYE, *BROWS, *IRIS_CENTRES]
PATCH_TEXEL_DENSITY = 30  # per eye span
MOUTH_BOX_MARGINS = (0.2, 0.1)  # in eye spans around the landmarks: across, and up and down
EYE_BOX_MARGINS = (0.1, 0.12)
PIXEL_WEIGHT = 1.0
SHAPE_WEIGHT = 0.5
APERTURE_WEIGHT = 2.0
SHAPE_COMPONENT_COUNT = 6
CANDIDATE_COUNT = 64
VIEW_COMPONENT_COUNT = 160
EGO_GRID_SIZE = 40
BLINK_QUANTILE = 0.005


@dataclass(frozen=True)
class Codes:
    """A row for each row of the dataset."""

    expression: Floats  # (N, 42)
    light: Floats  # (N, 6): zero for the mean light
    training_count: int

    @property
    def training(self) -> Floats:
        return self.expression[: self.training_count]

    @property
    def validation(self) -> Floats:
        return self.expression[self.training_count :]


def compute_sampling_weights(codes: Floats) -> Floats:
    """Probabilities (N,) that favor strong expressions, of which there are few."""
    energies = [(part**2).sum(1) for part in np.split(codes, [MOUTH_CODE_SIZE], 1)]
    weights = 2 + np.sum([energy / (energy.mean() + 1e-9) for energy in energies], 0, float)
    return np.asarray(weights / weights.sum())


def fit_codes(dataset: Dataset) -> Codes:
    count, faces, takes = dataset.training_count, dataset.faces, dataset.take_indices
    pose_terms, apertures = compute_pose_terms(dataset.textures.poses), openings(faces)
    resting_rows = [dataset.find_resting_rows(take) for take in np.unique(takes)]

    def remove_take_offsets(values: Floats) -> Floats:
        """One take may smile more than another, so only resting faces say how they differ."""
        return np.asarray(values - np.array([values[rows].mean(0) for rows in resting_rows])[takes])

    log_gains = np.log(dataset.textures.gains).reshape(len(faces), -1)
    log_gains = unexplained(log_gains, pose_terms, count) / np.sqrt(log_gains.shape[1])
    light = components(log_gains, count, LIGHT_CODE_SIZE) / LIGHT_UNIT

    # The code keeps what its driver will be able to see. Unlike textures, views still hold light.
    nuisance = np.hstack([pose_terms, light])
    views = unexplained(_get_driving_views(dataset), nuisance[:count], count)
    observed = components(views, count, min(VIEW_COMPONENT_COUNT, views.shape[1]))

    parts = []
    for indices, box_indices, margins, aperture, size in (
        (MOUTH_LANDMARKS, OUTER_LIPS, MOUTH_BOX_MARGINS, apertures[:, :1], MOUTH_CODE_SIZE),
        (
            EYE_LANDMARKS,
            EYE_LANDMARKS[:-2],
            EYE_BOX_MARGINS,
            apertures[:, 1:].mean(1, keepdims=True),
            EYE_CODE_SIZE,
        ),
    ):
        aperture = _standardize(remove_take_offsets(aperture), count)
        shape = remove_take_offsets(faces[:, indices, :2].reshape(len(faces), -1))
        shape = _standardize(_remove_pose(shape, pose_terms, aperture, count), count)
        pixels = remove_take_offsets(_crop_skin(dataset, box_indices, margins))
        shape_scores = components(shape, count, SHAPE_COMPONENT_COUNT)
        shape_scores /= shape_scores[:count].std(0) + 1e-9
        pixels = _standardize(_remove_pose(pixels, pose_terms, shape_scores, count), count)
        # The aperture is a coordinate of its own, so that the drivers are trained on it directly.
        blocks = np.hstack([PIXEL_WEIGHT * pixels, SHAPE_WEIGHT * shape])
        candidates = components(unexplained(blocks, aperture, count), count, CANDIDATE_COUNT)
        scores = components(witnessed(candidates, observed), count, size - 1)
        # Half whitened: small movements count for more, and noise still for little.
        deviations = scores[:count].std(0) + 1e-9
        parts += [APERTURE_WEIGHT * aperture, scores / np.sqrt(deviations * deviations[0])]
    return Codes(np.hstack(parts, dtype=np.float32), light.astype(np.float32), count)


def compute_idle_codes(dataset: Dataset, codes: Codes) -> tuple[Floats, Floats]:
    """The face with the lips together and the eyes open, and the same with the eyes closed."""
    apertures = openings(dataset.faces[: dataset.training_count])
    rest = np.median(codes.training[at_rest(apertures)], 0)
    # The tracker reads lids as closed in a lowered head too.
    angles = np.linalg.norm(dataset.textures.poses[: dataset.training_count, :2], axis=1)
    frontal = np.flatnonzero(angles <= np.quantile(angles, 0.7))
    lids = apertures[frontal, 1:].sum(1)
    blink = np.median(codes.training[frontal[lids <= np.quantile(lids, BLINK_QUANTILE)]], 0)
    blink[:MOUTH_CODE_SIZE] = rest[:MOUTH_CODE_SIZE]
    return rest, blink


def _standardize(values: Floats, count: int) -> Floats:
    """Zero mean and unit total variance over the first `count` rows."""
    return standardised(values - values[:count].mean(0), count)


def _remove_pose(values: Floats, pose_terms: Floats, expression: Floats, count: int) -> Floats:
    """Subtract the pose's effect at equal `expression`.

    People make certain faces at certain poses, and a plain regression would subtract those too.
    """
    inputs = np.hstack([pose_terms, expression], dtype=np.float32)
    inputs -= inputs[:count].mean(0)
    coefficients = regression(inputs[:count], values[:count] - values[:count].mean(0), RIDGE)
    term_count = pose_terms.shape[1]
    return np.asarray(values - inputs[:, :term_count] @ coefficients[:term_count])


def _crop_skin(dataset: Dataset, indices: list[int], margins: tuple[float, float]) -> Floats:
    """The texture around these landmarks in each frame, coarse and flattened."""
    layout, skin = dataset.layout, dataset.textures.skin
    scale = skin.shape[2] / layout.size[0]
    corners, margin = layout.mesh.uv[indices], layout.texel_density * np.array(margins)
    low: Integers = np.rint(scale * (corners.min(0) - margin)).astype(int).clip(0)
    high: Integers = np.rint(scale * (corners.max(0) + margin)).astype(int)
    crops = skin[:, low[1] : high[1], low[0] : high[0]]
    shrink = PATCH_TEXEL_DENSITY / (scale * layout.texel_density)
    size = round(shrink * crops.shape[2]), round(shrink * crops.shape[1])
    return np.array([_normalize_contrast(resized(crop, size)).ravel() for crop in crops])


def _get_driving_views(dataset: Dataset) -> Floats:
    """Each training frame's coarse ego view, or its landmarks."""
    if (ego := dataset.ego) is None:
        points = landmarks(dataset.faces[: dataset.training_count])[..., :2]
        return np.asarray(points.reshape(len(points), -1) / eye_span(dataset.neutral))
    inside = square_of(ego.mask, ego.view.crop, EGO_GRID_SIZE) > 127
    corner = (1 - 1 / EGO_GROWTH) / 2
    square = (corner, corner, 1 / EGO_GROWTH)
    crops = (square_of(image, square, EGO_GRID_SIZE) for image in ego.training)
    return np.array([_normalize_contrast(crop)[inside].ravel() for crop in crops])


def _normalize_contrast(image: Picture) -> Floats:
    levels = image.astype(np.float32)
    return np.asarray(levels / (cv2.blur(levels, (15, 15)) + 8))
