"""Overlapping the making of frames with their use. The libraries let go of Python's lock."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import repeat

import cv2

LEAD = 8  # frames
LANES = min(4, os.process_cpu_count() or 1)


def ahead[Item](items: Iterator[Item]) -> Generator[Item]:
    """`items`, made a few in advance by another thread."""
    for item in side_by_side(lambda _: next(items, None), repeat(None), lanes=1):
        if item is None:
            return
        yield item


def side_by_side[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], lanes: int = LANES, lead: int = LEAD
) -> Iterator[Result]:
    """`map` on other threads, whose errors are raised here. Only a few results wait in memory."""
    workers = ThreadPoolExecutor(lanes)
    try:
        yield from workers.map(work, items, buffersize=lead)
    finally:
        workers.shutdown(cancel_futures=True)


@contextmanager
def opencv_on_one_thread() -> Iterator[None]:
    """On pictures this small its further threads mostly spin, on cores that other work wants."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(before)
