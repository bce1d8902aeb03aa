"""What a person is asked to say and do in a recording."""

import random
from bisect import bisect_right
from itertools import accumulate, zip_longest
from typing import Literal

from enface.manifests import Record
from enface.studio.coverage import WANTED

SENTENCE_S = 4.5
LISTENING_S = 20.0
# Between them: shut lips (m, b, p), lip on teeth (f, v), tongue tip (th, l), pushed lips (sh, ch),
# round lips (oo, w), spread lips (ee) and a dropped jaw (ah).
SENTENCES = (
    "My brother bakes plum pies by the market.",
    "Five very fine violins fell off the van.",
    "Who knew the blue moon would move so soon?",
    "Father's car is parked far from the harbour.",
    "She chose fresh cheese and cherry jam.",
    "I think those three paths lead north.",
    "We see sweet green peas each week.",
    "Oh no, the old boat rolled over slowly!",
    "How loud the brown owl sounds now!",
    "Pam put a map and a lamp in my bag.",
    "Would you walk with us through the woods?",
    "Lily likes a little lemon in her tea.",
    "Why buy a wide white kite at night?",
    "Please give the boy a voice and a choice.",
    "That was a marvellous, happy afternoon!",
)
# The words, their seconds, and the movements of `coverage` that they ask for.
GESTURES = (
    ("Blink slowly", 2.5, ("blink",)),
    ("With your eyes alone, look left, then right", 4, ("look left", "look right")),
    ("With your eyes alone, look up, then down", 3.5, ("look up",)),
    ("Smile widely", 2.5, ("smile",)),
    ("Smirk to your left", 2.5, ("smirk left",)),
    ("Smirk to your right", 2.5, ("smirk right",)),
    ("Stick out your tongue", 2.5, ("tongue",)),
    ("Puff out your cheeks", 2.5, ("puff",)),
    ("Roll your lips in", 2.5, ("roll",)),
    ("Raise your eyebrows", 2.5, ("brows",)),
    ("Turn your head a little left, then right", 5.5, ("turn left", "turn right")),
    ("Lift your chin, then lower it", 4, ("chin up", "chin down")),
)
# A take holds out blocks of frames at even steps, so each round has an order of its own. With
# this seed, training sees every gesture twice or more.
ORDER_SEED = 1605


class Cue(Record):
    kind: Literal["read", "do", "listen"]
    words: str
    seconds: float
    asks: tuple[str, ...] = ()
    hint: str | None = None


def _script() -> list[Cue]:
    cues = [
        Cue(kind="do", words="Look at the camera, and relax your face", seconds=3),
        # The avatar's body is played from calm frames. They come first, so that a recording that
        # is finished early has them too.
        Cue(
            kind="listen",
            words="Listen quietly, and look at the camera",
            seconds=LISTENING_S,
            hint="Mouth closed, hands down. Blink and move a little, as you would in a call.",
        ),
    ]
    shuffler, each = random.Random(ORDER_SEED), len(SENTENCES) // WANTED
    for start in range(0, len(SENTENCES), each):
        doing = [Cue(kind="do", words=w, seconds=s, asks=asks) for w, s, asks in GESTURES]
        doing.sort(key=lambda _: shuffler.random())  # `random` alone is the same in every Python
        reading = [Cue(kind="read", words=w, seconds=SENTENCE_S) for w in SENTENCES[start:][:each]]
        for turn in zip_longest(doing[::2], reading, doing[1::2]):
            cues += filter(None, turn)
    return cues


SCRIPT = _script()
ENDS_S = list(accumulate(cue.seconds for cue in SCRIPT))


def cue_number(elapsed_s: float) -> int:
    return min(bisect_right(ENDS_S, elapsed_s), len(SCRIPT) - 1)
