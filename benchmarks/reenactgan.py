"""`fast` against a reduced *ReenactGAN*, and that paper's ablation."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from benchmarks.faces import blinks, driven, figures, frontal_avatar, frontal_take, speakers
from benchmarks.papers import frame_ms
from benchmarks.report import Figure, show
from benchmarks.sitting import REAL
from enface.avatar.manifest import read_avatar_manifest
from enface.take.stored import Take

REDUCED: dict[str, Any] = {"width": 16, "batch": 4, "perceptual_patches": 2}
SIZE = 128
STEPS = (1200, 1500, 700)  # in each stage
VALIDATIONS = 10  # in each stage
VARIANTS = {
    "none": "No transformer",
    "adversarial": "Adversarial",
    "shape": "Plus shape",
    "cycle": "Plus cycle",
}


def against_reenactgan(work: Path, data: Path) -> None:
    paths = {losses: work / "faces" / f"reenactgan-{losses}.avatar" for losses in VARIANTS}
    if not all(map(Path.exists, paths.values())):
        train_variants({name: frontal_take(work, data, name) for name in REAL}, paths)
    people = speakers(data)
    for name in REAL:
        fast = frontal_avatar(work, data, name)
        avatars = {"fast": fast} | {VARIANTS[losses]: path for losses, path in paths.items()}
        results = driven(list(avatars.values()), people, "--person", name)
        columns = {
            column: [
                *figures(results[path]),
                *blinks(results[path]),
                Figure("Training, minutes", read_avatar_manifest(path).training.minutes, 1),
                Figure(
                    "A frame, ms", frame_ms(path, people[0][0], None if path == fast else name), 1
                ),
            ]
            for column, path in avatars.items()
        }
        show(name, columns)


def train_variants(takes: Mapping[str, Path], paths: Mapping[str, Path]) -> None:
    """They share the first two stages, so only their transformers differ."""
    # Imported here, as they would count in the memory of every command that the benchmark starts.
    import torch

    from enface.training.loop import Budget
    from enface.training.recipe import Job
    from enface.training.reenactgan.recipe import ReenactGanRecipe
    from enface.training.settings import Losses, Settings

    people = {name: [Take.open(path)] for name, path in takes.items()}
    shared: dict[str, Any] = {}
    minutes = [0.0] * len(STEPS)
    for losses in reversed(get_args(Losses)):
        torch.manual_seed(0)
        settings = Settings(**REDUCED, transformer=losses)
        job = Job(people, SIZE, torch.device("cpu"), Budget(seconds=1), settings, consent=True)
        run = ReenactGanRecipe(job)
        for number, (stage, steps) in enumerate(zip(run.stages, STEPS, strict=False)):
            if stage.learners[0].name in shared:
                for learner in stage.learners:
                    learner.restore(shared[learner.name])
                continue
            began = time.process_time()
            run.begin(stage)
            for step in range(1, steps + 1):
                for learner in stage.learners:
                    learner.step(step / steps)
                    if step % (steps // VALIDATIONS) == 0:
                        learner.validate()
            minutes[number] = (time.process_time() - began) / 60  # of one core
            if stage is not run.stages[-1]:
                shared |= {learner.name: learner.state() for learner in stage.learners}
        run.avatar(round(sum(minutes[: len(run.stages)]), 2)).write(paths[losses])
        run.close()
