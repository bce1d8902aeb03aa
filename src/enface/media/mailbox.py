"""Handing things from one thread to another, which may be slower."""

from collections import deque
from threading import Condition


class Mailbox[Item]:
    """The sender never waits: when it is full, the oldest item gives way."""

    def __init__(self, room: int) -> None:
        self._items: deque[Item] = deque(maxlen=room)
        self._changed = Condition()
        self._is_closed = False
        self.dropped = 0

    def put(self, item: Item) -> None:
        with self._changed:
            self.dropped += len(self._items) == self._items.maxlen
            self._items.append(item)
            self._changed.notify()

    def take(self, timeout_s: float | None = None) -> Item | None:
        """None if nothing comes in time, or if it is closed and empty."""
        with self._changed:
            self._changed.wait_for(lambda: self._items or self._is_closed, timeout_s)
            return self._items.popleft() if self._items else None

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
