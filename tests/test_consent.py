"""An avatar that any face can drive needs consent, and what any avatar makes says so."""

import base64
import json
import os
import pty
import re
import sys
import zipfile
from datetime import date

import av
import c2pa
import numpy as np
import pytest

import enface
from enface import EnfaceError
from enface.avatar.compositing import stamp_label
from enface.cli.main import main
from enface.media.credentials import OFFLINE
from enface.media.pictures import read_picture
from enface.media.reading import Video

BRIEFLY = {"minutes": 0.02, "size": 64}


def credentials(path):
    with c2pa.Context.from_dict(OFFLINE) as context, c2pa.Reader(path, context=context) as reader:
        return reader.get_validation_state(), json.dumps(reader.get_active_manifest())


def test_without_consent_a_paired_take_gives_the_glasses_driver_alone(take, stranger, tmp_path):
    avatar = enface.train(take, tmp_path / "me.avatar", **BRIEFLY)
    assert avatar.drivers == ["ego"] and avatar.manifest.consent is None
    assert "face_driver.onnx" not in zipfile.ZipFile(avatar.path).namelist()
    for driving in ({"driver": "face"}, {"through": avatar}):
        with pytest.raises(EnfaceError, match="--consent"):
            enface.render(avatar, stranger, tmp_path / "out.mp4", **driving)


def test_with_consent_it_gives_both_and_records_it(avatar, capfd):
    assert avatar.drivers == ["ego", "face"]
    assert abs((avatar.manifest.consent.given_on - date.today()).days) <= 1
    main(["info", str(avatar.path)])
    assert "has agreed" in capfd.readouterr().out


def test_what_needs_consent_is_refused_without_it(take, frontal_take, tmp_path):
    for takes, options in (
        (frontal_take, {}),
        (take, {"recipe": "reenactgan"}),
        (take, {"others": frontal_take}),
    ):
        with pytest.raises(EnfaceError, match=r"could impersonate.*--consent"):
            enface.train(takes, tmp_path / "me.avatar", **options)
    with pytest.raises(EnfaceError, match="True or False"):
        enface.train(take, tmp_path / "me.avatar", consent="no")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("answer", "agreed"), [("Yes\n", True), ("\n", False), ("no\n", False)])
def test_a_terminal_is_asked(take, monkeypatch, avatar, answer, agreed):
    given, (keyboard, terminal) = {}, pty.openpty()
    monkeypatch.setattr("enface.training.train.train", lambda _, **kw: given.update(kw) or avatar)
    with os.fdopen(terminal) as reader, os.fdopen(os.dup(terminal), "w") as writer:
        monkeypatch.setattr(sys, "stdin", reader)
        monkeypatch.setattr(sys, "stderr", writer)
        os.write(keyboard, answer.encode())
        main(["train", str(take.path), "-o", "me.avatar"])
        shown = b""
        while b"[y/N]" not in shown:
            shown += os.read(keyboard, 1000)
        monkeypatch.undo()
    os.close(keyboard)
    assert given["consent"] is agreed and b"impersonate" in shown


@pytest.mark.parametrize("background", ["default", "transparent"])
def test_face_driven_pictures_always_carry_the_label(avatar, short_stranger, tmp_path, background):
    enface.render(avatar, short_stranger, tmp_path / "out", driver="face", background=background)
    pictures = map(read_picture, (tmp_path / "out").glob("*.png"))
    assert sum(np.array_equal(each, stamp_label(each.copy())) for each in pictures) == 25
    for driving in ({"driver": "face"}, {"through": avatar}):
        with pytest.raises(EnfaceError, match="always has its label"):
            avatar.animator(label=False, **driving)


@pytest.mark.parametrize("name", ["out.mp4", "OUT.MP4", "out.webm"])
def test_every_video_is_marked_as_synthetic(avatar, short_ego, tmp_path, name):
    path = enface.render(avatar, short_ego, tmp_path / name, label=False)
    with av.open(str(path)) as container:
        tags = {key.lower(): value for key, value in container.metadata.items()}
    assert "Synthetic" in tags["comment"]
    assert len(list(Video.open(path).frames())) == 25 and list(tmp_path.iterdir()) == [path]


def test_an_mp4s_credentials_hold_until_it_is_changed(avatar, short_ego, tmp_path):
    path = enface.render(avatar, short_ego, tmp_path / "private name.mp4")
    state, manifest = credentials(path)
    assert state == "Valid" and "trainedAlgorithmicMedia" in manifest
    content = path.read_bytes()
    assert b"private name" not in content
    path.write_bytes(content[:-200] + bytes([content[-200] ^ 1]) + content[-199:])
    assert credentials(path)[0] == "Invalid"


def test_a_reports_video_has_credentials(avatar, frontal_take, tmp_path):
    evaluation = enface.evaluate(avatar, frontal_take, report=tmp_path / "report.html", lpips=False)
    assert list(evaluation.baselines) == ["mean face"]
    [video] = re.findall(r"video/mp4;base64,([^\"]+)", (tmp_path / "report.html").read_text())
    (tmp_path / "video.mp4").write_bytes(base64.b64decode(video))
    assert credentials(tmp_path / "video.mp4")[0] == "Valid"
