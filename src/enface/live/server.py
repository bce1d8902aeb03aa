"""A local web server that answers only those who have its printed address."""

import asyncio
import ipaddress
import logging
import os
import re
import secrets
import socket
from collections.abc import Iterable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Self

import psutil
from aiohttp import web
from aiohttp.typedefs import Handler

from enface.errors import EnfaceError, check_range

LOOPBACK = "127.0.0.1"
TOKEN_VARIABLE = "ENFACE_TOKEN"
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; img-src 'self' data:; connect-src 'self'; "
    "script-src 'self'; style-src 'self'; form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def page_routes(folder: Path) -> list[web.RouteDef]:
    """Each of its files by name, and index.html as the page itself."""

    async def send(path: Path, _: web.Request) -> web.FileResponse:
        return web.FileResponse(path)

    return [
        web.get("/" + path.name.removesuffix("index.html"), partial(send, path))
        for path in folder.iterdir()
    ]


class Server:
    def __init__(self, host: str, port: int, routes: Iterable[web.RouteDef]) -> None:
        """The `routes` lie below the token."""
        check_range("--port", port, 0, 65535)
        self._token = os.environ.get(TOKEN_VARIABLE) or secrets.token_urlsafe(16)
        if not re.fullmatch(r"[\w-]{16,128}", self._token, re.ASCII):
            raise EnfaceError(f"{TOKEN_VARIABLE} is no token; give 16 to 128 letters and digits")
        self._host, self._port, self._routes = host, port, routes

    def __enter__(self) -> Self:
        family = socket.AF_INET6 if ":" in self._host else socket.AF_INET
        try:
            listener = socket.create_server((self._host or LOOPBACK, self._port), family=family)
        except (OSError, TypeError) as error:  # the second is for a name that cannot be encoded
            cause = str(getattr(error, "strerror", None) or error).partition(" (")[0]
            raise EnfaceError(
                f"cannot serve the page at {self._host} port {self._port} ({cause}); "
                "give another --port or --host"
            ) from error
        address, self._port = listener.getsockname()[:2]
        self.url = f"http://{self._authority(_reachable(address))}/{self._token}/"
        self._closing: Future[None] = Future()
        self._thread = Thread(target=asyncio.run, args=[self._serve(listener)], daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set_result(None)
        self._thread.join()

    async def _serve(self, listener: socket.socket) -> None:
        # Its logs would hold the token, and anything that a stranger sends.
        silent = logging.Logger("server", logging.CRITICAL)
        whole, guarded = web.Application(middlewares=[self._guard]), web.Application()
        guarded.add_routes(self._routes)
        whole.add_subapp(f"/{self._token}", guarded)
        whole.on_response_prepare.append(_add_headers)
        runner = web.AppRunner(
            whole, logger=silent, access_log=None, handler_cancellation=True, shutdown_timeout=0.05
        )
        await runner.setup()
        await web.SockSite(runner, listener).start()
        await asyncio.wrap_future(self._closing)
        await runner.cleanup()

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        token, slash, _ = request.path[1:].partition("/")
        if not self._is_own(request) or not secrets.compare_digest(
            token.encode(errors="replace"), self._token.encode()
        ):
            return web.Response(status=403, text="Open the address that enface printed.")
        if not slash:
            return web.Response(status=307, headers={"Location": f"/{token}/"})
        return await handler(request)

    def _is_own(self, request: web.BaseRequest) -> bool:
        """Another Host is a name that was pointed here, and another Origin is another site."""
        reached = request.get_extra_info("sockname")[0]
        names = [reached, self._host, *(["localhost"] * ipaddress.ip_address(reached).is_loopback)]
        host = request.headers.get("Host", "").lower()
        origin = request.headers.get("Origin", f"http://{host}")
        return host in map(self._authority, names) and origin == f"http://{host}"

    def _authority(self, name: str) -> str:
        """As a browser writes it."""
        return (f"[{name}]" if ":" in name else name.lower()) + f":{self._port}" * (
            self._port != 80
        )


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)


def _reachable(address: str) -> str:
    """For a server that listens everywhere, an address by which other machines know this one."""
    if address != "0.0.0.0":
        return "::1" if address == "::" else address
    own = (each for card in psutil.net_if_addrs().values() for each in card)
    known = (each.address for each in own if each.family == socket.AF_INET)
    return next((each for each in known if not each.startswith(("127.", "169.254."))), LOOPBACK)
