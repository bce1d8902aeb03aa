"""From takes to an avatar."""

import hashlib
import math
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from enface.avatar.avatar import Avatar
from enface.avatar.file import AvatarParts
from enface.avatar.manifest import MOST_PEOPLE, Conditioning
from enface.errors import EnfaceError, check_choice, check_range
from enface.manifests import check_size
from enface.outputs import PathLike, as_paths, staged, writing
from enface.progress import log
from enface.take.stored import Take
from enface.training import loop, team
from enface.training.devices import choose_device
from enface.training.loop import Budget
from enface.training.memory import check_disk
from enface.training.paper import EgocentricRecipe, Pix2PixRecipe
from enface.training.recipe import Job, Recipe
from enface.training.recipes.fast.recipe import FastRecipe
from enface.training.reenactgan.recipe import ReenactGanRecipe
from enface.training.settings import Losses, Settings, flag
from enface.training.workspace import Workspace, checkpoint_room

type Takes = PathLike | Sequence[PathLike]
RECIPES: dict[str, type[Recipe]] = {
    kind.name: kind for kind in (FastRecipe, EgocentricRecipe, Pix2PixRecipe, ReenactGanRecipe)
}
BUDGET_RANGE = (0.01, 10_000)  # minutes or epochs
EXPORT_S = 8.0
LONGEST_NAME = 100


def train(
    takes: Takes | Mapping[str, Takes],
    output: PathLike,
    *,
    recipe: str = "fast",
    minutes: float | None = None,
    epochs: float | None = None,
    size: int | None = None,
    device: str = "auto",
    force: bool = False,
    consent: bool = False,
    others: Takes = (),
    width: int | None = None,
    batch: int | None = None,
    frames: int | None = None,
    conditioning: Conditioning | None = None,
    keep_ego_background: bool = False,
    perceptual: PathLike | None = None,
    perceptual_patches: int | None = None,
    transformer: Losses | None = None,
    wflw: PathLike | None = None,
) -> Avatar:
    """Train an avatar on takes of one person, or resume the same run if it was cut short.

    `minutes` covers loading and saving too, unless those would leave under half of it to learn.
    `consent` confirms that each person shown has agreed to an avatar that any face can drive.
    The papers' recipes also take the keywords from `width` on, and several people's takes by name.
    """
    began, output = time.monotonic(), Path(output)
    check_choice("--recipe", recipe, RECIPES)
    kind = RECIPES[recipe]
    offered: dict[str, Any] = {
        "width": width,
        "batch": batch,
        "frames": frames,
        "conditioning": conditioning,
        "keep_ego_background": keep_ego_background or None,
        "perceptual": perceptual,
        "perceptual_patches": perceptual_patches,
        "transformer": transformer,
        "wflw": wflw,
    }
    options = {name: value for name, value in offered.items() if value is not None}
    if not isinstance(consent, bool):  # such as the text "no"
        raise EnfaceError(f"consent is {consent!r}; give True or False")
    asked = {"person": isinstance(takes, Mapping), "consent": consent, "others": others}
    _check_apply([*options, *(name for name, given in asked.items() if given)], kind)
    settings = Settings(**kind.defaults | options | kind.fixed)
    budget, chosen, people = _budget(kind, minutes, epochs), choose_device(device), _people(takes)
    size, strangers = _size_for(kind, people, size), [Take.open(path) for path in as_paths(others)]
    job = Job(people, size, chosen, budget, settings, output.parent, strangers, consent)
    kind.check(job)
    fingerprint = _fingerprint(kind, job)
    with team.joined(chosen), ExitStack() as stack:
        draft = team.led(lambda: stack.enter_context(staged(output, force)))
        workspace = stack.enter_context(closing(Workspace(output, fingerprint, force)))
        torch.manual_seed(0)
        try:
            with writing(output):
                output.parent.mkdir(parents=True, exist_ok=True)
                run = stack.enter_context(closing(kind(job)))
            with team.together():
                check_disk(checkpoint_room(run.learners), output.parent, "free some space")
            minutes = _learn(run, workspace, began)
            parts = team.led(lambda: _written(run.avatar(minutes), draft, output))
        except torch.OutOfMemoryError as error:
            raise EnfaceError(
                "the GPU ran out of memory; close other programs, or lower --size or any --batch"
            ) from error
        except KeyboardInterrupt as stop:
            stop.add_note("run the same command to resume")
            raise
    workspace.finish()
    return Avatar(output, parts)


def _written(parts: AvatarParts, draft: Path, output: Path) -> AvatarParts:
    """Read back, while the checkpoint is still there."""
    with writing(output):
        parts.write(draft)
    return AvatarParts.read(draft)


def _learn(run: Recipe, workspace: Workspace, began: float) -> float:
    """Gives the minutes that the run has taken."""
    budget = run.job.budget
    log.info(
        "Training on %s%s for %s; previews and logs go to %s",
        run.job.device.type.upper(),
        f" in {team.size()} processes" if team.size() > 1 else "",
        f"{budget.seconds / 60:g} min" if budget.is_timed else f"{budget.epochs:g} epochs",
        workspace.folder,
    )
    if spent_s := workspace.resume(run.learners):
        log.info("Resuming after %.0f s", spent_s)
    torch.manual_seed(team.rank() + team.size() * run.learners[0].steps)
    loading_s = team.led(lambda: time.monotonic() - began)
    learning = replace(
        budget, seconds=max(budget.seconds / 2, budget.seconds - EXPORT_S - loading_s)
    )
    spent_s = _through_stages(run, learning, spent_s, workspace)
    total_s = max(budget.seconds, spent_s) if budget.is_timed else loading_s + spent_s
    if any(math.isinf(learner.best_error) for learner in run.learners):
        raise EnfaceError("training diverged and has no usable weights; try other settings")
    return round(total_s / 60, 2)


def _through_stages(run: Recipe, budget: Budget, spent_s: float, workspace: Workspace) -> float:
    """Each stage has its share of a time, or all the epochs. Gives the seconds spent by the end."""
    begun = [any(learner.steps for learner in stage.learners) for stage in run.stages]
    start_s = 0.0

    def save(own_s: float) -> None:
        workspace.save(run.learners, start_s + own_s, run.preview)

    for number, stage in enumerate(run.stages):
        own = replace(budget, seconds=stage.share * budget.seconds)
        if not any(begun[number + 1 :]):  # a later one is built on this one as it stands
            run.begin(stage)
            done_s = max(0, spent_s - start_s) if begun[number] or not budget.is_timed else 0
            spent_s = start_s + loop.run(stage.lanes, own, done_s, save)
        start_s += own.seconds if budget.is_timed else 0
    return spent_s


def _check_apply(options: list[str], kind: type[Recipe]) -> None:
    for name in options:
        if name not in kind.options:
            takers = " and ".join(each.name for each in RECIPES.values() if name in each.options)
            raise EnfaceError(
                f"{flag(name)} does not apply to --recipe {kind.name}, {kind.lacks}; "
                f"leave it out, as it is for {takers}"
            )


def _budget(kind: type[Recipe], minutes: float | None, epochs: float | None) -> Budget:
    if minutes is not None and epochs is not None:
        raise EnfaceError("--minutes and --epochs are two budgets; give one of them")
    if minutes is not None:
        check_range("--minutes", minutes, *BUDGET_RANGE)
        return Budget(seconds=60 * minutes)
    if epochs is not None:
        check_range("--epochs", epochs, *BUDGET_RANGE)
        return Budget(epochs=epochs)
    return kind.default_budget


def _people(takes: Takes | Mapping[str, Takes]) -> dict[str, list[Take]]:
    if isinstance(takes, Mapping):
        if len(takes) > MOST_PEOPLE:
            raise EnfaceError(f"an avatar has room for {MOST_PEOPLE} people; give fewer --person")
        for name in takes:
            if not (0 < len(name) <= LONGEST_NAME and name.isprintable()):
                raise EnfaceError(
                    f"--person names {name!r}; give 1 to {LONGEST_NAME} printable characters"
                )
    named = takes if isinstance(takes, Mapping) else {"": takes}
    people = {name: [Take.open(path) for path in as_paths(own)] for name, own in named.items()}
    if not (people and all(people.values())):
        raise EnfaceError("there is no take to train on; make one with `enface prepare`")
    return people


def _size_for(kind: type[Recipe], people: dict[str, list[Take]], wanted: int | None) -> int:
    takes = [take for own in people.values() for take in own]
    smallest = min(takes, key=lambda take: take.manifest.size)
    held = smallest.manifest.size
    if wanted is None:
        fitting = (size for size in kind.sizes if size <= held or kind.enlarges)
        wanted = max(fitting, default=kind.sizes[0])
    check_size(wanted)
    if wanted not in kind.sizes:
        raise EnfaceError(
            f"--size is {wanted}, and the {kind.name} recipe's network draws only "
            f"{' or '.join(map(str, kind.sizes))} px; give one of those"
        )
    if wanted > held and not kind.enlarges:
        raise EnfaceError(
            f"{smallest.path} holds {held} px pictures; prepare it again with --size {wanted}"
        )
    return wanted


def _fingerprint(kind: type[Recipe], job: Job) -> str:
    # The two budgets validate on different frames, so their best errors do not compare.
    choices = (
        kind.name + kind.revision,
        job.size,
        job.settings.described(),
        job.budget.is_timed,
        list(job.people),
    )
    roles = [len(takes) for takes in job.people.values()]  # the rest are the others
    digest = hashlib.sha256(repr((choices, job.consent, roles)).encode())
    for path in filter(None, (job.settings.vgg_face, job.settings.wflw)):
        with Path(path).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    for takes in (*job.people.values(), job.others):
        for take in takes:
            digest.update(take.manifest.model_dump_json().encode() + take.poses.tobytes())
    return digest.hexdigest()
