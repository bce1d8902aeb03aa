"""Turn frontal recordings, and any from the glasses, into a take to train on."""

import argparse
from pathlib import Path

from enface.cli.options import add_output, add_videos, keywords


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_videos(parser, "--front", required=True, help="the frontal camera's files")
    add_videos(
        parser, "--ego", help="the glasses camera's files, in the same order, if there is one"
    )
    add_output(parser, "TAKE", "the take's folder")
    parser.add_argument(
        "--offset",
        type=float,
        metavar="SECONDS",
        help="how much later the glasses camera started (default: found from flash, sound or face)",
    )
    parser.add_argument(
        "--split",
        choices=("blocks", "paper"),
        default="blocks",
        help="hold out blocks through the take (the default), or train on the first 7,500 frames "
        "and validate on the next 2,500",
    )
    parser.add_argument(
        "--ego-mask",
        type=Path,
        metavar="PICTURE",
        help="the glasses view with the face white and the rest black (default: found)",
    )
    parser.add_argument(
        "--size",
        type=int,
        metavar="PX",
        help="of the pictures (default: 256 or 512, by their detail)",
    )
    parser.add_argument(
        "--keep-background",
        action="store_true",
        help="store the room too, in the take and in its avatars (default: only the person)",
    )
    parser.add_argument(
        "--clean-plate",
        type=Path,
        metavar="IMAGE",
        help="the empty room as the frontal camera sees it, for a better cut-out",
    )


def run(arguments: argparse.Namespace) -> None:
    from enface.cli.info import describe_take
    from enface.take.prepare import prepare

    take = prepare(**keywords(arguments))
    print(describe_take(take.path, take.manifest))
