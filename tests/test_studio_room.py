"""The studio's room choice and clean plate, and libraries of older formats, without a browser."""

import io
import json
import shutil
import zipfile

import cv2
import numpy as np
import pytest

import enface
from benchmarks.wifi_camera import MjpegCamera, jpegs_of, until
from enface import EnfaceError
from enface.media.pictures import GREY, encoded, read_picture, write_picture
from enface.media.reading import Video
from enface.studio import clean_plate, work
from enface.studio.calling import Looks
from enface.studio.library import CLEAN_PLATE, PrepareOptions
from enface.studio.studio import Studio
from tests.formats.make import SAMPLES
from tests.test_studio import Client


@pytest.fixture
def client(tmp_path, monkeypatch):
    monkeypatch.setattr(clean_plate, "COUNTDOWN_S", 0.1)
    with Studio(tmp_path / "library") as studio:
        yield Client(studio)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    sizes = {"front_size": (400, 300), "ego_size": (64, 64)}
    return enface.simulate(tmp_path_factory.mktemp("room"), seed=8, seconds=1, **sizes).front


def decode_image(content):
    return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR_RGB)


def get_sitting(client):
    return client.get("state.json")["sitting"]


def capture_plate(client):
    assert client.do("capture_clean_plate") is None
    until(lambda: get_sitting(client)["clean_plate"]["countdown_s"] is None)
    return get_sitting(client)["clean_plate"]


def upload_video(client, video, **other_files):
    return client.upload("recording", front=("Take.mp4", video.read_bytes()), **other_files)


def test_the_clean_plate_and_the_room_choice_are_stored_with_the_recording(client, video):
    empty_room = np.full((401, 301, 3), 60, np.uint8)
    empty_room[:200] = 200
    sideways = np.ascontiguousarray(np.rot90(empty_room))
    camera = MjpegCamera([encoded(sideways, ".jpg")])
    front = {"kind": "address", "name": camera.url, "rotate": 90}
    assert "cameras are off" in client.do("capture_clean_plate")
    assert client.do("aim", front=front, ego=None) is None
    until(lambda: get_sitting(client)["aims"]["front"]["has_picture"])
    assert get_sitting(client)["keep_background"] is False
    assert client.do("set_keep_background", keep_background=True) is None
    assert capture_plate(client)["is_captured"]
    assert client.get("clean-plate.jpg").startswith(b"\xff\xd8")
    assert not any(client.library.recording("Take").iterdir())

    assert client.do("record") is None
    path = until(lambda: client.library.find_clean_plate("Take"))  # before the recording ends
    for action in ("capture_clean_plate", "discard_clean_plate"):
        assert "under way" in client.do(action)
    assert client.do("finish") is None and client.do("stop_job") is None
    camera.unplug()
    first_frame = next(Video.open(client.library.videos("Take")["front"]).frames()).rgb
    assert read_picture(path).shape == first_frame.shape == (400, 300, 3)
    assert cv2.absdiff(read_picture(path), first_frame).mean() < 3
    assert client.do("rename", kind="take", name="Take", new_name="Monday") is None
    [entry] = client.get("library.json")["takes"]
    assert entry["has_clean_plate"] and entry["options"]["keep_background"]
    assert client.do("delete", kind="take", name="Monday") is None
    assert [path.name for path in client.files()] == ["cameras.json"]


def test_a_face_or_a_stalled_camera_gives_no_clean_plate(client, video, monkeypatch):
    camera = MjpegCamera(jpegs_of(video, 5))
    assert client.do("aim", front={"kind": "address", "name": camera.url}, ego=None) is None
    until(lambda: get_sitting(client)["aims"]["front"]["has_picture"])
    assert "a face is still in view" in capture_plate(client)["error"]
    assert client.ask("clean-plate.jpg")[0] == 204
    camera.unplug()
    until(lambda: not get_sitting(client)["aims"]["front"]["has_picture"])
    monkeypatch.setattr(clean_plate, "FRAMES_TIMEOUT_S", 0.2)
    assert "sends no frames" in capture_plate(client)["error"]

    monkeypatch.setattr(clean_plate, "COUNTDOWN_S", 60)
    assert client.do("capture_clean_plate") is None
    assert "being captured" in client.do("record")
    assert client.do("discard_clean_plate") is None
    assert get_sitting(client)["clean_plate"]["countdown_s"] is None
    assert client.do("finish") is None
    assert not any((client.library.folder / "recordings").iterdir())


def test_an_added_video_is_previewed_and_keeps_its_room_only_on_request(client, video):
    assert upload_video(client, video)["name"] == "Take"
    assert client.get("state.json")["job"] is None
    recorded, cutout = (
        decode_image(client.get(f"room/{result}.jpg", name="Take"))
        for result in ("recorded", "cutout")
    )
    difference = cv2.absdiff(recorded, cutout)
    assert difference[130:170, 180:220].mean() < 3 and difference[:60, :60].mean() > 10
    assert cutout[:60, :60].std((0, 1)).max() < 2

    thumbnails = []
    for options, expected in [(None, False), ({"keep_background": True}, True)]:
        assert client.do("prepare", name="Take", offset_s=None, options=options) is None
        assert client.ended_job()["outcome"] == "done"
        assert client.get("library.json")["takes"][0]["has_background"] is expected
        thumbnails.append(decode_image(client.get("take.jpg", name="Take")))
    assert cv2.absdiff(*thumbnails)[:30, :30].mean() > 10

    (client.library.recording("Take") / CLEAN_PLATE).write_bytes(b"plate")
    exported = client.get("export/take", name="Take")
    assert not {CLEAN_PLATE, "front.mp4"} & set(zipfile.ZipFile(io.BytesIO(exported)).namelist())
    assert client.upload("export", file=("Copy.zip", exported))["name"] == "Copy"
    assert np.array_equal(decode_image(client.get("take.jpg", name="Copy")), thumbnails[1])


@pytest.mark.parametrize("is_corrupt", [True, False])
def test_a_refused_clean_plate_does_not_lose_the_recording(client, video, is_corrupt):
    assert "is not a picture" in upload_video(client, video, clean_plate=("a.png", b"x"))["error"]
    wrong_shape = encoded(np.zeros((300, 100, 3), np.uint8), ".jpg")
    assert upload_video(client, video, clean_plate=("a.jpg", wrong_shape))["name"] == "Take"
    if is_corrupt:
        client.library.find_clean_plate("Take").write_bytes(b"x")
    assert client.do("prepare", name="Take", offset_s=None) is None
    job = client.ended_job()
    assert job["outcome"] == "done"
    [warning] = [note for note in job["notes"] if "empty room was not used" in note]
    assert CLEAN_PLATE not in warning and "--" not in warning
    [entry] = client.get("library.json")["takes"]
    assert entry["is_ready"] and not entry["options"]["use_clean_plate"]


@pytest.mark.parametrize("use_clean_plate", [True, False])
def test_prepare_gets_the_options_and_other_errors_are_not_retried(
    client, video, monkeypatch, use_clean_plate
):
    calls = []

    def refuse_recording(*_, **keywords):
        calls.append((keywords["keep_background"], keywords.get("clean_plate")))
        raise EnfaceError("there is no face")

    monkeypatch.setattr("enface.take.prepare.prepare", refuse_recording)
    upload_video(client, video)
    write_picture(path := client.library.recording("Take") / CLEAN_PLATE, np.zeros((3, 4), "u1"))
    options = PrepareOptions(keep_background=True, use_clean_plate=use_clean_plate)
    client.library.write_options("Take", options)
    with pytest.raises(EnfaceError, match="no face"):
        work.prepare(client.library, "Take", None)
    assert calls == [(True, path if use_clean_plate else None)]


@pytest.mark.parametrize(
    ("background", "has_background", "expected"),
    [
        ("default", True, ("default", True)),
        ("recorded", True, ("recorded", True)),
        ("plain", True, (GREY, False)),
        ("#102030", True, ("#102030", False)),
        ("default", False, ("default", False)),
        ("plain", False, ("default", False)),
    ],
)
def test_plain_hides_the_room_and_only_images_blur(client, background, has_background, expected):
    keywords = Looks(background=background, blur=True).keywords(client.library, has_background)
    assert (keywords["background"], keywords["blur"]) == expected


def test_a_library_of_version_1_files_opens_whole(client, video):
    library = client.library
    shutil.unpack_archive(SAMPLES / "take-1.zip", library.take("Take"))
    library.recording("Take").mkdir()
    shutil.copy(video, library.recording("Take") / "front.mp4")
    shutil.copy(SAMPLES / "fast-1.avatar", library.avatar("Me"))
    verdict = {"findings": [{"grade": "good", "words": "Sharp.", "figure": "90%"}], "advice": []}
    plan = {"takes": ["Take"], "consent": True, "minutes": 4.0, "verdict": verdict}
    library.plan("Me").write_text(json.dumps(plan))

    assert client.upload("export", file=("Copy.zip", client.get("export/take", name="Take"))) == {
        "kind": "take",
        "name": "Copy",
    }
    listing = client.get("library.json")
    assert listing["avatars"][0]["plan"] == plan and len(listing["takes"]) == 2
    for entry in listing["avatars"] + listing["takes"]:
        assert entry["is_ready"] and not entry["trouble"] and not entry["has_background"]
    for still, name in [("avatar", "Me"), ("guide", "Me"), ("take", "Copy")]:
        assert client.get(f"{still}.jpg", name=name).startswith(b"\xff\xd8")
    assert client.get("take.json", name="Copy")["facts"]
    assert enface.Take.open(library.take("Copy")).manifest.version == 1
