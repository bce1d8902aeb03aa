"""The training loop of every recipe: learners work in rounds until the budget is spent."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Event
from typing import Any

import torch
from tqdm import tqdm

from enface.ahead import opencv_on_one_thread
from enface.progress import log, report
from enface.training import team
from enface.training.learner import Learner

# A crash loses one round at most. Rounds grow with the run, and where saving is slow.
ROUND_S = 20.0
ROUND_SHARE = 0.02
SAVING_SHARE = 0.03
MIN_ROUNDS = 4
MOST_THREADS = 4  # for each of several lanes, whose operations are too small for more


@dataclass(frozen=True)
class Budget:
    seconds: float = math.inf
    epochs: float = math.inf

    @property
    def is_timed(self) -> bool:
        return math.isfinite(self.seconds)

    def progress(self, learner: Learner, spent_s: float) -> float:
        return min(1, max(spent_s / self.seconds, learner.epochs / self.epochs))


def run(
    lanes: Sequence[Sequence[Learner]],
    budget: Budget,
    spent_s: float,
    after_round: Callable[[float], None],
) -> float:
    """Train from `spent_s` on, and give the seconds spent by the end.

    Learners validate after each round of a time budget, and after each epoch of the other kind.
    """
    began, stop = time.monotonic() - spent_s, Event()
    learners = [learner for lane in lanes for learner in lane]
    # Alone, each lane has a thread. In a team all take turns, in the same order everywhere.
    lanes = [learners] if team.size() > 1 else lanes

    def clock() -> float:
        return team.led(lambda: time.monotonic() - began)

    def progress(now_s: float) -> float:
        return min(budget.progress(learner, now_s) for learner in learners)

    def work(lane: Sequence[Learner], now_s: float, until_s: float) -> None:
        while now_s < until_s and not stop.is_set():
            if not (busy := [each for each in lane if each.epochs < budget.epochs]):
                break
            for learner in busy:
                epoch_ends = min(budget.epochs, math.floor(learner.epochs) + 1)
                learner.step(budget.progress(learner, now_s))
                if not budget.is_timed and learner.epochs >= epoch_ends:
                    learner.validate()
            now_s = clock()
            bar.update(progress(now_s) - bar.n)
            report("Training", progress(now_s))
        if budget.is_timed and not stop.is_set():
            for learner in lane:
                learner.validate()

    layout = "Training {percentage:3.0f}% |{bar}| {remaining} left{postfix}"
    hidden = True if team.rank() else None
    bar = tqdm(total=1, initial=progress(spent_s), bar_format=layout, leave=False, disable=hidden)
    with bar, _cores_shared(len(lanes)), ThreadPoolExecutor(len(lanes)) as pool:
        saving_s = 0.0
        try:
            while progress(spent_s) < 1:
                round_s = max(ROUND_S, ROUND_SHARE * spent_s, saving_s / SAVING_SHARE)
                until_s = min(budget.seconds, spent_s + min(round_s, budget.seconds / MIN_ROUNDS))
                jobs = [pool.submit(work, lane, spent_s, until_s) for lane in lanes[1:]]
                work(lanes[0], spent_s, until_s)  # on this thread, where Ctrl-C arrives
                for job in jobs:
                    job.result()
                spent_s = clock()
                after_round(spent_s)
                saving_s = clock() - spent_s
                _report(bar, learners, progress(spent_s), spent_s)
        finally:
            stop.set()
    for learner in learners:
        if math.isinf(learner.best_error):  # resumed within its first epoch, with no budget left
            learner.validate()
    return spent_s


def _report(bar: tqdm[Any], learners: Sequence[Learner], done: float, spent_s: float) -> None:
    errors = [
        f"{each.name} {each.best_error:.3f}" for each in learners if each.best_error < math.inf
    ]
    bar.set_postfix_str(", ".join(errors))
    if bar.disable:
        log.info(
            "Training: %.0f%%, %s left, validation error: %s",
            100 * done,
            tqdm.format_interval(spent_s * (1 / done - 1)),
            ", ".join(errors) or "after the first epoch",
        )


@contextmanager
def _cores_shared(count: int) -> Iterator[None]:
    """A core for each lane does more than all cores on one small operation at a time."""
    torch_threads = torch.get_num_threads()
    if count > 1:
        torch.set_num_threads(max(1, min(MOST_THREADS, torch_threads // count)))
    try:
        with opencv_on_one_thread():
            yield
    finally:
        torch.set_num_threads(torch_threads)
