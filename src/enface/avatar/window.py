"""The sliding window of the paper's generator (section 4.5)."""

from collections import deque

import cv2
import numpy as np

from enface.arrays import Floats, Integers, Picture
from enface.avatar.conditioning import PosedFace
from enface.avatar.graph import Graph
from enface.avatar.manifest import Window

MOST_HELD = 256  # frames: enough for a window of the fastest camera
TIE_S = 1e-4  # midway between two frames the later one wins, however the clock rounds


def window_rows(times_s: Floats, window: Window) -> Integers:
    """The frames that fill a window which ends with the last of these rising times.

    Each is the nearest to a tick of the window's rate, so the first repeats while there are few.
    """
    ticks_s = times_s[-1] - np.arange(window.frames)[::-1] / window.rate
    rows: Integers = np.searchsorted((times_s[1:] + times_s[:-1]) / 2, ticks_s + TIE_S)
    return rows


def masked(crop: Picture, mask: Picture) -> Picture:
    """The glasses view without its background (section 4.4)."""
    return cv2.copyTo(crop, mask)


def planes(*pictures: Picture) -> Picture:
    """Pictures (H, W, 3) as channels (C, H, W)."""
    return np.array([plane for picture in pictures for plane in cv2.split(picture)])


def input_planes(crop: Picture, face: PosedFace | None, pose: Floats) -> Picture:
    return planes(crop, face.draw(pose)) if face else planes(crop)


class WindowPainter:
    """Paints one stream, whose latest frames it keeps. Its code is the masked glasses view."""

    def __init__(self, graph: Graph, window: Window, face: PosedFace | None) -> None:
        self._graph, self._window, self._face = graph, window, face
        self._held: deque[tuple[float, Picture]] = deque(maxlen=MOST_HELD)

    def paint(self, code: Floats, pose: Floats, time_s: float) -> Picture:
        """Opaque RGBA, over black."""
        held, span_s = self._held, self._window.frames / self._window.rate
        if held and time_s < held[-1][0]:  # the clock was set back
            held.clear()
        held.append((time_s, input_planes(np.rint(code).astype(np.uint8), self._face, pose)))
        while held[0][0] < time_s - span_s:
            held.popleft()
        rows = window_rows(np.array([held_s for held_s, _ in held]), self._window)
        [rgb] = self._graph(np.concatenate([held[row][1] for row in rows]))
        return cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA)
