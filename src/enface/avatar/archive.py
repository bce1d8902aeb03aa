"""An avatar's zip file, within its limits."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from enface.errors import EnfaceError
from enface.manifests import damaged, over_limit

MOST_UNPACKED_BYTES = 2 * 10**9
MOST_MEMBERS = 100
# Weights hardly shrink. Small members do, and so do layers that training has not reached.
MOST_SWELLING, FREE_BYTES = 10, 50 * 10**6
# `zipfile` unpacks the other methods with no bound on memory.
METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
FAULTS = (
    *(zipfile.BadZipFile, zlib.error, struct.error, EOFError, KeyError, OSError),
    *(OverflowError, RuntimeError, ValueError),
)


class Archive:
    def __init__(self, path: Path, file: zipfile.ZipFile) -> None:
        self._path, self._file = path, file

    def check_limits(self) -> None:
        path, members = self._path, self._file.infolist()
        unpacked = sum(member.file_size for member in members)
        if len(members) > MOST_MEMBERS:
            raise over_limit(path, f"it has over {MOST_MEMBERS} members")
        if unpacked > MOST_UNPACKED_BYTES:
            raise over_limit(path, f"it unpacks to over {MOST_UNPACKED_BYTES // 10**9} GB")
        if unpacked > max(FREE_BYTES, MOST_SWELLING * path.stat().st_size):
            raise over_limit(path, f"it unpacks to over {MOST_SWELLING} times its size")
        if len(set(self._file.namelist())) < len(members):
            raise damaged(path, "two members have one name")
        for member in members:
            self._check_method(member)

    def read(self, name: str, most_bytes: int = MOST_UNPACKED_BYTES) -> bytes:
        member = self._file.getinfo(name)
        self._check_method(member)
        if member.file_size > most_bytes:
            raise over_limit(self._path, f"{name} is over {most_bytes // 10**6} MB")
        with self._file.open(member) as content:
            # With no count, `zipfile` unpacks all that there is before it heeds the stated size.
            return content.read(member.file_size)

    def check_sums(self) -> None:
        if member := self._file.testzip():
            raise damaged(self._path, f"{member!a} fails its checksum")

    def _check_method(self, member: zipfile.ZipInfo) -> None:
        if member.compress_type not in METHODS:
            raise over_limit(self._path, "it is packed by another method than deflate")


@contextmanager
def opened_archive(path: Path) -> Iterator[Archive]:
    if not path.is_file():
        cause = "is a folder" if path.is_dir() else "does not exist"
        raise EnfaceError(f"{path} {cause}; give a file that `enface train` wrote")
    try:
        with zipfile.ZipFile(path) as file:
            yield Archive(path, file)
    except PermissionError as error:
        raise EnfaceError(f"cannot read {path}: {error.strerror}") from error
    except MemoryError as error:
        raise EnfaceError(f"{path} does not fit in memory; close other programs") from error
    except FAULTS as error:
        raise EnfaceError(
            f"{path} is damaged or is not an avatar; copy it again, or make one with `enface train`"
        ) from error
