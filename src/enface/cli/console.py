"""The terminal's part in work that runs until it is stopped."""

import math
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from threading import Thread
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from enface.live.running import Running

POLL_S = 0.1
BOUNCE_S = 1.0  # Enter pressed twice must not stop what it has just started
FIGURES_EVERY_S = 5.0  # where standard error is not a terminal


def is_attended() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def attend(work: Running, on_enter: Callable[[], None] | None, seconds: float = math.inf) -> None:
    """Show its addresses and then its status, until it ends or Ctrl-C is pressed."""
    from tqdm import tqdm

    for name, address in work.addresses.items():
        print(f"{name:11}{address}", flush=True)
    if on_enter and is_attended():
        Thread(target=_listen, args=[on_enter], daemon=True).start()
    began_s = printed_s = time.monotonic()
    said: list[str] = []
    line = tqdm(bar_format="{desc}", disable=None, leave=False, dynamic_ncols=True)
    with suppress(KeyboardInterrupt), line:
        while not work.wait(POLL_S) and time.monotonic() - began_s < seconds:
            status = work.status()
            facts = [status.state, *status.notes]
            news = [fact for fact in facts if fact not in said]
            if not news and len(facts) < len(said):  # a trouble has passed
                news = [f"{status.state}; no longer so: {', '.join(set(said) - set(facts))}"]
            said = facts
            if not line.disable:
                line.set_description_str(status.figures)
            elif status.figures and time.monotonic() - printed_s > FIGURES_EVERY_S:
                news, printed_s = [*news, status.figures], time.monotonic()
            for fact in news:
                with suppress(OSError):  # a closed terminal must not end a call
                    line.write(fact, sys.stderr)
    with suppress(OSError):
        print(work.status().figures, file=sys.stderr)


def _listen(on_enter: Callable[[], None]) -> None:
    # Unbuffered, as a daemon thread must not hold the buffer's lock while Python exits.
    with suppress(OSError), open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as keys:
        pressed_s = -math.inf
        for _ in keys:
            if time.monotonic() - pressed_s > BOUNCE_S:
                pressed_s = time.monotonic()
                on_enter()
