"""The rigid pose of a head, and a person's neutral face.

Picture units run from -1 to 1 across the square frontal picture: x to the right, y down, z away
from the camera. A pose is six numbers, all zero for the way the person usually sat:

- yaw, pitch, roll in degrees: positive turns to the picture's right, looks up, tilts clockwise;
- x, y: the shift of the face, in picture units;
- zoom: the natural logarithm of its change in size.
"""

import numpy as np

from enface.arrays import Floats
from enface.face.points import RIGID, openings

POSE_FIELDS = ("yaw", "pitch", "roll", "x", "y", "zoom")
ANGLE_UNIT_DEG = 20.0
REST_POSE = np.zeros(6, np.float32)


def rotation(angles_deg: Floats) -> Floats:
    """Yaw, pitch, roll (..., 3) -> (..., 3, 3). Roll comes last, so it stays in the picture."""
    radians = np.radians(np.moveaxis(np.asarray(angles_deg, float), -1, 0))
    (cy, cp, cr), (sy, sp, sr) = np.cos(radians), np.sin(radians)
    rows = [
        [cr * cy, cr * sy * sp - sr * cp, -cr * sy * cp - sr * sp],
        [sr * cy, sr * sy * sp + cr * cp, -sr * sy * cp + cr * sp],
        [sy, -cy * sp, cy * cp],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def compute_pose_terms(angles_deg: Floats) -> Floats:
    """Yaw and pitch (N, 2 or more) -> (N, 6), in which the effects of a turn are about linear."""
    yaw, pitch = angles_deg[:, :2].T / ANGLE_UNIT_DEG
    return np.column_stack([yaw, pitch, yaw**2, pitch**2, yaw * pitch, yaw**3])


def pivot(neutral: Floats) -> Floats:
    """The point (3,) that a pose turns about."""
    centre: Floats = neutral[RIGID].mean(0)
    return centre


def posed(points: Floats, pose: Floats, about: Floats) -> Floats:
    """Head-fixed points (..., P, 3) as the picture shows them at `pose` (..., 6)."""
    turned = (points - about) @ np.swapaxes(rotation(pose[..., :3]), -1, -2)
    moved: Floats = turned * np.exp(pose[..., None, 5:]) + about
    moved[..., :2] += pose[..., None, 3:5]
    return moved


def unposed(points: Floats, pose: Floats, about: Floats) -> Floats:
    """The inverse of `posed`: what is left is the expression."""
    centred = points - about
    centred[..., :2] -= pose[..., None, 3:5]
    result: Floats = centred / np.exp(pose[..., None, 5:]) @ rotation(pose[..., :3]) + about
    return result


def fit_pose(points: Floats, neutral: Floats) -> Floats:
    """The poses (N, 6) that best carry the rigid part of `neutral` to `points` (N, 478, 3)."""
    about = pivot(neutral)
    source = neutral[RIGID] - about
    target = points[:, RIGID].astype(float)
    centres = target.mean(1)
    u, strengths, vt = np.linalg.svd(np.swapaxes(target - centres[:, None], 1, 2) @ source)
    handedness = np.sign(np.linalg.det(u @ vt))
    u[:, :, 2] *= handedness[:, None]
    strengths[:, 2] *= handedness
    turn = u @ vt
    angles = [
        np.arcsin(turn[:, 2, 0].clip(-1, 1)),
        np.arctan2(-turn[:, 2, 1], turn[:, 2, 2]),
        np.arctan2(turn[:, 1, 0], turn[:, 0, 0]),
    ]
    zoom = np.log(strengths.sum(1) / (source**2).sum())
    return np.column_stack([*np.degrees(angles), centres[:, :2] - about[:2], zoom])


def expressions(points: Floats, neutral: Floats) -> Floats:
    """Tracked points (N, 478, 3) with their pose taken out, to lie over `neutral`."""
    about = pivot(neutral)
    level = points.astype(float)
    level[..., 2] += about[2] - level[:, RIGID, 2].mean(1, keepdims=True)  # depth is relative
    return unposed(level, fit_pose(points, neutral), about)


def fit_neutral(points: Floats) -> Floats:
    """A face at rest (478, 3), in its usual pose, from its tracked points (N, 478, 3)."""
    mouth = openings(points)[:, 0]
    resting = points[mouth <= np.quantile(mouth, 0.4)]
    neutral: Floats = np.median(resting, 0)
    for _ in range(3):
        neutral = np.median(expressions(resting, neutral), 0)
        neutral = posed(neutral, np.median(fit_pose(points, neutral), 0), pivot(neutral))
    return neutral.astype(np.float32)


def to_picture_units(points: Floats, left: float, top: float, side: float) -> Floats:
    """Points (..., 3) in pixels -> picture units of the square whose corner pixel is given."""
    result: Floats = (points - (left - 0.5, top - 0.5, 0)) * (2 / side) - (1, 1, 0)
    return result.astype(np.float32)


def to_frame_pixels(points: Floats, square: tuple[int, int, int]) -> Floats:
    """Normalized coordinates (..., 2 or 3) -> pixels of the frame that holds `square`."""
    left, top, side = square
    origin = np.array([left - 0.5 + side / 2, top - 0.5 + side / 2, 0], np.float32)
    result: Floats = points * np.float32(side / 2) + origin[: points.shape[-1]]
    return result


def to_pixels(points: Floats, size: int) -> Floats:
    """Picture units (..., 2 or 3) -> pixels of a picture `size` wide."""
    result: Floats = (points + 1) * (size / 2) - 0.5
    return result
