"""What the page is told about the library's avatars and takes."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from enface.avatar.manifest import opened_avatar
from enface.errors import EnfaceError
from enface.manifests import EgoView, Record
from enface.simulation.settings import TRUTH
from enface.studio.coverage import Covered, take_coverage
from enface.studio.library import Kind, Library, PrepareOptions, read_note
from enface.studio.work import Plan
from enface.take.manifest import read_take_manifest
from enface.take.stored import Take

SYNCED_BY = {
    "sound": "by their sound",
    "flash": "by the flash",
    "motion": "by the face's movement",
    "clock": "by the recording's clock",
    "given": "by the offset that you gave",
}


class Entry(Record):
    name: str
    bytes: int
    changed_s: float
    is_ready: bool  # an avatar that is trained, or a take that is prepared
    trouble: str | None = None
    size_px: int | None = None
    glasses: EgoView | None = None
    has_background: bool = False


class AvatarEntry(Entry):
    plan: Plan | None
    drivers: tuple[str, ...] = ()
    follows_light: bool = False


class TakeEntry(Entry):
    videos: list[str]
    is_synthetic: bool
    has_clean_plate: bool
    options: PrepareOptions
    seconds: float | None = None
    given_offset_s: float | None = None  # to reuse when it is prepared again


class Catalogue(Record):
    folder: str
    avatars: list[AvatarEntry]  # newest first
    takes: list[TakeEntry]


class TakeReport(Record):
    facts: list[str]
    coverage: list[Covered]


def catalogue(library: Library) -> Catalogue:
    avatars = [_avatar(library, name) for name in library.names("avatar")]
    takes = [_take(library, name) for name in library.names("take")]
    for entries in (avatars, takes):
        entries.sort(key=lambda entry: -entry.changed_s)
    return Catalogue(folder=str(library.folder), avatars=avatars, takes=takes)


def take_report(library: Library, name: str) -> TakeReport:
    take = Take.open(library.take(name))
    manifest = take.manifest
    recorded = sum(each.front_frames for each in manifest.recordings)
    kept = f"{manifest.frames:,} of {recorded:,} frames are usable."
    facts = [kept if manifest.frames == recorded else f"{kept} Left out: {manifest.dropped}."]
    facts += [
        f"The two cameras were matched {SYNCED_BY.get(each.sync_method, each.sync_method)}, "
        f"with an offset of {each.offset_s:z.2f} s."
        for each in manifest.recordings
        if each.sync_method
    ]
    return TakeReport(facts=facts, coverage=take_coverage([take]))


def _avatar(library: Library, name: str) -> AvatarEntry:
    path, plan = library.avatar(name), read_note(Plan, library.plan(name))
    common = _entry(library, "avatar", name, path).model_dump()
    if path.exists():
        try:
            with opened_avatar(path) as (_, manifest):
                common |= {
                    "size_px": manifest.layout.size,
                    "glasses": manifest.ego,
                    "drivers": manifest.drivers,
                    "follows_light": manifest.follows_light,
                    "has_background": manifest.has_background,
                }
        except EnfaceError as error:
            common |= {"is_ready": False, "trouble": str(error)}
    return AvatarEntry(**common, plan=plan)


def _take(library: Library, name: str) -> TakeEntry:
    path = library.take(name)
    common = _entry(library, "take", name, path).model_dump()
    if path.exists():
        try:
            manifest = read_take_manifest(path)
            offsets_s = (
                recording.offset_s
                for recording in manifest.recordings
                if recording.sync_method == "given"
            )
            common |= {
                "size_px": manifest.size,
                "glasses": manifest.ego,
                "seconds": manifest.frames / manifest.rate,
                "has_background": manifest.has_background,
                "given_offset_s": next(offsets_s, None),
            }
        except EnfaceError as error:
            common |= {"is_ready": False, "trouble": str(error)}
    is_synthetic = (library.recording(name) / TRUTH).exists()
    return TakeEntry(
        **common,
        videos=list(library.videos(name)),
        is_synthetic=is_synthetic,
        has_clean_plate=library.find_clean_plate(name) is not None,
        options=library.read_options(name),
    )


def _entry(library: Library, kind: Kind, name: str, main: Path) -> Entry:
    files = [(0.0, 0.0)]
    for part in library.parts(kind, name):
        with suppress(OSError):  # a job may be moving them
            for stat in (path.stat() for path in [part, *part.rglob("*")] if path.is_file()):
                files.append((stat.st_size, stat.st_mtime))
    sizes, times_s = np.transpose(files)
    return Entry(name=name, bytes=int(sizes.sum()), changed_s=times_s.max(), is_ready=main.exists())
