import numpy as np
import pytest

from enface.take.rows import row_writer

ARRAY = np.random.default_rng(0).integers(256, size=(100, 3, 2), dtype=np.uint8)


@pytest.mark.parametrize(
    "wanted",
    [
        np.random.default_rng(1).integers(-100, 100, 70),
        np.zeros(0, int),
        slice(90, 2000),
        slice(None),
    ],
)
def test_rows_read_as_the_array_would(tmp_path, wanted):
    with row_writer(tmp_path / "rows.npy", ARRAY.shape[1:], ARRAY.dtype) as stored:
        for row in ARRAY:
            stored.append(row)
    assert stored.rows.shape == ARRAY.shape
    np.testing.assert_array_equal(stored.rows[wanted], ARRAY[wanted], strict=True)
