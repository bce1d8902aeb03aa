"""Record a frontal camera and a glasses camera together, for `prepare`."""

import argparse
import sys

from enface.cli.console import attend, is_attended
from enface.cli.options import add_camera, add_output, add_server, keywords
from enface.errors import EnfaceError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_camera(parser, "--front", "that sees the face from the front", "--front-")
    add_camera(parser, "--ego", "on the glasses", "--ego-", required=False)
    add_output(parser, "DIR", "a folder for front.mp4 and ego.mp4")
    parser.add_argument(
        "--seconds", type=float, metavar="S", help="to record (default: until Enter or Ctrl-C)"
    )
    parser.add_argument(
        "--now",
        action="store_true",
        help="start without waiting for Enter, as it does where there is no terminal",
    )
    add_server(parser)


def run(arguments: argparse.Namespace) -> None:
    from enface.live.recording import Recording

    with Recording(**keywords(arguments, "now")) as recording:
        if arguments.now or not is_attended():
            recording.begin()
        else:
            print("Open the page to aim. Enter starts, and stops.", file=sys.stderr)
        attend(recording, lambda: recording.stop() if recording.has_begun else recording.begin())
    if not recording.files:
        raise EnfaceError("nothing was recorded; start before stopping, or before a video ends")
    print(*recording.files.values(), sep="\n")
