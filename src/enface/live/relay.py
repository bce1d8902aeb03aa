"""An output on a thread of its own, so that a slow or failing one holds nothing back."""

from contextlib import AbstractContextManager, ExitStack
from threading import Thread
from typing import Self

import av

from enface.arrays import Picture
from enface.media.mailbox import Mailbox
from enface.media.writing import Sink
from enface.progress import log


class Relay:
    def __init__(self, name: str, opening: AbstractContextManager[Sink], backlog: int) -> None:
        self.name = name
        self.failure: str | None = None
        self._opening, self._opened = opening, ExitStack()
        self._pictures = Mailbox[tuple[Picture, float]](backlog)

    def __enter__(self) -> Self:
        sink = self._opened.enter_context(self._opening)
        self._thread = Thread(target=self._pass_on, args=[sink], name=self.name, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._pictures.close()
        self._thread.join()

    @property
    def dropped(self) -> int:
        return self._pictures.dropped

    def write(self, picture: Picture, time_s: float) -> None:
        if not self.failure:
            self._pictures.put((picture, time_s))

    def _pass_on(self, sink: Sink) -> None:
        try:
            with self._opened:
                while item := self._pictures.take():
                    sink.write(*item)
        except (OSError, RuntimeError, av.FFmpegError) as error:
            self.failure = f"{self.name} has stopped ({getattr(error, 'strerror', None) or error})"
            log.warning("%s", self.failure)
