"""Score avatars on a take's held-out frames, or by how they follow a driving face."""

import argparse
from pathlib import Path

from enface.cli.options import (
    add_driver,
    add_force,
    add_json,
    add_light,
    add_person,
    add_videos,
    keywords,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("avatars", type=Path, nargs="+", metavar="AVATAR")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--take", type=Path, help="from `enface prepare`")
    add_videos(source, "--driving", default=[], help="of any one face, scored together")
    add_driver(parser, "which of the take's views drives")
    parser.add_argument(
        "--split",
        choices=("test", "validation"),
        default="test",
        help="the frames to score on (default: %(default)s)",
    )
    add_light(parser)
    add_person(parser)
    parser.add_argument(
        "--no-lpips",
        dest="lpips",
        action="store_false",
        help="skip the LPIPS scores, which download 59 MB once and dominate the run time",
    )
    add_json(parser)
    parser.add_argument(
        "-o",
        "--report",
        type=Path,
        metavar="FILE.html",
        help="also write a page with heat maps, curves, the worst frames and a video",
    )
    add_force(parser)


def run(arguments: argparse.Namespace) -> None:
    from enface.evaluation.evaluate import evaluate
    from enface.evaluation.table import as_table

    evaluation = evaluate(**keywords(arguments, "json"))
    print(evaluation.model_dump_json(indent=2) if arguments.json else as_table(evaluation))
