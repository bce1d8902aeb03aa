"""Train an avatar on prepared takes."""

import argparse
import sys
from collections import defaultdict
from pathlib import Path

from enface.cli.options import add_output, keywords
from enface.errors import EnfaceError

FACE_RECIPES = ("fast", "reenactgan")
CONSENT_QUESTION = (
    "An avatar that any face can drive could be used to impersonate its person.\n"
    "Has each person shown agreed to one? If not, it gets no face driver. [y/N]"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("takes", type=Path, nargs="*", metavar="TAKE", help="of one person, from `enface prepare`")
    add_output(parser, "AVATAR", "the file to write, such as me.avatar")
    add("--recipe", default="fast", help="fast (the default), egocentric, pix2pix or reenactgan")
    add("--minutes", type=float, metavar="M", help="to spend (default for fast: 5)")
    add(
        "--epochs", type=float, metavar="N", help="in place of a time (default for the others: 100)"
    )
    add("--size", type=int, metavar="PX", help="default: the take's, or 256 for reenactgan")
    add("--device", default="auto", help="cpu, cuda or mps (default: the fastest)")

    add = parser.add_argument_group("for a face driver, in fast and reenactgan").add_argument
    add(
        "--consent",
        action="store_true",
        help="confirm that each person shown has agreed to an avatar that any face can drive",
    )
    add(
        "--others",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="TAKE",
        help="other people, whose faces teach it beside synthetic ones",
    )

    add = parser.add_argument_group("for the papers' recipes").add_argument
    add(
        "--person",
        type=_named_take,
        action="append",
        default=[],
        metavar="NAME=TAKE",
        help="in place of TAKE; repeat it to train one model of several people",
    )
    add("--width", type=int, metavar="N", help="channels at the first level (default: 64)")
    add("--batch", type=int, metavar="N", help="samples in a step (default: 12; reenactgan, 16)")
    add(
        "--frames",
        type=int,
        metavar="N",
        help="of each person to train on (default: 7500; not for reenactgan)",
    )

    add = parser.add_argument_group("for the egocentric and reenactgan recipes").add_argument
    add(
        "--perceptual",
        metavar="FILE|vgg16|none",
        help="a file of VGG-Face's weights, VGG-16 from the hub (the default), or no such loss",
    )
    add(
        "--perceptual-patches",
        type=int,
        metavar="N",
        help="take that loss on so many random patches in a step (default: on every whole frame)",
    )

    add = parser.add_argument_group("for the egocentric recipe").add_argument
    add(
        "--conditioning",
        metavar="face|landmarks|contours|none",
        help="how the network is shown the head's pose (default: face)",
    )
    add("--keep-ego-background", action="store_true", help="do not mask the glasses view")

    add = parser.add_argument_group("for the reenactgan recipe").add_argument
    add(
        "--transformer",
        metavar="none|adversarial|shape|cycle",
        help="its losses, up to and including this one (default: cycle, which is all three)",
    )
    add("--wflw", type=Path, metavar="FILE", help="WFLW's annotations, to teach the encoder")


def run(arguments: argparse.Namespace) -> None:
    options = keywords(arguments)
    takes, people = options.pop("takes"), defaultdict(list)
    for name, take in options.pop("person"):
        people[name].append(take)
    if bool(takes) == bool(people):
        raise EnfaceError(
            "give either TAKE, for one person, or --person NAME=TAKE for each of several"
        )

    from enface.training import team
    from enface.training.train import train

    if arguments.recipe in FACE_RECIPES and not arguments.consent and team.size() == 1:
        options["consent"] = _asked_for_consent()
    avatar = train(takes or people, **options)
    if team.rank() == 0:
        print(avatar.path)


def _asked_for_consent() -> bool:
    """Only someone at a terminal can answer."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    print(CONSENT_QUESTION, end=" ", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _named_take(text: str) -> tuple[str, Path]:
    name, _, take = text.partition("=")
    if not (name and take):
        raise argparse.ArgumentTypeError(f"{text} is not like NAME=TAKE")
    return name, Path(take).expanduser()  # a shell leaves ~ alone after =
