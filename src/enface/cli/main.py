"""Hands-free video calls: a frontal video of you from a camera on your glasses."""

import argparse
import logging
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from enface.addresses import censored
from enface.cli import (
    demo,
    doctor,
    evaluate,
    info,
    live,
    prepare,
    record,
    render,
    simulate,
    studio,
    train,
)
from enface.errors import EnfaceError

COMMANDS = (studio, demo, simulate, record, prepare, train, render, live, evaluate, info, doctor)
FAILED, MISUSED, INTERRUPTED = 1, 2, 130


class Misuse(Exception):
    """The command line cannot be understood."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Misuse(f"{message}; see `{self.prog} --help`")


def main(words: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if words is None else words
    parser = Parser(prog="enface", description=__doc__)
    commands = parser.add_subparsers(metavar="COMMAND")
    for module in COMMANDS:
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    parser.set_defaults(run=lambda _: parser.print_help())

    log, notes = logging.getLogger("enface"), logging.StreamHandler()
    log.setLevel(logging.INFO)
    log.addHandler(notes)
    for ending in signal.Signals:  # tidy up as for Ctrl-C, unless started with `nohup`
        if ending.name in ("SIGTERM", "SIGHUP") and signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, signal.default_int_handler)
    try:
        arguments = parser.parse_args(words)
        arguments.run(arguments)
    except (Misuse, EnfaceError, OSError) as error:
        _say(" ".join(censored(str(error), words).splitlines()))
        return MISUSED if isinstance(error, Misuse) else FAILED
    except KeyboardInterrupt as stop:
        _say("; ".join(["stopped", *getattr(stop, "__notes__", ())]))
        return INTERRUPTED
    finally:
        log.removeHandler(notes)
    return 0


def _say(last_words: str) -> None:
    # One write: torchrun's processes share an unbuffered stream, where `print`'s pieces would mix.
    sys.stderr.write(f"enface: {last_words}\n")
