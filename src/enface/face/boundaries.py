"""The boundary space of *ReenactGAN*: 15 lines of a face, through WFLW's 98 landmarks."""

import cv2
import numpy as np

from enface.arrays import Floats, Picture
from enface.face.points import IRIS_CENTRES, OUTLINE, POINT_COUNT, RIGID
from enface.face.pose import fit_pose, pivot, unposed

LANDMARK_COUNT = 98
MAP_PX, CROP_PX = 64, 256
SPAN_SHARE, EYE_LINE = 0.36, 0.43  # of the crop's side: the mean face's eye span, and its eyes' row
BLUR_PX = 1.0
FINE_BITS = 4  # OpenCV then draws to a sixteenth of a pixel


def _run(first: int, last: int, *more: int) -> list[int]:
    return [*range(first, last + 1), *more]


# Left and right are the picture's.
BOUNDARIES = {
    "outline": _run(0, 32),
    "left brow's top": _run(33, 37),
    "left brow's bottom": _run(38, 41),
    "right brow's top": _run(42, 46),
    "right brow's bottom": _run(47, 50),
    "nose bridge": _run(51, 54),
    "nose base": _run(55, 59),
    "left upper lid": _run(60, 64),
    "left lower lid": _run(64, 67, 60),
    "right upper lid": _run(68, 72),
    "right lower lid": _run(72, 75, 68),
    "upper lip's top": _run(76, 82),
    "upper lip's bottom": _run(88, 92),
    "lower lip's top": _run(92, 95, 88),
    "lower lip's bottom": _run(82, 87, 76),
}
JAW, BROWS, NOSE, LIPS = _run(0, 32), _run(33, 50), _run(51, 59), _run(76, 95)
EYES = _run(60, 67, 96), _run(68, 75, 97)  # each ends with its pupil, which no boundary has
EYE_CORNERS = [60, 64, 68, 72]
STEADY = [0, 1, 31, 32, *NOSE, *EYE_CORNERS]  # that expressions hardly move

# fmt: off
_TRACKED = [  # the tracker's point for each landmark after the outline's
    70, 63, 105, 66, 107, 55, 65, 52, 53, 336, 296, 334, 293, 300, 283, 282, 295, 285,
    168, 197, 5, 1, 98, 97, 2, 326, 327,
    33, 160, 159, 158, 133, 153, 145, 144, 362, 385, 386, 387, 263, 373, 374, 380,
    61, 39, 37, 0, 267, 269, 291, 321, 314, 17, 84, 91, 78, 81, 13, 311, 308, 402, 14, 178,
    *IRIS_CENTRES,
]
# fmt: on


def _weights() -> Floats:
    """(98, 478). The outline has more landmarks than tracked points, so they lie between those."""
    weights, outline = np.zeros((LANDMARK_COUNT, POINT_COUNT), np.float32), OUTLINE[29:6:-1]
    apart = np.linspace(0, len(outline) - 1, len(JAW))[:, None] - np.arange(len(outline))
    weights[: len(JAW), outline] = (1 - np.abs(apart)).clip(0)
    weights[np.arange(len(JAW), LANDMARK_COUNT), _TRACKED] = 1
    return weights


_WEIGHTS = _weights()


def landmarks(points: Floats) -> Floats:
    """Tracked points (..., 478, D) -> (..., 98, D) in WFLW's order."""
    return _WEIGHTS @ points


def upright(points: Floats, mean_face: Floats) -> tuple[Floats, Floats]:
    """Faces (N, 478, 3), turned and scaled to lie over `mean_face`, which is in eye spans.

    Gives their landmarks (N, 98, 2), and the yaw, pitch and roll (N, 3) that were taken out.
    """
    poses, marks = fit_pose(points, mean_face), landmarks(points)
    about = pivot(mean_face)
    marks[..., 2] += about[2] - points[:, RIGID, 2].mean(1, keepdims=True)  # depth is relative
    return unposed(marks, poses, about)[..., :2].astype(np.float32), poses[:, :3]


def alignment(marks: Floats, mean_face: Floats) -> Floats:
    """The turn, zoom and shift (2, 3) from a picture with landmarks (98, 2) to the aligned crop."""
    wanted = (landmarks(mean_face)[:, :2] * SPAN_SHARE + (0.5, EYE_LINE)) * CROP_PX - 0.5
    # As complex numbers, a turn and a zoom are one factor.
    source, target = (each[STEADY] @ (1, 1j) for each in (marks, wanted))
    factor, shift = np.linalg.lstsq(np.column_stack([source, source**0]), target)[0]
    columns = np.array([factor, 1j * factor, shift])
    return np.array([columns.real, columns.imag])


def aligned(picture: Picture, matrix: Floats) -> Picture:
    """The crop that an `alignment` gives: black, or clear, beyond the picture's edge."""
    while np.hypot(*matrix[:, 0]) < 0.5:  # warping alone would skip pixels of a large face
        picture, matrix = cv2.pyrDown(picture), matrix * (2, 2, 1)
    return cv2.warpAffine(picture, matrix, (CROP_PX, CROP_PX))


def boundary_maps(marks: Floats) -> Floats:
    """Landmarks (98, 2) in the crop's pixels -> (15, 64, 64), about 1 on each line."""
    # Lines are drawn at twice the size, as lids lie only two of a map's pixels apart.
    side = 2 * MAP_PX
    fine = np.rint(((marks + 0.5) * (side / CROP_PX) - 0.5) * 2**FINE_BITS).astype(np.int32)
    maps = np.empty((len(BOUNDARIES), MAP_PX, MAP_PX), np.float32)
    for drawn, line in zip(maps, BOUNDARIES.values(), strict=True):
        canvas = np.zeros((side, side), np.uint8)
        cv2.polylines(canvas, [fine[line]], False, (255,), 1, cv2.LINE_AA, FINE_BITS)
        shrunk = cv2.resize(canvas, (MAP_PX, MAP_PX)).astype(np.float32)
        blurred = cv2.GaussianBlur(shrunk, (0, 0), BLUR_PX)
        drawn[:] = blurred / max(float(blurred.max()), 1)
    return maps


def typical_move(moves: Floats) -> float:
    """The root mean square length of (landmarks, 2)."""
    return float(np.sqrt((moves**2).sum(1).mean()))
