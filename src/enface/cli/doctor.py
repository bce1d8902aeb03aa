"""List the cameras, and check the models, the inference device and the virtual camera."""

import argparse

from enface.cli.options import add_json
from enface.errors import EnfaceError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--download", action="store_true", help="fetch the models that are missing")
    add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    from enface.doctor import examine

    report = examine(arguments.download)
    if arguments.json:
        print(report.model_dump_json(indent=2))
    else:
        for check in report.checks:
            lines = [*check.found, *([f"Cure: {check.cure}"] if check.cure else [])]
            print(f"{check.name:16}{'missing' if check.cure else 'ok':9}", end="")
            print(*lines, sep="\n" + " " * 25)
    if not report.can_run:
        raise EnfaceError("avatars cannot run here; see the cure for Inference")
