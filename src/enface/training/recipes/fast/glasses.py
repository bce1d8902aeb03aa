"""Whether a person wears glasses, whose rims must not deform with the face."""

import cv2
import numpy as np

from enface.arrays import Floats, Integers, Picture
from enface.face.points import OUTER_EYE_CORNERS
from enface.face.pose import to_frame_pixels
from enface.take.stored import Take, spread

SAMPLE_COUNT = 15
SPAN_PX = 96  # the eye span at which the crop is taken
CROP_SIZE = (24, 40)  # around the top of the nose
CROP_ORIGIN = (12, 26)  # of the point between the eyes
BRIDGE_AREA = np.s_[8:34, 6:19]
# Bare noses score up to 0.025, and the thinnest frames from 0.05.
MIN_BRIDGE_CONTRAST = 0.033


def detect_glasses(take: Take, frames: Integers) -> bool:
    """Look for their bridge, a thin line across the nose, in the least turned of `frames`."""
    angles = np.linalg.norm(take.poses[frames, :2], axis=1)
    samples = spread(frames[angles <= np.median(angles)], SAMPLE_COUNT)
    corners = to_frame_pixels(take.points(samples)[:, OUTER_EYE_CORNERS, :2], take.geometry.square)
    images = take.iterate_frames("foreground", samples)
    contrasts = [_measure_bridge(*pair) for pair in zip(images, corners, strict=True)]
    return bool(np.median(contrasts) > MIN_BRIDGE_CONTRAST)


def _measure_bridge(image: Picture, eye_corners: Floats) -> float:
    """The log contrast of a horizontal line that most columns have."""
    x_axis = (eye_corners[1] - eye_corners[0]) / SPAN_PX
    axes = np.array([[x_axis[0], -x_axis[1]], [x_axis[1], x_axis[0]]])
    oversampling = 3  # so that averaging takes the noise out of a large face
    crop = cv2.warpAffine(
        image,
        np.column_stack([axes / oversampling, eye_corners.mean(0) - axes @ CROP_ORIGIN]),
        (oversampling * CROP_SIZE[0], oversampling * CROP_SIZE[1]),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
    )
    levels = np.log(cv2.resize(crop + np.float32(12), CROP_SIZE, interpolation=cv2.INTER_AREA))
    fine, coarse = (cv2.GaussianBlur(levels, (0, 0), 1.2, sigmaY=sigma) for sigma in (0.7, 2.2))
    return float(np.quantile(np.abs(fine - coarse)[BRIDGE_AREA].max((0, 2)), 0.25))
