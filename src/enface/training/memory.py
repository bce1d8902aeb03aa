"""Room for a run, checked before it starts."""

import ctypes
import platform
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
import torch

from enface.errors import EnfaceError
from enface.training import team
from enface.training.devices import perceptual_pictures

BASE_BYTES = 0.8e9  # for the libraries
# These err high: for `egocentric` in bfloat16 they give 5.6 GB, and a CPU run needs 3.2.
WORKING_WEIGHT_BYTES = 20  # the weight, its gradient, Adam's two, and a quicker copy
HELD_WEIGHT_BYTES = 28  # the best weight, and copies while saving
PERCEPTUAL_BYTES = 150_000_000  # for each picture
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")  # psutil sees the whole machine
M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # from malloc.h


def check_memory(held: float, working: float, device: torch.device, cure: str) -> None:
    """In bytes for each member of the team: `held` by the host, and `working` by the device."""
    if device.type == "cuda":
        _check(BASE_BYTES + working, torch.cuda.mem_get_info(device)[0], "GPU memory", cure)
        working = 0
    _check((BASE_BYTES + held + working) * team.size_here(), _free_memory(), "memory", cure)


def check_training_memory(
    weights: int, activations: float, has_vgg: bool, device: torch.device
) -> None:
    """For a paper's networks, with so many `weights`, and `activations` in bytes."""
    perceptual = has_vgg * PERCEPTUAL_BYTES * perceptual_pictures(device)
    working = activations + WORKING_WEIGHT_BYTES * weights + perceptual
    check_memory(HELD_WEIGHT_BYTES * weights, working, device, "lower --batch, --width or --size")


def check_disk(needed: float, folder: Path, cure: str) -> None:
    _check(needed, shutil.disk_usage(folder).free, "disk beside its output", cure)


def _check(needed: float, free: float, kind: str, cure: str) -> None:
    if needed > free:
        raise EnfaceError(
            f"this run needs about {needed / 1e9:.1f} GB of {kind} and {free / 1e9:.1f} GB "
            f"are free; {cure}"
        )


@contextmanager
def reusing_memory() -> Iterator[None]:
    """glibc maps each large tensor afresh, and faulting its pages in takes 40% of a step."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(M_MMAP_MAX, 0)
    libc.mallopt(M_TRIM_THRESHOLD, -1)
    try:
        yield
    finally:
        libc.mallopt(M_MMAP_MAX, 65536)
        libc.mallopt(M_TRIM_THRESHOLD, 64 * 2**20)  # as far as glibc raises it by itself
        libc.malloc_trim(0)


def _free_memory() -> int:
    """With what this process already holds."""
    free: int = psutil.virtual_memory().available + psutil.Process().memory_info().rss
    limit = CONTAINER_LIMIT.read_text().strip() if CONTAINER_LIMIT.exists() else ""
    return min(free, int(limit)) if limit.isdigit() else free
