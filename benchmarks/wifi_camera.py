"""A Wi-Fi camera on loopback, with its faults. The tests use it too."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count, islice
from pathlib import Path
from typing import Any, BinaryIO

from enface.arrays import Picture
from enface.media.pictures import encoded
from enface.media.reading import Video

BOUNDARY = "123456789000000000000987654321"


def jpegs_of(
    path: Path,
    frames: int = 50,
    size: tuple[int, int] | None = None,
    edit: Callable[[Picture], Picture] = lambda rgb: rgb,
) -> list[bytes]:
    pictures = islice(Video.open(path).frames(size), frames)
    return [encoded(edit(rgb), ".jpg", 85) for _, rgb in pictures]


def until(condition: Callable[[], Any], timeout_s: float = 20) -> Any:
    """The limit only ends a run that fails: nothing is timed by it."""
    deadline_s = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline_s, "it never happened"
        time.sleep(0.01)
    return result


class MjpegCamera:
    """Speaks as an ESP32 does, in chunks. Change `jpegs` or `fault` while it runs."""

    def __init__(self, jpegs: list[bytes], rate: float = 30) -> None:
        self.jpegs, self.rate = jpegs, rate
        self.fault: str | None = None  # "stall", "hang" (for good), "close" or "noise"
        self.authorization: str | None = None
        self.says_length, self.answer_s = True, 0.0
        self.port = self.sent = 0
        self.plug_in()
        self.url = f"http://127.0.0.1:{self.port}/stream"

    def plug_in(self) -> None:
        camera = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

            def do_GET(self) -> None:
                self.close_connection = True
                with suppress(OSError):
                    camera._serve(self)

            def log_message(self, *_: object) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.port, self._is_plugged = self._server.server_port, True
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def unplug(self) -> None:
        self._is_plugged = False
        self._server.shutdown()
        self._server.server_close()

    def _serve(self, handler: BaseHTTPRequestHandler) -> None:
        if handler.headers["Authorization"] != self.authorization:
            handler.send_response(401)
            handler.send_header("WWW-Authenticate", 'Basic realm="camera"')
            handler.send_header("Connection", "close")
            handler.end_headers()
            return
        time.sleep(self.answer_s)
        if self.fault != "hang":
            handler.send_response(200)
            handler.send_header("Content-Type", f"multipart/x-mixed-replace;boundary={BOUNDARY}")
            handler.send_header("Transfer-Encoding", "chunked")
            handler.end_headers()
        began_s = time.monotonic()
        for number in count(1):
            if not self._is_plugged or self.fault == "close":
                return
            if self.fault == "hang":
                handler.rfile.read()
                return
            if self.fault != "stall":
                part = os.urandom(5000) if self.fault == "noise" else self._part()
                handler.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))
            time.sleep(max(0, began_s + number / self.rate - time.monotonic()))

    def _part(self) -> bytes:
        jpegs = self.jpegs
        jpeg, self.sent = jpegs[self.sent % len(jpegs)], self.sent + 1
        length = f"Content-Length: {len(jpeg)}\r\n" * self.says_length
        return f"\r\n--{BOUNDARY}\r\nContent-Type: image/jpeg\r\n{length}\r\n".encode() + jpeg


def stream_parts(response: BinaryIO) -> Iterator[bytes]:
    """The JPEGs of enface's own stream."""
    while line := response.readline():
        if line.startswith(b"Content-Length"):
            response.readline()
            yield response.read(int(line.split(b":")[1]))
