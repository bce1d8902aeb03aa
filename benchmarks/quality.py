"""How well an avatar trained with default settings draws its test frames."""

from typing import Any

import numpy as np

from benchmarks.acting import Acting
from benchmarks.blemishes import halo, iris_ghost
from benchmarks.report import Figure
from benchmarks.sitting import Sitting, evaluated


def quality(sitting: Sitting) -> list[Figure]:
    avatar, take = sitting.ready_avatar, sitting.ready_take
    scores, baselines = evaluated(avatar, take)
    lit, _ = evaluated(avatar, take, "--light", "follow")
    acting, error = Acting(avatar, take), scores["face_error"]["mean"]
    figures = [
        Figure("Size, px", acting.avatar.size, 0, 256 if sitting.preparing else 512),
        Figure("Test frames", len(acting.tested), 0),
    ]
    for key, lowest in (("mouth", 0.98), ("left_eye", 0.96), ("right_eye", 0.96)):
        name = key.replace("_", " ").capitalize()
        figures += [
            Figure(f"{name} correlation", scores[key]["correlation"], 3, lowest),
            Figure(f"{name} slope", scores[key]["slope"], 2, 0.8, 1.2),
        ]
    figures.append(Figure("Face error", error))
    for name, highest in (("mean face", 0.75), ("nearest frame", np.inf)):
        ratio = error / baselines[name]["face_error"]["mean"]
        figures.append(Figure(f"Face error ÷ {name}", ratio, highest=highest))
    return [
        *figures,
        *against_linear(scores, baselines),
        Figure("Iris in shut lids, %", iris_ghost(acting), 0, highest=20),
        Figure("Halo, grey levels", halo(acting), 1, -10, 10),
        Figure(
            "`--light follow`: face error ÷ recorded light",
            lit["face_error"]["mean"] / error,
            highest=0.99,
        ),
        Figure(
            "Its face error ÷ linear",
            lit["face_error"]["mean"] / baselines["linear"]["face_error"]["mean"],
        ),
        Figure("Its flicker ÷ linear", lit["flicker"] / baselines["linear"]["flicker"]),
    ]


def against_linear(scores: Any, baselines: Any) -> list[Figure]:
    linear = baselines["linear"]
    error = scores["face_error"]["mean"] / linear["face_error"]["mean"]
    return [
        Figure("Face error ÷ linear", error, highest=0.9),
        Figure("Flicker ÷ linear", scores["flicker"] / linear["flicker"], highest=1),
        Figure("Sharpness", scores["sharpness"], lowest=0.85),
    ]


def follows(scores: Any, lowest: float = -np.inf) -> list[Figure]:
    eyes = min(scores[key]["correlation"] for key in ("left_eye", "right_eye"))
    return [
        Figure("Mouth correlation", scores["mouth"]["correlation"], 3, lowest),
        Figure("The worse eye's", eyes, 3),
    ]
