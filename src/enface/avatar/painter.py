"""From an expression code and a head pose to a picture.

The renderer's graph gives three layers. Two are added to a fixed, sharp texture: a coarse one
for the whole person and a fine one for the face. The third, a flow, says where each pixel finds
its colour in that texture. OpenCV does the sampling, as ONNX Runtime is many times slower at it.
"""

import cv2
import numpy as np

from enface.arrays import Floats, Picture
from enface.avatar.graph import Graph
from enface.avatar.light import lit
from enface.avatar.manifest import Layout
from enface.media.pictures import remapped

FLOW_REACH = 1.25  # picture units from the centre to the edge of the flow's grid
SHIFTS = 128  # along a side. The flow is coarser still, and enlarging is far quicker than turning


def head_alignment(pose: Floats, pivot: tuple[float, float]) -> Floats:
    """The map (..., 2, 3), in picture units, that undoes the roll, shift and zoom of a pose."""
    # As complex numbers, a turn and a zoom are one factor.
    factor = np.exp(-pose[..., 5] - 1j * np.radians(pose[..., 2]))
    centre = complex(*pivot)
    origin = centre - factor * (centre + pose[..., 3] + 1j * pose[..., 4])
    columns = np.array([factor, 1j * factor, origin])
    return np.moveaxis(np.array([columns.real, columns.imag], np.float32), (0, 1), (-2, -1))


class Painter:
    def __init__(
        self, graph: Graph, texture: Picture, layout: Layout, shadings: Floats | None = None
    ) -> None:
        """With `shadings`, each code ends in the light's numbers."""
        self._shadings = shadings
        self._graph, self._layout = graph, layout
        self._texture = texture  # int16 (T, T, 4)
        left, top = layout.face_corner
        rows = layout.eye_rows + layout.mouth_rows
        self._face = np.s_[top : top + rows, left : left + layout.face_width]

    def paint(self, code: Floats, pose: Floats, time_s: float) -> Picture:
        """Premultiplied RGBA, whatever the time."""
        size = self._layout.size
        if self._shadings is not None:
            code, light = np.split(code, [-len(self._shadings)])
        alignment = head_alignment(pose, self._layout.pivot)
        flow, coarse, face = self._graph(code, pose.astype(np.float32), alignment)
        change = cv2.resize(coarse, self._texture.shape[:2])
        change[self._face] += face
        texture = cv2.add(self._texture, change, dtype=cv2.CV_8U)
        if self._shadings is not None:
            texture = lit(texture, light, self._shadings)

        cells_per_unit = len(flow) / (2 * FLOW_REACH)
        axes = alignment[:, :2] * cells_per_unit
        corner = (alignment[:, 2] + FLOW_REACH) * cells_per_unit + axes.sum(1) * (1 / SHIFTS - 1)
        shifts = cv2.warpAffine(
            flow,
            np.column_stack([axes * (2 / SHIFTS), corner - 0.5]),
            (SHIFTS, SHIFTS),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        shifts = cv2.resize(shifts, (size, size))
        return remapped(texture, shifts, cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP)
