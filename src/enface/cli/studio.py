"""Record, train and go live on a page in your browser."""

import argparse
from pathlib import Path

from enface.cli.console import attend
from enface.cli.options import add_port


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--library",
        type=Path,
        metavar="DIR",
        help="where avatars and takes are kept (default: your data folder)",
    )
    add_port(parser)
    parser.add_argument(
        "--no-browser", dest="browser", action="store_false", help="only print the page's address"
    )


def run(arguments: argparse.Namespace) -> None:
    from enface.ahead import opencv_on_one_thread
    from enface.studio.studio import Studio

    with opencv_on_one_thread(), Studio(arguments.library, arguments.port) as studio:
        if arguments.browser:
            studio.open_browser()
        attend(studio, None)
