"""Cameras' addresses, as they may be printed."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

_URL = re.compile(r"(?P<scheme>[a-z][a-z0-9+]+):/+(?P<rest>.*)", re.IGNORECASE | re.DOTALL)
_HOST = re.compile(r"(?:[^/?#]*@)?(?P<host>(?:\[[^]]*]|[\w.-]*)(?::\d+)?)(?:[/?#][^@]*)?")
_BARE = re.compile(r"(?![A-Za-z]:[/\\]).*(:.*@|[?/].*=).*", re.DOTALL)
HIDDEN = "(address hidden)"


def without_secrets(text: str) -> str:
    """A URL's scheme and host alone: cameras take passwords in the path and the query too."""
    if url := _URL.search(text):
        # An unescaped password can hold any character, and then the host is in doubt.
        place = _HOST.fullmatch(url["rest"])
        return f"{url['scheme']}://{place['host'] if place else HIDDEN}"
    return HIDDEN if _BARE.fullmatch(text) else text


def censored(message: str, words: Iterable[str]) -> str:
    """Without the secrets in the `words` of a command, even those given in the wrong place."""
    for word in sorted(words, key=len, reverse=True):
        value = word.partition("=")[2] if word.startswith("-") else word
        if (safe := without_secrets(value)) != value and not os.path.lexists(value):
            for spelling in (value, repr(value)[1:-1], str(Path(value))):
                message = message.replace(spelling, safe)
    return message
