import base64
import os
import shutil
import socket
import struct
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from itertools import count
from threading import Event, Thread

import av
import numpy as np
import pytest

from benchmarks.wifi_camera import MjpegCamera, until
from enface import EnfaceError
from enface.addresses import censored, without_secrets
from enface.media.cameras import usb, v4l2
from enface.media.cameras.camera import Camera
from enface.media.cameras.choosing import source_of
from enface.media.cameras.openiris import Unframer
from enface.media.cameras.source import Jpegs
from enface.media.pictures import encoded
from enface.media.writing import video_writer


def card(level, size=(160, 120)):
    """A picture whose left half is this grey, and whose right half is busy."""
    picture = np.random.default_rng(level).integers(256, size=(size[1], size[0], 3), dtype=np.uint8)
    picture[:, : size[0] // 2] = level
    return picture


def jpeg(level, size=(160, 120)):
    return encoded(card(level, size), ".jpg")


def openiris_packet(jpeg):
    return b"\xff\xa0\xff\xa1" + len(jpeg).to_bytes(2, "little") + jpeg


class SerialBoard:
    """At the path `port`, which stays when it is plugged in again, as a by-id link does."""

    def __init__(self, jpegs, port):
        self.jpegs, self.port = jpegs, port
        self.plug_in()

    def plug_in(self):
        import tty  # not on Windows

        self._board, self._host = os.openpty()
        tty.setraw(self._host)
        os.set_blocking(self._board, False)
        self.port.symlink_to(os.ttyname(self._host))
        self._stopping = Event()
        self._thread = Thread(target=self._send, daemon=True)
        self._thread.start()

    def unplug(self):
        self._stopping.set()
        self._thread.join()
        self.port.unlink()
        os.close(self._board)
        os.close(self._host)

    def _send(self):
        for number in count():
            unsent = b"[I] log line\r\n" + openiris_packet(self.jpegs[number % len(self.jpegs)])
            while unsent and not self._stopping.wait(0.001):
                with suppress(BlockingIOError):
                    unsent = unsent[os.write(self._board, unsent) :]
            if self._stopping.wait(1 / 45):
                return


def camera_of(given, **options):
    return Camera(source_of(given, (160, 120)), 480, **options)


def shows(camera, level):
    def seen():
        arrival = camera.take(0.05)
        return arrival and abs(arrival.rgb[10:-10, 10:40].mean() - level) < 3 and arrival

    return until(seen)


def says(camera, words):
    until(lambda: not camera.take(0.1) and words in camera.trouble)


@pytest.fixture
def wifi():
    server = MjpegCamera([jpeg(60)], rate=60)
    yield server
    server.unplug()


@pytest.mark.parametrize("says_length", [True, False])
def test_reads_mjpeg_through_a_change_of_size_and_to_grey(wifi, says_length):
    wifi.says_length = says_length
    with camera_of(wifi.url) as camera:
        assert shows(camera, 60).size == (160, 120)
        wifi.jpegs = [encoded(card(200, (1280, 960))[..., 0], ".jpg")]
        arrival = shows(camera, 200)
    assert (arrival.size, arrival.rgb.shape) == ((1280, 960), (360, 480, 3))


@pytest.mark.parametrize(
    ("fault", "words"), [("hang", "has stalled"), ("close", "closed"), ("noise", "not a video")]
)
def test_says_what_is_wrong_and_connects_again(wifi, fault, words):
    with camera_of(wifi.url) as camera:
        shows(camera, 60)
        wifi.fault = fault
        says(camera, words)
        wifi.jpegs, wifi.fault = [jpeg(120)], None
        shows(camera, 120)


def test_waits_for_a_camera_that_is_not_on_yet(wifi):
    wifi.unplug()
    with camera_of(wifi.url) as camera:
        says(camera, "cannot be reached")
        wifi.plug_in()
        shows(camera, 60)


def test_finds_a_camera_again_that_has_become_slow_to_answer(wifi, monkeypatch):
    monkeypatch.setattr("enface.media.cameras.network.STALL_S", 0.2)
    with camera_of(wifi.url) as camera:
        shows(camera, 60)
        wifi.answer_s, wifi.fault = 0.5, "close"
        says(camera, "stalled")
        wifi.jpegs, wifi.fault = [jpeg(120)], None
        shows(camera, 120)


def test_gives_a_slow_reader_the_newest_frame(wifi):
    with camera_of(wifi.url) as camera:
        until(lambda: camera.received > 5)
        wifi.jpegs, sent = [jpeg(120)], wifi.sent
        until(lambda: camera.received > sent + 1)
        assert camera.take(1).rgb[20, 20].tolist() == pytest.approx([120] * 3, abs=2)
        assert camera.dropped >= sent


def test_logs_in_with_no_proxy_and_never_names_the_password(wifi, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        wifi.authorization = "Basic " + base64.b64encode(b"me:p@ss word").decode()
        with camera_of(wifi.url.replace("//", "//me:p%40ss%20word@")) as camera:
            shows(camera, 60)
        with camera_of(wifi.url.replace("//", "//me:hunter2@")) as camera:
            says(camera, "refuses the user name or password")
            assert "hunter2" not in camera.trouble


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("rtsp://me:hunter2@cam.local:554/live", "rtsp://cam.local:554"),
        ("RTSP://me:hun@ter2@[fe80::1]/live", "RTSP://[fe80::1]"),
        ("http://10.0.0.2/video.cgi?user=me&pwd=hunter2", "http://10.0.0.2"),
        ("rtsp://10.0.0.2/user=me_password=hunter2", "rtsp://10.0.0.2"),
        ("http://me:12/hunter2@10.0.0.2/", "http://(address hidden)"),
        ("http://10.0.0.2/?pwd=a@hunter2", "http://(address hidden)"),
        ("me:hunter2@10.0.0.2/stream", "(address hidden)"),
        ("rtsp//me:hunter2@10.0.0.2", "(address hidden)"),
        ("10.0.0.2:554/user=me_password=hunter2", "(address hidden)"),
        ("10.0.0.2/video?pwd=hunter2", "(address hidden)"),
        (r"C:\Users\me@work\walk.mp4", r"C:\Users\me@work\walk.mp4"),
        ("C:/takes/walk.mp4", "C:/takes/walk.mp4"),
    ],
)
def test_prints_addresses_without_their_secrets(address, shown):
    assert without_secrets(address) == shown
    assert censored(f"no {address} here", [f"--camera={address}"]) == f"no {shown} here"


def test_takes_no_broken_jpeg_for_a_picture_and_goes_on_after_it():
    whole, decoder = jpeg(90), Jpegs()
    huge = bytearray(whole)
    start = whole.index(b"\xff\xc0") + 5
    huge[start : start + 4] = b"\x7f\xff\x7f\xff"
    cuts = np.random.default_rng(0).integers(len(whole) * 0.9, size=20)
    for broken in [b"", b"\xff\xd8\xff\xd9", bytes(huge), *(whole[:cut] for cut in cuts)]:
        assert decoder.shot(broken).decode() is None
        assert decoder.shot(whole + bytes(9)).decode().width == 160  # boards pad their buffers


@pytest.mark.parametrize("seed", range(20))
def test_finds_every_whole_serial_frame_among_logs_and_cut_ones(seed):
    random, sent, whole = np.random.default_rng(seed), b"", []
    for level in range(12):
        packet = openiris_packet(picture := jpeg(level, (16, 16)))
        if is_cut := random.random() < 0.3 and level < 11:
            packet = packet[: random.integers(len(packet) - 8)]
        whole += [] if is_cut else [picture]
        sent += packet + (b"" if is_cut else b"[I] \xff\xa0 log\n"[: random.integers(12)])
    unframer, ends = Unframer(), np.sort(random.integers(len(sent), size=random.integers(400)))
    pieces = np.split(np.frombuffer(sent, np.uint8), ends)
    found = [frame for piece in pieces for frame in unframer.feed(piece.tobytes())]
    assert list(filter(None, found)) == whole


@pytest.mark.skipif(sys.platform != "linux", reason="it needs a pseudo-terminal at any baud rate")
def test_reads_a_serial_board_that_is_plugged_in_again(tmp_path):
    board = SerialBoard([jpeg(60, (96, 96))], tmp_path / "board")
    with camera_of(board.port) as camera:
        assert shows(camera, 60).size == (96, 96)
        board.unplug()
        says(camera, "cannot be read")
        board.jpegs = [jpeg(120, (96, 96))]
        board.plug_in()
        shows(camera, 120)
    board.unplug()


@contextmanager
def rtsp_server(folder, port, level):
    """With a camera that publishes H.264 to it."""
    settings = folder / "mediamtx.yml"
    settings.write_text(
        f"rtspAddress: 127.0.0.1:{port}\nrtspTransports: [tcp]\nlogLevel: error\n"
        + "".join(f"{name}: false\n" for name in ("rtmp", "hls", "webrtc", "srt"))
        + "authInternalUsers:\n"
        + "- {user: me, pass: hunter2, permissions: [action: publish, action: read]}\n"
        + "paths: {face: {}}\n"
    )
    stopping = Event()

    def publish():
        while not stopping.wait(0.05):
            url, options = f"rtsp://me:hunter2@127.0.0.1:{port}/face", {"rtsp_transport": "tcp"}
            with suppress(av.FFmpegError), av.open(url, "w", "rtsp", options=options) as sent:
                stream = sent.add_stream("libx264", 30, {"tune": "zerolatency", "g": "10"})
                stream.codec_context.width, stream.codec_context.height = 160, 120
                while not stopping.wait(1 / 30):
                    sent.mux(stream.encode(av.VideoFrame.from_ndarray(card(level))))

    with subprocess.Popen(["mediamtx", settings], cwd=folder) as server:
        (publisher := Thread(target=publish)).start()
        try:
            yield
        finally:
            stopping.set()
            publisher.join()
            server.kill()


@pytest.mark.skipif(not shutil.which("mediamtx"), reason="there is no mediamtx on the PATH")
def test_reads_rtsp_across_a_restart_of_its_server(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with camera_of(f"rtsp://me:hunter2@127.0.0.1:{port}/face") as camera:
        for level in (60, 120):
            with rtsp_server(tmp_path, port, level):
                assert shows(camera, level).size == (160, 120)
            says(camera, f"rtsp://127.0.0.1:{port} cannot be reached")


def test_plays_a_file_no_faster_than_it_was_filmed_and_then_again(tmp_path):
    with video_writer(tmp_path / "me@home: 1.mp4", (160, 120), 25) as sink:
        for number in range(5):
            sink.write(card(40 * number), number / 25)
    began_s = time.perf_counter()
    with camera_of(tmp_path / "me@home: 1.mp4", backlog=100) as camera:
        arrivals = [camera.take(5) for _ in range(7)]
    assert [round(each.rgb[20, 20, 0] / 40) for each in arrivals] == [0, 1, 2, 3, 4, 0, 1]
    assert arrivals[-1].shot.arrived_s - began_s > 5.9 / 25


@pytest.fixture
def plugged(monkeypatch, tmp_path):
    """Files of raw frames stand in for the system's cameras. Each is one grey."""
    levels = {}

    def listed(_):
        for name, level in levels.items():
            if not (tmp_path / name).exists():
                (tmp_path / name).write_bytes(bytes([level]) * 160 * 120 * 3 * 2)
            yield av.DeviceInfo(str(tmp_path / name), name, False, ["video"])

    modes = ({"pixel_format": "refused"}, {"pixel_format": "rgb24"})
    monkeypatch.setattr(usb, "BACKEND", usb.Backend("rawvideo", "", modes))
    monkeypatch.setattr(av, "enumerate_input_devices", listed)
    return levels


def test_finds_a_usb_camera_by_number_or_name(plugged):
    plugged |= {"Integrated Camera": 60, "USB Camera": 120, "USB Camera 2": 180}
    for given, level in [(0, 60), ("2", 180), ("usb camera", 120), ("INTEG", 60)]:
        with camera_of(given) as camera:
            shows(camera, level)
    with pytest.raises(EnfaceError, match="could be USB Camera or USB Camera 2"):
        camera_of("usb")
    with pytest.raises(EnfaceError, match=r"no camera or file '7'; choose from 0 \(Integrated"):
        camera_of(7)


@pytest.mark.skipif(sys.platform != "linux", reason="it is about Linux's cameras")
def test_a_linux_node_stops_blocking_and_one_for_metadata_is_no_camera(tmp_path, monkeypatch):
    (node := tmp_path / "video0").touch()
    with node.open() as opened:
        v4l2.stop_blocking(str(node))
        assert not os.get_blocking(opened.fileno())
    for own, is_other in [(0x04200001, False), (0x04A00000, True)]:  # as a UVC camera answers
        answer = bytes(84) + struct.pack("2I", 0x84A00001, own) + bytes(12)
        monkeypatch.setattr("fcntl.ioctl", lambda *_, answer=answer: answer)
        assert v4l2.is_for_other_data(str(node)) == is_other


def test_never_takes_another_usb_camera_for_one_that_was_unplugged(plugged):
    plugged |= {"Glasses": 120, "Laptop": 60}
    camera = camera_of(0)
    del plugged["Glasses"]
    with camera:
        says(camera, "Glasses is unplugged")
        assert not camera.received
        plugged["Glasses"] = 120
        shows(camera, 120)


@pytest.mark.parametrize(
    "given", ["ftp://me:hunter2@host/x", "me:hunter2@host", "COM99", "", "x" * 5000]
)
def test_refuses_what_is_no_camera(given):
    with pytest.raises(EnfaceError, match="no camera") as refusal:
        camera_of(given)
    assert "hunter2" not in str(refusal.value)
