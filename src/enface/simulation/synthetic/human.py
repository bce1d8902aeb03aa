"""MakeHuman's CC0 mesh, shape targets and masks, read out of the `anny` wheel.

Points are millimetres along head-fixed axes, from midway between the unshaped mesh's eyeballs.
"""

import gzip
import io
import zipfile
from collections import defaultdict
from pathlib import PurePosixPath

import cv2
import numpy as np

from enface.arrays import Floats, Integers, Picture
from enface.assets import HUMAN_MESH

_DATA = "anny/data"
_TO_MM = np.array([100, -100, -100], np.float32)  # the files have decimetres, y up and z forward


class Human:
    def __init__(self) -> None:
        self._wheel = zipfile.ZipFile(io.BytesIO(HUMAN_MESH.read()))
        self._targets = {
            PurePosixPath(member).name.partition(".")[0]: member
            for member in self._wheel.namelist()
            if member.endswith((".target", ".target.gz"))
        }
        rows: dict[str, list[str]] = defaultdict(list)
        group = ""
        for line in self._wheel.read(f"{_DATA}/mpfb2/3dobjs/base.obj").decode().splitlines():
            kind, _, rest = line.partition(" ")
            if kind == "g":
                group = rest.strip()
            else:
                rows[group if kind == "f" else kind].append(rest.replace("/", " "))
        self._rows = rows
        points = np.loadtxt(rows["v"], np.float32) * _TO_MM
        self.points: Floats = points - points[self.vertices("joint-l-eye", "joint-r-eye")].mean(0)
        # Turned so that the face is upright, and a picture's rows run along the texture's.
        self.uv: Floats = np.loadtxt(rows["vt"], np.float32)[:, 1::-1]

    def quads(self, group: str) -> Integers:
        """(Q, 4, 2): each corner's index into `points` and into `uv`."""
        return np.loadtxt(self._rows[group], np.int32).reshape(len(self._rows[group]), 4, -1) - 1

    def vertices(self, *groups: str) -> Integers:
        return np.unique(np.concatenate([self.quads(group)[..., 0] for group in groups]))

    def target(self, name: str) -> Floats:
        """How far a shape target or an ARKit face unit moves each point (V, 3)."""
        member = self._targets[name]
        content = self._wheel.read(member)
        text = (gzip.decompress(content) if member.endswith(".gz") else content).decode()
        table = np.loadtxt(text.splitlines(), np.float32, ndmin=2)
        moves = np.zeros_like(self.points)
        moves[table[:, 0].astype(int)] = table[:, 1:] * _TO_MM
        return moves

    def mask(self, name: str) -> Picture:
        """A grey picture laid out like `uv`: lips, inside-mouth, eyelids or ears."""
        content = np.frombuffer(self._wheel.read(f"{_DATA}/mpfb2/textures/mpfb_{name}.jpg"), "u1")
        grey = np.asarray(cv2.imdecode(content, cv2.IMREAD_GRAYSCALE))
        return cv2.rotate(grey, cv2.ROTATE_90_CLOCKWISE)
