"""The names that users type, as file names that are safe on every system."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import count
from urllib.parse import unquote

from enface.errors import EnfaceError

LONGEST = 60  # characters
LONGEST_BYTES = 220  # of a file name's 255, which must also hold its endings
_UNSAFE = re.compile(
    r"""[/\\:*?"<>|%] | ^\. | \.$
    | ^(?=(con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³])\ *(\.|$)).  # Windows' devices""",
    re.VERBOSE | re.IGNORECASE,
)


def stem_of(name: str) -> str:
    return _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", name)


def name_of(stem: str) -> str:
    """A file that a command wrote may have any name, and then that is its own."""
    name = unquote(stem)
    return name if stem_of(name) == stem else stem


def checked(typed: str, taken: Iterable[str]) -> str:
    name = _tidied(typed)
    if not name or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise EnfaceError("that is no name; type some letters")
    if not _fits(name):
        raise EnfaceError(f"that name is too long; keep it to {LONGEST} letters or fewer")
    if _folded(name) in map(_folded, taken):
        raise EnfaceError(f"“{name}” is taken; choose another name")
    return name


def fresh(wish: str, taken: Iterable[str]) -> str:
    """`wish` made fit, with a number if need be."""
    base = _tidied("".join(letter if letter.isprintable() else " " for letter in wish)) or "Unnamed"
    while not _fits(f"{base} 9999"):
        base = base[:-1].rstrip()
    known = set(map(_folded, taken))
    names = (base if number == 1 else f"{base} {number}" for number in count(1))
    return next(name for name in names if _folded(name) not in known)


def _tidied(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def _fits(name: str) -> bool:
    return len(name) <= LONGEST and len(stem_of(name).encode()) <= LONGEST_BYTES


def _folded(name: str) -> str:
    """Many disks tell no difference between such names."""
    return _tidied(name).casefold()
