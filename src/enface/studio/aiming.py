"""Plain advice on how a camera shows a face. None means that all is well."""

import cv2
import numpy as np

from enface.arrays import Floats, Picture
from enface.avatar.ego_driver import is_blank
from enface.face.patterns import colours_at
from enface.face.points import CHIN, FOREHEAD, eye_span
from enface.take.framing import SIDE_SPANS
from enface.take.resolution import USUAL_PX

# Of the strongest colour in the brightest places, which dark skin in good light passes easily.
DARK_LEVEL, BRIGHT_SHARE = 60, 0.9
GLARING_LEVEL = 250
LEAST_SPAN_PX = 0.75 * USUAL_PX / SIDE_SPANS
LEAST_SPAN_SHARE = 0.1  # of the picture's shorter side
ROOM_SPANS = 0.45  # round the face, for hair and ears
MORE_LIGHT = "Turn towards a window or a lamp."


def front_advice(rgb: Picture, points: Floats | None) -> str | None:
    if points is None:
        if _brightest(rgb[::8, ::8]) < DARK_LEVEL:
            return f"The picture is too dark. {MORE_LIGHT}"
        return "No face is in view. Sit in front of this camera."
    span, (height, width) = float(eye_span(points)), rgb.shape[:2]
    room = ROOM_SPANS * span
    if min(points[FOREHEAD, 1], height - points[CHIN, 1]) < room:
        if points[CHIN, 1] - points[FOREHEAD, 1] + 2 * room > 0.9 * height:
            return "Your head is cut off. Sit further back."
        way = "up" if points[FOREHEAD, 1] < room else "down"
        return f"Your head is cut off. Tilt the camera {way}."
    if min(points[:, 0].min(), width - points[:, 0].max()) < room:
        return "Your head is cut off. Move to the middle of the picture."
    skin = colours_at(rgb, points)
    if _brightest(skin) < DARK_LEVEL:
        return f"Your face is too dark. {MORE_LIGHT}"
    if np.median(skin.min(-1)) > GLARING_LEVEL:
        return "Your face is too bright. Move away from the light."
    side = min(height, width)
    if span < max(LEAST_SPAN_SHARE * side, min(LEAST_SPAN_PX, 0.75 * side / SIDE_SPANS)):
        return "Your face is too small. Sit closer."
    return None


def glasses_advice(rgb: Picture) -> str | None:
    """The tracker cannot find a face in this view."""
    small = cv2.resize(rgb, (64, 64))
    if is_blank(small):
        return "The picture is blank. Uncover the lens, and aim it at your eye and mouth."
    if _brightest(small) < DARK_LEVEL / 2:
        return f"The picture is too dark. {MORE_LIGHT}"
    return None


def _brightest(colours: Picture) -> float:
    return float(np.quantile(colours.max(-1), BRIGHT_SHARE))
