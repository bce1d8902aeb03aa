"""Finding the face again in the view of glasses that sit otherwise than they did in training.

The view is compared with training's mean one. A search over shifts and turns finds it roughly, and
Gauss-Newton steps then fit the slip: a shift in sides of the crop, a turn in radians, and a zoom.
"""

import math

import cv2
import numpy as np

from enface.arrays import Floats, Picture
from enface.avatar.driving import Status
from enface.avatar.easing import eased
from enface.manifests import EgoView
from enface.media.pictures import resized, square_of

CELLS, RIM, REACH = 32, 5, 10  # along the crop's side, left out at its edge, and searched beyond it
STARTS = ((0, 0), (-0.25, 0), (0.25, 0), (0, -0.2), (0, 0.2))  # turns and zooms
LOOK_EVERY_S, SEARCH_EVERY_S, GLIDE_S = 0.2, 0.6, 0.3
STEPS, STEPS_AFTER_SEARCH = 1, 6
MIN_LIKENESS = 0.5
# A search of so many places can fit even a mirrored view to 0.55. A good fit needs no search.
FOUND_LIKENESS, GOOD_LIKENESS = 0.6, 0.7
FAR_REACH, HALF_LIKENESS = 24, 0.65
MIN_VISIBLE_FRACTION = 0.65  # of a half, inside the camera's picture, for its match to count
UNSHIFTED_REACH = 3  # cells from its usual position, within which a half counts as unshifted
# The driver is trained to bear so much, and an expression can seem like it, so it is left alone.
BORNE = np.array([0.03, 0.03, 0.06, 0.05])
WIDEST = np.array([0.5, 0.5, 0.6, 0.35])
MOST_OVERHANG = 0.18  # sides past the picture's edge: with more, an eye or the mouth is out of view
AIMS = (Status.AIM_LEFT, Status.AIM_UP, Status.AIM_RIGHT, Status.AIM_DOWN)
_INNER = np.s_[RIM:-RIM, RIM:-RIM]
_HALF = CELLS // 2 - RIM
# The half of the usual view that stays in the picture, for each of `AIMS`.
_HALVES = (np.s_[:, _HALF:], np.s_[_HALF:, :], np.s_[:, :-_HALF], np.s_[:-_HALF, :])


class Realigner:
    """Follows one stream."""

    def __init__(self, view: EgoView, usual_crop: Picture) -> None:
        self._view = view
        usual = _contrast(usual_crop, CELLS)
        self._usual = usual[_INNER]
        y, x = (np.indices(usual.shape) + 0.5) / CELLS - 0.5
        down, across = np.gradient(usual, 1 / CELLS)
        effects = np.dstack([across, down, down * x - across * y, across * x + down * y, usual])
        self._solver = np.linalg.pinv(effects[_INNER].reshape(-1, 5))  # the last is the gain's
        self._found, self._slip = np.zeros(4), np.zeros(4)
        self._last_s = self._looked_s = self._searched_s = -math.inf
        self.advice: Status | None = None  # while the slip is past mending

    def crop(self, rgb: Picture, size: int, time_s: float) -> Picture:
        """The square that shows what the usual one did."""
        if abs(time_s - self._looked_s) >= LOOK_EVERY_S:
            self._looked_s = time_s
            self._look(rgb, time_s)
        wanted = self._found - self._found.clip(-BORNE, BORNE)
        self._slip = eased(self._slip, wanted, time_s - self._last_s, GLIDE_S)
        self._last_s = time_s
        return self._square(rgb, self._slip, size)

    def likeness(self, rgb: Picture) -> float:
        """The correlation with the usual view, at the best of some shifts from the known slip."""
        seen = self._seen(rgb, self._slip)
        return float(cv2.matchTemplate(seen, self._usual, cv2.TM_CCOEFF_NORMED).max())

    def _look(self, rgb: Picture, time_s: float) -> None:
        likeness, slip = self._fitted(rgb, self._found, STEPS)
        is_first = math.isinf(self._last_s)
        if is_first or (
            likeness < GOOD_LIKENESS and abs(time_s - self._searched_s) >= SEARCH_EVERY_S
        ):
            self._searched_s = time_s
            anew = self._fitted(rgb, self._searched(rgb), STEPS_AFTER_SEARCH)
            likeness, slip = max((likeness, slip), anew, key=lambda fit: fit[0])
            if likeness < FOUND_LIKENESS:
                self.advice = self._aim_from_afar(rgb)
        if likeness < FOUND_LIKENESS:
            return
        advice = self._aim(slip)
        if advice and self._match_unshifted_halves(rgb) > likeness:
            self.advice = None
        else:
            self._found, self.advice = slip, advice

    def _match_unshifted_halves(self, rgb: Picture) -> float:
        """Return the best correlation of a half of the usual view, near its usual position.

        A dropped jaw fits the usual view shifted down, but leaves the nose's half where it was.
        """
        margin = RIM - UNSHIFTED_REACH
        seen = self._seen(rgb, np.zeros(4))[margin:-margin, margin:-margin]
        return max(
            float(cv2.matchTemplate(seen[half], self._usual[half], cv2.TM_CCOEFF_NORMED).max())
            for half in _HALVES
        )

    def _aim_from_afar(self, rgb: Picture) -> Status | None:
        """With much of the face out of the picture, look for each half that could be left.

        Beyond the picture, its edge is replicated into streaks, which correlate with any straight
        contour of the usual view. A match there says nothing of the face.
        """
        cells = CELLS + 2 * FAR_REACH
        wide = self._seen(rgb, np.array([0, 0, 0, math.log(cells / CELLS)]), cells)
        visible, unshifted = self._compute_visibility(cells), self._match_unshifted_halves(rgb)
        best: list[tuple[float, Status | None]] = [(max(HALF_LIKENESS, unshifted), None)]
        for aim, part in zip(AIMS, _HALVES, strict=True):
            scores = cv2.matchTemplate(wide, self._usual[part], cv2.TM_CCOEFF_NORMED)
            box = np.full_like(self._usual[part], 1 / self._usual[part].size)
            scores[cv2.matchTemplate(visible, box, cv2.TM_CCORR) < MIN_VISIBLE_FRACTION] = -1
            _, score, _, corner = cv2.minMaxLoc(scores)
            origin = [FAR_REACH + RIM + (axis.start or 0) for axis in part[::-1]]
            if self._aim(np.subtract(corner, origin) / CELLS) is aim:
                best.append((score, aim))
        return max(best, key=lambda found: found[0])[1]

    def _compute_visibility(self, cells: int) -> Floats:
        """Return (cells, cells) centred on the crop: 1 inside the camera's picture, else 0."""
        left, top, side = self._view.crop
        width, height = self._view.camera_size
        offsets = side * (0.5 + (np.arange(cells) + 0.5 - cells / 2) / CELLS)
        x, y = left + offsets, top + offsets
        return np.outer((y > 0) & (y < height / width), (x > 0) & (x < 1)).astype(np.float32)

    def _searched(self, rgb: Picture) -> Floats:
        cells, best = CELLS + 2 * REACH, []
        for turn, zoom in STARTS:
            wide = self._seen(rgb, np.array([0, 0, turn, zoom + math.log(cells / CELLS)]), cells)
            scores = cv2.matchTemplate(wide, self._usual, cv2.TM_CCOEFF_NORMED)
            _, score, _, corner = cv2.minMaxLoc(scores)
            shift = complex(*np.subtract(corner, REACH + RIM)) / CELLS * np.exp(zoom + 1j * turn)
            best.append((score, shift.real, shift.imag, turn, zoom))
        return np.array(max(best)[1:])

    def _fitted(self, rgb: Picture, slip: Floats, steps: int) -> tuple[float, Floats]:
        """The likeness before the last step, and the slip after it."""
        for _ in range(steps):
            seen = self._seen(rgb, slip)[_INNER]
            *errors, gain = self._solver @ seen.ravel()
            slip = (slip - np.divide(errors, max(gain, 0.3))).clip(-WIDEST, WIDEST)
        return float(cv2.matchTemplate(seen, self._usual, cv2.TM_CCOEFF_NORMED)[0, 0]), slip

    def _aim(self, slip: Floats) -> Status | None:
        left, top, side = self._view.crop
        width, height = self._view.camera_size
        room = np.array([left, top, 1 - left - side, height / width - top - side]).clip(0) / side
        overhangs = np.concatenate([-slip[:2], slip[:2]]) - room
        return AIMS[overhangs.argmax()] if overhangs.max() > MOST_OVERHANG else None

    def _seen(self, rgb: Picture, slip: Floats, cells: int = CELLS) -> Floats:
        return _contrast(self._square(rgb, slip, 2 * cells), cells)

    def _square(self, rgb: Picture, slip: Floats, size: int) -> Picture:
        left, top, side = self._view.crop
        x, y, turn, zoom = slip.tolist()
        grown = side * math.exp(zoom)
        inset = (side - grown) / 2
        return square_of(rgb, (left + x * side + inset, top + y * side + inset, grown), size, turn)


def _contrast(rgb: Picture, cells: int) -> Floats:
    """At the scale of an eye or a lip, which light changes little."""
    grey = resized(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), (cells, cells))
    levels = np.log(grey.astype(np.float32) + 1 + cv2.mean(grey)[0] / 16)
    fine, broad = (cv2.GaussianBlur(levels, (0, 0), sigma) for sigma in (0.7, 2))
    return np.asarray(fine - broad)
