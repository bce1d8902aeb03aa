"""Make glasses and frontal recordings without the hardware."""

import argparse
from dataclasses import fields

from enface.cli.options import add_output, add_videos, width_and_height
from enface.simulation.settings import SYNTHETIC_FRONT_SIZE, SYNTHETIC_SECONDS, Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    usual = Settings()
    add_output(parser, "DIR", "the folder for ego.mp4, front.mp4 and truth.csv")
    add_videos(
        parser,
        "--from",
        dest="clips",
        default=[],
        help="frontal clips of one real person, joined in order (default: a synthetic person)",
    )
    parser.add_argument(
        "--seed", type=int, default=0, metavar="N", help="picks the person, room, noise and slip"
    )
    parser.add_argument(
        "--seconds",
        type=float,
        metavar="S",
        help=f"the length (default: {SYNTHETIC_SECONDS:g}, or all of the clips)",
    )
    cameras = parser.add_argument_group("cameras")
    cameras.add_argument(
        "--slip-mm",
        type=float,
        default=usual.slip_mm,
        metavar="MM",
        help="how far the glasses have slipped, in a wandering direction (default: %(default)g)",
    )
    cameras.add_argument(
        "--slip-deg",
        type=float,
        default=usual.slip_deg,
        metavar="DEG",
        help="how far the camera has turned as well, about a wandering axis (default: %(default)g)",
    )
    cameras.add_argument(
        "--camera-mm",
        type=float,
        nargs=3,
        default=usual.camera_mm,
        metavar=("X", "Y", "Z"),
        help="the glasses camera's place from between the eyes: right, down and back, as seen "
        "from the front (default: {:g} {:g} {:g})".format(*usual.camera_mm),
    )
    cameras.add_argument(
        "--ego-rate",
        type=float,
        metavar="FPS",
        help="the glasses camera's frame rate (default: the frontal camera's)",
    )
    cameras.add_argument(
        "--late-start",
        dest="late_start_s",
        type=float,
        default=usual.late_start_s,
        metavar="S",
        help="start the glasses camera this late; negative starts the frontal camera late",
    )
    cameras.add_argument(
        "--walking", action="store_true", help="fix the frontal camera to the head, as on a helmet"
    )
    cameras.add_argument(
        "--flash", action="store_true", help="show both cameras a white flash every 10 seconds"
    )
    cameras.add_argument(
        "--no-ego-sound",
        dest="ego_sound",
        action="store_false",
        help="give the glasses camera no microphone",
    )
    cameras.add_argument(
        "--front-size",
        type=width_and_height,
        metavar="WxH",
        help="default: {}x{}, or the first clip's".format(*SYNTHETIC_FRONT_SIZE),
    )
    cameras.add_argument(
        "--ego-size",
        type=width_and_height,
        default=usual.ego_size,
        metavar="WxH",
        help="default: {}x{}".format(*usual.ego_size),
    )


def run(arguments: argparse.Namespace) -> None:
    from enface.simulation.simulate import simulate

    result = simulate(
        arguments.output,
        clips=arguments.clips,
        seed=arguments.seed,
        seconds=arguments.seconds,
        force=arguments.force,
        **{field.name: getattr(arguments, field.name) for field in fields(Settings)},
    )
    print(result.ego, result.front, result.truth, sep="\n")
