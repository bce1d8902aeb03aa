"""The `fast` recipe's drivers, which are the same in every version of the avatar format."""

import numpy as np

from enface.arrays import Floats
from enface.avatar.driving import Drives
from enface.avatar.ego_driver import EgoDriver
from enface.avatar.file import EGO_DRIVER, FACE_DRIVER, AvatarParts
from enface.avatar.graph import Graph
from enface.avatar.light import LightReader
from enface.face.boundaries import landmarks
from enface.face.pose import REST_POSE


class FastDrivers:
    supports_pose = True
    supports_code_smoothing = True

    def __init__(self, parts: AvatarParts, name: str, graphs: dict[str, Graph]) -> None:
        self.arrays, self._view = parts.people[name], parts.manifest.views[name]
        self._graphs = graphs

    def create_ego_driver(self) -> EgoDriver | None:
        if self._view is None or self.arrays.usual_crop is None:
            return None
        encode = self._graphs[EGO_DRIVER].first
        return EgoDriver(encode, self._view, self.arrays.usual_crop, realigns=True)

    def create_face_driver(self) -> Drives | None:
        if self.arrays.mean_face is None:
            return None
        from enface.avatar.face_driver import FaceDriver  # LiteRT is slow to import

        return FaceDriver(self._graphs[FACE_DRIVER], self.arrays.mean_face)

    def compute_probe_code(self) -> Floats:
        """A code that combines every driver's output, with any light's coefficients after it."""
        arrays, codes = self.arrays, [self.arrays.rest_code]
        if arrays.usual_crop is not None:
            codes.append(self._graphs[EGO_DRIVER].first(arrays.usual_crop))
        if arrays.mean_face is not None:
            points = landmarks(arrays.mean_face)[:, :2].copy()
            codes.append(self._graphs[FACE_DRIVER].first(points, points, REST_POSE[:3]))
        code: Floats = np.max(codes, 0)
        if reader := LightReader.from_arrays(arrays):
            assert arrays.usual_crop is not None
            return np.append(code, reader.read(arrays.usual_crop, 0))
        return code
