"""MediaPipe's 478-point face model, on stock LiteRT.

The model refines the lips and eyes from crops of a feature map, which it cuts with operators
that only MediaPipe has. So its graph is run in two parts, and OpenCV does the cropping between
them. The tensor and operator numbers belong to the one file that `assets` pins.
"""

import copy
from functools import cache
from typing import Any, NamedTuple

import cv2
import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

from enface.arrays import Floats, Integers, Picture
from enface.assets import FACE_LANDMARKS
from enface.face.litert import Model
from enface.face.points import MESH_POINT_COUNT, POINT_COUNT

INPUT_PX = 192
FEATURE_STRIDE_PX = 4
REGION_CELLS = 16
REGION_GROWTH = 1.5
REGION_OPERATORS = (192, 193, 194)  # lips, left eye, right eye
TRUNK_OUTPUTS = [719, 710, 35]  # mesh, face logit, 48x48x32 features
REFINER_INPUTS = [199, 200, 201]  # 16x16x32 for each region
REFINER_OUTPUTS = [697, 700, 704, 703, 707]  # lips, left eye, right eye, then the two irises


class Region(NamedTuple):
    points: Integers
    level: tuple[int, int]  # the two points that lie level in its crop


class LandmarkModel:
    def __init__(self) -> None:
        trunk, refiner, self._regions = _parts()
        self._trunk, self._refiner = Model(trunk), Model(refiner)

    def __call__(self, crop: Picture) -> tuple[Floats, float]:
        """A 192 px crop -> points (478, 3) from its top-left corner, and the logit of a face."""
        mesh, logit, features = self._trunk(crop.astype(np.float32) * np.float32(1 / 255))
        points = np.empty((POINT_COUNT, 3), np.float32)
        points[:MESH_POINT_COUNT] = mesh.reshape(-1, 3)
        frames = [_region_frame(points[:, :2], region) for region in self._regions]
        refined = self._refiner(*(_cut_features(features, *frame) for frame in frames))
        irises = np.arange(MESH_POINT_COUNT, POINT_COUNT).reshape(2, -1)
        for iris, eye in zip(irises, self._regions[1:], strict=True):
            points[iris, 2] = points[eye.points, 2].mean()
        targets = [region.points for region in self._regions] + list(irises)
        for target, found, (axes, origin) in zip(
            targets, refined, frames + frames[1:], strict=True
        ):
            points[target, :2] = found.reshape(-1, 2) @ axes.T + origin * FEATURE_STRIDE_PX
        return points, float(logit.item())


def _region_frame(xy: Floats, region: Region) -> tuple[Floats, Floats]:
    """Axes (2, 2) and origin (2,) that take a region's cells to the feature map's."""
    start, end = xy[list(region.level)]
    cos, sin = (end - start) / max(float(np.hypot(*(end - start))), 1e-6)
    turn = np.array([[cos, -sin], [sin, cos]])
    levelled = xy[region.points] @ turn / FEATURE_STRIDE_PX
    low, high = levelled.min(0), levelled.max(0)
    extent = (high - low) * REGION_GROWTH
    return turn * (extent / REGION_CELLS), turn @ ((low + high - extent) / 2)


def _cut_features(features: Floats, axes: Floats, origin: Floats) -> Floats:
    between_centres = np.column_stack([axes, origin + axes.sum(1) / 2 - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(features, between_centres, (REGION_CELLS, REGION_CELLS), flags=flags)


@cache
def _parts() -> tuple[bytes, bytes, list[Region]]:
    model = schema.ModelT.InitFromPackedBuf(FACE_LANDMARKS.read(), 0)
    graph = model.subgraphs[0]
    settings = [
        flexbuffers.Loads(bytes(graph.operators[i].customOptions)) for i in REGION_OPERATORS
    ]
    regions = [
        Region(np.array(s["subset_idxs"]), (s["left_rotation_idx"], s["right_rotation_idx"]))
        for s in settings
    ]
    trunk = _between(model, [int(graph.inputs[0])], TRUNK_OUTPUTS)
    return trunk, _between(model, REFINER_INPUTS, REFINER_OUTPUTS), regions


def _between(model: Any, inputs: list[int], outputs: list[int]) -> bytes:
    """A model of only the operators that lead from `inputs` to `outputs`."""
    graph = copy.copy(model.subgraphs[0])
    wanted, kept = set(outputs), []
    for operator in reversed(graph.operators):  # they are stored in running order
        if wanted.intersection(map(int, operator.outputs)):
            kept.append(operator)
            wanted |= set(map(int, operator.inputs)) - set(inputs)
    graph.operators, graph.inputs, graph.outputs = kept[::-1], inputs, outputs
    part = copy.copy(model)
    part.subgraphs, part.signatureDefs = [graph], None
    # LiteRT refuses a custom operator even in the table of unused ones.
    stock = model.operatorCodes[0]
    part.operatorCodes = [stock if code.customCode else code for code in model.operatorCodes]
    builder = flatbuffers.Builder()
    builder.Finish(part.Pack(builder), b"TFL3")
    return bytes(builder.Output())
