"""Color distributions that vary with position: a histogram over a palette in each grid cell."""

import cv2
import numba
import numpy as np

from enface.arrays import Floats, Integers, Picture

PALETTE_SIZE = 96
PALETTE_SAMPLE_COUNT = 6000
# Shading changes luma more than chroma, so chroma counts double in color distances.
RGB_TO_FEATURES = np.array(
    [[0.299, 0.587, 0.114], [1.0, -0.837, -0.163], [-0.337, -0.663, 1.0]], np.float32
)
LOOKUP_BITS = 7  # per channel
UNASSIGNED = 255
DARK_OFFSET = 20.0  # in levels: keeps ratios of dark colors from amplifying noise
SHADOW_STD, HIGHLIGHT_STD = 0.2, 0.3  # of log luma; a ceiling lamp brightens the shoulders
CHROMA_STD = 0.05  # of chroma divided by luma
# The spatial kernel is a sum of Gaussians: (standard deviation in eye spans, weight).
KERNEL_COMPONENTS = ((0.12, 1.0), (0.4, 0.1), (1.5, 0.005))


class Palette:
    """The k-means centers of a recording's colors."""

    def __init__(self, colors: Picture) -> None:
        """`colors` is (N, 3) RGB."""
        rng = np.random.default_rng(0)
        features = rng.choice(colors, PALETTE_SAMPLE_COUNT).astype(np.float32) @ RGB_TO_FEATURES.T
        features += rng.normal(0, 0.5, features.shape)  # keeps the centers distinct in flat images
        cv2.setRNGSeed(0)
        criteria = (cv2.TERM_CRITERIA_MAX_ITER, 5, 0)
        labels = np.zeros((len(features), 1), np.int32)
        self._centers = cv2.kmeans(
            features, PALETTE_SIZE, labels, criteria, 1, cv2.KMEANS_PP_CENTERS
        )[2]
        self._lookup = np.full(1 << 3 * LOOKUP_BITS, UNASSIGNED, np.uint8)
        distances = np.linalg.norm(self._centers[:, None] - self._centers, axis=2)
        bandwidths = 0.6 * np.sort(distances, axis=1)[:, 1:3].mean(1, keepdims=True)
        similarity = np.exp(-0.5 * (distances / bandwidths) ** 2)
        self.smoothing: Floats = similarity / similarity.sum(1, keepdims=True)  # (from, to)
        luma = self._centers[:, :1] + DARK_OFFSET
        log_ratios = np.log(luma.T / luma)
        chroma = self._centers[:, 1:] / luma / CHROMA_STD
        squares = (log_ratios / np.where(log_ratios > 0, HIGHLIGHT_STD, SHADOW_STD)) ** 2
        similarity = np.exp(-0.5 * (squares + ((chroma[:, None] - chroma) ** 2).sum(2)))
        # The same for one material under more or less light.
        self.shading: Floats = (similarity / similarity.sum(1, keepdims=True)).astype(np.float32)

    def quantize(self, rgb: Picture) -> Integers:
        """Return the index (H, W) of each pixel's nearest palette color."""
        indices: Integers = _quantize(rgb, self._centers, RGB_TO_FEATURES, self._lookup)
        return indices


class LocalHistograms:
    """P(palette index | position). Positions are (H, W, 2) arrays of x and y in eye spans."""

    def __init__(self, extent: tuple[float, float, float, float], cell_spans: float) -> None:
        """`extent` is the left, top, right and bottom of the grid."""
        self._origin, self._cell_spans = np.array(extent[:2], np.float32), cell_spans
        width, height = np.ceil((extent[2:] - self._origin) / cell_spans).astype(int) + 2
        self._table: Floats = np.zeros((height, width, PALETTE_SIZE), np.float32)

    def add(self, positions: Floats, indices: Integers, weights: Floats) -> None:
        _accumulate(self._table, self._origin, self._cell_spans, positions, indices, weights)

    def normalize(self, palette: Palette) -> None:
        """Turn the counts from `add` into smoothed probabilities."""
        height, width = self._table.shape[:2]
        counts, total = self._table @ palette.smoothing, np.full_like(self._table, 1e-9)
        for std_spans, weight in KERNEL_COMPONENTS:
            rows, columns = (
                _make_blur_matrix(length, std_spans / self._cell_spans)
                for length in (height, width)
            )
            total += columns @ (weight * rows @ counts.reshape(height, -1)).reshape(counts.shape)
        self._table = total / total.sum(2, keepdims=True)

    def get_probabilities(self, positions: Floats, indices: Integers) -> Floats:
        result: Floats = _interpolate(
            self._table, self._origin, self._cell_spans, positions, indices
        )
        return result


def _make_blur_matrix(length: int, std: float) -> Floats:
    offsets = np.subtract.outer(np.arange(length), np.arange(length)) / std
    # The cutoff avoids denormal numbers, which are slow.
    return np.asarray((abs(offsets) < 5) * np.exp(-0.5 * offsets**2) / std, np.float32)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _quantize(rgb: Picture, centers: Floats, to_features: Floats, lookup: Integers) -> Integers:
    indices, shift = np.empty(rgb.shape[:2], np.uint8), 8 - LOOKUP_BITS
    for y in range(rgb.shape[0]):
        for x in range(rgb.shape[1]):
            red, green, blue = rgb[y, x, 0] >> shift, rgb[y, x, 1] >> shift, rgb[y, x, 2] >> shift
            key = (red << LOOKUP_BITS | green) << LOOKUP_BITS | blue
            if lookup[key] == UNASSIGNED:
                best = np.inf
                for index in range(len(centers)):
                    distance = 0.0
                    for axis in range(3):
                        feature = to_features[axis, 0] * (red << shift)
                        feature += to_features[axis, 1] * (green << shift)
                        feature += to_features[axis, 2] * (blue << shift)
                        distance += (feature - centers[index, axis]) ** 2
                    if distance < best:
                        best, lookup[key] = distance, index
            indices[y, x] = lookup[key]
    return indices


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _accumulate(
    table: Floats,
    origin: Floats,
    cell_size: float,
    positions: Floats,
    indices: Integers,
    weights: Floats,
) -> None:
    for y in range(indices.shape[0]):
        for x in range(indices.shape[1]):
            column = (positions[y, x, 0] - origin[0]) / cell_size + 0.5
            row = (positions[y, x, 1] - origin[1]) / cell_size + 0.5
            if 0 <= row < table.shape[0] and 0 <= column < table.shape[1]:
                table[int(row), int(column), indices[y, x]] += weights[y, x]


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _interpolate(
    table: Floats, origin: Floats, cell_size: float, positions: Floats, indices: Integers
) -> Floats:
    result = np.empty(indices.shape, np.float32)
    for y in range(indices.shape[0]):
        for x in range(indices.shape[1]):
            u = min(max((positions[y, x, 0] - origin[0]) / cell_size, 0), table.shape[1] - 1.001)
            v = min(max((positions[y, x, 1] - origin[1]) / cell_size, 0), table.shape[0] - 1.001)
            column, row, index = np.uint64(u), np.uint64(v), indices[y, x]
            next_column, next_row = column + np.uint64(1), row + np.uint64(1)
            upper, lower = table[row, column, index], table[next_row, column, index]
            upper += (u - column) * (table[row, next_column, index] - upper)
            lower += (u - column) * (table[next_row, next_column, index] - lower)
            result[y, x] = upper + (v - row) * (lower - upper)
    return result
