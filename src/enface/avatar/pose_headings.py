"""What the headings of a pose file mean."""

import math
import re
from pathlib import Path
from typing import NamedTuple

from enface.errors import EnfaceError
from enface.face.pose import POSE_FIELDS

ANGLES, SHIFTS = POSE_FIELDS[:3], POSE_FIELDS[3:]
# The units that a heading may name, as in "Yaw (deg)" or "time_ms", and their worth in ours.
TIME_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "seconds"), 1.0),
    **dict.fromkeys(("ms", "millis", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nanoseconds"), 1e-9),
}
ANGLE_UNITS = {
    **dict.fromkeys(("deg", "degree", "degrees"), 1.0),
    **dict.fromkeys(("rad", "radian", "radians"), 180 / math.pi),
}
UNITS: dict[str, dict[str, float]] = {
    "time": TIME_UNITS,
    **dict.fromkeys(ANGLES, ANGLE_UNITS),
    **{field: {} for field in (*SHIFTS, "frame")},
}
OTHER_NAMES = dict.fromkeys(("t", "timestamp", "elapsed"), "time") | {"azimuth": "yaw"}
# Words that sensor apps put around a name, as in "motionYaw" or "Pitch angle in degrees".
FILLERS = {"angle", "attitude", "euler", "head", "in", "motion", "orientation", "rotation", "stamp"}


class Column(NamedTuple):
    place: int
    scale: float
    names_unit: bool


def words_of(heading: str) -> list[str]:
    spelt = heading.replace("°", " deg").replace("µ", "u").replace("μ", "u")
    return re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", spelt).lower())


def mentions(heading: str) -> set[str]:
    """The fields that it names anywhere."""
    return {OTHER_NAMES.get(word, word) for word in words_of(heading)} & UNITS.keys()


def field_of(heading: str) -> str | None:
    """The one that it heads, if its unit is known too."""
    name, unit = _name_and_unit(heading)
    field = OTHER_NAMES.get(name, name)
    return field if field in UNITS and (not unit or unit in UNITS[field]) else None


def is_unit(text: str) -> bool:
    return " ".join(words_of(text)) in TIME_UNITS | ANGLE_UNITS


def columns_of(headings: list[str], path: Path) -> dict[str, Column]:
    """By field. Other columns are ignored, unless a time or an angle would be lost with them."""
    offers: dict[str, list[tuple[tuple[bool, bool], Column]]] = {}
    for place, heading in enumerate(headings):
        if field := field_of(heading):
            name, unit = _name_and_unit(heading)
            # Beside "seconds_elapsed", a bare "time" is some clock's count.
            merit = field == "time" and bool(unit), name == field
            column = Column(place, UNITS[field].get(unit, 1), bool(unit))
            offers.setdefault(field, []).append((merit, column))
    columns = {}
    for field, offered in offers.items():
        *others, (merit, columns[field]) = sorted(offered)
        if others and others[-1][0] == merit and field != "frame":
            raise EnfaceError(f"{path} has two {field} columns; remove one")
    if ["w"] in map(words_of, headings):  # x and y are then a quaternion's
        columns = {field: column for field, column in columns.items() if field not in ("x", "y")}
    for heading in headings:
        for field in sorted(mentions(heading) & {"time", *ANGLES} - columns.keys()):
            examples = "time_s or time_ms" if field == "time" else f"{field}_deg or {field}_rad"
            raise EnfaceError(
                f"{path}: the column {heading[:40]!r} has an unknown unit or meaning; "
                f"head it {examples}, or remove it"
            )
    return columns


def _name_and_unit(heading: str) -> tuple[str, str]:
    # A row of units may repeat what a heading says.
    words = [word for word in dict.fromkeys(words_of(heading)) if word not in FILLERS]
    name, *rest = [word for word in words if word != "elapsed"] or words or [""]
    if name.endswith("seconds") and not rest:  # as in "seconds_elapsed"
        return "t", name
    return name, " ".join(rest)
