"""The studio's addresses. Each only parses, calls the desk or the library, and answers."""

import tempfile
from asyncio import to_thread
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from aiohttp import BodyPartReader, web
from aiohttp.typedefs import Handler
from pydantic import ValidationError, validate_call

from enface.arrays import Picture
from enface.errors import EnfaceError
from enface.live.server import page_routes
from enface.manifests import Record
from enface.media.pictures import encoded
from enface.outputs import writing
from enface.studio import transfer
from enface.studio.catalogue import catalogue, take_report
from enface.studio.desk import Desk
from enface.studio.library import AVATAR
from enface.studio.room_preview import find_preview_frame, render_room_preview
from enface.studio.stills import STILLS
from enface.studio.transfer import Upload
from enface.studio.wording import reworded
from enface.take.stored import Take
from enface.take.sync.flash import PERIOD_S

ACTIONS = (
    *("aim", "record", "finish", "film", "prepare", "train", "resume", "stop_job"),
    *("set_keep_background", "capture_clean_plate", "discard_clean_plate"),
    *("go_live", "restyle", "switch_virtual_camera", "pause", "recentre", "end_call"),
    *("rename", "delete", "dismiss"),
)
UPLOADED = ("front", "ego", "clean_plate", "file")  # the fields of a form
JPEG_QUALITY = 90
SENT_ELSEWHERE = 4000  # a WebSocket's closing code


def studio_routes(desk: Desk) -> list[web.RouteDef]:
    own = _Handlers(desk)
    gets = {
        "/state.json": own.state,
        "/library.json": own.library,
        "/take.json": own.take,
        f"/{{still:{'|'.join(STILLS)}}}.jpg": own.still,
        "/room/{result:recorded|cutout}.jpg": own.get_room_preview,
        "/clean-plate.jpg": own.get_clean_plate,
        "/{stream}.mjpg": own.stream,
        "/camera/{view:front|ego}": own.camera,
        "/export/avatar": own.export_avatar,
        "/export/take": own.export_take,
    }
    posts = {
        f"/do/{{action:{'|'.join(ACTIONS)}}}": own.act,
        "/upload/{what:recording|export|background}": own.upload,
    }
    return [
        *page_routes(Path(__file__).with_name("page")),
        *(web.get(path, own.explaining(each), allow_head=False) for path, each in gets.items()),
        *(web.post(path, own.explaining(each)) for path, each in posts.items()),
    ]


class _Handlers:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._library = desk, desk.library
        self._sent: set[str] = set()  # the views that a page is sending

    def explaining(self, handler: Handler) -> Handler:
        async def answer(request: web.Request) -> web.StreamResponse:
            try:
                return await handler(request)
            except ValidationError as error:
                first = error.errors()[0]
                cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
            except (EnfaceError, OSError, ValueError) as error:
                cause = str(error)
            return self._json({"error": cause}, status=400)

        return answer

    async def state(self, _: web.Request) -> web.Response:
        return self._json(await to_thread(self._desk.state))

    async def library(self, _: web.Request) -> web.Response:
        held = (await to_thread(catalogue, self._library)).model_dump(mode="json")
        cameras = self._desk.last_cameras().model_dump(mode="json")
        has_picture = (self._library.settings / transfer.BACKGROUND).exists()
        limits = {"most_bytes": transfer.MOST_BYTES, "flash_period_s": PERIOD_S}
        return self._json(held | limits | {"cameras": cameras, "has_picture": has_picture})

    async def take(self, request: web.Request) -> web.Response:
        return self._json(await to_thread(take_report, self._library, _name(request)))

    async def still(self, request: web.Request) -> web.Response:
        draw = STILLS[request.match_info["still"]]
        return await _serve_jpeg(lambda: draw(self._library, _name(request)))

    async def get_room_preview(self, request: web.Request) -> web.Response:
        """Of the recording `name`, or without one of the open frontal camera."""
        name, keep_background = _name(request), request.match_info["result"] == "recorded"

        def render_preview() -> Picture | None:
            if name:
                video_path = self._library.videos(name).get("front")
                rgb = find_preview_frame(video_path) if video_path else None
            else:
                rgb = self._desk.get_front_frame()
            return None if rgb is None else render_room_preview(rgb, keep_background)

        return await _serve_jpeg(render_preview)

    async def get_clean_plate(self, _: web.Request) -> web.Response:
        return await _serve_jpeg(self._desk.get_clean_plate)

    async def stream(self, request: web.Request) -> web.StreamResponse:
        stream = self._desk.stream(request.match_info["stream"])
        return await stream.serve(request) if stream else web.Response(status=204)

    async def camera(self, request: web.Request) -> web.WebSocketResponse:
        """The page sends a JPEG in each message."""
        view: Any = request.match_info["view"]
        link = web.WebSocketResponse(compress=False)
        await link.prepare(request)
        if view in self._sent:
            await link.close(code=SENT_ELSEWHERE)
            return link
        self._sent.add(view)
        try:
            async for message in link:
                chosen = self._desk.cameras.get(view)
                if chosen and chosen.pushed and isinstance(message.data, bytes):
                    chosen.pushed.push(message.data)
        finally:
            self._sent.discard(view)
            self._desk.lose_camera()
        return link

    async def act(self, request: web.Request) -> web.Response:
        action = validate_call(getattr(self._desk, request.match_info["action"]))
        asked = await request.json()
        if not isinstance(asked, dict):
            raise EnfaceError("an action takes a JSON object")
        await self._locked(lambda: action(**asked))
        return self._json({})

    async def upload(self, request: web.Request) -> web.Response:
        library, what = self._library, request.match_info["what"]

        def keep(uploads: dict[str, Upload]) -> dict[str, str]:
            if what == "recording":  # the page asks about the room before it is prepared
                return {"kind": "take", "name": transfer.add_recording(library, uploads)}
            if "file" not in uploads:
                raise EnfaceError("no file came; choose one")
            if what == "background":
                transfer.set_background(library, uploads["file"])
                return {}
            kind, name = transfer.add_export(library, uploads["file"])
            return {"kind": kind, "name": name}

        async with self._received(request) as uploads:
            # Unpacking a take is slow and needs nothing of the desk.
            run = self._locked if what == "recording" else to_thread
            return self._json(await run(lambda: keep(uploads)))

    async def export_avatar(self, request: web.Request) -> web.FileResponse:
        name = self._library.known("avatar", _name(request))
        return web.FileResponse(self._library.avatar(name), headers=_download(name, AVATAR))

    async def export_take(self, request: web.Request) -> web.StreamResponse:
        name = self._library.known("take", _name(request))
        pieces = transfer.zipped(Take.open(self._library.take(name)))
        response = web.StreamResponse(headers=_download(name, ".zip"))
        await response.prepare(request)
        while (piece := await to_thread(next, pieces, None)) is not None:
            await response.write(piece)
        return response

    @asynccontextmanager
    async def _received(self, request: web.Request) -> AsyncIterator[dict[str, Upload]]:
        """A form's files, on disk until the block ends."""
        # The server reads no more than a request's stated length.
        if request.content_length is None or "Content-Encoding" in request.headers:
            raise EnfaceError("an upload must state its true length")
        if request.content_type != "multipart/form-data":
            raise EnfaceError("an upload must be a form")
        transfer.check_room(request.content_length, self._library)
        uploads = {}
        with (
            writing(Path("the upload")),
            tempfile.TemporaryDirectory(dir=self._library.scratch) as folder,
        ):
            async for part in await request.multipart():
                if isinstance(part, BodyPartReader) and part.name in UPLOADED:
                    path = Path(folder, part.name)
                    uploads[part.name] = Upload(unquote(part.filename or ""), path)
                    with path.open("wb") as file:
                        while not part.at_eof():
                            await to_thread(file.write, await part.read_chunk(transfer.CHUNK_BYTES))
            yield uploads

    async def _locked(self, change: Callable[[], Any]) -> Any:
        def run() -> Any:
            with self._desk.lock:
                return change()

        return await to_thread(run)

    def _json(self, data: Record | dict[str, Any], status: int = 200) -> web.Response:
        plain = data.model_dump(mode="json") if isinstance(data, Record) else data
        return web.json_response(reworded(plain, self._library.folder), status=status)


async def _serve_jpeg(render_image: Callable[[], Picture | None]) -> web.Response:
    try:
        image = await to_thread(render_image)
    except EnfaceError:  # it has gone meanwhile, or the library shows why it is damaged
        image = None
    if image is None:
        return web.Response(status=204)
    return web.Response(body=encoded(image, ".jpg", JPEG_QUALITY), content_type="image/jpeg")


def _name(request: web.Request) -> str:
    return request.query.get("name", "")


def _download(name: str, ending: str) -> dict[str, str]:
    return {
        "Content-Type": "application/octet-stream",
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name + ending, safe='')}",
    }
