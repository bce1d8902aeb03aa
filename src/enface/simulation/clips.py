"""Real clips on one steady clock: their pictures at one rate, and their sound to match."""

from collections.abc import Generator, Iterable, Iterator
from fractions import Fraction
from itertools import chain, repeat

import cv2
import numpy as np

from enface.arrays import Floats, Picture
from enface.media.reading import SOUND_RATE_HZ, Video

SILENCE = np.zeros((2, 4096), np.float32)


def steady_pictures(video: Video, rate: Fraction, size: tuple[int, int]) -> Generator[Picture]:
    """The nearest frame to each tick of `rate`, for as long as the clip lasts."""
    frames = video.frames(size)
    held = next(frames)
    ticks, gap_s = 0, float(1 / video.rate)
    for frame in frames:
        gap_s = frame.time_s - held.time_s
        while ticks / rate <= held.time_s + gap_s / 2:
            yield held.rgb
            ticks += 1
        held = frame
    yield from repeat(held.rgb, max(1, round((held.time_s + gap_s) * rate)) - ticks)


def fitted_pictures(video: Video, rate: Fraction, size: tuple[int, int]) -> Iterator[Picture]:
    """`steady_pictures`, scaled without distortion to fit `size`, between black bars."""
    spare = np.subtract(size, video.size)
    # A side that was only rounded up to an even length is no reason to resample.
    scale = 1.0 if set(spare) <= {0, 1} else float(np.divide(size, video.size).min())
    width, height = (max(1, round(side * scale)) for side in video.size)
    left, top = (size[0] - width) // 2, (size[1] - height) // 2
    bars = (top, size[1] - height - top, left, size[0] - width - left)
    for picture in steady_pictures(video, rate, (width, height)):
        yield cv2.copyMakeBorder(picture, *bars, cv2.BORDER_CONSTANT)


def excerpt(sound: Iterable[Floats], start_s: float, end_s: float) -> Iterator[Floats]:
    """Stereo blocks from `start_s` to `end_s` exactly, with silence where `sound` has ended."""
    start, end = round(start_s * SOUND_RATE_HZ), round(end_s * SOUND_RATE_HZ)
    position = 0
    for block in chain(sound, repeat(SILENCE)):
        if position >= end:
            return
        if (kept := block[:, max(0, start - position) : end - position]).size:
            yield kept
        position += block.shape[1]


def joined_sound(clips: Iterable[tuple[Video, int]], rate: Fraction) -> Iterator[Floats]:
    """Each video's sound, cut or padded to its count of frames."""
    frames = samples = 0
    for video, frame_count in clips:
        frames += frame_count
        length = round(frames / rate * SOUND_RATE_HZ) - samples  # so rounding never adds up
        samples += length
        yield from excerpt(video.sound(), 0, length / SOUND_RATE_HZ)
