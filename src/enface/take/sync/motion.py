"""Face motion as a cue: the frontal openings against the ways that the ego picture changes."""

import cv2
import numpy as np
from scipy.linalg import eigh

from enface.arrays import Floats, Picture
from enface.take.rows import Rows
from enface.take.sync.alignment import Alignment
from enface.take.sync.signals import Signal, spread
from enface.take.sync.sliding import SlidingProducts
from enface.take.trace import Trace

COMPONENTS = 48
EXCERPT_COMPONENTS = 16
STILL_SPREAD = 0.0015  # eye spans: the tracker's own jitter
MEMORY_S = 40  # how long one relation between picture and openings lasts, as the glasses slip
RIDGE = 0.003
SHIFTS_S = np.linspace(-0.3, 0.3, 31)


class MotionCue:
    band_s = (0.025, 0.15)  # syllables and blinks, but not the rhythm of sentences
    channel_weights = (1.0, 0.25, 0.25)  # mouth, left eye, right eye: the eyes blink together
    chance_correlation = 0.55
    needed_evidence = 2.3
    min_overlap_s = 0.0
    excerpt_s = 10.0
    search_hz = 15.0
    search_rates = np.geomspace(1 / 4, 4, 161)

    def __init__(self, front: Trace, ego: Trace, openings: Floats) -> None:
        changes = Signal.of_frames(front.times_s, openings.astype(np.float32))
        changes = changes.band_passed(*self.band_s)
        spreads = spread(changes.values)
        self.face_moves = bool(spreads.max() > STILL_SPREAD)
        self.front = Signal(_softened(changes.values / spreads), changes.rate_hz, changes.start_s)
        self._front_s = changes.start_s + np.arange(len(changes.values)) / changes.rate_hz
        self._components = Signal.of_frames(ego.times_s, _components(ego.thumbnails))
        self.ego = self._components.band_passed(*self.band_s)
        self._filtered = (1.0, self.ego)

    def likeness(self, excerpt: Floats, products: SlidingProducts) -> Floats:
        """By the share of each opening that some mixture of the excerpt's channels explains."""
        basis = _basis(excerpt, min(EXCERPT_COMPONENTS, len(excerpt) // 8 + 1))
        return self._sum_information((products.crossed(basis) ** 2).sum(1) / products.energies.T)

    def checked(self, alignment: Alignment) -> Alignment | None:
        return alignment

    def expected(self, alignment: Alignment, start_s: float, end_s: float) -> Signal:
        """By ridge regression. No block learns from itself, so a wrong alignment cannot fit."""
        ego = self._ego_at_rate(alignment.rate)
        # A regression partly makes up for being a little out of step, and so would stay there.
        ego_s = alignment.ego_s(self._front_s + self.best_shift_s(alignment))
        first, last = np.clip(
            (np.array([start_s, end_s]) - ego.start_s) * ego.rate_hz, 0, len(ego.values)
        ).astype(int)
        edges = np.linspace(first, last, int(np.clip(2 * (end_s - start_s), 2, 100)) + 1)
        edges = edges.astype(int)
        edges_s = ego.start_s + edges / ego.rate_hz
        count = ego.values.shape[1]
        moments = np.zeros((len(edges) - 1, count, count + 3), np.float32)
        for block in range(len(moments)):
            rows = np.flatnonzero((ego_s >= edges_s[block]) & (ego_s < edges_s[block + 1]))
            pairs = np.hstack([ego.at(ego_s[rows]), self.front.values[rows]])
            pairs = pairs[np.isfinite(pairs).all(1)]
            moments[block] = pairs[:, :count].T @ pairs
        shares = np.exp(-np.abs(edges_s[1:, None] - edges_s[1:]) / MEMORY_S) + 0.01
        np.fill_diagonal(shares, 0)
        moments = np.tensordot(shares.astype(np.float32), moments, 1)
        grams = moments[..., :count]
        ridges = RIDGE * np.trace(grams, axis1=1, axis2=2) / count + 1e-6
        weights = np.linalg.solve(
            grams + ridges[:, None, None] * np.eye(count), moments[..., count:]
        )
        blocks = zip(np.split(ego.values, edges)[1:-1], weights.astype(np.float32), strict=True)
        values = [block @ weight for block, weight in blocks]
        return Signal(
            np.vstack([*values, np.full((1, 3), np.nan, np.float32)]), ego.rate_hz, edges_s[0]
        )

    def best_shift_s(self, alignment: Alignment) -> float:
        """How much later than `alignment` says the ego picture seems to be, of `SHIFTS_S`."""
        ego, front_s = self._ego_at_rate(alignment.rate), self._front_s
        ego_s = alignment.ego_s(front_s)
        rows = np.flatnonzero((ego_s > 0) & (ego_s < ego.duration_s))
        rows = rows[:: len(rows) // 2000 + 1]
        basis = _basis(np.nan_to_num(ego.at(ego_s[rows])), len(rows) // 12 + 1)
        shifted = np.nan_to_num([self.front.at(front_s[rows] - shift_s) for shift_s in SHIFTS_S])
        explained = ((basis.T @ shifted) ** 2).sum(1) / ((shifted**2).sum(1) + 1e-9)
        return float(SHIFTS_S[self._sum_information(explained.T).argmax()])

    def _sum_information(self, explained: Floats) -> Floats:
        """From the explained fraction of each channel's variance: (3, N) -> (N,)."""
        information: Floats = self.channel_weights @ -np.log1p(-explained.clip(max=0.99))
        return information

    def _ego_at_rate(self, rate: float) -> Signal:
        """Filtered to the same band in true time as the openings."""
        if abs(rate / self._filtered[0] - 1) > 0.05:
            band_s = np.multiply(self.band_s, rate)
            self._filtered = (rate, self._components.band_passed(*band_s))
        return self._filtered[1]


def _basis(values: Floats, count: int) -> Floats:
    """The strongest patterns in time, orthonormal: (T, C) -> (T, count)."""
    basis: Floats = np.linalg.svd(values, full_matrices=False)[0][:, :count]
    return basis


def _softened(values: Floats) -> Floats:
    """Keeps a tracking fault from outweighing many syllables."""
    result: Floats = 3 * np.arcsinh(values / 3)
    return result


def _components(thumbnails: Rows | Picture) -> Floats:
    """The principal components of frame-to-frame change: (N, H, W) -> (N, COMPONENTS)."""
    picked = np.unique(np.linspace(0, max(len(thumbnails) - 3, 0), 1500).astype(int))
    changes = _cells(thumbnails[np.minimum(picked + 2, len(thumbnails) - 1)]) - _cells(
        thumbnails[picked]
    )
    # Even out the cells, or a passing background would take up every component.
    scales = spread(changes)
    scales += np.median(scales) + np.float32(1e-3)
    changes = _softened(changes / scales)
    count = changes.shape[1]
    kept = (max(count - COMPONENTS, 0), count - 1)
    axes = eigh(changes.T @ changes, subset_by_index=kept)[1] / scales[:, None]
    starts = range(0, len(thumbnails), 2000)
    return np.vstack([_cells(thumbnails[start : start + 2000]) @ axes for start in starts])


def _cells(thumbnails: Picture) -> Floats:
    """At half size and free of exposure: (N, H, W) -> (N, cells)."""
    count, height, width = thumbnails.shape
    tall = thumbnails[:, : height // 2 * 2, : width // 2 * 2].reshape(-1, width // 2 * 2)
    halved = cv2.resize(tall.astype(np.float32), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    cells: Floats = np.log(halved.reshape(count, -1) + 16)
    cells -= cells.mean(1, keepdims=True)
    return cells
