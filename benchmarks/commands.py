"""Running `enface` as a user does, with its time and memory."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass

MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Run:
    output: str
    seconds: float  # start-up included
    peak_mb: float


def enface(*words: object) -> Run:
    """The caller must be small: a child's peak memory starts from its parent's size."""
    command = [sys.executable, "-m", "enface", *map(str, words)]
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"enface {words[0]} failed")
    return Run(output, time.perf_counter() - began, usage.ru_maxrss * MAXRSS_BYTES / 1e6)
