import json
from dataclasses import replace
from urllib.request import Request, urlopen

import numpy as np
import pytest

import enface
from benchmarks.wifi_camera import MjpegCamera, jpegs_of, stream_parts, until
from enface import EnfaceError
from enface.avatar.file import AvatarParts
from enface.cli.main import main
from enface.manifests import Orientation
from enface.media.pictures import write_picture
from enface.media.reading import Video
from enface.training.recipe import merge_ego_views


@pytest.fixture(scope="module")
def sideways(footage):
    return jpegs_of(footage.ego, 150, edit=lambda rgb: np.rot90(rgb).copy())


@pytest.fixture(scope="module")
def recorded(footage, sideways, tmp_path_factory):
    """The two cameras show different moments, so only their clock can pair them."""
    folder = tmp_path_factory.mktemp("recorded")
    front, ego = MjpegCamera(jpegs_of(footage.front, 1), 20), MjpegCamera(sideways, 45)
    with enface.Recording(front.url, ego.url, output=folder, ego_rotate=90) as recording:
        page = recording.addresses["Page"]
        for name in ("front", "ego"):
            with urlopen(f"{page}{name}.mjpg") as preview:
                assert next(stream_parts(preview)).startswith(b"\xff\xd8")
        assert not any(folder.iterdir())
        urlopen(Request(page + "begin", method="POST"))
        until(lambda: recording.status().figures.startswith("2 s"))
        ego.fault = "stall"
        until(lambda: "has stalled" in str(json.load(urlopen(page + "status.json"))["notes"]))
        ego.fault, sent = None, front.sent
        until(lambda: front.sent > sent + 30)
    front.unplug()
    ego.unplug()
    return recording.files


def test_saves_both_cameras_on_one_clock_with_their_gaps(recorded, footage):
    front, ego = Video.open(recorded["front"]), Video.open(recorded["ego"])
    assert (front.size, ego.size) == ((400, 300), (320, 240))
    front_s, ego_s = ([frame.time_s for frame in video.frames()] for video in (front, ego))
    assert front_s[0] == ego_s[0] == 0 and front_s[-1] == pytest.approx(ego_s[-1], abs=0.5)
    assert np.diff(ego_s).max() > 0.4 and 10 < len(front_s) / front_s[-1] < 24
    truth = next(Video.open(footage.front).frames()).rgb
    assert np.abs(next(front.frames()).rgb.astype(int) - truth).mean() < 4


def test_prepare_pairs_them_and_the_avatar_remembers_the_turn(recorded, avatar, sideways, tmp_path):
    mask = tmp_path / "mask.png"  # as no mouth moves in both views to show where the face is
    write_picture(mask, np.pad(np.full((160, 200), 255, np.uint8), ((40, 40), (60, 60))))
    take = enface.prepare(
        recorded["front"], recorded["ego"], tmp_path / "take", size=64, ego_mask=mask
    )
    assert take.manifest.recordings[0].sync_method == "clock"
    assert take.manifest.dropped.unpaired >= 4
    turn = merge_ego_views([take])[0].orientation  # as every recipe stores it
    assert turn == Orientation(rotate=90)

    parts = AvatarParts.read(avatar.path)
    view = parts.manifest.ego.model_copy(update={"orientation": turn})
    replace(parts, manifest=parts.manifest.model_copy(update={"ego": view})).write(
        tmp_path / "me.avatar"
    )
    camera = MjpegCamera(sideways)
    for source in (camera.url, recorded["ego"]):
        with enface.Call(tmp_path / "me.avatar", source, virtual_camera=False) as call:
            until(lambda call=call: call.status().is_well)
    camera.unplug()


def test_the_command_records_a_face_alone_and_replaces_only_when_forced(
    short_stranger, tmp_path, capfd
):
    (tmp_path / "ego.mp4").write_text("another day's")
    words = ["record", "--front", str(short_stranger), "-o", str(tmp_path)]
    assert main(words) == 1 and "--force" in capfd.readouterr().err
    assert main([*words, "--force"]) == 0
    assert capfd.readouterr().out.splitlines()[-1] == str(tmp_path / "front.mp4")
    assert [file.name for file in tmp_path.iterdir()] == ["front.mp4"]
    assert len(list(Video.open(tmp_path / "front.mp4").frames())) > 10


def test_keeps_the_old_recording_if_a_camera_never_answers(short_stranger, tmp_path, monkeypatch):
    monkeypatch.setattr("enface.live.recording.PATIENCE_S", 0.3)
    (tmp_path / "front.mp4").write_text("old")
    (off := MjpegCamera([])).unplug()
    recording = enface.Recording(off.url, off.url + "2", output=tmp_path, force=True)
    with pytest.raises(EnfaceError, match="cannot be reached"), recording:
        recording.begin()
        recording.wait(20)
    assert (tmp_path / "front.mp4").read_text() == "old"
