"""Pictures of the library's avatars and takes. None is stored, so none outlives its subject."""

from collections.abc import Callable
from functools import partial

from enface.arrays import Picture
from enface.avatar.avatar import Avatar
from enface.avatar.compositing import DEFAULT_BACKGROUND, Background
from enface.avatar.file import AvatarParts
from enface.errors import EnfaceError
from enface.media.pictures import GREY, covering, crop_with_padding, over, read_picture
from enface.media.reading import Video
from enface.studio.library import Library
from enface.take.contact import BACKDROP
from enface.take.stored import CONTACT_SHEET, Part, Take
from enface.training.folder import latest_preview

THUMBNAIL_SIZE = (256, 256)
RESULT_SIZE = (640, 360)


def avatar_thumbnail(library: Library, name: str) -> Picture:
    return covering(render_at_rest(library, name), THUMBNAIL_SIZE)


def render_at_rest(
    library: Library,
    name: str,
    background: Background = DEFAULT_BACKGROUND,
    frame: tuple[int, int] | None = None,
) -> Picture:
    avatar = Avatar.load(library.avatar(name))
    person = next(iter(avatar.people), None)
    return avatar.animator(background=background, frame=frame, person=person).step(None, 0)


def take_thumbnail(library: Library, name: str) -> Picture:
    if not library.take(name).exists() and (video := library.videos(name).get("front")):
        return covering(next(Video.open(video).frames()).rgb, THUMBNAIL_SIZE)
    take = Take.open(library.take(name))
    frames = take.frames_of(Part.TRAIN)[:1]
    if take.manifest.has_background:
        [recorded] = take.iterate_frames("recorded", frames)
        left, top, side = take.geometry.square
        return covering(crop_with_padding(recorded, (left, top, side, side)), THUMBNAIL_SIZE)
    [front] = take.front(frames)
    return covering(over(front, BACKDROP), THUMBNAIL_SIZE)


def contact_sheet(library: Library, name: str) -> Picture:
    return read_picture(library.take(name) / CONTACT_SHEET)


def training_preview(library: Library, name: str) -> Picture:
    if (path := latest_preview(library.avatar(name))) is None:
        raise EnfaceError(f"“{name}” has no preview yet")
    return read_picture(path)


def usual_view(library: Library, name: str) -> Picture:
    """What the glasses camera showed in training, to aim it by."""
    person = next(iter(AvatarParts.read(library.avatar(name)).people.values()))
    if person.usual_crop is None:
        raise EnfaceError(f"“{name}” has no glasses view")
    return person.usual_crop


STILLS: dict[str, Callable[[Library, str], Picture]] = {
    "avatar": avatar_thumbnail,
    "avatar-recorded": partial(render_at_rest, background="recorded", frame=RESULT_SIZE),
    "avatar-cutout": partial(render_at_rest, background=GREY, frame=RESULT_SIZE),
    "take": take_thumbnail,
    "contact": contact_sheet,
    "preview": training_preview,
    "guide": usual_view,
}
