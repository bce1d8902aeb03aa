"""Unwrapping recorded frames into textures, with the light divided out."""

from dataclasses import dataclass, fields

import cv2
import numpy as np

from enface.ahead import side_by_side
from enface.arrays import Floats, Integers, Picture
from enface.face.points import MESH_POINT_COUNT
from enface.face.pose import (
    compute_pose_terms,
    expressions,
    fit_pose,
    pivot,
    posed,
    to_frame_pixels,
    unposed,
)
from enface.inference.plate.face import select_face_triangles
from enface.inference.plate.kernels import rasterize_map
from enface.media.pictures import remapped, resized
from enface.progress import counted
from enface.take.stored import Take, chunks, spread
from enface.training.recipes.fast.mesh import TextureLayout

SKIN_TEXEL_DENSITY = 72  # per eye span
GAIN_SIZE = (8, 10)  # cells across and down
GAIN_SIGMA_CELLS = 1.1
DARK_LEVEL = 6.0  # added before a ratio of intensities, as dark pixels are mostly noise
REFERENCE_FRAME_COUNT = 48


@dataclass(frozen=True)
class Textures:
    """Each array has a row for each frame. Colors are under the take's mean light."""

    poses: Floats  # (N, 6), not smoothed
    shapes: Floats  # (N, 468, 3): offsets from the rest mesh
    gains: Floats  # (N, h, w, 3): the frame's light over the mean light
    skin: Picture  # (N, H, W, 3)
    mouth: Picture
    eyes: Picture

    @classmethod
    def allocate_like(cls, example: Textures, count: int) -> Textures:
        return cls(*(np.empty((count, *a.shape[1:]), a.dtype) for a in vars(example).values()))

    def write_rows(self, rows: Integers | slice, source: Textures) -> None:
        for field in fields(self):
            getattr(self, field.name)[rows] = getattr(source, field.name)


class Unwrapper:
    """Unwraps the frames of one take. It can be shared between threads."""

    def __init__(
        self,
        take: Take,
        neutral: Floats,
        layout: TextureLayout,
        pose_basis: Floats,
        frames: Integers,
    ) -> None:
        """`pose_basis` (6, 468, 3) is how a turn changes the tracked shape.

        The least turned of `frames` give the mean light.
        """
        self._take, self._neutral, self._layout = take, neutral, layout
        self._pose_basis, self._pivot = pose_basis, pivot(neutral)
        self._triangles = select_face_triangles(layout.mesh)
        scale = SKIN_TEXEL_DENSITY / layout.texel_density
        self.skin_size = round(scale * layout.size[0]), round(scale * layout.size[1])
        self._skin_weights = resized(layout.compute_skin_weights(), self.skin_size)
        angles = np.linalg.norm(take.poses[frames, :2], axis=1)
        frontal = spread(frames[angles <= np.median(angles)], REFERENCE_FRAME_COUNT)
        self._mean_shading: Floats | None = None
        self._mean_shading = self._compute_shading(self.unwrap_chunk(frontal).skin.mean(0, "f"))

    def unwrap_frames(self, frames: Integers, output: Textures, rows: Integers) -> None:
        """Write the rising `frames` into these `rows` of `output`."""
        results = zip(chunks(rows), side_by_side(self.unwrap_chunk, chunks(frames)), strict=True)
        for chunk_rows, textures in counted(results, "Unwrapping faces", len(chunks(rows))):
            output.write_rows(chunk_rows, textures)

    def unwrap_chunk(self, frames: Integers) -> Textures:
        take, points = self._take, self._take.points(frames)
        tracked_poses = fit_pose(points, self._neutral)
        # The same points with the depth that the pose gives them.
        points = posed(expressions(points, self._neutral), tracked_poses, self._pivot)
        images = take.iterate_frames("foreground", frames)
        inputs = zip(images, points[:, :MESH_POINT_COUNT], tracked_poses, strict=True)
        return Textures(*map(np.array, zip(*(self._unwrap(*row) for row in inputs), strict=True)))

    def _unwrap(self, image: Picture, points: Floats, pose: Floats) -> tuple[Floats, ...]:
        layout, shape = self._layout, self._fit_shape(points, pose)
        texture = self._sample_texture(image, shape, pose)
        skin = resized(texture, self.skin_size)
        shading = self._compute_shading(skin)
        gain = shading / (shading if self._mean_shading is None else self._mean_shading)
        texture = cv2.multiply(texture, cv2.resize(1 / gain, layout.size), dtype=cv2.CV_8U)
        skin = cv2.multiply(skin, cv2.resize(1 / gain, self.skin_size), dtype=cv2.CV_8U)
        patches = (texture[region.area].copy() for region in (layout.mouth, layout.eyes))
        return pose.astype(np.float32), shape.astype(np.float32), gain, skin, *patches

    def _fit_shape(self, points: Floats, pose: Floats) -> Floats:
        """Offsets (468, 3): tracked where the mesh is mobile, and from the pose alone elsewhere."""
        rigid = np.tensordot(compute_pose_terms(pose[None])[0], self._pose_basis, 1)
        tracked = unposed(points, pose, self._pivot) - self._neutral[:MESH_POINT_COUNT]
        return np.asarray(rigid + self._layout.mobility[:, None] * (tracked - rigid))

    def _sample_texture(self, image: Picture, shape: Floats, pose: Floats) -> Picture:
        vertices = posed(self._neutral[:MESH_POINT_COUNT] + shape, pose, self._pivot)[:, :2]
        pixels = to_frame_pixels(vertices, self._take.geometry.square).astype(np.float32)
        source_map = np.full((*self._layout.size[::-1], 2), pixels.mean(0))
        rasterize_map(self._layout.mesh.uv, self._triangles, pixels, source_map)
        return remapped(image, source_map, cv2.INTER_CUBIC)

    def _compute_shading(self, skin: Floats) -> Floats:
        weighted = (skin + np.float32(DARK_LEVEL)) * self._skin_weights[..., None]
        cells = cv2.resize(weighted, GAIN_SIZE, interpolation=cv2.INTER_AREA)
        return cv2.GaussianBlur(cells, (0, 0), GAIN_SIGMA_CELLS) + np.float32(1e-3)
