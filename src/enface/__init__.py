"""Hands-free video calls: a frontal video of you from a camera on your glasses."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from enface.avatar.animator import Animator
    from enface.avatar.avatar import Avatar
    from enface.avatar.driving import Status
    from enface.avatar.render import render
    from enface.errors import EnfaceError
    from enface.evaluation.evaluate import evaluate
    from enface.live.call import Call
    from enface.live.recording import Recording
    from enface.simulation.simulate import simulate
    from enface.take.prepare import prepare
    from enface.take.stored import Take
    from enface.training.train import train

__all__ = [
    "Animator",
    "Avatar",
    "Call",
    "EnfaceError",
    "Recording",
    "Status",
    "Take",
    "evaluate",
    "prepare",
    "render",
    "simulate",
    "train",
]

# ONNX Runtime and the hub's client report their use, unless they find these as they are imported.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

# Imported on first use, so that animating never loads torch and `--help` loads nothing.
_MODULES = {
    "Animator": "avatar.animator",
    "Avatar": "avatar.avatar",
    "Call": "live.call",
    "EnfaceError": "errors",
    "Recording": "live.recording",
    "Status": "avatar.driving",
    "Take": "take.stored",
    "evaluate": "evaluation.evaluate",
    "prepare": "take.prepare",
    "render": "avatar.render",
    "simulate": "simulation.simulate",
    "train": "training.train",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'enface' has no attribute {name!r}")
    return getattr(import_module(f"enface.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
