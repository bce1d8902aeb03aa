"""How far pictures are from the truth. docs/evaluating.md defines each measure."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, pstdev

import cv2
import numpy as np
from scipy.stats import linregress

from enface.arrays import Booleans, Floats, Picture
from enface.evaluation.lpips import LPIPS, RegionFeatures, compare_features
from enface.face.points import CHIN, OPENINGS, inside_outline
from enface.manifests import Record

MIN_MEAN_SQUARE = 1e-5  # caps the PSNR of a perfect picture, at 98 dB
SSIM_SIGMA, SSIM_WINDOW = 1.5, 11
SSIM_C1, SSIM_C2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2


class Spread(Record):
    mean: float
    std: float  # across frames


class Agreement(Record):
    """None where the truth never changes."""

    correlation: float | None
    slope: float | None


class Scores(Record):
    error: Spread
    face_error: Spread
    psnr_db: float
    ssim: float
    mouth: Agreement
    left_eye: Agreement
    right_eye: Agreement
    flicker: float | None  # None without two frames in a row
    sharpness: float
    # None if LPIPS is disabled or its weights are unavailable.
    mouth_lpips: float | None = None
    eye_lpips: float | None = None


class Evaluation(Record):
    take: str
    split: str
    frames: int
    avatars: dict[str, Scores]  # by path
    baselines: dict[str, Scores]


@dataclass(frozen=True)
class Truth:
    """One real frame."""

    rgba: Picture  # premultiplied
    points: Floats  # (478, 3) in its pixels
    openings: Floats
    follows_on: bool  # from the frame before, with no cut
    lpips: LPIPS | None = None

    @cached_property
    def rgb(self) -> Picture:
        return cv2.cvtColor(self.rgba, cv2.COLOR_RGBA2RGB)

    @cached_property
    def face(self) -> Booleans:
        return inside_outline(self.points, len(self.rgba))

    @cached_property
    def head(self) -> Booleans:
        """Hair and face, clear of the outline, whose edge over black is no detail of theirs."""
        solid = cv2.erode((self.rgba[..., 3] > 250).astype(np.uint8), np.ones((7, 7), np.uint8)) > 0
        solid[max(0, round(self.points[CHIN, 1])) :] = False
        return solid | self.face

    def compute_lpips(self, rgb: Picture) -> dict[str, float]:
        """The distances of `rgb` from this frame, by field of `Scores`; none without `lpips`."""
        if self.lpips is None:
            return {}
        features = self.lpips.extract_region_features(rgb, self.points)
        return {
            "mouth_lpips": compare_features(features.mouth, self._features.mouth),
            "eye_lpips": compare_features(features.eyes, self._features.eyes),
        }

    @cached_property
    def _features(self) -> RegionFeatures:
        assert self.lpips is not None
        return self.lpips.extract_region_features(self.rgb, self.points)


class Tally:
    """One method's measures, frame by frame."""

    def __init__(self) -> None:
        self._values: dict[str, list[float]] = defaultdict(list)
        self.openings: list[tuple[Floats, Floats]] = []  # true, shown
        self._last_difference: Floats | None = None

    def add(self, rgb: Picture, openings: Floats, truth: Truth) -> None:
        difference = cv2.subtract(rgb, truth.rgb, dtype=cv2.CV_32F)
        distance = _lengths(difference)
        measured = {
            "error": distance.mean(),
            "face_error": mean_in(distance, truth.face),
            "psnr": 10 * np.log10(255**2 / max((distance**2).mean() / 3, MIN_MEAN_SQUARE)),
            "ssim": ssim(rgb, truth.rgb),
            "detail": mean_in(_detail(rgb), truth.head),
            "true_detail": mean_in(_detail(truth.rgb), truth.head),
            **truth.compute_lpips(rgb),
        }
        if truth.follows_on and self._last_difference is not None:
            measured["flicker"] = mean_in(_lengths(difference - self._last_difference), truth.face)
        self._last_difference = difference
        for name, value in measured.items():
            self._values[name].append(float(value))
        self.openings.append((truth.openings, openings))

    def scores(self) -> Scores:
        means = {name: fmean(values) for name, values in self._values.items()}
        true, shown = np.moveaxis(np.array(self.openings), 0, -1)
        mouth, left_eye, right_eye = (agreement(true[k], shown[k]) for k in range(len(OPENINGS)))
        return Scores(
            error=self._spread("error"),
            face_error=self._spread("face_error"),
            psnr_db=means["psnr"],
            ssim=means["ssim"],
            mouth=mouth,
            left_eye=left_eye,
            right_eye=right_eye,
            flicker=means.get("flicker"),
            sharpness=means["detail"] / max(means["true_detail"], 1e-9),
            mouth_lpips=means.get("mouth_lpips"),
            eye_lpips=means.get("eye_lpips"),
        )

    def _spread(self, name: str) -> Spread:
        return Spread(mean=fmean(self._values[name]), std=pstdev(self._values[name]))


def agreement(true: Floats, shown: Floats) -> Agreement:
    if not len(true) or np.ptp(true) == 0:
        return Agreement(correlation=None, slope=None)
    if np.ptp(shown) == 0:
        return Agreement(correlation=0.0, slope=0.0)
    line = linregress(true, shown)
    return Agreement(correlation=line.rvalue, slope=line.slope)


def ssim(first: Picture, second: Picture) -> float:
    """Wang, Bovik, Sheikh and Simoncelli's structural similarity, of the pictures in grey."""

    def local(values: Floats) -> Floats:
        edge = SSIM_WINDOW // 2
        return cv2.GaussianBlur(values, (SSIM_WINDOW,) * 2, SSIM_SIGMA)[edge:-edge, edge:-edge]

    a, b = _grey(first), _grey(second)
    mean_a, mean_b = local(a), local(b)
    product, squares = mean_a * mean_b, mean_a**2 + mean_b**2
    brightness = (2 * product + SSIM_C1) / (squares + SSIM_C1)
    structure = (2 * (local(a * b) - product) + SSIM_C2) / (
        local(a * a + b * b) - squares + SSIM_C2
    )
    return float((brightness * structure).mean())


def distances(first: Picture, second: Picture) -> Floats:
    """The paper's photometric error at each pixel."""
    return _lengths(cv2.subtract(first, second, dtype=cv2.CV_32F))


def _grey(rgb: Picture) -> Floats:
    return cv2.cvtColor(rgb.astype(np.float32), cv2.COLOR_RGB2GRAY)


def _detail(rgb: Picture) -> Floats:
    return np.abs(cv2.Laplacian(_grey(rgb), cv2.CV_32F))


def _lengths(differences: Floats) -> Floats:
    return np.sqrt(cv2.transform(differences**2, np.ones((1, 3), np.float32)))


def mean_in(values: Floats, region: Booleans) -> float:
    return float(cv2.mean(values, region.view(np.uint8))[0])
