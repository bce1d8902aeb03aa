"""What a turn of a synthetic person's head does to their avatar."""

from collections.abc import Iterable

import cv2
import numpy as np

from benchmarks.acting import Acting
from benchmarks.report import Figure
from enface.arrays import Floats, Picture
from enface.face.points import inside_outline, openings
from enface.face.pose import fit_pose, to_picture_units
from enface.face.tracker import FaceTracker

WIDE_DEG, FAR_DEG = 20, 60
SHOULDER_SHARE = 0.08  # of the picture, from its foot


def turning(acting: Acting, true_yaws_deg: Floats) -> list[Figure]:
    """`true_yaws_deg` are those of each of the take's frames."""
    take, frames = acting.take, acting.tested
    drawn, real = (
        fit_pose(to_picture_units(_tracked(source(frames)), 0, 0, take.manifest.size), take.neutral)
        for source in (acting.driven, acting.real)
    )
    errors = np.linalg.norm((drawn - real)[:, :3], axis=1)
    wide = errors[np.abs(true_yaws_deg[frames]) > WIDE_DEG]
    # The same speech again, with the head held straight, at its widest turns, and asked for more.
    yaws = [0, *np.quantile(take.poses[:, 0], [0.01, 0.99]), -FAR_DEG, FAR_DEG]
    mouths, shoulders, solid = [], [], []
    for yaw in yaws:
        pictures = list(acting.driven(frames[:150], np.array([yaw, 0, 0])))
        points = _tracked(pictures)
        mouths.append(openings(points)[:, 0])
        shoulders.append(_shoulders_px(pictures[0]))
        solid += [_solid_share(*pair) for pair in zip(pictures, points, strict=True)]
    slopes = np.polyfit(mouths[0], np.transpose(mouths[1:]), 1)[0]
    return [
        Figure("Pose error, degrees", errors.mean(), highest=2),
        Figure(f"Past {WIDE_DEG} degrees", wide.mean() if len(wide) else None, highest=2),
        Figure("Mouth, turned against straight", np.corrcoef(mouths)[0, 1:].min(), 3, 0.95),
        Figure("Its slope", slopes[np.abs(slopes - 1).argmax()], 2, 0.8, 1.2),
        Figure(
            "Shoulders' shift, px", np.abs(np.subtract(shoulders, shoulders[0])).max(), 1, highest=3
        ),
        Figure("Solid face, worst frame's %", 100 * min(solid), 1, 99),
    ]


def _tracked(pictures: Iterable[Picture]) -> Floats:
    tracker = FaceTracker()
    points = [tracker.track(cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB)) for rgba in pictures]
    if any(each is None for each in points):
        raise SystemExit("the tracker finds no face in a turned picture")
    return np.array(points)


def _shoulders_px(rgba: Picture) -> float:
    widths = rgba[-round(SHOULDER_SHARE * len(rgba)) :, :, 3].sum(0, float)
    return float(widths @ np.arange(len(widths)) / widths.sum())


def _solid_share(rgba: Picture, points: Floats) -> float:
    """Clear of the tracked outline, which passes outside a turned cheek."""
    face = cv2.erode(inside_outline(points, len(rgba)).astype(np.uint8), np.ones((11, 11))) > 0
    return float((rgba[face, 3] > 230).mean())
