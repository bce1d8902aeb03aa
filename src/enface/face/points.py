"""What the 478 tracked points are, by MediaPipe's numbering. Left and right are the picture's."""

import numpy as np

from enface.arrays import Booleans, Floats, Integers

TRACKING_PX = 960  # the longer side that videos are decoded at; the tracker sees a face in 192 px
POINT_COUNT = 478
MESH_POINT_COUNT = 468  # the rest are the irises

# fmt: off
OUTLINE = [
    10, 338, 297, 332, 284, 251, 389, 356, 454, 323, 361, 288, 397, 365, 379, 378, 400, 377,
    152, 148, 176, 149, 150, 136, 172, 58, 132, 93, 234, 127, 162, 21, 54, 103, 67, 109,
]
OUTER_LIPS = [61, 185, 40, 39, 37, 0, 267, 269, 270, 409, 291, 375, 321, 405, 314, 17, 84, 181, 91, 146]  # noqa: E501
INNER_LIPS = [78, 191, 80, 81, 82, 13, 312, 311, 310, 415, 308, 324, 318, 402, 317, 14, 87, 178, 88, 95]  # noqa: E501
LEFT_EYE = [33, 246, 161, 160, 159, 158, 157, 173, 133, 155, 154, 153, 145, 144, 163, 7]
RIGHT_EYE = [263, 466, 388, 387, 386, 385, 384, 398, 362, 382, 381, 380, 374, 373, 390, 249]
BROWS = [70, 63, 105, 66, 107, 300, 293, 334, 296, 336]
NOSE_BRIDGE = [168, 6, 197, 195, 5, 4, 1]
NOSE_BASE = [98, 97, 2, 326, 327]
# Points on bone, which expressions hardly move: forehead, nose bridge, eye corners, temples.
RIGID = [
    10, 109, 338, 67, 297, 151, 168, 6, 197, 195, 5, 4, 122, 351, 196, 419,
    33, 133, 362, 263, 127, 356, 234, 454, 162, 389, 21, 251, 143, 372, 116, 345,
]
# fmt: on
IRIS_CENTRES = [468, 473]
OUTER_EYE_CORNERS = [33, 263]
CHIN = 152
FOREHEAD = 10

OPENINGS = ("mouth", "left_eye", "right_eye")
_UPPER = np.array([[82, 13, 312], [160, 159, 158], [387, 386, 385]])
_LOWER = np.array([[87, 14, 317], [144, 145, 153], [373, 374, 380]])


def eye_span(points: Floats) -> Floats:
    """The distance between the outer eye corners, the unit of a face: (..., 478, D) -> (...)."""
    left, right = OUTER_EYE_CORNERS
    span: Floats = np.linalg.norm(points[..., right, :] - points[..., left, :], axis=-1)
    return span


def is_face(points: Floats) -> bool:
    """Whether stored points (478, 3) can be posed and aligned to."""
    return bool(np.abs(points).max() < 100 and eye_span(points[:, :2]) > 1e-3)


def openings(points: Floats) -> Floats:
    """The gaps of the lips and of each pair of lids, in eye spans: (..., 478, 3) -> (..., 3)."""
    gaps = np.linalg.norm(points[..., _UPPER, :2] - points[..., _LOWER, :2], axis=-1).mean(-1)
    result: Floats = gaps / eye_span(points)[..., None]
    return result


def inside_outline(pixels: Floats, size: int) -> Booleans:
    """The face (size, size) whose points (478, 2 or 3) are given in pixels."""
    import cv2  # which `enface info` has no time for

    outline = pixels[OUTLINE, :2].round().astype(np.int32)
    return cv2.fillPoly(np.zeros((size, size), np.uint8), [outline], (1,)) > 0


def at_rest(gaps: Floats) -> Integers:
    """The rows of `openings` (N, 3) with the lips together and the eyes open."""
    closed = np.flatnonzero(gaps[:, 0] <= np.quantile(gaps[:, 0], 0.25))
    eyes = gaps[closed, 1:].sum(1)
    rows: Integers = closed[eyes >= np.quantile(eyes, 0.3)]
    return rows
