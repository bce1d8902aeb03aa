import json

import av

from enface.assets import FACE_DETECTOR
from enface.cli.main import main
from enface.media import virtual_camera


def test_lists_cameras_and_finds_the_models(monkeypatch, capfd):
    listed = [
        ("/dev/video10", "Glasses", []),
        ("/dev/video2", "Laptop", ["video"]),
        ("1", "Microphone", ["audio"]),
    ]
    devices = [av.DeviceInfo(name, label, False, kinds) for name, label, kinds in listed]
    monkeypatch.setattr(av, "enumerate_input_devices", lambda _: devices)
    assert main(["doctor", "--download", "--json"]) == 0
    checks = {check["name"]: check for check in json.loads(capfd.readouterr().out)["checks"]}
    assert checks["Cameras"]["found"][:2] == ["2: Laptop", "10: Glasses"]
    assert "Microphone" not in str(checks)
    assert [checks[name]["cure"] for name in ("Cameras", "Models", "Inference")] == [None] * 3


def test_gives_the_cure_for_each_missing_thing_and_downloads_nothing(monkeypatch, tmp_path, capfd):
    monkeypatch.setenv("ENFACE_MODELS", str(tmp_path))
    FACE_DETECTOR.path.write_text("damaged")
    monkeypatch.setattr(virtual_camera, "IS_LINUX", True)
    monkeypatch.setattr(virtual_camera, "VIRTUAL_DEVICES", tmp_path)
    assert main(["doctor"]) == 0
    said = capfd.readouterr().out
    for words in (
        f"{FACE_DETECTOR.path.name} is absent or damaged",
        "doctor --download",
        "modprobe",
    ):
        assert words in said
    assert list(tmp_path.iterdir()) == [FACE_DETECTOR.path]


def test_fails_if_no_avatar_can_run(monkeypatch, capfd):
    monkeypatch.setattr("onnxruntime.InferenceSession", None)
    assert main(["doctor"]) == 1
    assert "--force-reinstall onnxruntime" in capfd.readouterr().out
