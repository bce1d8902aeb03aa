"""`fast` against the paper's recipe and its baseline, and the paper's ablations."""

import json
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.commands import enface
from benchmarks.report import Figure, show
from benchmarks.sitting import Sitting
from benchmarks.step import times_ms
from enface.avatar.avatar import Avatar
from enface.avatar.manifest import read_avatar_manifest
from enface.media.reading import Video

# Learning then has four times `fast`'s five minutes, with loading and saving on top.
LONGER = ("--minutes", 20.75)
# docs/benchmarks.md says how the rest was chosen.
CONTENDERS: dict[str, tuple[object, ...]] = {
    "fast": (),
    "egocentric": (*LONGER, "--width", 32, "--batch", 1, "--perceptual", "none"),
    "pix2pix": (*LONGER, "--batch", 4),
}
PIX2PIX_WIDTHS = {"grid-s1/main": 16, "synthetic 2": 32}
SHORT_RUN = ("--recipe", "egocentric", "--size", 128, "--width", 16, "--batch", 1)
SHORT_STEPS = 2500
NO_PERCEPTUAL = ("--perceptual", "none")
ABLATIONS: dict[str, tuple[object, ...]] = {
    "Reference": NO_PERCEPTUAL,
    "No pose conditioning": (*NO_PERCEPTUAL, "--conditioning", "none"),
    "Landmarks": (*NO_PERCEPTUAL, "--conditioning", "landmarks"),
    "Contours": (*NO_PERCEPTUAL, "--conditioning", "contours"),
    "Ego background kept": (*NO_PERCEPTUAL, "--keep-ego-background"),
    "With the perceptual loss": ("--perceptual-patches", 6),
    "5,000 frames": (*NO_PERCEPTUAL, "--frames", 5000),
    "2,500 frames": (*NO_PERCEPTUAL, "--frames", 2500),
}
TIMED_FRAMES = 200


def comparison(name: str, sitting: Sitting) -> bool:
    widths = {"pix2pix": ("--width", PIX2PIX_WIDTHS[name])}
    avatars = {
        recipe: _trained(sitting, recipe, "--recipe", recipe, *options, *widths.get(recipe, ()))
        for recipe, options in CONTENDERS.items()
    }
    scores = _scores(sitting, avatars, "recipes.html")
    errors = {recipe: each["error"]["mean"] for recipe, each in scores.items()}
    columns = {}
    for recipe, path in avatars.items():
        training = read_avatar_manifest(path).training
        columns[recipe] = [
            *_quality(scores[recipe]),
            Figure("Less error than pix2pix, %", 100 * (1 - errors[recipe] / errors["pix2pix"]), 0),
            Figure("Training, minutes", training.minutes, 1),
            Figure("Epochs", min(training.epochs.values()), 1),
            Figure("A frame, ms", frame_ms(path, sitting.footage / "ego.mp4"), 1),
        ]
    show(name, columns)
    ratio = errors["fast"] / min(errors["egocentric"], errors["pix2pix"])
    return show(name, {"fast": [Figure("Error ÷ the better other recipe's", ratio, highest=1)]})


def ablations(sitting: Sitting) -> bool:
    """On a take with the paper's split. Every run has the same number of steps."""
    avatars = {}
    for number, (name, options) in enumerate(ABLATIONS.items()):
        frames = options[-1] if "--frames" in options else 7500
        epochs = SHORT_STEPS / int(str(frames))
        avatars[name] = _trained(
            sitting, f"ablation-{number}", *SHORT_RUN, "--epochs", epochs, *options
        )
    scores = _scores(sitting, avatars, "ablations.html")
    return show("Ablations", {name: _quality(scores[name]) for name in avatars}, across=True)


def _trained(sitting: Sitting, name: str, *options: object) -> Path:
    """An avatar that is there already is kept, as all of them take hours."""
    path = sitting.folder / f"{name}.avatar"
    if not path.exists():
        enface("train", sitting.ready_take, *options, "-o", path)
    return path


def _scores(sitting: Sitting, avatars: dict[str, Path], report: str) -> dict[str, Any]:
    options = ("--take", sitting.ready_take, "--json", "--report", sitting.folder / report)
    scores = json.loads(enface("evaluate", *avatars.values(), *options, "--force").output)
    return {name: scores["avatars"][str(path)] for name, path in avatars.items()}


def _quality(scores: Any) -> list[Figure]:
    return [
        Figure("Error", scores["error"]["mean"]),
        Figure("Its std", scores["error"]["std"]),
        Figure("Face error", scores["face_error"]["mean"]),
        Figure("Mouth", scores["mouth"]["correlation"], 3),
        Figure("Left eye", scores["left_eye"]["correlation"], 3),
        Figure("Right eye", scores["right_eye"]["correlation"], 3),
        Figure("Flicker", scores["flicker"]),
    ]


def frame_ms(avatar: Path, video: Path, person: str | None = None) -> float:
    animator = Avatar.load(avatar).animator(person=person)
    frames = cycle(list(islice(Video.open(video).frames(), TIMED_FRAMES)))
    return median(times_ms(lambda: animator.step(*next(frames)[::-1]), TIMED_FRAMES))
