"""Frames that show someone other than the take's person, who is the one seen for longest.

A stretch of unbroken tracking shows one face. Stretches are compared by the face's shape and by
its pattern of light and dark, at like poses. Both must differ, as a lens alone changes the first
and the light alone the second.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from enface.arrays import Booleans, Floats, Integers
from enface.face.boundaries import BROWS, EYE_CORNERS, JAW, NOSE, typical_move, upright
from enface.face.crowd import Crowd
from enface.face.patterns import patterns
from enface.take.scan import FrontScan
from enface.take.stored import chunks, spread

BONE = [*JAW[:6], *JAW[-6:], *BROWS, *NOSE, *EYE_CORNERS]
# Shape in eye spans, and pattern. Real clips of one person stay under 0.012 and 0.07.
LIMITS = np.array([[0.015, 0.1], [0.012, 0.25]])
SUDDEN_PATTERN = 0.1
LIKE_POSE_DEG = 15.0
WIDEST_DEG = 20.0  # from the person's usual pose: a wider turn changes any face's looks too much
SHORTEST_S = 0.4  # a briefer stretch is one expression, which says little about whose it is
SAMPLES, CANDIDATES, MOST_KNOWN = 48, 9, 2000


class Looks(NamedTuple):
    shapes: Floats  # (N, landmarks, 2)
    patterns: Floats  # (N, P * 3), each of length 1
    turns: Floats  # (N, 2)

    def differ_from(self, known: Looks) -> bool:
        apart = np.linalg.norm(self.turns[:, None] - known.turns, axis=2)
        turned = np.linalg.norm(self.turns - np.median(known.turns, 0), axis=1)
        judged = np.flatnonzero((turned < WIDEST_DEG) & (apart.min(1) < LIKE_POSE_DEG))
        if 2 * len(judged) < len(turned):
            return False
        nearest = apart[judged].argsort(1)[:, :3]
        shape = np.median(self.shapes[judged] - np.median(known.shapes[nearest], 1), 0)
        own, theirs = self.patterns[judged].mean(0), known.patterns[nearest].mean((0, 1))
        unlike = 1 - own @ theirs / (np.linalg.norm(own) * np.linalg.norm(theirs) + 1e-9)
        return bool(np.greater([typical_move(shape), unlike], LIMITS).all(1).any())


def find_strangers(scans: Sequence[FrontScan]) -> list[Booleans]:
    """For each frame of each scan."""
    mean_face = Crowd.load().mean_face
    stretches = [
        (k, frames) for k, scan in enumerate(scans) for frames in _stretches(scan, mean_face)
    ]
    strangers = [np.zeros(len(scan.eyes), bool) for scan in scans]
    if len(stretches) < 2:
        return strangers
    looks = []
    for number, frames in stretches:
        scan, sample = scans[number], spread(frames, SAMPLES)
        marks, angles = upright(scan.points[sample], mean_face)
        looks.append(
            Looks(marks[:, BONE], patterns(scan.colours[sample], mean_face), angles[:, :2])
        )
    known = _longest_seen(looks, np.array([len(frames) for _, frames in stretches]))
    for (number, frames), own in zip(stretches, looks, strict=True):
        strangers[number][frames] = own.differ_from(known)
    return strangers


def _longest_seen(looks: list[Looks], lengths: Integers) -> Looks:
    candidates = np.unique(spread(np.arange(len(looks)).repeat(lengths), CANDIDATES))
    groups = [np.flatnonzero([not own.differ_from(looks[k]) for own in looks]) for k in candidates]
    group = max(groups, key=lambda members: lengths[members].sum())
    # In proportion to their lengths, so that a brief stretch cannot vouch for itself.
    members, counts = np.unique(
        spread(group.repeat(lengths[group]), MOST_KNOWN), return_counts=True
    )
    samples = [
        [spread(part, count) for part in looks[k]] for k, count in zip(members, counts, strict=True)
    ]
    return Looks(*map(np.concatenate, zip(*samples, strict=True)))


def _stretches(scan: FrontScan, mean_face: Floats) -> list[Integers]:
    """They end where the face is lost, or changes more than it can in one frame."""
    frames = np.flatnonzero(scan.has_face)
    breaks = np.diff(frames) > 1
    for rows in chunks(np.arange(len(breaks))):
        seen = patterns(scan.colours[frames[rows[0] : rows[-1] + 2]], mean_face)
        for row in rows[1 - (seen[1:] * seen[:-1]).sum(1) > SUDDEN_PATTERN]:
            # A glint or a blink changes the pattern too, and leaves the shape.
            before, after = upright(scan.points[frames[row : row + 2]], mean_face)[0][:, BONE]
            breaks[row] |= typical_move(after - before) > LIMITS[:, 0].min()
    shortest = SHORTEST_S * scan.trace.rate
    return [run for run in np.split(frames, np.flatnonzero(breaks) + 1) if len(run) >= shortest]
