"""What a call's smoothing takes away: the same frames with and without it."""

from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.report import Figure
from enface.avatar.avatar import Avatar
from enface.evaluation.consistency import Track, judged
from enface.face.crowd import Crowd
from enface.face.tracker import FaceTracker
from enface.media.reading import Video

FRAMES = 1500


def steadiness(path: Path, footage: Path) -> dict[str, list[Figure]]:
    avatar, mean_face, columns = Avatar.load(path), Crowd.load().mean_face, {}
    for name, driver, video in (("Glasses", "ego", "ego.mp4"), ("Face", "face", "front.mp4")):
        tracks, tremors = [], []
        for smooth in (False, True):
            animator, tracker = avatar.animator(driver=driver, smooth=smooth), FaceTracker()
            track, greens = Track(mean_face), []
            for time_s, rgb in islice(Video.open(footage / video).frames(), FRAMES):
                picture = animator.step(rgb, time_s)
                track.add(tracker, picture)
                greens.append(picture[::2, ::2, 1].astype(np.int16))
            tracks.append(track)
            tremors.append(np.abs(np.diff(greens, 2, axis=0)).mean((1, 2)))
        calm = tremors[0] < np.median(tremors[0])
        kept = judged(tracks[0], tracks[1], avatar.person().arrays.neutral)
        blinks, closed = kept.blinks, kept.closed_mouth
        columns[name] = [
            Figure("Jitter left, %", 100 * tremors[1][calm].mean() / tremors[0][calm].mean(), 0),
            Figure("Blinks", blinks.of, 0),
            Figure("Kept, %", 100 * blinks.kept / blinks.of, 0, lowest=95),
            Figure("A closed mouth stays closed, %", 100 * closed.kept / closed.of, 1, lowest=99),
            Figure("Mouth slope", kept.actions["lips"].slope or 0, lowest=0.95),
        ]
    return columns
