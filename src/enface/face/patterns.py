"""A face's pattern of light and dark, which tells people apart without recognising them."""

import cv2
import numpy as np

from enface.arrays import Floats, Picture
from enface.face.points import MESH_POINT_COUNT, OUTLINE, eye_span

SKIN_POINTS = np.setdiff1d(np.arange(MESH_POINT_COUNT), OUTLINE)[::2]


def colours_at(rgb: Picture, points: Floats) -> Picture:
    """The colours (P, 3) around the skin points, each the mean of four."""
    around = np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]]) * 0.02 * eye_span(points)
    places = (points[SKIN_POINTS, None, :2] + around).astype(np.float32)
    seen = cv2.remap(rgb, places[..., 0], places[..., 1], cv2.INTER_LINEAR)
    mean: Picture = seen.mean(1).astype(np.uint8)
    return mean


def patterns(colours: Picture, face: Floats) -> Floats:
    """Colours (N, P, 3) -> (N, P * 3) of length 1, without what smooth light on `face` explains."""
    x, y = ((face[SKIN_POINTS, :2] - face[SKIN_POINTS, :2].mean(0)) / eye_span(face)).T
    shadings = np.linalg.qr(np.column_stack([x**0, x, y, x * x, x * y, y * y]))[0]
    levels = np.log(colours.astype(np.float32) + 8)
    detail = (levels - shadings @ (shadings.T @ levels)).reshape(len(colours), -1)
    result: Floats = detail / (np.linalg.norm(detail, axis=1, keepdims=True) + 1e-9)
    return result
