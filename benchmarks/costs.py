"""The time and memory of each command."""

import math

from benchmarks.report import Figure
from benchmarks.sitting import Sitting
from enface.take.manifest import read_take_manifest


def costs(sitting: Sitting, slowest_prepare: float = 60) -> list[Figure]:
    frames, seconds = sitting.frames, sitting.prepared.seconds
    if read_take_manifest(sitting.take).size > 256:
        slowest_prepare = -math.inf
    return [
        Figure("Frames", frames, 0),
        Figure("`prepare`, frames a second", frames / seconds, 0, slowest_prepare),
        Figure("`prepare`, MB", sitting.prepared.peak_mb, 0, highest=3000),
        Figure("`train`, seconds", sitting.trained.seconds, 0, highest=600),
        Figure("`train`, MB", sitting.trained.peak_mb, 0, highest=3000),
        Figure("`render`, frames a second", frames / sitting.rendered.seconds, 0),
        Figure("`render`, MB", sitting.rendered.peak_mb, 0, highest=400),
        Figure("Avatar, MB", sitting.avatar.stat().st_size / 1e6, 1),
    ]
