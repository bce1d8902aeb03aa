"""Progress and notes, on standard error."""

import logging
from collections.abc import Callable, Iterable, Iterator

from tqdm import tqdm

log = logging.getLogger("enface")
# For a process that shows its progress elsewhere too. They are called often, from any thread.
listeners: list[Callable[[str, float | None], None]] = []


def report(doing: str, share: float | None = None) -> None:
    """`share` is how much of it is done, if that is known."""
    for listener in listeners:
        listener(doing, share)


def counted[Item](items: Iterable[Item], doing: str, total: int | None = None) -> Iterator[Item]:
    """`items`, with a bar of frames while standard error is a terminal."""
    bar = tqdm(items, doing, total, leave=False, unit=" frames", disable=None)
    for done, item in enumerate(bar):
        report(doing, min(1, done / total) if total else None)
        yield item
