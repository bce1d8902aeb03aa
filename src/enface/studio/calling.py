"""A call, as the page sets it up and changes it."""

from contextlib import ExitStack
from typing import Annotated, Any, Literal

from pydantic import Field

from enface.avatar.avatar import Avatar
from enface.avatar.compositing import DEFAULT_BACKGROUND
from enface.avatar.manifest import DriverName
from enface.live.call import OPENTRACK, Call, CallStatus
from enface.manifests import Record
from enface.media.pictures import GREY
from enface.studio.cameras import Choice, Chosen, View
from enface.studio.library import Library
from enface.studio.transfer import BACKGROUND


class Looks(Record):
    pose: Literal["natural", "still", "follow", "opentrack"] | None = None
    background: Annotated[
        str, Field(pattern=r"^(default|recorded|plain|picture|#[0-9a-f]{6})$")
    ] = DEFAULT_BACKGROUND
    blur: bool = False
    light: Literal["recorded", "follow"] = "recorded"

    def keywords(self, library: Library, has_background: bool) -> dict[str, Any]:
        """`has_background` is the avatar's: its default background is then the recorded one."""
        if self.background == "picture":
            return self.model_dump() | {"background": library.settings / BACKGROUND}
        if self.background == "plain":
            plain = GREY if has_background else DEFAULT_BACKGROUND
            return self.model_dump() | {"background": plain, "blur": False}
        shows_room = has_background and self.background in ("recorded", DEFAULT_BACKGROUND)
        return self.model_dump() | {"blur": self.blur and shows_room}


class Hookup(Record):
    """What cannot change without opening the cameras anew."""

    avatar: str
    driver: DriverName
    camera: Choice
    virtual_camera: bool

    @property
    def view(self) -> View:
        return "ego" if self.driver == "ego" else "front"


class CallState(Record):
    hookup: Hookup
    looks: Looks
    is_paused: bool
    virtual_camera: str | None  # its name, while it is fed
    no_virtual_camera: str | None  # the reason, if one was wanted
    status: CallStatus


class Calling:
    """It runs from `open` to `close`."""

    def __init__(self, library: Library, hookup: Hookup, looks: Looks) -> None:
        self._library, self.hookup, self.looks = library, hookup, looks
        self.cameras = {hookup.view: Chosen(hookup.camera, hookup.view, library)}
        avatar = Avatar.load(library.avatar(library.known("avatar", hookup.avatar)))
        self._has_background = avatar.manifest.has_background
        self.call = Call(
            avatar,
            self.cameras[hookup.view].given,
            driver=hookup.driver,
            person=next(iter(avatar.people), None),
            rotate=hookup.camera.rotate,
            flip=hookup.camera.flip,
            virtual_camera=hookup.virtual_camera,
            port=None,
            **looks.keywords(library, self._has_background),
        )
        self._opened = ExitStack()

    def open(self) -> None:
        self._opened.enter_context(self.call)

    def close(self) -> None:
        """Raises the error that ended the call, if one did."""
        self._opened.close()

    def can_restyle(self, looks: Looks) -> bool:
        return (looks.pose == OPENTRACK) == (self.looks.pose == OPENTRACK)

    def restyle(self, looks: Looks) -> None:
        self.call.restyle(**looks.keywords(self._library, self._has_background))
        self.looks = looks

    def state(self) -> CallState:
        return CallState(
            hookup=self.hookup.model_copy(update={"camera": self.hookup.camera.without_secrets()}),
            looks=self.looks,
            is_paused=self.call.is_paused,
            virtual_camera=self.call.addresses.get("Camera"),
            no_virtual_camera=self.call.no_virtual_camera,
            status=self.call.status(),
        )
