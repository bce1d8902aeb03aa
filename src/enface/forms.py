"""What a stored array must be like."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

LARGEST_VALUE = 1e6  # so that no product of a few overflows


class Form:
    def __init__(self, dtype: str, *axes: int | range) -> None:
        self._dtype = dtype
        self._axes = [axis if isinstance(axis, range) else (axis,) for axis in axes]

    def fits(self, array: NDArray[Any]) -> bool:
        """It reads no value, so a mapped file stays on disk."""
        lengths = zip(array.shape, self._axes, strict=True)
        is_alike = array.dtype == self._dtype and array.ndim == len(self._axes)
        return is_alike and all(length in axis for length, axis in lengths)


def is_moderate(array: NDArray[Any]) -> bool:
    return bool(np.abs(array).max() <= LARGEST_VALUE)  # false of NaN too
