"""What this machine has of the things that a call needs."""

import os

from serial.tools.list_ports import comports

from enface.assets import FACE_DETECTOR, FACE_LANDMARKS, PERSON_SEGMENTER
from enface.errors import EnfaceError
from enface.manifests import Record
from enface.media.cameras.usb import usb_cameras
from enface.media.virtual_camera import FRAME, RATE, virtual_camera

MODELS = (FACE_DETECTOR, FACE_LANDMARKS, PERSON_SEGMENTER)


class Check(Record):
    name: str
    found: list[str]
    cure: str | None = None  # if something is missing


class Report(Record):
    checks: list[Check]
    can_run: bool  # a call needs nothing else for certain


def examine(download: bool = False) -> Report:
    inference = _inference()
    checks = [_cameras(), _models(download), inference, _virtual_camera()]
    return Report(checks=checks, can_run=inference.cure is None)


def _cameras() -> Check:
    found = [f"{camera.number}: {camera.label}" for camera in usb_cameras()]
    found += [f"{port.device}: serial, {port.description}" for port in comports() if port.vid]
    cure = (
        "plug one in, and allow this terminal to use cameras (on Linux, join the group video); "
        "a Wi-Fi camera is not listed, and needs only its address"
    )
    return Check(name="Cameras", found=found or ["none"], cure=None if found else cure)


def _models(download: bool) -> Check:
    folder = FACE_DETECTOR.path.parent
    cure = "run `enface doctor --download`, or let `prepare` or the face driver fetch them"
    try:
        for model in MODELS if download else ():
            model.read()
    except EnfaceError as error:
        cure = str(error)
    if absent := [model.path.name for model in MODELS if model.cached() is None]:
        found = [f"{name} is absent or damaged" for name in absent]
        return Check(name="Models", found=[*found, f"in {folder}"], cure=cure)
    try:
        from enface.face.tracker import FaceTracker

        FaceTracker()
    except Exception as error:  # a broken install can raise anything
        return _broken("Models", "ai-edge-litert", error)
    return Check(name="Models", found=[f"in {folder}"])


def _inference() -> Check:
    try:
        import numpy as np
        import onnxruntime
        from onnx.parser import parse_model

        from enface.avatar.graph import Graph

        text = (
            '<ir_version: 8, opset_import: ["": 17]> g (float[1] x) => (float[1] y) { y = Neg(x) }'
        )
        Graph(parse_model(text).SerializeToString()).first(np.array(1, np.float32))
    except Exception as error:
        return _broken("Inference", "onnxruntime", error)
    device = f"CPU ({os.process_cpu_count()} cores), with ONNX Runtime {onnxruntime.__version__}"
    return Check(name="Inference", found=[device])


def _broken(name: str, package: str, error: Exception) -> Check:
    cause = " ".join(str(error).split())
    cure = f"run `pip install --force-reinstall {package}`"
    return Check(name=name, found=[f"{package} does not run ({cause})"], cure=cure)


def _virtual_camera() -> Check:
    try:
        with virtual_camera(FRAME, RATE) as camera:
            return Check(name="Virtual camera", found=[camera.name])
    except EnfaceError as error:
        cause, _, cure = str(error).rpartition("; ")
        return Check(name="Virtual camera", found=[cause], cure=cure)
