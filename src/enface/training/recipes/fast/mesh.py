"""A person's face mesh, its UV layout, and the regions of the texture."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import Delaunay

from enface.arrays import Floats, Integers, Picture
from enface.face.points import (
    CHIN,
    LEFT_EYE,
    MESH_POINT_COUNT,
    OUTER_EYE_CORNERS,
    OUTER_LIPS,
    OUTLINE,
    RIGHT_EYE,
    eye_span,
    openings,
)
from enface.inference.plate.arrays import RING_SCALES, FaceMesh

# Lengths are in eye spans.
OVERSAMPLING = 1.15  # texels per pixel of the recording, as each resampling softens
TEXEL_DENSITY_RANGE = (96, 224)  # per eye span
# The mesh follows the tracker fully beyond these bands: below the eyes, and inside the outline.
LOWER_FACE_BAND = (0.36, 0.6)
INNER_FACE_BAND = (0.02, 0.15)
OPEN_MOUTH_QUANTILE = 0.85
# A patch is opaque this far from its landmarks (left and right, up, down), and then fades.
MOUTH_MARGINS = (0.18, 0.1, 0.15)
MOUTH_FEATHER = 0.1
EYE_MARGINS = (0.08, 0.12, 0.08)
EYE_FEATHER = 0.1
GLASSES_EYE_MARGINS = (0.03, 0.035, 0.025)  # inside the rims
GLASSES_EYE_FEATHER = 0.04
GLASSES_BAND_TOP = (-0.2, -0.14)  # from the eyes, below the brows
GLASSES_BAND_BOTTOM = ((0.2, 0.4), (0.35, 0.6))  # distances from the nose, and the depth there
OUTLINE_FEATHER = 0.08
RING_DEPTH = 0.3  # behind the outline: the silhouette of the hair lies at the middle of the skull
JAW_BAND = (-0.7, -0.2)  # from the chin
JAW_SIGMA = 0.04
SHOULDER_TOP = -0.72  # from the chin: beside the neck, only what is higher moves fully
NECK_LENGTH = 0.7
# A commanded turn's displacements are smoothed. Each pair is distances, and the sigmas at them:
# inside the outline, and above or below the eyes.
TURN_SMOOTHING = ((0.05, 0.2), (0.2, 0.02))
GLASSES_TURN_SMOOTHING = ((0.3, 0.6), (0.35, 0.02))


@dataclass(frozen=True)
class Region:
    left: int
    top: int
    mask: Picture  # (h, w)

    @property
    def area(self) -> tuple[slice, slice]:
        height, width = self.mask.shape
        return np.s_[self.top : self.top + height, self.left : self.left + width]


@dataclass(frozen=True)
class TextureLayout:
    mesh: FaceMesh
    mobility: Floats  # (468,): the fraction of its tracked motion that each vertex makes
    texel_density: float  # per eye span
    face_weights: Floats  # (H, W): 1 inside the face, 0 at its outline
    mouth: Region
    eyes: Region
    has_glasses: bool

    @property
    def size(self) -> tuple[int, int]:
        return self.face_weights.shape[1], self.face_weights.shape[0]

    def compute_skin_weights(self) -> Floats:
        """`face_weights` without the mouth and the eyes."""
        weights = self.face_weights.copy()
        for region in (self.mouth, self.eyes):
            weights[region.area] *= 1 - region.mask / np.float32(255)
        return weights

    def compute_expression_weights(self) -> Floats:
        """`face_weights` without the band in which rims, and a camera on them, lie."""
        if not self.has_glasses:
            return self.face_weights
        eye_center = self.mesh.uv[OUTER_EYE_CORNERS].mean(0)
        y, x = (np.indices(self.face_weights.shape).T - eye_center[::-1]).T / self.texel_density
        bottom = np.interp(np.abs(x), *GLASSES_BAND_BOTTOM)
        band = smoothstep(y, *GLASSES_BAND_TOP) * (1 - smoothstep(y, bottom, bottom + 0.15))
        return np.asarray(self.face_weights * (1 - band))


def smoothstep(values: Floats, low: float | Floats, high: float | Floats) -> Floats:
    ramp = ((values - low) / (high - low)).clip(0, 1)
    return np.asarray(ramp * ramp * (3 - 2 * ramp), np.float32)


def compute_texel_density(eye_span_px: float) -> float:
    return float(np.clip(OVERSAMPLING * eye_span_px, *TEXEL_DENSITY_RANGE))


def build_layout(
    neutral: Floats, faces: Floats, density: float, has_glasses: bool
) -> TextureLayout:
    """`faces` (N, 478, 3) are unposed. The layout's mouth is open, so that teeth get texels."""
    span, rest = float(eye_span(neutral)), neutral[:MESH_POINT_COUNT]
    mobility = _compute_mobility(rest[:, :2] / span, has_glasses)
    gaps = openings(faces)[:, 0]
    opened = faces[gaps >= np.quantile(gaps, OPEN_MOUTH_QUANTILE), :MESH_POINT_COUNT].mean(0)
    uv = (rest + mobility[:, None] * (opened - rest))[:, :2] * np.float32(density / span)
    uv = uv - uv.min(0) + 2
    size = np.ceil(uv.max(0) + 3).astype(np.int32)

    vertices = _add_rings(rest)
    vertices[MESH_POINT_COUNT:, 2] += (
        RING_DEPTH * span * (1 - _compute_jaw_weights(vertices[:, :2] / span)[MESH_POINT_COUNT:])
    )
    triangles = Delaunay(_add_rings(uv)).simplices  # each has a positive area
    # The face is drawn over the rings, and its near parts over its far ones.
    order = np.lexsort((-vertices[triangles, 2].mean(1), triangles.max(1) < MESH_POINT_COUNT))
    pose_filter = _build_pose_filter(vertices[:, :2] / span, triangles, has_glasses)
    mesh = FaceMesh(vertices, pose_filter, triangles[order].astype(np.int32), uv, size)

    inside = cv2.fillPoly(np.zeros(size[::-1], np.uint8), [uv[OUTLINE].astype(np.int32)], (1,))
    depth = cv2.distanceTransform(inside, cv2.DIST_L2, 5) / density
    face_weights = smoothstep(depth, 0.02, OUTLINE_FEATHER)
    edge_weights = smoothstep(depth, 0.01, 0.05)
    mouth = _build_region([uv[OUTER_LIPS]], MOUTH_MARGINS, MOUTH_FEATHER, density, edge_weights)
    margins, feather = (
        (GLASSES_EYE_MARGINS, GLASSES_EYE_FEATHER) if has_glasses else (EYE_MARGINS, EYE_FEATHER)
    )
    eyes = _build_region([uv[LEFT_EYE], uv[RIGHT_EYE]], margins, feather, density, edge_weights)
    return TextureLayout(mesh, mobility, density, face_weights, mouth, eyes, has_glasses)


def _compute_mobility(vertices: Floats, has_glasses: bool) -> Floats:
    """The hairline and the temples are rigid, and with glasses all the upper face but the lids."""
    below_eyes = vertices[:, 1] - vertices[OUTER_EYE_CORNERS, 1].mean()
    mobility = smoothstep(below_eyes, *LOWER_FACE_BAND)
    if has_glasses:
        mobility[LEFT_EYE + RIGHT_EYE] = 1
        return mobility
    return np.asarray(np.maximum(mobility, smoothstep(_compute_depths(vertices), *INNER_FACE_BAND)))


def _add_rings(vertices: Floats) -> Floats:
    """Append enlarged copies of the outline. Any depth goes to that of the ears."""
    outline = vertices[OUTLINE]
    center, rings = outline.mean(0), []
    for scale in RING_SCALES:
        ring = center + scale * (outline - center)
        ring[:, 2:] = outline[:, 2:] + min(1, scale - 1) * (outline[:, 2:].max(0) - outline[:, 2:])
        rings.append(ring)
    return np.vstack([vertices, *rings], dtype=np.float32)


def _build_pose_filter(vertices: Floats, triangles: Integers, has_glasses: bool) -> Floats:
    """Local linear regression at each of `vertices` (V, 2), times its weight on the head.

    A frame holds no side of the head, so the steep depth there would stretch the silhouette.
    """
    sigmas = np.interp(_compute_depths(vertices), *TURN_SMOOTHING)
    sigmas = sigmas + _compute_jaw_weights(vertices) * (np.minimum(sigmas, JAW_SIGMA) - sigmas)
    if has_glasses:  # their front is nearly a plane
        distances = np.abs(vertices[:, 1] - vertices[OUTER_EYE_CORNERS, 1].mean())
        sigmas = np.maximum(sigmas, np.interp(distances, *GLASSES_TURN_SMOOTHING))
    edges = vertices[triangles[:, 1:]] - vertices[triangles[:, :1]]
    areas = np.bincount(triangles.ravel(), np.abs(np.linalg.det(edges)).repeat(3), len(vertices))
    offsets = (vertices[None] - vertices[:, None]).astype(float)
    weights = (areas + 1e-9) * np.exp(-(offsets**2).sum(2) / (2 * sigmas[:, None] ** 2))
    weights /= weights.sum(1, keepdims=True)
    inputs = np.dstack([np.ones(weights.shape), offsets])
    weighted = inputs.swapaxes(1, 2) * weights[:, None]
    rows = np.linalg.solve(weighted @ inputs + np.diag([0, 1e-6, 1e-6]), weighted)[:, 0]
    rows[np.abs(rows) < 1e-8] = 0  # subnormal numbers are slow to multiply
    return np.asarray(_compute_head_weights(vertices)[:, None] * rows, np.float32)


def _compute_jaw_weights(vertices: Floats) -> Floats:
    """1 at the height of the chin and below, where the outline occludes the neck; 0 by the ears."""
    return smoothstep(vertices[:, 1] - vertices[CHIN, 1], *JAW_BAND)


def _compute_depths(vertices: Floats) -> Floats:
    """The distance of each of `vertices` (V, 2) inside the face's outline."""
    return np.array([cv2.pointPolygonTest(vertices[OUTLINE], xy, True) for xy in vertices.tolist()])


def _compute_head_weights(vertices: Floats) -> Floats:
    x, y = (vertices - vertices[CHIN]).T
    is_lateral = smoothstep(np.abs(x), 0.3, 0.7)  # shoulders can be higher than the chin
    top = SHOULDER_TOP * is_lateral
    weights = 1 - smoothstep(y, top, top + NECK_LENGTH * (1 - is_lateral / 2))
    weights[:MESH_POINT_COUNT] = 1
    weights[-len(OUTLINE) :] = 0
    return weights


def _build_region(
    polygons: list[Floats],
    margins: tuple[float, float, float],
    feather: float,
    density: float,
    edge_weights: Floats,
) -> Region:
    side, up, down = margins
    offsets = density * np.array([(-side, 0), (side, 0), (0, -up), (0, down)])
    outside = np.ones(edge_weights.shape, np.uint8)
    for polygon in polygons:
        grown = (polygon[:, None] + offsets).reshape(-1, 2).round().astype(np.int32)
        cv2.fillConvexPoly(outside, cv2.convexHull(grown), (0,))
    distance = cv2.distanceTransform(outside, cv2.DIST_L2, 5) / density
    mask = np.rint(255 * edge_weights * (1 - smoothstep(distance, 0, feather))).astype(np.uint8)
    left, top, width, height = cv2.boundingRect(mask)
    return Region(left, top, mask[top : top + height, left : left + width].copy())
