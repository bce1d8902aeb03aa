"""Turn a video from the glasses, or of any face, into one of the avatar."""

import argparse
from pathlib import Path

from enface.cli.options import add_driver, add_looks, add_output, keywords


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("avatar", type=Path, metavar="AVATAR")
    parser.add_argument("video", type=Path, metavar="VIDEO", help="that drives the avatar")
    add_output(parser, "OUTPUT", "an .mp4, a .webm, or a folder for PNG frames")
    add_driver(parser, "what VIDEO shows: the glasses view, or a face")
    add_looks(parser, frame="the avatar's square", more_poses="", more_backgrounds="|transparent")


def run(arguments: argparse.Namespace) -> None:
    from enface.avatar.render import render

    print(render(**keywords(arguments)))
