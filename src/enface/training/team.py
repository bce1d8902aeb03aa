"""The processes that `torchrun` starts for one run. Without it, a team has one member."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import torch
from torch import distributed, nn

from enface.errors import EnfaceError
from enface.progress import log

PATIENCE = timedelta(hours=2)  # for a member that is downloading, loading or validating


def size() -> int:
    return int(os.environ["WORLD_SIZE"]) if distributed.is_torchelastic_launched() else 1


def size_here() -> int:
    """The members on this machine."""
    return int(os.environ["LOCAL_WORLD_SIZE"]) if size() > 1 else 1


def rank() -> int:
    """The leader's is 0. It alone writes files and reports progress."""
    return int(os.environ["RANK"]) if size() > 1 else 0


def rank_here() -> int:
    return int(os.environ["LOCAL_RANK"]) if size() > 1 else 0


@contextmanager
def joined(device: torch.device) -> Iterator[None]:
    if size() == 1:
        yield
        return
    if device.type == "cuda":
        torch.cuda.set_device(device)
    backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
    distributed.init_process_group(backend, timeout=PATIENCE)
    level = log.level
    log.setLevel(logging.ERROR if rank() else level)
    try:
        yield
    finally:
        log.setLevel(level)
        distributed.destroy_process_group()


def led[Value](work: Callable[[], Value]) -> Value:
    """Only the leader does the work. Every member gets its result, or its `EnfaceError`."""
    if size() == 1:
        return work()
    outcome: list[Any] = [None]
    if rank() == 0:
        try:
            outcome = [work()]
        except EnfaceError as error:
            outcome = [error]
    distributed.broadcast_object_list(outcome)
    if isinstance(outcome[0], EnfaceError):
        raise outcome[0]
    result: Value = outcome[0]
    return result


def gathered[Value](value: Value) -> list[Value]:
    """Each member's value."""
    values = [value] * size()
    if size() > 1:
        distributed.all_gather_object(values, value)
    return values


@contextmanager
def together() -> Iterator[None]:
    """A block that members leave together: one's `EnfaceError` stops them all, with its reason."""
    own = None
    try:
        yield
    except EnfaceError as error:
        own = error
    for refusal in gathered(own):
        if refusal:
            raise refusal


def share_buffers(network: nn.Module) -> None:
    """Give all members the leader's batch statistics, which no gradient keeps alike."""
    if size() > 1:
        for buffer in network.buffers():
            shared = buffer.contiguous()
            distributed.broadcast(shared, 0)
            buffer.copy_(shared)
