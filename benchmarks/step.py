"""`Animator.step` against a paper's networks alone, turn by turn in one process."""

import math
import time
from collections.abc import Callable
from itertools import count, cycle, islice
from pathlib import Path
from statistics import fmean, median
from typing import Any

import cv2
import numpy as np

from benchmarks.report import Figure
from enface.avatar.avatar import Avatar
from enface.avatar.driving import Status
from enface.avatar.manifest import WINDOW
from enface.media.reading import Video

TURNS, PAPER_RUNS, STEPS = 10, 5, 100  # runs and steps in each turn
PAPER_THREADS = 2
CAMERA_SIZE, SIZE = (640, 480), 256


def step_speed(avatar_path: Path, video: Path, driver: str = "ego", **options: Any) -> list[Figure]:
    """`options` are the animator's."""
    cv2.setNumThreads(1)  # the animator's networks use one thread too
    avatar = Avatar.load(avatar_path)
    animator, papers = avatar.animator(driver=driver, **options), _papers_networks(driver)
    tick = count()
    frames = cycle(list(islice(Video.open(video).frames(CAMERA_SIZE), 250)))

    def step() -> None:
        animator.step(next(frames).rgb, next(tick) / avatar.manifest.motion_rate)
        assert animator.status is Status.LIVE

    theirs, ours = [], []
    for _ in range(TURNS):
        theirs += times_ms(papers, PAPER_RUNS)
        ours += times_ms(step, STEPS)
    return [
        Figure(f"The paper's networks on {PAPER_THREADS} threads, ms", median(theirs), 1),
        Figure("`Animator.step` on 1 thread, ms", median(ours)),
        Figure("Its mean, ms", fmean(ours)),
        Figure("Its slowest 1 in 100, ms", float(np.quantile(ours, 0.99))),
        Figure(
            "Times faster",
            median(theirs) / max(median(ours), fmean(ours)),
            0,
            20 * SIZE / min(animator.size) if max(animator.size) <= 512 else -math.inf,
        ),
    ]


def _papers_networks(driver: str) -> Callable[[], object]:
    """At full size, with random weights, which cost the same time as trained ones."""
    # Imported here, as they would count in the memory of every command that the benchmark starts.
    import onnxruntime
    import torch

    from enface.networks.boundary_decoder import BoundaryDecoder
    from enface.networks.boundary_transformer import BoundaryTransformer
    from enface.networks.hourglass import BoundaryEncoder
    from enface.networks.unet import UNet
    from enface.training.export import to_onnx

    network: torch.nn.Module
    if driver == "ego":
        network, given = UNet(), torch.rand(1, 6 * WINDOW, SIZE, SIZE)
    else:
        network = torch.nn.Sequential(BoundaryEncoder(), BoundaryTransformer(), BoundaryDecoder())
        for weights in network.parameters():  # so that no layer is all zeros
            torch.nn.init.normal_(weights, 0, 0.02)
        given = torch.randint(256, (1, SIZE, SIZE, 3), dtype=torch.uint8)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = PAPER_THREADS
    session = onnxruntime.InferenceSession(to_onnx(network.eval(), given=given), options)
    return lambda: session.run(None, {"given": given.numpy()})


def times_ms(work: Callable[[], object], run_count: int) -> list[float]:
    taken_ms = []
    for _ in range(run_count):
        began = time.perf_counter()
        work()
        taken_ms.append(1000 * (time.perf_counter() - began))
    return taken_ms
