"""The error that users see."""

from collections.abc import Collection


class EnfaceError(Exception):
    """A fault that the user can mend. The message is one line: the cause, then the cure."""


def check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:  # refuses NaN too
        raise EnfaceError(f"{name} is {value:g}; give a number from {low:g} to {high:g}")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise EnfaceError(f"{name} is {value!r}; choose from {', '.join(choices)}")
