"""Be a camera for call apps, with an avatar that a live camera drives."""

import argparse
import math
import sys
from pathlib import Path

from enface.cli.console import attend, is_attended
from enface.cli.options import add_camera, add_driver, add_force, add_looks, add_server, keywords
from enface.errors import check_range


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("avatar", type=Path, metavar="AVATAR")
    add_camera(parser, "--camera", "that drives the avatar", "--")
    add_driver(parser, "what the camera shows: the glasses view, or a face")
    add_looks(parser, frame="1280x720", more_poses="|opentrack", more_backgrounds="")
    parser.add_argument(
        "--opentrack",
        metavar="[HOST:]PORT",
        help="where a head sensor's poses arrive (default: 127.0.0.1:4242)",
    )
    parser.add_argument(
        "--fps", type=int, default=argparse.SUPPRESS, metavar="N", help="(default: 30)"
    )
    parser.add_argument(
        "--virtual-camera", default=True, metavar="DEVICE", help="(default: the first free one)"
    )
    parser.add_argument(
        "--no-virtual-camera", dest="virtual_camera", action="store_false", help="the page alone"
    )
    add_server(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="VIDEO", help="record the call, as an .mp4 or a .webm"
    )
    add_force(parser)
    parser.add_argument(
        "--seconds", type=float, default=math.inf, metavar="S", help="(default: until Ctrl-C)"
    )


def run(arguments: argparse.Namespace) -> None:
    from enface.ahead import opencv_on_one_thread
    from enface.live.call import Call

    check_range("--seconds", arguments.seconds, 0, math.inf)
    with opencv_on_one_thread(), Call(**keywords(arguments, "seconds")) as call:
        recentre = call.recentre if call.status().buttons else None
        if is_attended():
            print("Enter re-centres the head. " * bool(recentre) + "Ctrl-C stops.", file=sys.stderr)
        attend(call, recentre, arguments.seconds)
