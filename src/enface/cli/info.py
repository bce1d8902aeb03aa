"""Describe a take or an avatar."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from enface.cli.options import add_json

if TYPE_CHECKING:
    from enface.avatar.manifest import AvatarManifest
    from enface.manifests import EgoView
    from enface.take.manifest import TakeManifest


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="FILE", help="a take or an avatar")
    add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    from enface.outputs import put_back
    from enface.take.manifest import MANIFEST

    path = arguments.path.parent if arguments.path.name == MANIFEST else arguments.path
    put_back(path)
    if path.is_dir():
        from enface.take.stored import Take

        take = Take.open(path).manifest
        print(take.model_dump_json(indent=2) if arguments.json else describe_take(path, take))
    else:
        from enface.avatar.manifest import read_avatar_manifest

        avatar = read_avatar_manifest(path)
        print(avatar.model_dump_json(indent=2) if arguments.json else describe_avatar(path, avatar))


def describe_take(path: Path, take: TakeManifest) -> str:
    from enface.take.stored import CONTACT_SHEET

    syncs = [
        f"{each.sync_method}: the glasses camera started at {each.offset_s:+z.3f} s, "
        f"and its clock runs {each.rate_ratio:.4f} times as fast"
        for each in take.recordings
        if each.sync_method
    ]
    return _listed(
        ("Take", path),
        ("Frames", f"{take.frames} ({take.frames / take.rate:.0f} s), {take.size} px"),
        ("Room", _describe_background(take.has_background)),
        ("Split", ", ".join(f"{count} {part}" for part, count in take.split_frames.items())),
        ("Dropped", take.dropped),
        *(("Synchronised", sync) for sync in syncs),
        ("Glasses camera", _camera(take.ego)),
        ("Contact sheet", path / CONTACT_SHEET),
    )


def describe_avatar(path: Path, avatar: AvatarManifest) -> str:
    training, agreed = avatar.training, avatar.consent
    settings = [
        name.replace("_", " ") + ("" if value is True else f" {value}")
        for name, value in training.settings.items()
        if value
    ]
    networks = (
        (name.capitalize(), f"{training.steps.get(name, 0)} steps, validation error {error:.3f}")
        for name, error in training.validation_errors.items()
    )
    return _listed(
        ("Avatar", f"{path} ({path.stat().st_size / 1e6:.1f} MB)"),
        ("Recipe", f"{avatar.recipe}, {avatar.layout.size} px"),
        *([("Settings", ", ".join(settings))] if settings else []),
        *(("Person", name) for name in avatar.people),
        ("Glasses camera", _camera(avatar.ego)),
        ("Room", _describe_background(avatar.has_background)),
        ("Drivers", ", ".join(avatar.drivers)),
        *([("Consent", f"{agreed.given_on}: {agreed.statement}")] if agreed else []),
        ("Trained", f"{training.minutes:g} min on {training.device}, {training.frames} frames"),
        *networks,
    )


def _describe_background(has_background: bool) -> str:
    return "stored" if has_background else "not stored"


def _camera(view: EgoView | None) -> str:
    return "{}x{}".format(*view.camera_size) if view else "none"


def _listed(*rows: tuple[str, object]) -> str:
    return "\n".join(f"{name:16}{value}" for name, value in rows)
