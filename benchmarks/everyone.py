"""Eight synthetic people, from the lightest skin to the darkest."""

from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.acting import Acting
from benchmarks.gestures import gesture_figures, gestures_shown
from benchmarks.quality import against_linear
from benchmarks.report import Figure, show
from benchmarks.sitting import evaluated, synthetic
from benchmarks.turning import turning
from enface.simulation.synthetic.identity import Identity

SEEDS = (6, 3, 8, 5, 2, 7, 4, 14)
PARTS = {"mouth": "Mouth", "left_eye": "Left eye", "right_eye": "Right eye"}


def everyone(work: Path) -> list[bool]:
    follows, turns, correlations = {}, {}, []
    gestures: Counter[tuple[str, str]] = Counter()
    for seed in SEEDS:
        sitting = synthetic(work, seed)
        scores, baselines = evaluated(sitting.ready_avatar, sitting.ready_take)
        correlations.append([scores[key]["correlation"] for key in PARTS])
        follows[sitting.folder.name] = [
            Figure("Darkness", Identity.from_seed(seed).darkness),
            *(Figure(*pair, 3) for pair in zip(PARTS.values(), correlations[-1], strict=True)),
            *against_linear(scores, baselines),
        ]
        acting = Acting(sitting.avatar, sitting.take)
        rows = np.rint(acting.take.times_s * acting.take.manifest.rate).astype(int)
        truth = np.genfromtxt(sitting.footage / "truth.csv", delimiter=",", names=True)[rows]
        turns[sitting.folder.name] = turning(acting, truth["yaw"])
        gestures += gestures_shown(acting, truth)
    spreads = zip(PARTS.values(), np.ptp(correlations, axis=0), strict=True)
    return [
        show("Everyone", follows, across=True),
        show("Best less worst", {"": [Figure(*each, 3, highest=0.03) for each in spreads]}, True),
        show("Head pose", turns, across=True),
        show("Hard expressions", gesture_figures(gestures), across=True),
    ]
