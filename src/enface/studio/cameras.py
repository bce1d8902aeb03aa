"""The cameras that someone chooses on the page."""

from typing import Literal

from enface.addresses import without_secrets
from enface.errors import EnfaceError
from enface.manifests import Flip, Record, Rotation
from enface.media.cameras.choosing import GivenCamera
from enface.media.cameras.pushed import PushedCamera
from enface.studio.library import Library

View = Literal["front", "ego"]
USUAL_PATHS = ("", "/", "/stream", "/video", "/live")


class Choice(Record):
    kind: Literal["browser", "address", "recording"]
    name: str  # the browser's label or nothing, whatever `live` takes, or a take's name
    rotate: Rotation | None = None
    flip: Flip | None = None

    def given(self, view: View, library: Library) -> GivenCamera:
        if self.kind == "browser":
            return PushedCamera(self.name or "the browser's camera")
        if self.kind == "address":
            return self.name.strip()
        if (video := library.videos(self.name).get(view)) is None:
            raise EnfaceError(f"“{self.name}” has no such video; choose another camera")
        return video

    def without_secrets(self) -> Choice:
        """Any address with more than a host and a usual path may hold a password."""
        plain = [without_secrets(self.name) + path for path in USUAL_PATHS]
        is_plain = self.kind != "address" or self.name in plain
        return self if is_plain else self.model_copy(update={"name": ""})


class Chosen:
    """A choice, ready for `Recording` or `Call` to open."""

    def __init__(self, choice: Choice, view: View, library: Library) -> None:
        self.choice, self.given = choice, choice.given(view, library)
        self.pushed = self.given if isinstance(self.given, PushedCamera) else None


class Cameras(Record):
    """Those that were last used."""

    front: Choice | None = None
    ego: Choice | None = None


class Asked(Record):
    """A camera that the page is to send."""

    label: str
    size: tuple[int, int] | None
