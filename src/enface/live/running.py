"""Work that goes on in the background until it is stopped."""

from abc import ABC, abstractmethod
from contextlib import ExitStack, suppress
from threading import Event, Thread
from typing import Self

from enface.manifests import Record


class Shown(Record):
    """What a page says. Subclasses add figures for programs."""

    state: str
    is_well: bool
    figures: str = ""
    notes: list[str]
    buttons: dict[str, str]  # labels, by action


class Running(ABC):
    """Entering it starts the work. Leaving it stops it, and raises any error that ended it."""

    def __init__(self) -> None:
        self.addresses: dict[str, str] = {}  # of each output
        self._stopping, self._ended = Event(), Event()
        self._error: BaseException | None = None

    @abstractmethod
    def status(self) -> Shown: ...

    @abstractmethod
    def _open(self, stack: ExitStack) -> None: ...

    @abstractmethod
    def _run(self) -> None:
        """Until `_stopping` is set, at the latest."""

    def stop(self) -> None:
        self._stopping.set()

    def wait(self, timeout_s: float | None = None) -> bool:
        """Whether the work has ended."""
        return self._ended.wait(timeout_s)

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._open(stack)
            Thread(target=self._work, args=[stack.pop_all()], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        with suppress(KeyboardInterrupt):  # an impatient second Ctrl-C must not cut a file short
            self.wait()
        self.wait()
        if self._error:
            raise self._error

    def _work(self, opened: ExitStack) -> None:
        try:
            with opened:
                self._run()
        except BaseException as error:
            self._error = error
        finally:
            self._ended.set()
