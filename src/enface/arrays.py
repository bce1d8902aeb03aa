"""Names for NumPy arrays by what they hold. Shapes are given where they are used."""

from typing import Any

from numpy.typing import NDArray

# OpenCV's and NumPy's stubs lose element types, so these inform readers more than the checker.
type Picture = NDArray[Any]  # uint8: (H, W) grey, (H, W, 3) RGB or (H, W, 4) RGBA
type Floats = NDArray[Any]
type Integers = NDArray[Any]
type Booleans = NDArray[Any]
