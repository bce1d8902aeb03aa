"""Changing a plate frame's face, and the pose of its head."""

from typing import NamedTuple

import cv2
import numpy as np

from enface.arrays import Floats, Picture
from enface.face.points import MESH_POINT_COUNT
from enface.face.pose import to_frame_pixels
from enface.inference.plate import kernels
from enface.inference.plate.contents import PlateContents
from enface.inference.plate.face import (
    compute_features,
    compute_texture,
    compute_vertices,
    select_face_triangles,
)
from enface.inference.plate.kernels import view_packed
from enface.media.pictures import remapped

MIN_DISPLACEMENT_PX = 0.02  # a vertex that moves less stays, so its pixels are not resampled
GRAIN_SHIFT_COUNT = 61  # each plate frame reads the noise at another offset
GRAIN_SIGMA_PX = 0.6


class Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def area(self) -> tuple[slice, slice]:
        return np.s_[self.top : self.bottom, self.left : self.right]


class FaceWarper:
    def __init__(self, contents: PlateContents) -> None:
        self._model, self._graph = contents.face_model, contents.graph
        self._geometry, self._empty_room = contents.layout.frame, contents.empty_room
        self._face_triangles = select_face_triangles(self._model.mesh)
        shape = np.add(self._geometry.size[::-1], GRAIN_SHIFT_COUNT)
        white = np.random.default_rng(0).standard_normal(shape, np.float32)
        noise = cv2.GaussianBlur(white, (0, 0), GRAIN_SIGMA_PX)
        self._grain = noise * np.float32(contents.layout.grain / noise.std())

    def draw_face(
        self,
        image: Picture,
        frame_index: int,
        code: Floats,
        pose: Floats | None,
        keeps_room: bool,
    ) -> None:
        """Give plate `frame_index`, in the RGBA `image`, the expression `code` and the `pose`.

        With `keeps_room`, only what the alpha covers moves.
        """
        model, graph = self._model, self._graph
        plate_pose = graph.poses[frame_index]
        # The plate as it is, with the new expression, and with the new pose as well.
        poses = np.array([plate_pose, plate_pose, *([] if pose is None else [pose])])
        codes = np.array([graph.codes[frame_index], code, code])[: len(poses)]
        features = compute_features(model.features, codes, poses)
        source, unturned, *turned = (
            to_frame_pixels(compute_vertices(model, *inputs), self._geometry.square)
            for inputs in zip(features, poses, strict=True)
        )
        displacement = unturned - source
        if turned:
            displacement += model.mesh.pose_filter @ (turned[0] - unturned)
        is_moved = np.abs(displacement).max(1) > MIN_DISPLACEMENT_PX
        target = source + is_moved[:, None] * displacement
        moved_triangles = model.mesh.triangles[is_moved[model.mesh.triangles].any(1)]
        if box := self._find_box(target[moved_triangles.ravel()]):
            corner = np.array(box[:2], np.float32)
            offsets = np.zeros((box.bottom - box.top, box.right - box.left, 2), np.float32)
            kernels.rasterize_map(target - corner, moved_triangles, source - target, offsets)
            self._warp(image, offsets, box, keeps_room)

        face = target[:MESH_POINT_COUNT]
        if box := self._find_box(face):
            texture = compute_texture(model, features[-1], features[0], graph.gains[frame_index])
            # Texel (0, 0) lies outside the face, where the texture changes nothing.
            uv_map = np.zeros((box.bottom - box.top, box.right - box.left, 2), np.float32)
            corner = np.array(box[:2], np.float32)
            kernels.rasterize_map(face - corner, self._face_triangles, model.mesh.uv, uv_map)
            x, y = np.array([17, 28]) * frame_index % GRAIN_SHIFT_COUNT
            grain = self._grain[y:, x:][: len(uv_map), : uv_map.shape[1]].copy()
            face_image = view_packed(remapped(texture, uv_map))
            kernels.blend_face(face_image, grain, box.left, box.top, view_packed(image))

    def _warp(self, image: Picture, offsets: Floats, box: Box, keeps_room: bool) -> None:
        """`offsets` lead from each pixel of `box` to its source."""
        # OpenCV's bilinear sampling of four channels is eight times faster than its cubic one.
        blurred = view_packed(
            remapped(image[box.area], offsets, cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP)
        )
        warped = np.empty_like(blurred)
        kernels.sharpen_resampled(blurred, offsets, warped)
        if keeps_room:
            assert self._empty_room is not None
            room = view_packed(self._empty_room)
            kernels.restore_room(warped, offsets, room, box.left, box.top, view_packed(image))
        else:
            view_packed(image)[box.area] = warped

    def _find_box(self, vertices: Floats) -> Box | None:
        """The pixels around `vertices` (V, 2) that lie in the frame, with a margin for filters."""
        if not len(vertices) or not np.isfinite(vertices).all():
            return None
        corners = np.array([vertices.min(0) - 2, vertices.max(0) + 4]).clip(0, self._geometry.size)
        box = Box(*corners.astype(int).ravel().tolist())
        return box if box.left < box.right and box.top < box.bottom else None
