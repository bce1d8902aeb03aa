"""Long work in a process of its own, which can neither slow the page nor crash it."""

import logging
import multiprocessing
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from threading import Lock, Thread
from typing import Any, Literal

from enface import progress
from enface.errors import EnfaceError
from enface.manifests import Record
from enface.studio.library import Kind

REPORT_EVERY_S = 0.2
SURE_AFTER_S = 2.0  # of the time left
PATIENCE_S = 10.0  # for a process that is told to stop
VANISHED = "the work was ended from outside, perhaps for lack of memory; close other programs"


class JobState(Record):
    kind: Kind  # of what it makes
    name: str
    doing: str = "Starting"
    share: float | None = None
    left_s: float | None = None  # of what it is doing
    outcome: Literal["done", "stopped", "failed"] | None = None
    trouble: str | None = None
    notes: tuple[str, ...] = ()


class Job:
    def __init__(self, kind: Kind, name: str, work: Callable[[], object]) -> None:
        """`work` must be fit to pickle."""
        self.state = JobState(kind=kind, name=name)
        context = multiprocessing.get_context("spawn")  # a fork would copy other threads' locks
        ours, theirs = context.Pipe(duplex=False)
        self._process = context.Process(target=_work, args=[work, theirs], daemon=True)
        self._process.start()
        theirs.close()
        self._is_stopping = False
        self._listener = Thread(target=self._listen, args=[ours], daemon=True)
        self._listener.start()

    @property
    def is_running(self) -> bool:
        return self.state.outcome is None

    def stop(self) -> None:
        self._is_stopping = True
        self._process.terminate()
        self._listener.join(PATIENCE_S)
        self._process.kill()
        self._listener.join()

    def _listen(self, pipe: Connection) -> None:
        ending = None
        with pipe, suppress(EOFError, OSError):
            while True:
                news = pipe.recv()
                if "outcome" in news:
                    ending = news
                else:
                    self.state = self.state.model_copy(update=news)
        self._process.join()  # only now are its files and its memory free
        if ending is None:
            is_stopped = self._is_stopping
            ending = {"outcome": "stopped"} if is_stopped else _failure(VANISHED)
        self.state = self.state.model_copy(update=ending)


class _Reporter(logging.Handler):
    """In the job's process. Once the studio is gone, a report raises and so ends the work."""

    def __init__(self, pipe: Connection) -> None:
        super().__init__(logging.WARNING)
        self._pipe, self._sending = pipe, Lock()
        self._notes: tuple[str, ...] = ()
        self._doing, self._told_s, self._first = "", 0.0, (0.0, 0.0)

    def send(self, **news: Any) -> None:
        with self._sending:
            self._pipe.send(news)

    def emit(self, record: logging.LogRecord) -> None:
        self._notes += (record.getMessage(),)
        self.send(notes=self._notes)

    def hear(self, doing: str, share: float | None) -> None:
        now_s = time.monotonic()
        if doing != self._doing:
            self._doing, self._first = doing, (now_s, share or 0)
        elif now_s - self._told_s < REPORT_EVERY_S:
            return
        self._told_s, (first_s, first), left_s = now_s, self._first, None
        if share and share > first and now_s - first_s > SURE_AFTER_S:
            left_s = (1 - share) * (now_s - first_s) / (share - first)
        self.send(doing=doing, share=share, left_s=left_s)


def _work(work: Callable[[], object], pipe: Connection) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # to tidy up, as for Ctrl-C
    reporter = _Reporter(pipe)
    progress.log.addHandler(reporter)
    progress.listeners.append(reporter.hear)
    try:
        work()
        ending = {"outcome": "done"}
    except KeyboardInterrupt:
        ending = {"outcome": "stopped"}
    except (EnfaceError, OSError) as error:
        ending = _failure(str(error))
    except Exception as error:
        reporter.send(**_failure(f"enface went wrong ({error!r}); the terminal has the details"))
        raise
    with suppress(OSError):
        reporter.send(**ending)


def _failure(trouble: str) -> dict[str, str]:
    return {"outcome": "failed", "trouble": trouble}
