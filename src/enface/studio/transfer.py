"""Files on their way into the library, and out of it."""

import io
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from enface.avatar.archive import METHODS
from enface.avatar.avatar import Avatar
from enface.avatar.manifest import MANIFEST as AVATAR_MANIFEST
from enface.errors import EnfaceError
from enface.media.pictures import covering, read_picture, write_picture
from enface.media.reading import Video
from enface.media.virtual_camera import FRAME
from enface.outputs import staged
from enface.studio.library import CLEAN_PLATE, VIEWS, Kind, Library
from enface.take.manifest import MANIFEST as TAKE_MANIFEST
from enface.take.stored import FILES, Take

MOST_BYTES = 32 * 10**9  # of an upload, and of a take once it is unpacked
CHUNK_BYTES = 2**20
BACKGROUND = "background.png"


class Upload(NamedTuple):
    name: str  # of the user's file: only ever shown, or made fit by `names`
    path: Path  # in a scratch folder of its request's own


def check_room(needed: int, library: Library) -> None:
    if needed > MOST_BYTES:
        raise EnfaceError(
            f"that is over the limit of {MOST_BYTES // 10**9} GB; a few minutes of video are enough"
        )
    if needed > (free := shutil.disk_usage(library.folder).free):
        raise EnfaceError(
            f"the disk is too full: that needs {needed / 1e9:.1f} GB and {free / 1e9:.1f} GB are "
            "free; delete a take or free some space, and try again"
        )


def add_recording(library: Library, uploads: Mapping[str, Upload]) -> str:
    """`uploads` are by their option of `prepare`. Gives the take's name."""
    if "front" not in uploads:
        raise EnfaceError("there is no frontal video; choose one")
    folder = uploads["front"].path.with_name("recording")
    folder.mkdir()
    for view in uploads.keys() & set(VIEWS):
        with _naming(uploads[view], video := folder / f"{view}.mp4"):
            Video.open(uploads[view].path.rename(video))
    if clean_plate := uploads.get("clean_plate"):
        with _naming(clean_plate, clean_plate.path):  # encoding it again drops its metadata
            write_picture(folder / CLEAN_PLATE, read_picture(clean_plate.path))
    name = library.fresh_name("take", Path(uploads["front"].name).stem)
    folder.rename(library.recording(name))
    return name


def add_export(library: Library, upload: Upload) -> tuple[Kind, str]:
    """An avatar, or a take as `zipped` gives it."""
    wish, folder = Path(upload.name).stem, upload.path.with_name("take")
    try:
        with zipfile.ZipFile(upload.path) as archive, _naming(upload, folder):
            if AVATAR_MANIFEST not in archive.namelist():
                _unpack(archive, folder, library)
                folder.rename(library.take(name := library.fresh_name("take", wish)))
                return "take", name
        with _naming(upload, upload.path):
            Avatar.load(upload.path)
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError) as error:
        raise EnfaceError(
            f"“{upload.name}” is damaged, or is no avatar or take; "
            "choose a file that enface exported, or add videos under Set up"
        ) from error
    upload.path.rename(library.avatar(name := library.fresh_name("avatar", wish)))
    return "avatar", name


def set_background(library: Library, upload: Upload) -> None:
    with _naming(upload, upload.path):
        picture = covering(read_picture(upload.path), FRAME)
    with staged(library.settings / BACKGROUND, force=True) as draft:
        write_picture(draft, picture)


@contextmanager
def _naming(upload: Upload, copy: Path) -> Iterator[None]:
    """Messages then speak of the user's file, and not of our copy."""
    try:
        yield
    except EnfaceError as error:
        raise EnfaceError(str(error).replace(str(copy), f"“{upload.name}”")) from error


def _unpack(archive: zipfile.ZipFile, folder: Path, library: Library) -> None:
    members = [archive.getinfo(TAKE_MANIFEST)]
    members += map(archive.getinfo, set(archive.namelist()) & set(FILES) - {TAKE_MANIFEST})
    if any(member.compress_type not in METHODS for member in members):
        raise zipfile.BadZipFile
    check_room(sum(member.file_size for member in members), library)
    archive.extractall(folder, members)
    Take.open(folder)


class _Spool(io.BytesIO):
    """It tells no position, so `zipfile` writes straight through."""

    def tell(self) -> int:
        raise io.UnsupportedOperation

    def drained(self) -> bytes:
        content = self.getvalue()
        self.truncate(self.seek(0))
        return content


def zipped(take: Take) -> Iterator[bytes]:
    """Without its videos and clean plate, which show the room. It uses no disk space."""
    spool = _Spool()
    with zipfile.ZipFile(spool, "w") as archive:
        for path in filter(Take.owns, take.path.iterdir()):
            with path.open("rb") as file, archive.open(path.name, "w", force_zip64=True) as member:
                while chunk := file.read(CHUNK_BYTES):
                    member.write(chunk)
                    yield spool.drained()
    yield spool.drained()
