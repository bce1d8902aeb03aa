"""Pictures as MJPEG over HTTP. Each viewer gets the newest that it has room for."""

import asyncio
import socket
from contextlib import suppress

from aiohttp import web

from enface.arrays import Picture
from enface.media.pictures import encoded

JPEG_QUALITY = 88
BOUNDARY = b"--frame\r\n"
SEND_BUFFER_BYTES = 32_000  # the system's default would queue seconds of old pictures


class Stream:
    def __init__(self) -> None:
        self._picture: Picture | None = None
        self._part: tuple[Picture | None, bytes] = None, b""
        self._viewers: dict[asyncio.Event, asyncio.AbstractEventLoop] = {}

    def write(self, picture: Picture, time_s: float) -> None:
        """From any thread. A picture is encoded only if someone watches, and then once."""
        self._picture = picture
        for news, loop in self._viewers.copy().items():
            with suppress(RuntimeError):  # the server has closed
                loop.call_soon_threadsafe(news.set)

    async def serve(self, request: web.Request) -> web.StreamResponse:
        response, news = web.StreamResponse(), asyncio.Event()
        response.headers["Content-Type"] = "multipart/x-mixed-replace; boundary=frame"
        response.force_close()
        if (transport := request.transport) is None:
            return response
        self._viewers[news] = asyncio.get_running_loop()
        try:
            writer = await response.prepare(request)
            assert writer
            transport.set_write_buffer_limits(0)
            link = request.get_extra_info("socket")
            link.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SEND_BUFFER_BYTES)
            await response.write(BOUNDARY)
            while True:
                news.clear()
                if (picture := self._picture) is not None:
                    await response.write(self._part_of(picture))
                    await writer.drain()
                await news.wait()
        except ConnectionError:
            return response
        finally:
            del self._viewers[news]
            transport.abort()  # a polite close would wait for a viewer who does not read

    def _part_of(self, picture: Picture) -> bytes:
        if self._part[0] is not picture:
            jpeg = encoded(picture, ".jpg", JPEG_QUALITY)
            head = b"Content-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
            # Browsers show a picture once they see the boundary after it.
            self._part = picture, b"".join([head, jpeg, b"\r\n", BOUNDARY])
        return self._part[1]
