"""Which of the movements that an avatar must learn a recording shows, and how often."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from enface.arrays import Floats
from enface.face.actions import ACTIONS, actions
from enface.face.boundaries import upright
from enface.face.crowd import Crowd
from enface.manifests import Record
from enface.take.stored import Take, chunks

WANTED = 3  # times
APART_S = 0.5  # or it is the same time still
FACING_DEG = 15  # a wider turn bends what the tracker sees
OPEN_LIDS = -0.15  # at least, as a change from the usual
MEASURES = (*ACTIONS, "slant", "fullness", "yaw", "pitch")
RELATIVE = ("blink", "fullness")  # as shares of the usual, which differs much between faces
TURNS = ("yaw", "pitch")


class Movement(NamedTuple):
    label: str
    measure: str | None = None  # None where landmarks cannot show it
    change: float = 0  # from the person's usual, in eye spans or degrees


# Left and right are the person's own, so the other way round in the picture.
MOVEMENTS = {
    "open": Movement("Open mouth", "lips", 0.09),
    "round": Movement("Round lips", "smile", -0.04),
    "smile": Movement("Smile", "smile", 0.07),
    "smirk left": Movement("Left smirk", "slant", -0.045),
    "smirk right": Movement("Right smirk", "slant", 0.045),
    "roll": Movement("Lips rolled in", "fullness", -0.18),
    "tongue": Movement("Tongue"),
    "puff": Movement("Puffed cheeks"),
    "blink": Movement("Blink", "blink", -0.5),
    "brows": Movement("Raised brows", "brows", 0.02),
    "look left": Movement("Look left", "gaze", 0.02),
    "look right": Movement("Look right", "gaze", -0.02),
    "look up": Movement("Look up and down"),
    "turn left": Movement("Turn left", "yaw", 12),
    "turn right": Movement("Turn right", "yaw", -12),
    "chin up": Movement("Chin up", "pitch", 6),
    "chin down": Movement("Chin down", "pitch", -6),
}


class Covered(Record):
    label: str
    times: int  # up to `wanted`
    wanted: int = WANTED
    is_seen: bool  # or else only asked for


def measures(points: Floats, mean_face: Floats) -> Floats:
    """Tracked faces (N, 478, 3) -> (N, 10), in the order of `MEASURES`."""
    marks, angles = upright(points, mean_face)
    heights = marks[..., 1]
    slant = heights[:, 82] - heights[:, 76]  # of the mouth's corners
    fullness = heights[:, 90] - heights[:, 79] + heights[:, 85] - heights[:, 94]  # of both lips
    return np.column_stack([actions(marks), slant, fullness, angles[:, :2]])


def times_shown(measured: Floats, times_s: Floats) -> dict[str, int]:
    """Of each movement that landmarks can show."""
    visible = {key: each for key, each in MOVEMENTS.items() if each.measure}
    if not len(measured):
        return dict.fromkeys(visible, 0)
    usual = np.median(measured, 0)
    scales = np.where(np.isin(MEASURES, RELATIVE), np.abs(usual) + 1e-6, 1)
    changes = dict(zip(MEASURES, ((measured - usual) / scales).T, strict=True))
    facing = np.hypot(changes["yaw"], changes["pitch"]) < FACING_DEG
    counts = {}
    for key, (_, measure, change) in visible.items():
        shown = (changes[str(measure)] / change >= 1) & (facing | (measure in TURNS))
        if measure == "gaze":  # the tracker puts a hidden pupil anywhere
            shown &= changes["blink"] > OPEN_LIDS
        counts[key] = int((np.diff(times_s[shown], prepend=-np.inf) > APART_S).sum())
    return counts


def covered(counts: Mapping[str, int]) -> list[Covered]:
    return [
        Covered(label=each.label, times=min(WANTED, counts[key]), is_seen=bool(each.measure))
        for key, each in MOVEMENTS.items()
        if key in counts
    ]


def take_coverage(takes: Sequence[Take]) -> list[Covered]:
    mean_face, counts = Crowd.load().mean_face, []
    for take in takes:
        pieces = chunks(np.arange(take.manifest.frames))
        measured = np.vstack([measures(take.points(piece), mean_face) for piece in pieces])
        counts.append(times_shown(measured, take.times_s))
    return covered({key: sum(each[key] for each in counts) for key in counts[0]})
