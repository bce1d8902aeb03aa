"""Arrays with a row for each frame, kept in .npy files so that a long recording takes no memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import DTypeLike, NDArray

from enface.arrays import Integers

MAPPED_ROWS = 32


@dataclass(frozen=True)
class Rows:
    path: Path

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return self._mapped().shape

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, wanted: Integers | slice) -> NDArray[Any]:
        rows = np.arange(*wanted.indices(len(self))) if isinstance(wanted, slice) else wanted
        mapped = self._mapped()
        copied = np.empty((len(rows), *mapped.shape[1:]), mapped.dtype)
        # A map's pages count as memory until it is let go, and so do the pages around them.
        for start in range(0, len(rows), MAPPED_ROWS):
            if start:
                mapped = self._mapped()
            some = slice(start, start + MAPPED_ROWS)
            copied[some] = mapped[rows[some]]
        return copied

    def _mapped(self) -> NDArray[Any]:
        mapped: NDArray[Any] = np.load(self.path, mmap_mode="r")
        return mapped


class RowWriter:
    def __init__(self, file: BinaryIO, dtype: DTypeLike) -> None:
        self._file, self._dtype = file, dtype
        self.rows = Rows(Path(file.name))  # to be read once the file is closed
        self.count = 0

    def append(self, row: NDArray[Any]) -> None:
        self._file.write(np.ascontiguousarray(row, self._dtype).data)
        self.count += 1


@contextmanager
def row_writer(path: Path, row_shape: tuple[int, ...], dtype: DTypeLike) -> Iterator[RowWriter]:
    """Write an .npy file row by row. Unlike a writable map, this reports a full disk."""

    def write_header(count: int) -> None:
        header = {
            "descr": np.dtype(dtype).str,
            "fortran_order": False,
            "shape": (count, *row_shape),
        }
        file.seek(0)
        np.lib.format.write_array_header_1_0(file, header)  # padded so that the count can grow

    with path.open("wb") as file:
        write_header(0)
        writer = RowWriter(file, dtype)
        yield writer
        write_header(writer.count)
