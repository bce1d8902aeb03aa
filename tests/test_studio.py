"""The studio's server, library and jobs, without a browser."""

import http.client
import io
import json
import multiprocessing
import os
import random
import resource
import shutil
import socket
import stat
import zipfile
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import numpy as np
import psutil
import pytest

import enface
from benchmarks.wifi_camera import MjpegCamera, jpegs_of, until
from enface import EnfaceError
from enface.studio import desk, names, transfer
from enface.studio.studio import Studio

PLAN = {"takes": ["Take"], "consent": False, "minutes": 5}


class Client:
    def __init__(self, studio):
        self.url, self.library = urlsplit(studio.addresses["Studio"]), studio.desk.library

    def ask(self, path, body=None, **headers):
        with closing(http.client.HTTPConnection(self.url.netloc, timeout=120)) as link:
            link.request("GET" if body is None else "POST", self.url.path + path, body, headers)
            answer = link.getresponse()
            content = answer.read()
        is_json = "json" in answer.headers.get("Content-Type", "")
        return answer.status, json.loads(content) if is_json else content

    def get(self, path, **query):
        return self.ask(f"{path}?{urlencode(query)}")[1]

    def do(self, action, **asked):
        """Gives the refusal, if there is one."""
        return self.ask(f"do/{action}", json.dumps(asked))[1].get("error")

    def upload(self, what, **files):
        head = '--edge\r\nContent-Disposition: form-data; name="{}"; filename="{}"\r\n\r\n'
        parts = [head.format(field, name).encode() + data for field, (name, data) in files.items()]
        kind = {"Content-Type": "multipart/form-data; boundary=edge"}
        return self.ask(f"upload/{what}", b"\r\n".join([*parts, b"--edge--\r\n"]), **kind)[1]

    def ended_job(self):
        return until(lambda: (job := self.get("state.json")["job"])["outcome"] and job, 300)

    def files(self):
        return {path for path in self.library.folder.rglob("*") if path.is_file()} - {
            self.library.settings / "lock"
        }


@pytest.fixture
def client(tmp_path):
    with Studio(tmp_path / "library") as studio:
        yield Client(studio)


def test_every_name_is_one_safe_file_name_and_comes_back_whole():
    chance = random.Random(0)
    pieces = [*'/\\:*?"<>|%. aé好😀', "..", "%2F", "con", "NUL", "com1"]
    for _ in range(3000):
        typed = "".join(chance.choices(pieces, k=chance.randint(1, 6)))
        name = names.fresh(typed, [])
        stem = names.stem_of(names.checked(name, []))
        assert names.name_of(stem) == name
        assert not set(stem) & set('/\\:*?"<>|') and stem.strip(". ") == stem
        assert stem.partition(".")[0].strip().lower() not in ("con", "nul", "com1")
    assert len(names.stem_of(names.fresh("😀" * 300, [])).encode()) <= names.LONGEST_BYTES
    for typed in ("", " ", "a\0b", "x" * 61, "😀" * 60, " ME "):
        with pytest.raises(EnfaceError):
            names.checked(typed, ["me"])


def test_only_its_user_can_read_the_library_and_one_studio_has_it(client):
    for folder in (client.library.folder, *client.library.folder.iterdir()):
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    with pytest.raises(EnfaceError, match="another studio"), Studio(client.library.folder):
        pass


def test_it_has_the_guards_of_live(client):
    for path, body in [
        ("", None),
        ("library.json", None),
        ("camera/front", None),
        ("do/film", "{}"),
    ]:
        assert client.ask(path, body, Origin="http://other.test")[0] == 403
        assert client.ask(path, body, Host="other.test")[0] == 403
    client.url = client.url._replace(path="/")
    assert client.ask("state.json")[0] == 403


def test_deleting_leaves_no_face_behind_even_of_a_killed_run(client, take, avatar, short_ego):
    folder = client.library.folder
    shutil.copytree(take.path, folder / "takes/100% me")
    for left in ("avatars/a.avatar", "avatars/a.avatar.training/x", "avatars/.a.avatar.partial/x"):
        (folder / left).parent.mkdir(exist_ok=True)
        shutil.copy(avatar.path, folder / left)
    (folder / "recordings/100% me").mkdir()
    shutil.copy(short_ego, folder / "recordings/100% me/front.mp4")
    listed = client.get("library.json")
    assert listed["avatars"][0]["bytes"] == 3 * avatar.path.stat().st_size
    for kind, name in (("avatar", "a"), ("take", "100% me")):
        assert client.get(f"{kind}.jpg", name=name).startswith(b"\xff\xd8")
        assert "has no" in client.do("delete", kind=kind, name="..")
        assert client.do("rename", kind=kind, name=name, new_name="../..") is None
        assert [each["name"] for each in client.get("library.json")[f"{kind}s"]] == ["../.."]
        assert client.do("delete", kind=kind, name="../..") is None
    assert client.files() == set() and [*folder.parent.iterdir()] == [folder]


def test_a_take_comes_back_from_its_export(client, frontal_take):
    shutil.copytree(frontal_take.path, client.library.take("Take"))
    exported = client.get("export/take", name="Take")
    assert client.upload("export", file=("Take.zip", exported)) == {
        "kind": "take",
        "name": "Take 2",
    }
    copy = enface.Take.open(client.library.take("Take 2"))
    assert copy.manifest == frontal_take.manifest
    assert np.array_equal(*(each.front(np.array([0, 99])) for each in (copy, frontal_take)))


def test_a_bad_upload_is_refused_and_leaves_nothing(client, avatar, short_ego, monkeypatch):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("take.json", "{}")
        zipped.writestr("../stray", "x")
        zipped.writestr("front.npy", bytes(2_000_000))
    video, cut = short_ego.read_bytes(), avatar.path.read_bytes()[:-100]
    for what, files, words in [
        ("export", {"file": ("a.zip", archive.getvalue())}, "“a.zip” is damaged"),
        ("export", {"file": ("a.avatar", cut)}, "“a.avatar” is damaged"),
        (
            "recording",
            {"front": ("a.mp4", video), "ego": ("b.txt", b"x")},
            "cannot read “b.txt” as a video",
        ),
        ("recording", {"ego": ("a.mp4", video)}, "no frontal video"),
        ("background", {"file": ("a.png", b"")}, "“a.png” is not a picture"),
    ]:
        assert words in client.upload(what, **files)["error"]
    kind = {"Content-Type": "multipart/form-data; boundary=edge", "Content-Length": str(10**11)}
    assert "limit of 32 GB" in client.ask("upload/export", b"", **kind)[1]["error"]
    monkeypatch.setattr(transfer, "MOST_BYTES", 1_000_000)
    assert "limit" in client.upload("export", file=("a.zip", archive.getvalue()))["error"]
    assert client.files() == set()


def test_a_full_disk_says_so_and_keeps_the_recording(client, short_stranger, monkeypatch):
    video = ("mine.mov", short_stranger.read_bytes())
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: psutil.disk_usage("/")._replace(free=10))
        assert "disk is too full" in client.upload("recording", front=video)["error"]
    assert client.upload("recording", front=video)["name"] == "mine"
    assert client.do("prepare", name="mine", offset_s=None) is None
    [worker] = multiprocessing.active_children()
    psutil.Process(worker.pid).rlimit(resource.RLIMIT_FSIZE, (100_000,) * 2)
    assert client.ended_job()["trouble"].startswith("cannot write takes/mine")
    assert client.do("prepare", name="mine", offset_s=None) is None
    assert client.ended_job()["outcome"] == "done"
    assert "25 of 25 frames" in client.get("take.json", name="mine")["facts"][0]


def test_a_killed_training_run_can_be_resumed_from_a_renamed_take(client, take):
    shutil.copytree(take.path, client.library.take("Take"))
    assert client.do("train", name="Me", plan=PLAN) is None
    assert "in use" in client.do("delete", kind="take", name="Take")
    assert "still working" in client.do("film")
    [worker] = multiprocessing.active_children()
    worker.kill()
    assert "lack of memory" in client.ended_job()["trouble"]
    assert client.do("rename", kind="take", name="Take", new_name="Monday") is None
    assert client.get("library.json")["avatars"][0]["plan"]["takes"] == ["Monday"]
    assert "“Me” needs this take" in client.do("delete", kind="take", name="Monday")
    assert client.do("resume", name="Me") is None and client.do("stop_job") is None
    assert client.ended_job()["outcome"] == "stopped"


def test_a_face_driven_avatar_needs_consent(client, frontal_take):
    shutil.copytree(frontal_take.path, client.library.take("Take"))
    assert "has agreed" in client.do("train", name="Me", plan=PLAN)
    assert client.get("library.json")["avatars"] == []


def test_films_and_prepares_a_synthetic_person(client):
    assert client.do("film", seconds=6) is None
    assert client.ended_job()["trouble"] is None
    [made] = client.get("library.json")["takes"]
    assert made["is_ready"] and made["is_synthetic"] and made["videos"] == ["front", "ego"]


def test_cameras_go_off_unwatched_and_no_password_is_kept(client, footage, monkeypatch):
    wifi = MjpegCamera(jpegs_of(footage.front, 5))
    for address in (wifi.url.replace("//", "//me:sesame@"), f"{wifi.url}/sesame"):
        assert client.do("aim", front={"kind": "address", "name": address}, ego=None) is None
        until(lambda: client.get("state.json")["sitting"]["aims"]["front"]["advice"] is None)
        assert "sesame" not in json.dumps([client.get("state.json"), client.get("library.json")])
        assert not any(b"sesame" in path.read_bytes() for path in client.files())
    monkeypatch.setattr(desk, "UNWATCHED_S", 0)
    until(lambda: not any((client.library.folder / "recordings").iterdir()))
    assert client.get("state.json")["sitting"] is None
    wifi.unplug()


def test_nothing_can_take_the_name_of_a_recording_that_is_about_to_begin(client, short_stranger):
    client.library.recording("Monday").mkdir()
    shutil.copy(short_stranger, client.library.recording("Monday") / "front.mp4")
    assert client.do("aim", front={"kind": "browser", "name": ""}, ego=None) is None
    assert "is taken" in client.do("rename", kind="take", name="Monday", new_name="Take")
    assert client.library.fresh_name("take", "Take") == "Take 2"


def test_a_change_that_fails_leaves_the_call_as_it_was(client, avatar, short_ego, monkeypatch):
    shutil.copy(avatar.path, client.library.avatar("Me"))
    camera = {"kind": "address", "name": str(short_ego)}
    hookup = {"avatar": "Me", "driver": "ego", "camera": camera, "virtual_camera": False}
    assert client.do("go_live", hookup=hookup, looks={"pose": "still"}) is None
    assert client.do("pause", is_paused=True) is None
    with socket.socket(type=socket.SOCK_DGRAM) as other:
        other.bind(("127.0.0.1", 0))
        monkeypatch.setattr("enface.live.call.DEFAULT_PORT", other.getsockname()[1])
        assert "close the program" in client.do("restyle", looks={"pose": "opentrack"})
    call = client.get("state.json")["call"]
    assert call["is_paused"] and call["looks"]["pose"] == "still"


def test_the_browser_is_started_without_the_token(tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    with Studio(tmp_path) as studio:
        studio.open_browser()
        door = Path(urlsplit(until(lambda: opened)[0]).path)
        assert studio.addresses["Studio"] in door.read_text()
    assert not os.path.lexists(door)
