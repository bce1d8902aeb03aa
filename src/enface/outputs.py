"""Outputs appear whole or not at all, and replace nothing unless asked to."""

import errno
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from enface.errors import EnfaceError

type PathLike = str | os.PathLike[str]
type OwnsFile = Callable[[Path], bool]
STAGES = ".*.partial"
WORK, NEW, OLD = "work", "new", "old"


def as_paths(given: PathLike | Iterable[PathLike]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else [Path(p) for p in given]


def check_output(
    path: Path, force: bool, inputs: Iterable[PathLike] = (), owns: OwnsFile | None = None
) -> None:
    """Refuse an output that would destroy something.

    An output that is a folder passes `owns`, which knows the files of such a folder: even
    `force` spares a folder that holds anything else.
    """
    put_back(path)
    if not path.exists():
        return
    if any(Path(source).exists() and path.samefile(source) for source in inputs):
        raise EnfaceError(f"{path} is also an input; choose another name for the output")
    if path.is_dir():
        if owns is None:
            raise EnfaceError(f"{path} is a folder; give the name of a file to write")
        # File managers leave hidden files, such as .DS_Store, in any folder that they show.
        entries = [entry for entry in path.iterdir() if entry.name != ".DS_Store"]
        if not all(map(owns, entries)):
            raise EnfaceError(f"{path} holds other files; choose a new or empty folder")
        if all(entry.match(STAGES) for entry in entries):  # a killed run finished nothing
            return
    elif owns is not None:
        raise EnfaceError(f"{path} is a file; give the name of a folder to write")
    if not force:
        raise EnfaceError(f"{path} already exists; add --force to replace it")


def stage_of(path: Path) -> Path:
    """A fixed name, so that the next run clears away what a killed one left."""
    return path.with_name(STAGES.replace("*", path.name))


@contextmanager
def staged(
    path: Path, force: bool, inputs: Iterable[PathLike] = (), owns: OwnsFile | None = None
) -> Iterator[Path]:
    """Yield a place to write to, which becomes `path` if the block ends without an error.

    The place lies in a private folder, which the block may also use for scratch files.
    """
    check_output(path, force, inputs, owns)
    target = Path(os.path.realpath(path))
    if target == Path.cwd():  # the shell would be left in a folder that is gone
        raise EnfaceError(f"{path} is the current folder; name a new folder inside it")
    with writing(path), _claimed(target, path) as work:
        draft = work / NEW / path.name
        draft.parent.mkdir(parents=True)
        yield draft
        check_output(path, force, inputs, owns)
        if target.exists() and draft.is_dir():  # no rename replaces a folder
            target.rename(work / OLD)
        draft.replace(target)


def put_back(path: Path) -> None:
    """Bring back a folder whose run was killed in the instant of replacing it."""
    target = Path(os.path.realpath(path))
    if not target.exists() and _is_set_aside(target):
        with writing(path), _claimed(target, path):
            pass


@contextmanager
def _claimed(target: Path, shown: Path) -> Iterator[Path]:
    """Yield the name for a folder of work, which no other run has and nothing outlasts."""
    from filelock import FileLock, Timeout  # slow to import, and readers do without it

    stage = stage_of(target)
    stage.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(stage / "lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise EnfaceError(f"another run is writing {shown}; wait for it to end") from None
    try:
        _clear_work(target)
        yield stage / WORK
    finally:
        _clear_work(target)  # under the lock, or it could be the next run's
        lock.release()
        with suppress(OSError):
            Path(lock.lock_file).unlink(missing_ok=True)
            stage.rmdir()


def _is_set_aside(target: Path) -> bool:
    """With the draft gone from beside it, an old folder was replaced, and may be half deleted."""
    work = stage_of(target) / WORK
    return (work / OLD).exists() and any((work / NEW).glob("*"))


def _clear_work(target: Path) -> None:
    work = stage_of(target) / WORK
    if _is_set_aside(target):
        # If another has its name by now, it must still not look set aside once partly deleted.
        (work / OLD).rename(work / "unwanted" if target.exists() else target)
    shutil.rmtree(work, ignore_errors=True)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report the system's refusal to store `path` in one line."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise EnfaceError(
                f"the disk is full, so {path} was not written; free some space and run again"
            ) from error
        raise EnfaceError(f"cannot write {path}: {error.strerror or error}") from error
