"""The studio's library, desk and server, for as long as it is open."""

import html
import webbrowser
from contextlib import ExitStack, closing
from threading import Thread

from enface.live.running import Running, Shown
from enface.live.server import LOOPBACK, Server
from enface.outputs import PathLike, writing
from enface.studio.desk import Desk
from enface.studio.library import Library
from enface.studio.routes import studio_routes

TEND_EVERY_S = 0.05


class Studio(Running):
    def __init__(self, library: PathLike | None = None, port: int = 0) -> None:
        super().__init__()
        self.desk = Desk(Library(library))
        self._server = Server(LOOPBACK, port, studio_routes(self.desk))

    def status(self) -> Shown:
        return Shown(state="Ctrl-C closes the studio.", is_well=True, notes=[], buttons={})

    def open_browser(self) -> None:
        """By way of a private file, as other users can read a command's words, token and all."""
        door = self.desk.library.scratch / "open.html"
        with writing(door):
            url = html.escape(self.addresses["Studio"])
            door.write_text(f'<meta http-equiv="refresh" content="0; url={url}">')
        # Some browsers return only when they are closed.
        Thread(target=webbrowser.open, args=[door.as_uri()], daemon=True).start()

    def _open(self, stack: ExitStack) -> None:
        stack.enter_context(self.desk.library.opened())
        stack.enter_context(closing(self.desk))
        self.addresses["Studio"] = stack.enter_context(self._server).url
        self.addresses["Library"] = str(self.desk.library.folder)

    def _run(self) -> None:
        while not self._stopping.wait(TEND_EVERY_S):
            self.desk.tend()
