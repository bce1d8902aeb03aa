"""What a plate avatar stores, and the checks on it. docs/formats.md describes each array."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from numpy.typing import NDArray

from enface.arrays import Floats, Integers, Picture
from enface.face.points import MESH_POINT_COUNT, OUTLINE
from enface.forms import Form, is_moderate

POSE_TERM_COUNT = 6
RING_SCALES = (1.3, 1.6, 2.0, 2.5)  # of the face outline; the rings extend the mesh over the head
VERTEX_COUNT = MESH_POINT_COUNT + len(RING_SCALES) * len(OUTLINE)
MAX_PLATE_FRAMES = 4096
MAX_CLIP_COUNT = 512
AXIS_LENGTHS = range(1, 1025)  # of an axis that nothing else fixes


class InvalidArrayError(ValueError):
    """Its argument is the array's name."""


@dataclass(frozen=True)
class ArrayGroup:
    """Its fields are keys of the avatar's arrays."""

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], prefix: str) -> Self:
        return cls(**{field.name: arrays[f"{prefix}/{field.name}"] for field in fields(cls)})

    def to_arrays(self, prefix: str) -> dict[str, NDArray[Any]]:
        return {f"{prefix}/{name}": array for name, array in vars(self).items()}

    def check_forms(self, **forms: Form) -> None:
        for name, form in forms.items():
            array = getattr(self, name)
            if not form.fits(array) or (array.dtype.kind == "f" and not is_moderate(array)):
                raise InvalidArrayError(name)


@dataclass(frozen=True)
class FaceMesh(ArrayGroup):
    """The 468 face vertices, then the rings. Positions are normalized image coordinates."""

    vertices: Floats  # (V, 3) at rest
    pose_filter: Floats  # (V, V): from a rigid turn's displacements to the drawn ones
    triangles: Integers  # (T, 3), from back to front
    uv: Floats  # (468, 2) in texels
    texture_size: Integers  # (2,): width and height

    def validate(self) -> None:
        self.check_forms(
            vertices=Form("float32", VERTEX_COUNT, 3),
            pose_filter=Form("float32", VERTEX_COUNT, VERTEX_COUNT),
            triangles=Form("int32", range(1, 2 * VERTEX_COUNT), 3),
            uv=Form("float32", MESH_POINT_COUNT, 2),
            texture_size=Form("int32", 2),
        )
        _require_range("triangles", self.triangles, 0, VERTEX_COUNT - 1)
        _require_range("texture_size", self.texture_size, 1, AXIS_LENGTHS[-1])


@dataclass(frozen=True)
class FeatureMap(ArrayGroup):
    """Gaussian kernels on the mouth's and the eyes' part of a code, and linear terms."""

    centers: Floats  # (M, C): codes
    scales: Floats  # (2, C): inverse kernel widths for the mouth and the eyes; 0 ignores an input
    angle_range: Floats  # (2, 2): the lowest and highest yaw and pitch in training

    @property
    def feature_count(self) -> int:
        return 2 * len(self.centers) + int(self.centers.shape[1]) + POSE_TERM_COUNT

    def validate(self, code_size: int) -> None:
        self.check_forms(
            centers=Form("float32", AXIS_LENGTHS, code_size),
            scales=Form("float32", 2, code_size),
            angle_range=Form("float32", 2, 2),
        )


@dataclass(frozen=True)
class LinearModel(ArrayGroup):
    """value = mean + features @ weights @ basis"""

    mean: Floats  # (H, W, 3) for a texture; (468, 1, 3) for the shape
    weights: Floats  # (F, K)
    basis: Integers  # int8 (K, H, W, 3)

    def validate(self, feature_count: int) -> None:
        self.check_forms(
            mean=Form("float32", AXIS_LENGTHS, AXIS_LENGTHS, 3),
            weights=Form("float32", feature_count, AXIS_LENGTHS),
        )
        self.check_forms(basis=Form("int8", self.weights.shape[1], *self.mean.shape))


@dataclass(frozen=True)
class Patch(LinearModel):
    """A part of the texture that replaces the plate."""

    mask: Picture  # (H, W)
    corner: Integers  # (2,): left and top, in texels

    def validate_bounds(self, texture_size: Integers) -> None:
        self.check_forms(mask=Form("uint8", *self.mean.shape[:2]), corner=Form("int32", 2))
        _require_range("corner", self.corner, 0, texture_size - self.mask.shape[::-1])


@dataclass(frozen=True)
class FaceModel:
    mesh: FaceMesh
    features: FeatureMap
    shape: LinearModel
    skin: LinearModel  # the whole face at a low resolution; only differences of it are drawn
    shading: LinearModel  # how a turn changes the log gain of the light
    mouth: Patch
    eyes: Patch

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], code_size: int) -> FaceModel:
        model = cls(
            FaceMesh.from_arrays(arrays, "mesh"),
            FeatureMap.from_arrays(arrays, "features"),
            LinearModel.from_arrays(arrays, "shape"),
            LinearModel.from_arrays(arrays, "skin"),
            LinearModel.from_arrays(arrays, "shading"),
            Patch.from_arrays(arrays, "mouth"),
            Patch.from_arrays(arrays, "eyes"),
        )
        model.mesh.validate()
        model.features.validate(code_size)
        for part in (model.shape, model.skin, model.shading, model.mouth, model.eyes):
            part.validate(model.features.feature_count)
        model.shape.check_forms(mean=Form("float32", MESH_POINT_COUNT, 1, 3))
        for patch in (model.mouth, model.eyes):
            patch.validate_bounds(model.mesh.texture_size)
        return model

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        groups: dict[str, ArrayGroup] = vars(self)
        return {k: v for name, group in groups.items() for k, v in group.to_arrays(name).items()}


@dataclass(frozen=True)
class MotionGraph(ArrayGroup):
    """Clips between nodes, and what the face does in each of their N frames.

    Clip `i ^ 1` is clip `i` reversed. Clips 0 and 1 are played under a commanded pose.
    """

    clips: Integers  # (C, 4): frame count, start node, end node, and 1 for a morph
    poses: Floats  # (N, 6)
    codes: Floats  # (N, code size)
    gains: Floats  # (N, h, w, 3): the light on the face, over the texture
    lights: Floats  # (N, L): the same light, as `shadings` take it

    def validate(self, code_size: int) -> None:
        self.check_forms(poses=Form("float32", range(2, MAX_PLATE_FRAMES + 1), 6))
        count = len(self.poses)
        self.check_forms(
            clips=Form("int32", range(2, MAX_CLIP_COUNT + 1, 2), 4),
            codes=Form("float32", count, code_size),
            gains=Form("float32", count, range(1, 33), range(1, 33), 3),
            lights=Form("float32", count, AXIS_LENGTHS),
        )
        lengths, nodes = self.clips[:, 0], self.clips[:, 1:3]
        _require_range("poses", self.poses[:, 3:], -4, 4)
        _require_range("clips", lengths, 1, count)
        _require_range("clips", nodes, 0, MAX_CLIP_COUNT)
        if lengths.sum() != count or (nodes[::2] != nodes[1::2, ::-1]).any():
            raise InvalidArrayError("clips")


def _require_range(name: str, array: NDArray[Any], low: Any, high: Any) -> None:
    if (array < low).any() or (array > high).any():
        raise InvalidArrayError(name)
