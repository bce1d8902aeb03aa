import hashlib
import json
import logging
import shutil
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import cv2
import huggingface_hub
import numpy as np
import pytest
import safetensors.numpy

import enface
from enface import EnfaceError, assets
from enface.cli.main import main
from enface.evaluation.lpips import LPIPS, crop_regions
from enface.evaluation.metrics import Tally, Truth
from enface.evaluation.table import as_table
from enface.face.points import OUTER_EYE_CORNERS, OUTER_LIPS
from tests.formats.make import SAMPLES


@pytest.fixture(scope="module")
def lpips():
    return LPIPS()


@pytest.fixture
def sample_inputs(tmp_path):
    shutil.unpack_archive(SAMPLES / "take-1.zip", tmp_path / "take")
    return SAMPLES / "fast-1.avatar", tmp_path / "take"


def make_landmarks():
    """At the crops' own scale, with the crops on whole pixels."""
    landmarks = np.zeros((478, 3))
    landmarks[OUTER_EYE_CORNERS, :2] = (59.5, 69.5), (139.5, 69.5)
    landmarks[OUTER_LIPS, :2] = 99.5, 139.5
    return landmarks


def make_texture():
    noise = np.random.default_rng(0).integers(0, 256, (25, 25, 3), np.uint8)
    return cv2.resize(noise, (200, 200), interpolation=cv2.INTER_CUBIC)


def test_distances_equal_the_reference_implementation(lpips):
    rows, columns = np.mgrid[:48, :64]
    image = np.stack([columns * 4, rows * 5, columns * rows % 256], -1).astype(np.uint8)
    # The expected values are from lpips 0.1.4, LPIPS(net="vgg").
    assert lpips.compute_distance(image, image // 2) == pytest.approx(0.0648952, abs=1e-5)
    assert lpips.compute_distance(image, np.roll(image, 1, 1)) == pytest.approx(0.0852643, abs=1e-5)
    assert lpips.compute_distance(image, image) == 0
    with pytest.raises(ValueError, match="shapes"):
        lpips.compute_distance(image, image.transpose(1, 0, 2))


def test_crops_at_the_reference_scale_are_exact():
    image = make_texture()
    crops = crop_regions(image, make_landmarks())
    assert np.array_equal(crops.mouth, image[116:164, 68:132])
    assert np.array_equal(crops.eyes, image[54:86, 52:148])


def test_crops_are_invariant_to_rotation_and_scale():
    image, landmarks = make_texture(), make_landmarks()
    matrix = cv2.getRotationMatrix2D((0, 0), 20, 2.5) + np.array([[0, 0, 10], [0, 0, 180]])
    transformed = cv2.warpAffine(image, matrix, (700, 700), flags=cv2.INTER_CUBIC)
    actual = crop_regions(transformed, cv2.transform(landmarks[None, :, :2], matrix)[0])
    for crop, expected in zip(actual, crop_regions(image, landmarks), strict=True):
        assert cv2.absdiff(crop, expected).mean() < 1.5


def test_shrinking_is_antialiased():
    stripes = np.zeros((800, 800, 3), np.uint8)
    stripes[:, ::2] = 255
    for crop in crop_regions(stripes, make_landmarks() * 3.7):
        assert np.abs(crop - 127.5).max() < 16


def test_each_score_measures_its_own_region(lpips):
    image, landmarks = make_texture(), make_landmarks()
    landmarks[[10, 234, 152, 454], :2] = (100, 20), (30, 100), (100, 190), (170, 100)
    truth = Truth(cv2.cvtColor(image, cv2.COLOR_RGB2RGBA), landmarks, np.zeros(3), False, lpips)
    image[110:] = cv2.blur(image[110:], (9, 9))
    tally = Tally()
    tally.add(image, np.zeros(3), truth)
    assert tally.scores().mouth_lpips > 0.05 and tally.scores().eye_lpips == 0


def test_evaluate_scores_avatars_and_baselines(sample_inputs, tmp_path):
    evaluation = enface.evaluate(*sample_inputs, report=tmp_path / "report.html")
    for scores in (*evaluation.avatars.values(), *evaluation.baselines.values()):
        assert 0 < scores.mouth_lpips < 1 and 0 < scores.eye_lpips < 1
        for text in (as_table(evaluation), (tmp_path / "report.html").read_text()):
            assert f"{scores.mouth_lpips:.4f}" in text and f"{scores.eye_lpips:.4f}" in text


@pytest.mark.parametrize(("flags", "warning_count"), [([], 1), (["--no-lpips"], 0)])
def test_scores_are_null_offline(sample_inputs, monkeypatch, capsys, caplog, flags, warning_count):
    uncached = replace(assets.VGG16_CONVOLUTIONS, file_name="uncached.bin", sha256="")
    monkeypatch.setattr("enface.evaluation.lpips.VGG16_CONVOLUTIONS", uncached)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    avatar, take = map(str, sample_inputs)
    assert main(["evaluate", avatar, "--take", take, "--json", *flags]) == 0
    scores = json.loads(capsys.readouterr().out)["avatars"][avatar]
    assert scores["mouth_lpips"] is scores["eye_lpips"] is None
    warnings = [record.message for record in caplog.records if record.levelno >= logging.WARNING]
    assert len(warnings) == warning_count
    assert all("LPIPS is skipped" in warning and "\n" not in warning for warning in warnings)


@pytest.mark.parametrize("supports_range", [True, False])
def test_only_the_prefix_is_downloaded_and_cached(tmp_path, monkeypatch, supports_range):
    model = safetensors.numpy.save({"a": np.ones((2, 3), "f"), "b": np.zeros(100, "f")})
    prefix, ranges = model[:-400], []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            ranges.append(self.headers["Range"])
            self.send_response(206 if supports_range else 200)
            self.end_headers()
            self.wfile.write(prefix if supports_range else model)

    monkeypatch.setenv(assets.FOLDER_VARIABLE, str(tmp_path))
    sha256 = hashlib.sha256(prefix).hexdigest()
    asset = assets.HubPrefix("test/model", "0" * 40, len(prefix), "prefix.bin", sha256)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}/"
        monkeypatch.setattr(huggingface_hub, "hf_hub_url", lambda *_, **__: url)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            with pytest.raises(EnfaceError, match="checksum"):
                replace(asset, sha256="").read_tensors()
            assert not asset.path.exists()
            for _ in range(2):
                tensors = asset.read_tensors()
                assert list(tensors) == ["a"] and np.array_equal(tensors["a"], np.ones((2, 3)))
        finally:
            server.shutdown()
    assert ranges == [f"bytes=0-{len(prefix) - 1}"] * 2
    assert asset.path.read_bytes() == prefix
