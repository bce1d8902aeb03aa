"""The largest video that is read."""

from pathlib import Path

from enface.errors import EnfaceError

MOST_SIDE_PX = 8192
MOST_HOURS = 12


def check_resolution(path: Path, size: tuple[int, int]) -> None:
    if max(size) > MOST_SIDE_PX:
        raise EnfaceError(
            f"{path} is {size[0]}x{size[1]}, over the limit of {MOST_SIDE_PX} px a side; shrink it"
        )


def check_length(path: Path, length_s: float) -> None:
    if length_s > MOST_HOURS * 3600:
        raise EnfaceError(f"{path} is longer than the limit of {MOST_HOURS} hours; cut it shorter")
