"""Head poses from a table, as a spreadsheet, a sensor app or a script saves it."""

import csv
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise, zip_longest
from pathlib import Path

import numpy as np

from enface.arrays import Booleans, Floats
from enface.avatar.pose_headings import (
    ANGLES,
    SHIFTS,
    Column,
    columns_of,
    field_of,
    is_unit,
    mentions,
)
from enface.avatar.pose_numbers import (
    count_in,
    decimal_marks,
    is_clock,
    number_in,
    seconds_on_clock,
)
from enface.errors import EnfaceError
from enface.face.pose import POSE_FIELDS

SEPARATORS = "\t;|,"
TITLE_LINES = 100
MOST_BYTES, MOST_LINES, LONGEST_LINE = 100_000_000, 1_000_000, 20_000
LARGEST_NUMBER = 1e20  # a clock that counts nanoseconds stays below it
WIDEST_SHIFT = 2.0  # the picture's side
# So many rows are a sensor's log, whose values show when a unit that is not named is not ours.
LOG_ROWS, LONGEST_STEP_S = 20, 4.0
LATEST_S = 1e11  # far past today, in seconds since 1970


@dataclass(frozen=True)
class PoseFile:
    times_s: Floats | None  # from 0; without them, there is a row for each frame
    poses: Floats  # (6, N): NaN for a shift or zoom that the file leaves out

    def at(self, time_s: float, frame: int) -> Floats:
        """Between rows the pose glides, and after the last it stays."""
        if self.times_s is None:
            return self.poses[:, min(frame, self.poses.shape[1] - 1)]
        return np.array([np.interp(time_s, self.times_s, values) for values in self.poses])


@dataclass(frozen=True)
class Table:
    path: Path
    columns: dict[str, Column]  # these two are by field
    cells: dict[str, list[str]]
    lines: list[int]  # of the rows, counted from 1
    is_for_us: bool  # headed as the manual shows, so its units are the manual's

    def numbers(self, field: str, read: Callable[[str], float] = number_in) -> Floats:
        values = np.fromiter(map(read, self.cells[field]), float)
        cure = "give a plain number, such as 1200.5, or remove the row"
        self.refuse(~(np.abs(values) < LARGEST_NUMBER), field, cure)
        return values

    def refuse(self, wrong: Booleans, field: str, cure: str) -> None:
        """If any row is `wrong`, name the first."""
        if wrong.any():
            row = int(wrong.argmax())
            cell = self.cells[field][row][:30]
            raise EnfaceError(f"{self.path}, line {self.lines[row]}: {field} is {cell!r}; {cure}")


def read_pose_file(path: Path) -> PoseFile:
    table = _read_table(path)
    times_s = _times_s(table) if "time" in table.columns else None
    if times_s is None and "frame" in table.columns:
        frames = table.numbers("frame")
        cure = "give a row for each frame, in order, or add a time_s column"
        table.refuse(np.diff(frames, prepend=frames[0] - 1) != 1, "frame", cure)
    poses = np.full((len(POSE_FIELDS), len(table.lines)), np.nan)
    poses[:3] = _angles_deg(table)
    for index, field in enumerate(SHIFTS, 3):
        if field in table.columns:
            poses[index] = table.numbers(field)
            cure = f"give {-WIDEST_SHIFT:g} to {WIDEST_SHIFT:g}, not pixels or centimetres"
            table.refuse(
                np.abs(poses[index]) > WIDEST_SHIFT, field, f"{cure}, or remove the column"
            )
    return PoseFile(times_s, poses)


def _times_s(table: Table) -> Floats:
    column, cells = table.columns["time"], table.cells["time"]
    if is_clock(cells[0]):
        times_s = table.numbers("time", seconds_on_clock)
    else:
        others = chain.from_iterable(own for field, own in table.cells.items() if field != "time")
        read = partial(count_in, marks=decimal_marks(cells, others))
        times_s = column.scale * table.numbers("time", read)
        is_sparse = len(cells) >= LOG_ROWS and np.median(np.diff(times_s)) >= LONGEST_STEP_S
        if not column.names_unit and (is_sparse or times_s[0] > LATEST_S):
            raise EnfaceError(
                f"{table.path}: the times name no unit, and do not look like seconds; "
                "head their column time_s, time_ms, time_us or time_ns"
            )
    cure = "the time goes backwards, so sort the rows by time"
    table.refuse(np.diff(times_s, prepend=times_s[0]) < 0, "time", cure)
    if len(cells) > 1 and times_s[0] == times_s[-1]:  # as when a spreadsheet shows 1.7E+12
        raise EnfaceError(f"{table.path}: every row has the same time; save it with all its digits")
    return np.asarray(times_s - times_s[0])


def _angles_deg(table: Table) -> Floats:
    """(3, N)."""
    given = [field for field in ANGLES if field in table.columns]
    angles = np.zeros((3, len(table.lines)))
    for field in given:
        angles[ANGLES.index(field)] = table.columns[field].scale * table.numbers(field)
    bare = [field for field in given if not table.columns[field].names_unit]
    units = {table.columns[field].scale for field in given if field not in bare}
    is_slight = len(table.lines) >= LOG_ROWS and 0 < np.abs(angles).max() <= 2 * math.pi
    if bare and (units - {1} or (is_slight and not units and not table.is_for_us)):
        raise EnfaceError(
            f"{table.path}: the {bare[0]} column names no unit, and may be in radians; "
            f"head each angle like {bare[0]}_rad or {bare[0]}_deg"
        )
    # Sensors count from 0 to 360 as often as from -180 to 180.
    return np.asarray(angles - 360 * np.round(angles / 360))


def _read_table(path: Path) -> Table:
    lines = _read_lines(path)
    start, separator = _find_heading(lines, path)
    if separator == " ":  # "# Time (s) yaw" is two headings
        lines[start] = re.sub(r"\s+(?=[(\[])", "", lines[start].strip("#% "))
    rows = _rows(lines, start, separator, path)
    _, headings = next(rows)
    first = next(rows, None)
    if first and any(map(is_unit, first[1])) and all(math.isnan(number_in(c)) for c in first[1]):
        units = (cell if is_unit(cell) else "" for cell in first[1])
        headings = [" ".join(pair) for pair in zip_longest(headings, units, fillvalue="")]
        first = next(rows, None)
    if first is None:
        raise EnfaceError(f"{path} has no poses under its heading; add a row of numbers")
    columns = columns_of(headings, path)
    is_for_us = "time_s" in (heading.strip().lower() for heading in headings)
    table = Table(path, columns, {field: [] for field in columns}, [], is_for_us)
    for line, row in chain([first], rows):
        if "".join(row[len(headings) :]).strip():
            raise EnfaceError(
                f"{path}, line {line} has more values than there are headings; "
                "with decimal commas, separate the columns by semicolons"
            )
        if separator == " " and len(row) < len(headings):  # nothing shows which one is left out
            raise EnfaceError(
                f"{path}, line {line} has fewer values than there are headings; "
                "separate the columns by commas"
            )
        table.lines.append(line)
        for field, (place, *_) in columns.items():
            table.cells[field].append(row[place].strip() if place < len(row) else "")
    return table


def _read_lines(path: Path) -> list[str]:
    if not path.is_file():
        raise EnfaceError(f"there is no pose file {path}; give natural, still or a CSV file")
    if path.stat().st_size > MOST_BYTES:
        raise EnfaceError(f"{path} is over {MOST_BYTES // 10**6} MB; give a shorter pose file")
    try:
        text = path.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise EnfaceError(f"cannot read {path}: {error.strerror}") from error
    if text.count("\n") > MOST_LINES:
        raise EnfaceError(f"{path} has over {MOST_LINES:,} lines; give a shorter pose file")
    lines = text.split("\n")
    if max(map(len, lines)) > LONGEST_LINE:
        raise EnfaceError(
            f"{path} has a line of over {LONGEST_LINE:,} characters; "
            "give a CSV file with a row for each pose"
        )
    return lines


def _find_heading(lines: list[str], path: Path) -> tuple[int, str]:
    """The place and separator of the line of words with the most known columns, an angle included.

    Of equals, it is the last above any numbers: a title may list the columns, and so may a footer.
    """
    found, most, has_rows = None, 0, False
    top = [(index, line) for index, line in enumerate(lines[:TITLE_LINES]) if line.strip()]
    for (index, line), (_, below) in pairwise([*top, (0, "")]):
        # Spaces separate only where nothing else does, and not the words of a lone heading.
        otherwise = " " if len(below.split()) > 1 else ";"
        marks = [mark for mark in SEPARATORS if mark in line] or [otherwise]
        separator = max(marks, key=partial(_known_columns, line))
        known = _known_columns(line, separator)
        if any(math.isfinite(number_in(cell.strip('" '))) for cell in line.split(separator)):
            has_rows = True
        elif mentions(line).intersection(ANGLES) and known >= most + has_rows:
            found, most, has_rows = (index, separator), known, False
    if found is None:
        raise EnfaceError(
            f"{path} has no column headed yaw, pitch or roll; "
            "save it as UTF-8 CSV with a first row such as time_s,yaw,pitch,roll"
        )
    return found


def _known_columns(line: str, separator: str) -> int:
    """One that is understood counts twice."""
    return sum(bool(mentions(cell)) + bool(field_of(cell)) for cell in line.split(separator))


def _rows(
    lines: list[str], start: int, separator: str, path: Path
) -> Iterator[tuple[int, list[str]]]:
    """Those that are not blank, each with its line."""
    trimmed = (line.strip(" ") for line in lines[start:])
    # Strict, or a quote that is never closed would swallow the rest of the file.
    reader = csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for row in reader:
            if "".join(row).strip():
                yield line, row
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise EnfaceError(f"{path}, line {line}: {error}; check its quotation marks") from error
