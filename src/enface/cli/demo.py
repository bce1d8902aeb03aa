"""Try everything on a synthetic person, with nothing to supply."""

import argparse
from pathlib import Path

from enface.cli.options import add_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_output(parser, "DIR", "the folder to fill (default: %(default)s)", Path("enface-demo"))
    parser.add_argument(
        "--minutes", type=float, default=2.0, metavar="M", help="of training (default: %(default)g)"
    )


def run(arguments: argparse.Namespace) -> None:
    from enface.demonstration import demonstrate

    print(demonstrate(arguments.output, minutes=arguments.minutes, force=arguments.force))
