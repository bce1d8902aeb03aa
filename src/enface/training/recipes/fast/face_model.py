"""Fitting the face model in closed form: reduced-rank kernel ridge regression from the code."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.linalg import eigh, solve

from enface.arrays import Floats, Integers
from enface.inference.plate.arrays import (
    POSE_TERM_COUNT,
    FaceModel,
    FeatureMap,
    LinearModel,
    Patch,
)
from enface.inference.plate.face import compute_features
from enface.media.pictures import halved, resized
from enface.take.stored import chunks
from enface.training.recipes.fast.dataset import Dataset
from enface.training.recipes.fast.expression_codes import (
    MOUTH_CODE_SIZE,
    Codes,
    compute_sampling_weights,
)
from enface.training.recipes.fast.mesh import Region, smoothstep

CENTER_COUNT = 384
KERNEL_SHARPNESS = 1.0  # at 1, a kernel's squared width is the code's total variance
KERNEL_RIDGE = 0.1
LINEAR_RIDGE = 0.1
POSE_RIDGE = 0.003  # per frame
RANKS = {"shape": 32, "skin": 40, "mouth": 64, "eyes": 40}
FOLD_COUNT = 4
RELIABILITY_SIGMA_TEXELS = 1.0
RELIABILITY_RANGE = (0.05, 0.5)  # of the held-out slope: below it, a change is not drawn
SHADING_SIGMA_TEXELS = {False: 0.8, True: 5.0}  # by whether there are glasses
SHARPENING_SIGMA = 0.008  # in eye spans
SHARPENING_AMOUNT = 0.15
GRAIN_FRAME_COUNT = 200
LOST_GRAIN_LEVELS = 0.8  # noise that encoding removes from the plates


class _Design(NamedTuple):
    """The regression's inputs: selected features, then an intercept for each take."""

    matrix: Floats  # (N, P + takes)
    penalty: Floats  # (P + takes, P + takes)
    columns: Integers  # (P,): the selected features. The last are the pose terms
    feature_count: int

    def solve(self, targets: Floats, rows: Integers) -> Floats:
        """The coefficients (P + takes, D) for these rows of `targets` (N, ...)."""
        inputs = self.matrix[rows].astype(float)
        solver = solve(inputs.T @ inputs + self.penalty, inputs.T, assume_a="sym").astype(
            np.float32
        )
        coefficients = np.zeros((len(solver), targets[0].size), np.float32)
        offset = targets[rows[0]].astype(np.float32).ravel()  # keeps the float32 sums small
        for chunk in np.array_split(np.arange(len(rows)), 1 + len(rows) // 256):
            coefficients += solver[:, chunk] @ (
                targets[rows[chunk]].reshape(len(chunk), -1) - offset
            )
        coefficients[len(self.columns) :] += offset
        return coefficients


def fit_face_model(dataset: Dataset, codes: Codes) -> FaceModel:
    layout, textures, count = dataset.layout, dataset.textures, dataset.training_count
    feature_map = _fit_feature_map(codes.training, textures.poses[:count])
    designs = {
        name: _build_design(feature_map, dataset, codes, parts)
        for name, parts in {"mouth": [0], "eyes": [1], "both": [0, 1]}.items()
    }
    rows = np.arange(count)

    def fit_patch(name: str, region: Region, targets: Floats) -> Patch:
        images = designs[name].solve(targets, rows).reshape(-1, *targets.shape[1:])
        for image in images:  # regression averages, which softens
            sigma = SHARPENING_SIGMA * layout.texel_density
            image += SHARPENING_AMOUNT * (image - cv2.GaussianBlur(image, (0, 0), sigma))
        images *= region.mask[..., None] > 0
        model = _compress(designs[name], images, RANKS[name])
        corner = np.array([region.left, region.top], np.int32)
        return Patch(**vars(model), mask=region.mask, corner=corner)

    both = designs["both"]
    shapes = both.solve(textures.shapes, rows).reshape(-1, len(layout.mobility), 1, 3)
    code_rows = slice(len(both.columns) - POSE_TERM_COUNT)
    shapes[code_rows] *= layout.mobility[:, None, None] > 0
    skin = both.solve(textures.skin, rows).reshape(-1, *textures.skin.shape[1:])
    skin_weights = resized(layout.face_weights, skin.shape[2:0:-1])
    expression_weights = resized(layout.compute_expression_weights(), skin.shape[2:0:-1])
    skin[code_rows] *= (expression_weights * _compute_reliability(both, textures.skin))[..., None]
    # A turn changes only the shading. Sharper changes would double the plate's own edges.
    for image in skin[code_rows.stop : len(both.columns)]:
        image[:] = skin_weights[..., None] * cv2.GaussianBlur(
            image * skin_weights[..., None], (0, 0), SHADING_SIGMA_TEXELS[layout.has_glasses]
        )
    skin[len(both.columns) :] *= skin_weights[..., None]  # so that no shading ends in an edge
    pose_only = _build_design(feature_map, dataset, codes, [])
    shading = pose_only.solve(np.log(textures.gains), rows).reshape(-1, *textures.gains.shape[1:])
    skin_model = _compress(both, skin, RANKS["skin"])
    del skin  # 140 MB
    return FaceModel(
        layout.mesh,
        feature_map,
        _compress_shapes(both, shapes),
        skin_model,
        _compress(pose_only, shading, POSE_TERM_COUNT),
        fit_patch("mouth", layout.mouth, textures.mouth),
        fit_patch("eyes", layout.eyes, textures.eyes),
    )


def estimate_grain(dataset: Dataset) -> float:
    """The standard deviation of the camera's noise, in intensity levels."""
    rows = dataset.get_training_rows(0)
    rows = rows[:-1][np.diff(dataset.frame_indices[rows]) == 1][:GRAIN_FRAME_COUNT]
    mask, patches = dataset.layout.eyes.mask, dataset.textures.eyes
    deviations = []
    for row in rows:
        before, after = (cv2.cvtColor(patches[row + k], cv2.COLOR_RGB2GRAY) for k in (0, 1))
        change = after.astype(np.float32) - before
        noise = (change - cv2.GaussianBlur(change, (0, 0), 2))[mask < 128]
        deviations.append(1.4826 * np.median(np.abs(noise)) / np.sqrt(2))  # of a Gaussian
    return float(np.sqrt(max(0, np.median(deviations or 0) ** 2 - LOST_GRAIN_LEVELS**2)))


def _fit_feature_map(codes: Floats, poses: Floats) -> FeatureMap:
    rng, weights = np.random.default_rng(0), compute_sampling_weights(codes)
    centers = codes[rng.choice(len(codes), min(CENTER_COUNT, len(codes)), False, weights)]
    is_mouth = np.arange(codes.shape[1]) < MOUTH_CODE_SIZE
    scales = [
        selected * np.sqrt(KERNEL_SHARPNESS / (codes[:, selected].var(0).sum() + 1e-6))
        for selected in (is_mouth, ~is_mouth)
    ]
    angle_range = np.array([poses[:, :2].min(0), poses[:, :2].max(0)])
    return FeatureMap(centers, np.array(scales, np.float32), angle_range)


def _build_design(
    feature_map: FeatureMap, dataset: Dataset, codes: Codes, parts: list[int]
) -> _Design:
    """`parts` are the kernels to use: 0 the mouth's, 1 the eyes'."""
    count, center_count = dataset.training_count, len(feature_map.centers)
    features = compute_features(feature_map, codes.training, dataset.textures.poses[:count])
    center_features = compute_features(
        feature_map, feature_map.centers, np.zeros((center_count, 6))
    )
    kernel_columns = [part * center_count + np.arange(center_count) for part in parts]
    scales = feature_map.scales[parts].sum(0)
    pose_columns = np.arange(features.shape[1])[-POSE_TERM_COUNT:]
    columns = np.hstack([*kernel_columns, 2 * center_count + np.flatnonzero(scales), pose_columns])
    takes = np.eye(dataset.take_indices.max() + 1, dtype=np.float32)[dataset.take_indices[:count]]
    penalty = np.diag(
        np.hstack(
            [
                np.full(len(parts) * center_count, 1e-3),  # centers can coincide
                LINEAR_RIDGE / scales[scales > 0] ** 2,
                np.full(POSE_TERM_COUNT, POSE_RIDGE * count),
                np.full(takes.shape[1], 1e-6),
            ]
        )
    )
    for index, own_columns in enumerate(kernel_columns):
        block = slice(index * center_count, (index + 1) * center_count)
        penalty[block, block] += KERNEL_RIDGE * center_features[:, own_columns]
    return _Design(np.hstack([features[:, columns], takes]), penalty, columns, features.shape[1])


def _compute_reliability(design: _Design, textures: Floats) -> Floats:
    """(H, W): the factor, from 0 to 1, by which the code's effect on each texel holds elsewhere.

    Cross-validation over blocks of time gives it. It is 0 where the regression only memorized
    something else, such as hair or slipping glasses.
    """
    rows, size = np.arange(len(design.matrix)), textures.shape[2:0:-1]
    targets = np.array([halved(cv2.cvtColor(textures[row], cv2.COLOR_RGB2GRAY)) for row in rows])
    code_count = len(design.columns) - POSE_TERM_COUNT
    covariance, variance = np.zeros((2, targets[0].size), np.float32)
    folds = rows * 4 * FOLD_COUNT // len(rows) % FOLD_COUNT
    for is_held_out in folds == np.arange(FOLD_COUNT)[:, None]:
        coefficients = design.solve(targets, rows[~is_held_out])
        for chunk in chunks(rows[is_held_out]):
            inputs = design.matrix[chunk] - design.matrix[chunk].mean(0)
            predicted = inputs[:, :code_count] @ coefficients[:code_count]
            nuisance = inputs[:, code_count:] @ coefficients[code_count:]
            actual = targets[chunk].reshape(len(chunk), -1) - nuisance
            covariance += (predicted * (actual - actual.mean(0))).sum(0)
            variance += (predicted**2).sum(0)
    covariance, variance = (
        cv2.GaussianBlur(sums.reshape(targets.shape[1:]), (0, 0), RELIABILITY_SIGMA_TEXELS)
        for sums in (covariance, variance)
    )
    return cv2.resize(smoothstep(covariance / (variance + 1e-6), *RELIABILITY_RANGE), size)


def _compress_shapes(design: _Design, coefficients: Floats) -> LinearModel:
    """Expression and pose get a basis each, so that no expression moves a rigid vertex."""
    pose_rows = np.arange(len(design.columns))[-POSE_TERM_COUNT:]
    expression_part, pose_part = coefficients.copy(), np.zeros_like(coefficients)
    expression_part[pose_rows], pose_part[pose_rows] = 0, coefficients[pose_rows]
    expression = _compress(design, expression_part, RANKS["shape"])
    pose = _compress(design, pose_part, POSE_TERM_COUNT)
    return LinearModel(
        expression.mean + pose.mean,
        np.hstack([expression.weights, pose.weights]),
        np.vstack([expression.basis, pose.basis]),
    )


def _compress(design: _Design, coefficients: Floats, rank: int) -> LinearModel:
    """Keep the leading principal components of the predictions, with the first take's intercept."""
    count, shape = len(design.columns), coefficients.shape[1:]
    slopes = coefficients[:count].reshape(count, -1)
    inputs = design.matrix[:, :count].astype(float)
    input_mean = inputs.mean(0).astype(np.float32)
    variances, axes = eigh(np.cov(inputs.T))
    root = (axes * np.sqrt(variances.clip(0))).T.astype(np.float32)
    weighted = root @ slopes  # has the predictions' covariance
    _, leading = eigh(weighted @ weighted.T, subset_by_index=(max(0, count - rank), count - 1))
    basis = leading.T @ weighted
    basis /= np.linalg.norm(basis, axis=1, keepdims=True) + 1e-12
    steps = np.abs(basis).max(1) / 127 + 1e-12
    quantized = np.rint(basis / steps[:, None]).astype(np.int8)
    weights = np.zeros((design.feature_count, len(basis)), np.float32)
    weights[design.columns] = slopes @ basis.T * steps
    # What the truncation drops has a mean too.
    dropped_mean = input_mean @ slopes - input_mean @ weights[design.columns] @ quantized
    mean = coefficients[count] + dropped_mean.reshape(shape).astype(np.float32)
    return LinearModel(mean, weights, quantized.reshape(-1, *shape))
