"""The numbers of a pose file, as different countries and programs write them."""

import math
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import chain, filterfalse

CLOCK = re.compile(r"(?:(\d{1,2}):)?(\d{1,2}):(\d\d(?:[.,]\d+)?)")
DATED = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d.*")
# Its one mark could be a decimal one, or set off thousands.
TWO_WAYS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
GROUPED = {
    ".": re.compile(r"[1-9]\d{0,2}(?:[,'\u2019\s]\d{3})+(?:\.\d*)?"),
    ",": re.compile(r"[1-9]\d{0,2}(?:[.'\u2019\s]\d{3})+(?:,\d*)?"),
}


def decimal_marks(times: Iterable[str], others: Iterable[str]) -> set[str]:
    """Those that the cells prove. Only a time reaches the thousands."""
    cells = chain(filterfalse(TWO_WAYS.fullmatch, times), others)
    return {
        max(".,", key=cell.rfind) for cell in cells if cell.count(".") == 1 or cell.count(",") == 1
    }


def number_in(cell: str) -> float:
    """NaN if there is none."""
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-").replace("_", "?"))
    except ValueError:
        return math.nan


def count_in(cell: str, marks: set[str]) -> float:
    """A number whose thousands may be set off. NaN if there is none, or if it reads two ways."""
    if len(marks) == 1 and GROUPED[mark := min(marks)].fullmatch(cell):
        return number_in(re.sub(rf"[^\d{mark}]", "", cell))
    if TWO_WAYS.fullmatch(cell) and (len(marks) > 1 or ("," in cell and not marks)):
        return math.nan
    return number_in(cell)


def is_clock(cell: str) -> bool:
    return bool(CLOCK.fullmatch(cell) or DATED.fullmatch(cell))


def seconds_on_clock(cell: str) -> float:
    """Of `12:30:05.5`, `30:05.5` or `2030-01-31T12:30:05.5`. NaN for anything else."""
    if clock := CLOCK.fullmatch(cell):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + number_in(clock[3])
    try:
        moment = datetime.fromisoformat(cell)
    except ValueError:
        return math.nan
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
