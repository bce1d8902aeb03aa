"""The accuracy and steadiness of `prepare`'s matte, on synthetic people with a known alpha.

Each sits in a high-backed chair, before a wall of the shirt's color: python -m benchmarks.matting
"""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import cv2
import numpy as np

import enface
from benchmarks.report import Figure, show
from enface.arrays import Floats, Picture
from enface.media.pictures import write_picture
from enface.media.writing import video_writer
from enface.simulation.rig import Rig
from enface.simulation.sensor import WEBCAM, Sensor
from enface.simulation.synthetic.person import SyntheticPerson
from enface.take.rows import Rows, row_writer
from enface.take.stored import Take

EVALUATION_SEEDS = range(200, 208)  # the parameters were chosen on seeds under 200
ENCODING = {"preset": "veryfast", "crf": "18"}
CHAIR_COLORS = ((24, 24, 27), (70, 72, 78), (96, 58, 36), (36, 48, 92), (128, 30, 34))
CHAIR_TRIM_COLORS = ((205, 205, 200), (150, 40, 40), (110, 110, 112))
# The right half of the chair's outline and of its trim, in image heights from the top center.
CHAIR_OUTLINE = (
    (0, 0.2), (0.15, 0.21), (0.2, 0.3), (0.23, 0.52), (0.43, 0.64), (0.46, 0.74), (0.36, 0.84),
    (0.25, 1.1), (0, 1.1),
)  # fmt: skip
CHAIR_TRIM = ((0.27, 0.56), (0.34, 0.6), (0.27, 0.8), (0.22, 0.78))
CLEAN_PLATE_GAIN = 1.15


class ChairScene:
    """The room is static. `seed` selects the person, the performance, the wall and the chair."""

    def __init__(self, seed: int, duration_s: float, size: tuple[int, int]) -> None:
        self.size = size
        self._rng = np.random.default_rng(seed)
        self._person = SyntheticPerson(seed, duration_s, size)
        self._rig = Rig((60.0, 40.0, -60.0), 0.0, duration_s, self._rng)
        self.rate = self._person.rate
        self.frame_count = round(duration_s * self.rate)
        wall = self._draw_wall()
        chair, self.chair_alpha = self._draw_chair()
        self._room = wall + self.chair_alpha[..., None] * (chair - wall)

    def render_person(self, index: int) -> Picture:
        """Return frame `index` of the ground truth, as straight RGBA."""
        time_s = float(index / self.rate)
        return self._person.front(time_s, self._rig.mount(time_s))

    def record_frames(self, step: int = 1) -> Iterator[tuple[Picture, Picture]]:
        """Yield the webcam's RGB frame, with noise and auto-exposure, and its true alpha."""
        sensor = Sensor(self.size, float(self.rate) / step, WEBCAM, self._rng)
        for index in range(0, self.frame_count, step):
            rgba = self.render_person(index)
            alpha = rgba[..., 3].astype(np.float32) / 255
            rgb = rgba[..., :3].astype(np.float32)
            image = cv2.convertScaleAbs(cv2.blendLinear(rgb, self._room, alpha, 1 - alpha))
            yield sensor.expose(image), rgba[..., 3].copy()

    def capture_clean_plate(self) -> Picture:
        """Return the empty room, at another exposure than the recording's."""
        sensor = Sensor(self.size, float(self.rate), WEBCAM, self._rng)
        image = sensor.expose(cv2.convertScaleAbs(self._room))
        return cv2.convertScaleAbs(image, alpha=CLEAN_PLATE_GAIN)

    def _draw_wall(self) -> Floats:
        bottom_rows = self.render_person(0)[-self.size[1] // 10 :]
        shirt_color = np.median(bottom_rows[bottom_rows[..., 3] == 255][:, :3], axis=0)
        shading = self._draw_noise(3, 0.04) * self._draw_noise(90, 0.01)
        return np.asarray(shirt_color * shading[..., None], np.float32)

    def _draw_chair(self) -> tuple[Floats, Floats]:
        width, height = self.size
        origin = np.array([width / 2, 0]) + height * self._rng.uniform(-0.04, 0.04, 2)
        scale = height * np.array([self._rng.uniform(0.8, 1.1), 1])

        def fill_mirrored(polygon: tuple[tuple[float, float], ...]) -> Floats:
            mask = np.zeros((height, width), np.uint8)
            for side in (-1, 1):
                corners = np.rint(origin + np.array(polygon) * scale * (side, 1)).astype(np.int32)
                cv2.fillPoly(mask, [corners], (255,))
            return cv2.GaussianBlur(mask.astype(np.float32) / 255, (0, 0), height / 70)

        outline = fill_mirrored(CHAIR_OUTLINE)
        alpha, trim = (
            np.clip((mask - 0.5) * height / 40 + 0.5, 0, 1)
            for mask in (outline, fill_mirrored(CHAIR_TRIM))
        )
        color, trim_color = self._rng.choice(CHAIR_COLORS), self._rng.choice(CHAIR_TRIM_COLORS)
        shading = (0.4 + 0.6 * outline) * self._draw_noise(8, 0.12) * self._draw_noise(150, 0.03)
        chair = (color + trim[..., None] * (trim_color - color)) * shading[..., None]
        return chair.astype(np.float32), alpha

    def _draw_noise(self, cell_count: int, std: float) -> Floats:
        cells = self._rng.normal(1, std, (cell_count, cell_count)).astype(np.float32)
        return cv2.resize(cells, self.size, interpolation=cv2.INTER_CUBIC)


@dataclass(frozen=True)
class SceneFiles:
    video: Path
    clean_plate: Path
    true_alpha: Rows  # (N, H, W)
    scene: ChairScene


class Scores(NamedTuple):
    iou: float  # of the pixels with an alpha over a half: the mean over the frames
    chair_percent: float  # the mean alpha on the chair's visible pixels
    shimmer_px: float  # the change of the alpha's error between frames, per pixel of outline


def write_scene(directory: Path, scene: ChairScene, step: int = 1) -> SceneFiles:
    """Record every `step`th frame of `scene` into `directory`."""
    video, clean_plate = directory / "front.mp4", directory / "clean_plate.png"
    with (
        video_writer(video, scene.size, scene.rate, options=ENCODING) as sink,
        row_writer(directory / "alpha.npy", scene.size[::-1], np.uint8) as alphas,
    ):
        for index, (rgb, alpha) in enumerate(scene.record_frames(step)):
            sink.write(rgb, float(index / scene.rate))
            alphas.append(alpha)
    write_picture(clean_plate, scene.capture_clean_plate())
    return SceneFiles(video, clean_plate, alphas.rows, scene)


def score_take(take: Take, files: SceneFiles) -> Scores:
    """Compare the alpha that `take` stores with the ground truth."""
    indices = np.rint(take.times_s * float(files.scene.rate)).astype(int)
    is_chair = files.scene.chair_alpha > 0.5
    ious, chair_alphas, shimmers, previous_error = [], [], [], None
    alphas = take.iterate_frames("alpha", np.arange(len(indices)))
    for index, alpha in zip(indices, alphas, strict=True):
        [truth] = files.true_alpha[index : index + 1]
        predicted, expected = alpha > 127, truth > 127
        ious.append((predicted & expected).sum() / (predicted | expected).sum())
        chair_alphas.append(alpha[is_chair & (truth == 0)].mean() / 255)
        error = alpha.astype(np.int16) - truth
        if previous_error is not None:
            interior = cv2.erode(
                expected.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
            )
            outline_px = expected.sum() - interior.sum()
            shimmers.append(np.abs(error - previous_error).sum() / 255 / outline_px)
        previous_error = error
    return Scores(
        float(np.mean(ious)), 100 * float(np.mean(chair_alphas)), float(np.mean(shimmers))
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=EVALUATION_SEEDS)
    parser.add_argument("--seconds", type=float, default=8.0)
    parser.add_argument("--height", type=int, default=360, help="of the 16:9 frames, in pixels")
    arguments = parser.parse_args()
    size = arguments.height * 16 // 9, arguments.height
    rows: dict[str, list[Figure]] = {}
    for seed in arguments.seeds:
        with TemporaryDirectory() as name:
            directory = Path(name)
            files = write_scene(directory, ChairScene(seed, arguments.seconds, size))
            figures = rows[str(seed)] = []
            for suffix, plate in (("", None), (", clean plate", files.clean_plate)):
                output = directory / "take"
                take = enface.prepare(files.video, output=output, clean_plate=plate, force=True)
                scores = score_take(take, files)
                figures += [
                    Figure(f"IoU{suffix}", scores.iou, 3, lowest=0.98),
                    Figure(f"Chair kept, %{suffix}", scores.chair_percent, highest=0.5),
                    Figure(f"Shimmer, px{suffix}", scores.shimmer_px),
                ]
    return 0 if show("Seed", rows, across=True) else 1


if __name__ == "__main__":
    sys.exit(main())
