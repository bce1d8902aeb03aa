"""Whether the hard expressions of the egocentric paper's figure 8 show in an avatar's pixels.

The judge is a kernel regression from the real training frames to the simulator's own weights.
"""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.acting import Acting
from benchmarks.report import Figure
from enface.arrays import Floats, Integers, Picture
from enface.face.points import INNER_LIPS, IRIS_CENTRES
from enface.take.stored import Part

Region = tuple[list[int], tuple[float, float], tuple[int, int]]  # its points, reach and cells
MOUTH = INNER_LIPS, (0.65, 0.4), (26, 16)
EYES = IRIS_CENTRES, (0.5, 0.08), (50, 8)
# Where to look, the weight, its opposite, and the strength from which it is an occurrence.
GESTURES = {
    "Tongue": (MOUTH, "tongueOut", None, 0.6),
    "Puffed cheeks": (MOUTH, "cheekPuff", None, 0.6),
    "Rolled lips": (MOUTH, "mouthRollUpper", None, 0.6),
    "Smirk": (MOUTH, "mouthSmileLeft", "mouthSmileRight", 0.5),
    "Gaze aside": (EYES, "eyeLookOutLeft", "eyeLookInLeft", 0.4),
    "Gaze up or down": (EYES, "eyeLookUpLeft", "eyeLookDownLeft", 0.3),
}
SOURCES = {"Reproduced, %": "driven", "In the real frames": "real", "In a resting face": "resting"}
SHOWN_SHARE, LEAST_FRAMES, RIDGE = 0.5, 3, 0.01


def gestures_shown(acting: Acting, truth: np.ndarray) -> Counter[tuple[str, str]]:
    """By gesture and source. `truth` has the weights of each of the take's frames, by name."""
    counts: Counter[tuple[str, str]] = Counter()
    take, tested, known = acting.take, acting.tested, acting.take.frames_of(Part.TRAIN)
    for region in (MOUTH, EYES):
        seen = partial(_seen, acting, region)
        examples = seen(acting.real(known), known)
        distances = _distances(examples, examples)
        width = 2 * np.median(distances)
        gram = np.exp(-distances / width) + RIDGE * np.eye(len(known))
        shown = {name: seen(getattr(acting, name)(tested), tested) for name in SOURCES.values()}
        likenesses = {name: np.exp(-_distances(x, examples) / width) for name, x in shown.items()}
        for name, (where, weight, opposite, least) in GESTURES.items():
            if where is not region:
                continue
            strengths = truth[weight] - (truth[opposite] if opposite else 0)
            judge = np.linalg.solve(gram, strengths[known])
            sides = (tested[sign * strengths[tested] > least] for sign in (1, -1))
            for run in (run for side in sides for run in take.runs_in(side)):
                if len(run) >= LEAST_FRAMES:
                    counts[name, "all"] += 1
                    for source, likeness in likenesses.items():
                        judged = likeness[np.searchsorted(tested, run)] @ judge
                        counts[name, source] += judged.mean() / strengths[run].mean() >= SHOWN_SHARE
    return counts


def gesture_figures(counts: Counter[tuple[str, str]]) -> dict[str, list[Figure]]:
    return {
        name: [Figure("Occurrences", counts[name, "all"], 0)]
        + [
            Figure(
                title,
                100 * counts[name, source] / max(1, counts[name, "all"]),
                0,
                90 if source == "driven" else -np.inf,
            )
            for title, source in SOURCES.items()
        ]
        for name in GESTURES
    }


def _seen(acting: Acting, region: Region, pictures: Iterator[Picture], frames: Integers) -> Floats:
    points, reach_spans, cells = region
    centre = acting.take.neutral[points, :2].mean(0)
    return acting.patches(pictures, frames, centre, reach_spans, cells).reshape(len(frames), -1)


def _distances(first: Floats, second: Floats) -> Floats:
    """Squared, between all rows."""
    first, second = first.astype(float), second.astype(float)
    return np.asarray((first**2).sum(1)[:, None] + (second**2).sum(1) - 2 * first @ second.T)
