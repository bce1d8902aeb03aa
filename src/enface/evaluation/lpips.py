"""LPIPS (Zhang et al., 2018; version 0.1 over VGG-16) on aligned crops of the mouth and the eyes.

lpips = LPIPS()
expected, actual = crop_regions(true_rgb, landmarks), crop_regions(rgb, landmarks)
mouth_lpips = lpips.compute_distance(actual.mouth, expected.mouth)
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np

from enface.arrays import Floats, Picture
from enface.assets import LPIPS_WEIGHTS, VGG16_CONVOLUTIONS
from enface.avatar.graph import Graph
from enface.face.points import OUTER_EYE_CORNERS, OUTER_LIPS

EYE_SPAN_PX = 80  # between the outer eye corners, in the crops
MOUTH_SIZE, EYES_SIZE = (64, 48), (96, 32)  # width, height

CONVOLUTIONS_PER_BLOCK = (2, 2, 3, 3, 3)
# LPIPS's input normalization, for RGB in [-1, 1].
INPUT_SHIFT = np.array([-0.030, -0.088, -0.188], np.float32)
INPUT_SCALE = np.array([0.458, 0.448, 0.450], np.float32)
NORM_EPSILON = 1e-10
# (byte offset, channel count) of each block's float32 weights in LPIPS_WEIGHTS. The file is a
# pickle, so it is never deserialized; its checksum pins the offsets.
LINEAR_LAYOUT = ((6001, 64), (5481, 128), (6265, 256), (3425, 512), (1369, 512))


class RegionCrops(NamedTuple):
    mouth: Picture  # (48, 64, 3)
    eyes: Picture  # (32, 96, 3)


class RegionFeatures(NamedTuple):
    mouth: Floats
    eyes: Floats


def crop_regions(rgb: Picture, landmarks: Floats) -> RegionCrops:
    """Crop `rgb` (H, W, 3) with the eye line horizontal and EYE_SPAN_PX long.

    `landmarks` (478, 2+) are in pixels; use the ground truth's for both images of a pair. The
    crops are centered on the mean of the outer lip contour and between the outer eye corners.
    """
    left, right = landmarks[OUTER_EYE_CORNERS, :2].astype(np.float64)
    x_axis = (right - left) / EYE_SPAN_PX
    return RegionCrops(
        mouth=_crop_aligned(rgb, landmarks[OUTER_LIPS, :2].mean(0), x_axis, MOUTH_SIZE),
        eyes=_crop_aligned(rgb, (left + right) / 2, x_axis, EYES_SIZE),
    )


def _crop_aligned(rgb: Picture, center: Floats, x_axis: Floats, size: tuple[int, int]) -> Picture:
    """`x_axis` is the step in `rgb` for one pixel to the right in the crop."""
    # Supersample to at least the source's resolution, then average: warpAffine alone aliases.
    factor = max(1, math.ceil(math.hypot(*x_axis) - 1e-6))
    sampled_size = (size[0] * factor, size[1] * factor)
    linear = np.array([[x_axis[0], -x_axis[1]], [x_axis[1], x_axis[0]]]) / factor
    origin = center - linear @ ((np.array(sampled_size) - 1) / 2)
    sampled = cv2.warpAffine(
        rgb,
        np.column_stack([linear, origin]),
        sampled_size,
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return cv2.resize(sampled, size, interpolation=cv2.INTER_AREA)


class LPIPS:
    """Runs on the calling thread. Raises EnfaceError if the weights cannot be downloaded."""

    def __init__(self) -> None:
        self._vgg = Graph(_build_vgg_graph(VGG16_CONVOLUTIONS.read_tensors()))
        content = LPIPS_WEIGHTS.read()
        self._channel_scales = [
            np.sqrt(np.frombuffer(content, "<f4", channel_count, offset))[:, None, None]
            for offset, channel_count in LINEAR_LAYOUT
        ]

    def compute_distance(self, first: Picture, second: Picture) -> float:
        """Between two RGB images (H, W, 3) of one size, each side at least 16 px."""
        if first.shape != second.shape:
            raise ValueError(f"the shapes {first.shape} and {second.shape} must be equal")
        return compare_features(self.extract_features(first), self.extract_features(second))

    def extract_features(self, rgb: Picture) -> Floats:
        """A vector for `compare_features`, so that an image used in many pairs runs once."""
        normalized = (rgb.astype(np.float32) / 127.5 - 1 - INPUT_SHIFT) / INPUT_SCALE
        activations = self._vgg(np.ascontiguousarray(normalized.transpose(2, 0, 1)))
        features = []
        for activation, scales in zip(activations, self._channel_scales, strict=True):
            unit = activation / (np.linalg.norm(activation, axis=0) + NORM_EPSILON)
            # With the channel weights and the spatial mean folded in, LPIPS is a squared distance.
            features.append((unit * scales / math.sqrt(activation[0].size)).ravel())
        return np.concatenate(features)

    def extract_region_features(self, rgb: Picture, landmarks: Floats) -> RegionFeatures:
        return RegionFeatures(*map(self.extract_features, crop_regions(rgb, landmarks)))


def compare_features(first: Floats, second: Floats) -> float:
    """The LPIPS distance of two results of `LPIPS.extract_features`."""
    return float(np.square(first - second).sum(dtype=np.float64))


def _build_vgg_graph(tensors: Mapping[str, Floats]) -> bytes:
    """An ONNX model from (1, 3, H, W) to relu1_2, relu2_2, relu3_3, relu4_3 and relu5_3."""
    from onnx import TensorProto, helper, numpy_helper  # slow to import

    nodes = []
    output_names: list[str] = []
    name, layer_index = "image", 0  # torchvision's index, which counts ReLU and pooling layers
    for convolution_count in CONVOLUTIONS_PER_BLOCK:
        if output_names:
            nodes.append(
                helper.make_node(
                    "MaxPool", [name], [f"{name}.pool"], kernel_shape=[2, 2], strides=[2, 2]
                )
            )
            name, layer_index = f"{name}.pool", layer_index + 1
        for _ in range(convolution_count):
            layer = f"features.{layer_index}"
            inputs = [name, f"{layer}.weight", f"{layer}.bias"]
            name, layer_index = f"{layer}.relu", layer_index + 2
            nodes.append(helper.make_node("Conv", inputs, [layer], pads=[1] * 4))
            nodes.append(helper.make_node("Relu", [layer], [name]))
        output_names.append(name)
    graph = helper.make_graph(
        nodes,
        "vgg16",
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, "height", "width"])],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in output_names],
        [numpy_helper.from_array(tensor, name) for name, tensor in tensors.items()],
    )
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 20)])
    content: bytes = model.SerializeToString()
    return content
