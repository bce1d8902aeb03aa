"""Fitting the reader that tells the frontal light from the glasses view."""

import numpy as np

from enface.arrays import Floats
from enface.avatar.light import CELLS, colours_of
from enface.media.pictures import resized, square_of
from enface.take.stored import chunks, spread
from enface.training.augmentation import refitted
from enface.training.components import regression
from enface.training.recipes.fast.dataset import Dataset, EgoFrames

FRAMES, RIDGE, SLIP_STRENGTH = 2000, 1e-4, 0.5
GREY_LEVELS = 2.0  # a camera whose colours stay closer than this has none
LEEWAY = 1.5  # of the recorded range of light


def light_reader(glasses: EgoFrames, lights: Floats) -> tuple[Floats, Floats] | None:
    """`LightReader`'s weights and limits, from the first frames' `lights`. None if grey."""
    rows, random = spread(np.arange(len(lights)), FRAMES), np.random.default_rng(0)
    if np.ptp(glasses.training[spread(rows, 8)], axis=-1).mean() < GREY_LEVELS:
        return None
    crops = (
        c for part in chunks(rows) for c in refitted(glasses.training[part], random, SLIP_STRENGTH)
    )
    colours = np.array([colours_of(crop)[:-1] for crop in crops], float)
    # The room behind will be another, so only cells that lie wholly on the face count.
    face = resized(square_of(glasses.mask, glasses.view.crop, 8 * CELLS), (CELLS, CELLS))
    usual, on_face = colours.mean(0), (face >= face.max() - 5).ravel().repeat(3)
    weights = regression((colours - usual) * on_face, lights[rows], RIDGE)
    weights = np.vstack([weights, lights[rows].mean(0) - usual @ weights], dtype=np.float32)
    return weights, LEEWAY * np.array([lights.min(0), lights.max(0)])


def fit_shadings(dataset: Dataset, lights: Floats) -> Floats:
    """(L, h, w, 3): each light coefficient's effect on the log gain over the face."""
    log_gains = np.log(dataset.textures.gains[dataset.get_training_rows(0)])
    targets = (log_gains - log_gains.mean(0)).reshape(len(lights), -1)
    shadings = regression(lights - lights.mean(0), targets, RIDGE)
    return shadings.reshape(-1, *log_gains.shape[1:]).astype(np.float32)
