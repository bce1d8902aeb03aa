"""What sound and face motion have in common: two signals that agree when they are aligned."""

from typing import Protocol

from enface.arrays import Floats
from enface.take.sync.alignment import Alignment
from enface.take.sync.signals import Signal
from enface.take.sync.sliding import SlidingProducts


class Cue(Protocol):
    front: Signal
    ego: Signal
    chance_correlation: float  # the most that unrelated recordings keep up, by rhythm alone
    needed_evidence: float  # see `Comparison.evidence`
    min_overlap_s: float  # a shorter match is rejected, whatever its evidence
    excerpt_s: float  # how much of the ego recording is searched for at a time
    search_hz: float
    search_rates: Floats  # tried in case a file's nominal rate is wrong

    def likeness(self, excerpt: Floats, products: SlidingProducts) -> Floats:
        """How well an ego excerpt, (T, C) at `search_hz`, fits at each frontal start."""
        ...

    def checked(self, alignment: Alignment) -> Alignment | None:
        """After any test of the cue's own, which may also sharpen it."""
        ...

    def expected(self, alignment: Alignment, start_s: float, end_s: float) -> Signal:
        """The frontal signal as the ego camera tells it, over this much of the ego's time."""
        ...
