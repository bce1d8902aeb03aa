"""Two passes over a recording: one to fit its matting model, and one to matte its frames."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from enface.ahead import ahead
from enface.arrays import Floats, Integers, Picture
from enface.face.points import OUTER_EYE_CORNERS, eye_span
from enface.preprocessing.alpha_refinement import Matte
from enface.preprocessing.camera_view import CameraView
from enface.preprocessing.clean_plate import CleanPlate
from enface.preprocessing.matting import VideoMatter, choose_working_size
from enface.take.rows import Rows
from enface.take.stored import chunks, spread

FRAMES_PER_SAMPLE = 12
MIN_SAMPLE_COUNT, MAX_SAMPLE_COUNT = 8, 48


def matte_recording(
    view: CameraView,
    indices: Integers,
    landmarks: Rows,
    size: tuple[int, int],
    clean_plate: CleanPlate | None = None,
) -> Iterator[tuple[Picture, Matte]]:
    """Yield each frame of `view` at the increasing `indices`, scaled to `size`, and its matte.

    `landmarks` has a row (478, 3) for every frame of the video, in the pixels of `view`.
    """

    def read_landmarks(rows: Integers) -> Floats:
        return np.asarray((landmarks[rows] + 0.5) * (size[0] / view.size[0]) - 0.5)

    sample_count = np.clip(len(indices) // FRAMES_PER_SAMPLE, MIN_SAMPLE_COUNT, MAX_SAMPLE_COUNT)
    samples = spread(indices, sample_count)
    if clean_plate:
        clean_plate = replace(clean_plate, rgb=view.crop_image(clean_plate.rgb))
        median_face = np.median(landmarks[samples], axis=0)
        clean_plate.check_is_empty(
            median_face[OUTER_EYE_CORNERS, :2].mean(0), float(eye_span(median_face))
        )
    sample_landmarks = read_landmarks(samples)
    matter = VideoMatter(
        zip(view.read_frames(samples, size), sample_landmarks, strict=True),
        choose_working_size(size, float(np.median(eye_span(sample_landmarks)))),
        clean_plate,
    )
    frame_landmarks = (row for chunk in chunks(indices) for row in read_landmarks(chunk))
    frames = ahead(view.read_frames(indices, size))
    cuts = np.diff(indices, prepend=-1) > 1
    for rgb, row, is_cut in zip(frames, frame_landmarks, cuts, strict=True):
        yield rgb, matter.compute_matte(rgb, row, is_cut)
