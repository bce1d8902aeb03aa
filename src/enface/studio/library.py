"""The user's avatars and takes on disk. docs/studio.md describes the folder."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import platformdirs
from filelock import FileLock, Timeout
from pydantic import ValidationError

from enface.errors import EnfaceError
from enface.manifests import Record
from enface.outputs import PathLike, stage_of, staged, writing
from enface.studio import names
from enface.training.folder import run_folder

Kind = Literal["avatar", "take"]
VIEWS = ("front", "ego")
AVATAR, PLAN = ".avatar", ".avatar.json"
CLEAN_PLATE, PREPARE_OPTIONS = "clean_plate.png", "options.json"  # in a recording's directory


class PrepareOptions(Record):
    """The user's choices for a recording. A recording without the file has the defaults."""

    keep_background: bool = False
    use_clean_plate: bool = True  # if the recording has one


class Library:
    def __init__(self, folder: PathLike | None = None) -> None:
        usual = platformdirs.user_data_path("enface", appauthor=False)
        self.folder = Path(folder or usual).expanduser().absolute()
        self._avatars, self._takes, self._recordings, self.settings = (
            self.folder / name for name in ("avatars", "takes", "recordings", "studio")
        )
        self.scratch = self.settings / "scratch"

    @contextmanager
    def opened(self) -> Iterator[None]:
        with writing(self.folder):
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            # A folder that the user chose may hold other things, so only ours are closed to others.
            for own in (self._avatars, self._takes, self._recordings, self.settings):
                own.mkdir(0o700, exist_ok=True)
                own.chmod(0o700)
            lock = FileLock(self.settings / "lock", blocking=False, thread_local=False)
            try:
                lock.acquire()
            except Timeout:
                raise EnfaceError(
                    f"another studio has {self.folder} open; use its page, or close it"
                ) from None
            _remove(self.scratch)
            self.scratch.mkdir()
        try:
            yield
        finally:
            shutil.rmtree(self.scratch, ignore_errors=True)
            lock.release()

    def avatar(self, name: str) -> Path:
        return self._avatars / (self._stem("avatar", name) + AVATAR)

    def plan(self, name: str) -> Path:
        """How the studio was to train an avatar, and how that turned out."""
        return self._avatars / (self._stem("avatar", name) + PLAN)

    def take(self, name: str) -> Path:
        return self._takes / self._stem("take", name)

    def recording(self, name: str) -> Path:
        return self._recordings / self._stem("take", name)

    def videos(self, name: str) -> dict[str, Path]:
        """Those that a take was made from, by their option of `prepare`."""
        paths = {view: self.recording(name) / f"{view}.mp4" for view in VIEWS}
        return {view: path for view, path in paths.items() if path.is_file()}

    def find_clean_plate(self, name: str) -> Path | None:
        path = self.recording(name) / CLEAN_PLATE
        return path if path.is_file() else None

    def read_options(self, name: str) -> PrepareOptions:
        return read_note(PrepareOptions, self.recording(name) / PREPARE_OPTIONS) or PrepareOptions()

    def write_options(self, name: str, options: PrepareOptions) -> None:
        write_note(options, self.recording(name) / PREPARE_OPTIONS)

    def names(self, kind: Kind) -> list[str]:
        return list(self._stems(kind))

    def known(self, kind: Kind, name: str) -> str:
        if name not in self._stems(kind):
            raise EnfaceError(f"the library has no {kind} “{name}”; choose another")
        return name

    def fresh_name(self, kind: Kind, wish: str) -> str:
        return names.fresh(wish, self._taken(kind))

    def parts(self, kind: Kind, name: str) -> list[Path]:
        """Every place that can hold its face data, what a killed run left included."""
        if kind == "take":
            return [take := self.take(name), stage_of(take), self.recording(name)]
        plan = self.plan(name)
        return [file := self.avatar(name), stage_of(file), run_folder(file), plan, stage_of(plan)]

    def rename(self, kind: Kind, name: str, typed: str) -> str:
        old = self.parts(kind, self.known(kind, name))
        new_name = names.checked(typed, self._taken(kind) - {name})
        moves = zip(old, self.parts(kind, new_name), strict=True)
        with writing(self.folder):
            for source, target in moves:
                if os.path.lexists(source):
                    source.rename(target)
        return new_name

    def delete(self, kind: Kind, name: str) -> None:
        # The avatar or the take goes last, so that a failure leaves nothing out of sight.
        with writing(self.folder):
            for part in reversed(self.parts(kind, self.known(kind, name))):
                _remove(part)

    def _taken(self, kind: Kind) -> set[str]:
        """A recording that has not begun holds its name by an empty folder."""
        folders = [*self._takes.iterdir(), *self._recordings.iterdir()] if kind == "take" else []
        return {*self.names(kind), *(names.name_of(folder.name) for folder in folders)}

    def _stems(self, kind: Kind) -> dict[str, str]:
        """By name."""
        if kind == "take":
            folders = [*self._takes.glob("*/take.json"), *self._recordings.glob("*/front.mp4")]
            stems = [path.parent.name for path in folders]
        else:
            stems = [
                path.name.removesuffix(ending)
                for ending in (AVATAR, PLAN, run_folder(Path(AVATAR)).name)
                for path in self._avatars.glob(f"?*{ending}")
            ]
        return {names.name_of(stem): stem for stem in sorted(stems)}

    def _stem(self, kind: Kind, name: str) -> str:
        if not name:
            raise EnfaceError(f"no {kind} is chosen; choose one")
        return self._stems(kind).get(name) or names.stem_of(name)


def read_note[Note: Record](kind: type[Note], path: Path) -> Note | None:
    """The studio can do without any of its notes."""
    try:
        return kind.model_validate_json(path.read_bytes())
    except OSError, ValidationError:
        return None


def write_note(note: Record, path: Path) -> None:
    with staged(path, force=True) as draft:
        draft.write_text(note.model_dump_json(indent=2), "utf-8")


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
