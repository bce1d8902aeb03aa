"""Evaluating the face model: from an expression code to vertices and a texture."""

import cv2
import numpy as np

from enface.arrays import Floats, Integers, Picture
from enface.face.points import MESH_POINT_COUNT
from enface.face.pose import compute_pose_terms, pivot, posed
from enface.inference.plate import kernels
from enface.inference.plate.arrays import FaceMesh, FaceModel, FeatureMap, LinearModel


def compute_features(feature_map: FeatureMap, codes: Floats, poses: Floats) -> Floats:
    """Codes (N, C) and poses (N, 6) -> (N, F).

    The pose enters additively: inside a kernel it would change the expression.
    """
    squared_scales = feature_map.scales**2
    centers = feature_map.centers
    distances = [
        (codes**2 @ scale)[:, None] + centers**2 @ scale - 2 * (codes * scale) @ centers.T
        for scale in squared_scales
    ]
    pose_terms = compute_pose_terms(poses[:, :2].clip(*feature_map.angle_range))
    kernel_values = np.exp(-np.hstack(distances).clip(0, 50))
    return np.hstack([kernel_values, codes, pose_terms], dtype=np.float32)


def evaluate_model(model: LinearModel, features: Floats, offset: Floats) -> Floats:
    """`offset` plus the basis images that `features` (F,) select."""
    output = offset.copy()
    basis = model.basis.reshape(len(model.basis), -1)
    kernels.add_weighted_basis(basis, features @ model.weights, output.ravel())
    return output


def compute_vertices(model: FaceModel, features: Floats, pose: Floats) -> Floats:
    """The whole mesh (V, 2) in normalized image coordinates."""
    rest = model.mesh.vertices.copy()
    rest[:MESH_POINT_COUNT] += evaluate_model(model.shape, features, model.shape.mean)[:, 0]
    vertices: Floats = posed(rest, pose, pivot(model.mesh.vertices))[:, :2].astype(np.float32)
    return vertices


def compute_texture(
    model: FaceModel, features: Floats, plate_features: Floats, gain: Floats
) -> Picture:
    """RGBA for `kernels.blend_face`, on a plate with `plate_features` and the light `gain`.

    The mouth and the eyes replace the plate. Elsewhere only the change of expression is added, so
    the plate keeps its own pores, stubble, grain and glasses.
    """
    size = tuple(model.mesh.texture_size)
    difference, skin_size = features - plate_features, model.skin.mean.shape[1::-1]
    change = evaluate_model(model.skin, difference, np.zeros_like(model.skin.mean))
    log_ratio = evaluate_model(model.shading, difference, np.zeros_like(model.shading.mean))
    plate_gain, gain = gain, gain * np.exp(cv2.resize(log_ratio.clip(-1, 1), gain.shape[1::-1]))
    change *= cv2.resize(gain, skin_size)
    change += model.skin.mean * cv2.resize(gain - plate_gain, skin_size)
    levels = cv2.add(change, (kernels.ZERO_LEVEL,) * 3, dtype=cv2.CV_8U)
    texture = cv2.resize(cv2.merge([levels, np.zeros(levels.shape[:2], np.uint8)]), size)
    texels_per_cell = np.divide(size, gain.shape[1::-1])
    for patch in (model.mouth, model.eyes):
        origin = (patch.corner + 0.5) / texels_per_cell - 0.5
        patch_gain = cv2.warpAffine(
            gain,
            np.column_stack([np.diag(1 / texels_per_cell), origin]),
            patch.mask.shape[::-1],
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        colors = evaluate_model(patch, features, patch.mean)
        left, top = patch.corner.tolist()
        kernels.insert_patch(colors, patch_gain, patch.mask, left, top, texture)
    return texture


def select_face_triangles(mesh: FaceMesh) -> Integers:
    """Those without a vertex of the rings."""
    return np.ascontiguousarray(mesh.triangles[mesh.triangles.max(1) < MESH_POINT_COUNT])
