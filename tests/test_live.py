import http.client
import json
import shutil
import signal
import socket
import struct
import subprocess
import sys
from contextlib import closing
from itertools import islice
from threading import Event
from urllib.parse import urlsplit
from urllib.request import urlopen

import av
import cv2
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import enface
from benchmarks.wifi_camera import MjpegCamera, jpegs_of, stream_parts, until
from enface import EnfaceError
from enface.media import virtual_camera
from enface.media.reading import Video

SMALL = {"frame": (320, 180), "virtual_camera": False}
GREY = [0x5B, 0x66, 0x72]


@pytest.fixture(scope="module")
def jpegs(footage):
    return jpegs_of(footage.ego, 75)


@pytest.fixture
def wifi(jpegs):
    server = MjpegCamera(jpegs)
    yield server
    server.unplug()


def pictures(url, count):
    with urlopen(url, timeout=20) as response:
        parts = list(islice(stream_parts(response), count))
    return np.array(
        [cv2.imdecode(np.frombuffer(part, np.uint8), 1)[..., ::-1] for part in parts], int
    )


def state(call, words):
    return until(lambda: words in (status := call.status()).state and status)


def test_streams_a_moving_face_in_a_webcams_frame(avatar, wifi):
    with enface.Call(avatar, wifi.url, pose="still", virtual_camera=False) as call:
        state(call, "live")
        seen = pictures(call.addresses["Stream"], 30)
        status = call.status()
    assert seen.shape == (30, 720, 1280, 3)
    assert np.abs(seen[:, 100:, [0, -1]] - GREY).max() < 4
    assert np.ptp(seen[:, 250:520, 540:740], axis=0).max() > 60
    assert status.pictures >= 29 and status.fps > 0 and status.work_ms.median > 0


def test_rests_through_every_fault_and_says_why(avatar, wifi, footage, jpegs):
    def edited(edit):
        return jpegs_of(footage.ego, 3, edit=lambda rgb: np.ascontiguousarray(edit(rgb)))

    rest = avatar.animator("still", frame=SMALL["frame"]).step(None, 0)
    with enface.Call(avatar, wifi.url, pose="still", **SMALL) as call:
        for sent, words in [
            ([jpeg[:2000] for jpeg in jpegs], "sends broken pictures"),
            (edited(lambda rgb: rgb // 64), "blank"),
            (
                edited(lambda rgb: rgb[::-1, ::-1]),
                "way up as this avatar's camera; give --rotate 180",
            ),
            (edited(lambda rgb: rgb[:, ::-1]), "give --rotate 0 --flip horizontal"),
            (
                edited(lambda rgb: rgb[:180]),
                "is 320x180, and this avatar's glasses camera was 320x240",
            ),
        ]:
            wifi.jpegs = jpegs_of(footage.ego, 9, size=(640, 480))
            assert state(call, "live").is_well
            wifi.jpegs = sent
            assert not state(call, words).is_well
        wifi.fault = "stall"
        state(call, f"at rest: http://127.0.0.1:{wifi.port} has stalled")
        assert np.abs(pictures(call.addresses["Stream"], 20)[-1] - rest).mean() < 2


def test_turns_a_sideways_camera_when_told(avatar, wifi, footage):
    wifi.jpegs = jpegs_of(footage.ego, 9, edit=lambda rgb: np.rot90(rgb).copy())
    with enface.Call(avatar, wifi.url, **SMALL) as call:
        state(call, "give --rotate 90")
    with enface.Call(avatar, wifi.url, rotate=90, **SMALL) as call:
        assert state(call, "live").notes == []


def test_never_shows_the_driving_face_or_its_room(avatar, wifi, stranger):
    def in_magenta(rgb):
        return np.pad(rgb, [(40, 40), (40, 40), (0, 0)]) | np.pad(
            np.zeros_like(rgb[..., :1]), [(40, 40), (40, 40), (0, 0)], constant_values=255
        ) * np.uint8([1, 0, 1])

    faces = jpegs_of(stranger, 20, edit=in_magenta)
    empty = jpegs_of(stranger, 1, edit=lambda rgb: in_magenta(rgb * 0))
    with enface.Call(avatar, wifi.url, driver="face", **SMALL) as call:
        for wifi.jpegs, words in [(faces, "live"), (empty, "no face is in view"), (faces, "live")]:
            state(call, words)
            seen = pictures(call.addresses["Stream"], 4)
            assert not (seen[..., [0, 2]].min(-1) - seen[..., 1] > 100).any()
            assert (seen[:, :14, 70:120].min(-1) > 180).any()  # the label


def test_a_viewer_who_stops_reading_holds_nobody_back_and_misses_the_past(avatar, wifi):
    with enface.Call(avatar, wifi.url, virtual_camera=False, fps=60) as call:
        slow = urlopen(call.addresses["Stream"], timeout=20)
        assert len(pictures(call.addresses["Stream"], 60)) == 60
    with slow, pytest.raises(http.client.IncompleteRead) as cut:
        slow.read()
    assert cut.value.partial.count(b"image/jpeg") < 15


def answer(url, path=None, method="GET", **headers):
    parts = urlsplit(url)
    with closing(http.client.HTTPConnection(parts.hostname, parts.port)) as link:
        link.request(method, path or parts.path, headers=headers)
        return link.getresponse().status


def test_serves_only_this_machine_with_the_token_host_and_origin(avatar, short_ego):
    with (
        enface.Call(avatar, short_ego, **SMALL) as call,
        enface.Call(avatar, short_ego, **SMALL) as other,
    ):
        page, stream = call.addresses["Page"], call.addresses["Stream"]
        own = urlsplit(page)
        assert own.hostname == "127.0.0.1" and stream.endswith("/stream.mjpg")
        for url in (page, stream, page + "status.json"):
            assert answer(url) == answer(url, Origin=f"http://{own.netloc}") == 200
            assert answer(url, Host=f"localhost:{own.port}") == 200
            for host in (f"other.test:{own.port}", "127.0.0.1", f"{own.netloc}.other.test", ""):
                assert answer(url, Host=host) == 403
            for origin in ("http://other.test", "null", "http://127.0.0.1:1"):
                assert answer(url, Origin=origin) == 403
        for path in (
            "/",
            "/stream.mjpg",
            "/%C3%A9%FF/",
            own.path[:-2],
            urlsplit(other.addresses["Page"]).path,
        ):
            assert answer(page, path) == 403
        assert answer(page, own.path + "../call.py") == 404
        with (
            pytest.raises(EnfaceError, match="another --port"),
            enface.Call(avatar, short_ego, port=own.port),
        ):
            pass


def test_keeps_its_address_if_given_a_token(avatar, short_ego, monkeypatch):
    monkeypatch.setenv("ENFACE_TOKEN", "a-long-token-of-my-own")
    with enface.Call(avatar, short_ego, **SMALL) as call:
        assert answer(call.addresses["Page"], "/a-long-token-of-my-own/") == 200
    monkeypatch.setenv("ENFACE_TOKEN", "short")
    with pytest.raises(EnfaceError, match="ENFACE_TOKEN"):
        enface.Call(avatar, short_ego)


@pytest.mark.skipif(not shutil.which("chromium"), reason="there is no chromium on the PATH")
def test_a_browser_shows_the_avatar_and_the_status_and_a_sensor_turns_the_head(
    avatar, short_ego, tmp_path
):
    video = shutil.copy(short_ego, tmp_path / "<img src=x onerror=alert(1)>.mp4")
    with (
        enface.Call(avatar, video, opentrack=0, **SMALL) as call,
        sync_playwright() as playwright,
        socket.socket(type=socket.SOCK_DGRAM) as phone,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, asked, errors = browser.new_page(), [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("pageerror", errors.append)
        page.goto(call.addresses["Page"], wait_until="domcontentloaded")
        expect(page.locator("#state")).to_have_text("live")
        expect(page.locator("#figures")).to_contain_text("fps")
        expect(page.locator("#notes")).to_contain_text("no head pose is coming")
        until(lambda: page.evaluate("document.images[0].naturalWidth") == 320)
        first = page.locator("img").screenshot()
        until(lambda: page.locator("img").screenshot() != first)

        def head_x(roll):
            packet = struct.pack("<6d", 0, 0, 0, 170, 0, roll)
            phone.sendto(packet, ("127.0.0.1", urlsplit(call.addresses["Head pose"]).port))
            top = pictures(call.addresses["Stream"], 8)[-1, 20:60]
            return np.nonzero(np.abs(top - GREY).sum(2) > 40)[1].mean()

        upright = [head_x(5) for _ in range(2)][-1]
        until(lambda: head_x(17) > upright + 3)
        page.get_by_role("button", name="Re-centre").click()
        until(lambda: abs(head_x(17) - upright) < 1)

        obs = browser.new_page()
        obs.add_init_script("window.obsstudio = {}")
        obs.goto(call.addresses["Page"], wait_until="domcontentloaded")
        expect(obs.locator("img")).to_be_visible()
        expect(obs.locator("footer")).to_be_hidden()
        video.unlink()
        expect(page.locator("#state")).to_contain_text(video.name, timeout=20_000)
        call.stop()
        expect(page.locator("#state")).to_have_text("enface is not running")
    assert not errors and all(url.startswith(call.addresses["Page"]) for url in asked)


@pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")
@pytest.mark.parametrize(
    ("ending", "name"),
    [("SIGINT", "a.mp4"), ("SIGHUP", "a.mp4"), ("SIGKILL", "a.mp4"), ("SIGKILL", "a.webm")],
)
def test_the_command_leaves_a_recording_that_plays(avatar, wifi, tmp_path, ending, name):
    camera = wifi.url.replace("//", "//me:hunter2@")
    words = ["live", avatar.path, "--camera", camera, "--frame", "320x180", "-o", tmp_path / name]
    with subprocess.Popen(
        [sys.executable, "-m", "enface", *words],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: [
            signal.signal(s, signal.SIG_DFL) for s in (signal.SIGINT, signal.SIGHUP)
        ],
    ) as process:
        try:
            page = next(line for line in process.stdout if line.startswith("Page")).split()[1]
            until(lambda: json.load(urlopen(page + "status.json"))["pictures"] > 50)
        finally:
            process.send_signal(getattr(signal, ending))
        assert "hunter2" not in process.stdout.read()
    frames = list(Video.open(tmp_path / name).frames())
    assert len(frames) > 15 and frames[-1].rgb.shape == (180, 320, 3)
    with av.open(tmp_path / name) as container:
        assert "Synthetic" in str(container.metadata)
    if ending != "SIGKILL":
        assert process.returncode == 0 and b"c2pa.created" in (tmp_path / name).read_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full")
def test_a_full_disk_ends_the_recording_and_not_the_call(avatar, wifi, tmp_path):
    (tmp_path / "full.mp4").symlink_to("/dev/full")
    call = enface.Call(avatar, wifi.url, output=tmp_path / "full.mp4", force=True, **SMALL)
    with pytest.raises(EnfaceError, match=r"the recording has stopped \(No space"), call:
        until(lambda: call.status().notes)
        assert len(pictures(call.addresses["Stream"], 5)) == 5


@pytest.fixture
def loopbacks(tmp_path, monkeypatch):
    """Plain files in the place of v4l2loopback's devices, which take the same raw frames."""
    for name, value in [
        ("IS_LINUX", True),
        ("VIRTUAL_DEVICES", tmp_path / "sys"),
        ("NODES", tmp_path),
        ("LOOPBACK_FORMAT", "rawvideo"),
    ]:
        monkeypatch.setattr(virtual_camera, name, value)

    def add(name, label):
        (tmp_path / "sys" / name).mkdir(parents=True)
        (tmp_path / "sys" / name / "name").write_text(f"{label}\n")
        (tmp_path / "sys" / name / "max_openers").write_text("10\n")
        return tmp_path / name

    return add


def test_feeds_the_first_loopback_device_that_opens(avatar, wifi, loopbacks):
    loopbacks("video7", "enface").mkdir()
    device = loopbacks("video3", "Dummy")
    with enface.Call(avatar, wifi.url, frame=(320, 180), background="red") as call:
        assert call.addresses["Camera"] == f"Dummy ({device})"
        until(lambda: device.stat().st_size > 5 * 320 * 270)
    frames = np.fromfile(device, np.uint8).reshape(-1, 270, 320)
    rgb = cv2.cvtColor(frames[-1], cv2.COLOR_YUV2RGB_I420)
    assert rgb[90, 3].tolist() == pytest.approx([255, 0, 0], abs=2) and rgb[90, 160, 1] > 30


def test_goes_on_with_the_page_if_there_is_no_virtual_camera(avatar, wifi, loopbacks, caplog):
    with enface.Call(avatar, wifi.url, frame=(320, 180)) as call:
        assert set(call.addresses) == {"Page", "Stream"} and state(call, "live")
    assert "modprobe v4l2loopback exclusive_caps=1" in caplog.text
    with (
        pytest.raises(EnfaceError, match="no virtual camera /dev/video9"),
        enface.Call(avatar, wifi.url, virtual_camera="/dev/video9"),
    ):
        pass


def test_feeds_obs_through_pyvirtualcam_at_its_own_pace(avatar, wifi, monkeypatch):
    import pyvirtualcam

    sent, released = [], Event()

    class Backend:
        def __init__(self, *, width, height, fps, fourcc, device):
            assert (width, height, fps) == (320, 180, 30)

        def send(self, frame):
            sent.append(frame.reshape(180, 320, 3))
            released.wait(20)

        def device(self):
            return "OBS Virtual Camera"

        def close(self):
            sent.append(None)

    monkeypatch.setattr(virtual_camera, "IS_LINUX", False)
    monkeypatch.setattr(pyvirtualcam.camera, "BACKENDS", {})
    pyvirtualcam.register_backend("obs", Backend)
    with enface.Call(avatar, wifi.url, frame=(320, 180), background="red") as call:
        until(lambda: call.status().pictures > 10)
        assert call.addresses["Camera"] == "OBS Virtual Camera" and len(sent) == 1
        released.set()
    assert sent[0][90, 3].tolist() == [255, 0, 0] and sent[-1] is None


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"background": None}, "cannot be transparent"),
        ({"blur": True}, "--blur is for a picture"),
        ({"rotate": 45}, "--rotate is '45'"),
        ({"rotate": 90}, "is 240x320, and this avatar's"),
        ({"flip": "up"}, "--flip is 'up'"),
        ({"fps": 0}, "--fps is 0"),
        ({"frame": (641, 480)}, "even numbers"),
        ({"port": 70_000}, "--port"),
        ({"output": "call.avi"}, "name an .mp4 or a .webm"),
        ({"pose": "still", "opentrack": 4242}, "leave out --pose"),
        ({"opentrack": "é..b:1"}, "cannot listen for poses"),
        ({"opentrack": ""}, "cannot listen for poses"),
        ({"opentrack": "phone"}, "cannot listen for poses"),
        ({"driver": "face", "label": False}, "always has its label"),
    ],
)
def test_refuses_a_mistake_in_one_line(avatar, short_ego, options, words):
    with pytest.raises(EnfaceError, match=words), enface.Call(avatar, short_ego, **options):
        pass


def test_records_over_nothing_that_matters(avatar, short_ego, tmp_path):
    with pytest.raises(EnfaceError, match="also an input"):
        enface.Call(avatar, short_ego, output=short_ego, force=True)
    (tmp_path / "old.mp4").write_text("old")
    with pytest.raises(EnfaceError, match="already exists"):
        enface.Call(avatar, short_ego, output=tmp_path / "old.mp4")
