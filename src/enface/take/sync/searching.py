"""First guesses: where short excerpts of the ego recording fit the frontal one."""

from collections.abc import Iterator

import numpy as np

from enface.arrays import Floats
from enface.take.sync.alignment import Alignment
from enface.take.sync.cue import Cue
from enface.take.sync.sliding import SlidingProducts

EXCERPTS = 32
EXCERPTS_AT_OTHER_RATES = 6
GUESSES = 4


def guesses(cue: Cue, front_duration_s: float) -> Iterator[Alignment]:
    """The cheapest first. Each is known only over its excerpt."""
    search = _Search(cue, front_duration_s)
    yield from search.at_nominal_rate()
    yield from search.at_other_rates()


class _Search:
    def __init__(self, cue: Cue, front_duration_s: float) -> None:
        self._cue = cue
        self._front_duration_s = front_duration_s
        length_s = min(cue.excerpt_s, cue.front.duration_s, cue.ego.duration_s)
        self._excerpt_s = np.arange(max(int(length_s * cue.search_hz), 2)) / cue.search_hz
        grid_s = np.arange(max(cue.front.duration_s * cue.search_hz, 2)) / cue.search_hz
        self._products = SlidingProducts(cue.front.at(grid_s), len(self._excerpt_s))

    def at_nominal_rate(self) -> Iterator[Alignment]:
        fits = [self._fit(share, 1.0) for share in self._shares(EXCERPTS)]
        for _, *guess in sorted(fits, reverse=True)[:GUESSES]:
            yield self._alignment(*guess)

    def at_other_rates(self) -> Iterator[Alignment]:
        for share in self._shares(EXCERPTS_AT_OTHER_RATES):
            _, *guess = max(self._fit(share, rate) for rate in self._cue.search_rates)
            yield self._alignment(*guess)

    def _shares(self, count: int) -> Floats:
        """Where to take excerpts. Both ends count: a short overlap lies at one of them."""
        ego_s, front_s = self._cue.ego.duration_s, self._cue.front.duration_s
        wanted = count * max(1, ego_s / front_s)
        return np.linspace(0, 1, int(min(wanted, 2 * ego_s / self._cue.excerpt_s + 1)))

    def _fit(self, share: float, rate: float) -> tuple[float, float, float, float]:
        """The best likeness, the frontal and ego times at which it starts, and the rate."""
        cue = self._cue
        ego_s = share * max(cue.ego.duration_s - rate * self._excerpt_s[-1], 0)
        excerpt = np.nan_to_num(cue.ego.at(ego_s + rate * self._excerpt_s))
        likeness = cue.likeness(excerpt, self._products)
        best = int(likeness.argmax())
        return likeness[best], (best - self._products.overhang) / cue.search_hz, ego_s, rate

    def _alignment(self, front_s: float, ego_s: float, rate: float) -> Alignment:
        line = Alignment.line(self._front_duration_s, rate, ego_s - rate * front_s)
        return line.within(front_s, front_s + self._excerpt_s[-1])
