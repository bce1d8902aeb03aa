"""Options that several commands share."""

import argparse
from pathlib import Path
from typing import Any


def add_output(
    parser: argparse.ArgumentParser, metavar: str, meaning: str, default: Path | None = None
) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=default is None,
        default=default,
        metavar=metavar,
        help=meaning,
    )
    add_force(parser)


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace an earlier output")


def add_videos(parser: argparse._ActionsContainer, flag: str, **details: Any) -> None:
    parser.add_argument(flag, type=Path, nargs="+", action="extend", metavar="VIDEO", **details)


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, for programs")


def add_driver(parser: argparse.ArgumentParser, meaning: str) -> None:
    parser.add_argument(
        "--driver", metavar="ego|face", help=f"{meaning} (default: ego, where there is one)"
    )


def add_person(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--person", metavar="NAME", help="whom to draw, in an avatar of several")


def add_light(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--light",
        default="recorded",
        metavar="recorded|follow",
        help="the recording's usual light, or the glasses camera's (default: %(default)s)",
    )


def add_looks(
    parser: argparse.ArgumentParser, frame: str, more_poses: str, more_backgrounds: str
) -> None:
    """How an avatar is drawn."""
    parser.add_argument(
        "--through",
        type=Path,
        metavar="AVATAR",
        help="the wearer's own, which turns the glasses view into the driving face",
    )
    parser.add_argument(
        "--pose",
        metavar=f"natural|still|follow{more_poses}|FILE",
        help="the head's motion: the person's own, none, the driving face's, or a CSV file's "
        "(default: follow a face, else natural)",
    )
    parser.add_argument(
        "--background",
        default=argparse.SUPPRESS,
        metavar=f"recorded|COLOUR|PICTURE{more_backgrounds}",
        help="the avatar's own room, or such as '#204060' or room.jpg (default: recorded where "
        "the avatar holds its room, else grey, or black for a paper's recipe)",
    )
    parser.add_argument("--blur", action="store_true", help="blur the background's picture or room")
    parser.add_argument(
        "--frame", type=width_and_height, metavar="WxH", help=f"the size (default: {frame})"
    )
    add_light(parser)
    add_person(parser)
    parser.add_argument(
        "--no-label", dest="label", action="store_false", help='leave out the "AI avatar" label'
    )


def add_camera(
    parser: argparse.ArgumentParser, flag: str, meaning: str, prefix: str, required: bool = True
) -> None:
    parser.add_argument(
        flag,
        required=required,
        metavar="SOURCE",
        help=f"{meaning}: a USB camera's number or name, an http:// or rtsp:// address, "
        "a serial port, or a video",
    )
    parser.add_argument(
        f"{prefix}rotate", type=int, metavar="0|90|180|270", help="turn its picture clockwise"
    )
    parser.add_argument(f"{prefix}flip", metavar="none|horizontal|vertical", help="then flip it")


def add_port(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--port", type=int, default=0, metavar="N", help="of the page (default: any free one)"
    )


def add_server(parser: argparse.ArgumentParser) -> None:
    add_port(parser)
    parser.add_argument(
        "--host",
        default=argparse.SUPPRESS,
        metavar="ADDRESS",
        help="to serve it on (default: this machine alone)",
    )


def keywords(arguments: argparse.Namespace, *own: str) -> dict[str, Any]:
    """The options, but for the command's `own`, as keywords of the function that it calls."""
    return {name: value for name, value in vars(arguments).items() if name not in ("run", *own)}


def width_and_height(text: str) -> tuple[int, int]:
    try:
        width, height = map(int, text.lower().split("x"))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text} is not a size like 640x480") from None
    return width, height
