"""The page of `live` and `record`: their pictures, their status and their buttons."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from aiohttp import web

from enface.live.running import Shown
from enface.live.server import page_routes
from enface.live.stream import Stream


def preview_routes(
    streams: Mapping[str, Stream],
    status: Callable[[], Shown],
    actions: Mapping[str, Callable[[], None]],
) -> list[web.RouteDef]:
    """Each stream is at NAME.mjpg, and a POST to an action's name calls it."""

    async def tell(_: web.Request) -> web.Response:
        return web.json_response(status().model_dump(mode="json") | {"streams": list(streams)})

    async def act(action: Callable[[], None], _: web.Request) -> web.Response:
        action()
        return web.Response(status=204)

    return [
        *page_routes(Path(__file__).with_name("page")),
        web.get("/status.json", tell),
        *(web.get(f"/{name}.mjpg", each.serve, allow_head=False) for name, each in streams.items()),
        *(web.post(f"/{name}", partial(act, action)) for name, action in actions.items()),
    ]
