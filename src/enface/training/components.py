"""Linear algebra on tables with a row for each frame. All is fitted on the first `known` rows."""

import numpy as np
from scipy.linalg import eigh

from enface.arrays import Floats

RIDGE = 0.01  # so that a turn of a degree or two, which speech itself causes, explains nothing
FOLDS = 8
WITNESS_RIDGE = 0.1  # of the witnesses' mean variance


def unexplained(values: Floats, causes: Floats, known: int) -> Floats:
    """`values` less their mean and what `causes` explain."""
    values = values - values[:known].mean(0)
    causes = (causes - causes[:known].mean(0)).astype(np.float32)
    left: Floats = values - causes @ regression(causes[:known], values[:known], RIDGE)
    return left


def standardised(values: Floats, known: int) -> Floats:
    scaled: Floats = values / np.sqrt(values[:known].var(0).sum() + 1e-12)
    return scaled


def components(centred: Floats, known: int, count: int) -> Floats:
    """The scores (N, count) on the leading principal axes."""
    scores: Floats = centred @ principal_axes(centred[:known], count)
    return scores


def principal_axes(centred: Floats, count: int) -> Floats:
    width = centred.shape[1]
    axes = eigh(centred.T @ centred, subset_by_index=(width - count, width - 1))[1][:, ::-1]
    # A resumed run, and each member of a team, must find the same signs.
    signed: Floats = axes * np.sign((axes**3).sum(0))
    return signed


def witnessed(centred: Floats, witnesses: Floats) -> Floats:
    """Each direction of `centred`, weighted by the share of it that `witnesses` (known, D) predict.

    Neighbouring frames are alike in everything, so each stretch is predicted from the others.
    """
    known = len(witnesses)
    values = centred[:known].astype(float)
    folds = np.arange(known) * FOLDS // known
    misses, ridge = values.copy(), WITNESS_RIDGE * float(witnesses.var(0).mean()) + 1e-9
    for held in folds == np.arange(FOLDS)[:, None]:
        misses[held] -= witnesses[held] @ regression(witnesses[~held], values[~held], ridge)
    total = values.T @ values
    floor = (1e-4 * total.trace() / len(total) + 1e-12) * np.eye(len(total))
    missed, axes = eigh(misses.T @ misses + floor, total + floor)
    weighted: Floats = centred @ (axes * (1 - missed).clip(0.01)) @ np.linalg.inv(axes)
    return weighted


def regression(causes: Floats, values: Floats, ridge: float) -> Floats:
    gram = causes.T @ causes + ridge * len(causes) * np.eye(causes.shape[1], dtype=np.float32)
    return np.linalg.solve(gram, causes.T @ values)
