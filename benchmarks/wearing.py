"""An avatar's test frames again, as its glasses camera might give them on another wearing."""

import shutil
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.acting import Acting
from benchmarks.blemishes import other_look
from benchmarks.quality import follows
from benchmarks.report import Figure, show
from benchmarks.sitting import REAL, Sitting, evaluated, other_day, real, synthetic
from enface.arrays import Picture
from enface.avatar.avatar import Avatar
from enface.avatar.driving import Reading
from enface.avatar.ego_driver import GLASSES_PX
from enface.media.pictures import resized
from enface.media.reading import Video
from enface.take.manifest import MANIFEST
from enface.take.stored import Part, Take, count_parts
from enface.take.streams import write_stream

SEEDS = (2, 14)  # the second has the darkest skin
JOLTS, WATCHED_FRAMES = 10, 100
SETTLED_SHARE = 0.1  # of the code's mean square
SLIPS = {"10 mm and 10 degrees": (10, 10), "5 mm and 20 degrees": (5, 20)}
DIMMING, NOISE_LEVELS = 8, 3.0  # the noise is at the camera's own resolution


def wearers(work: Path, data: Path | None) -> dict[str, Sitting]:
    woman = {REAL[0]: real(work, data, REAL[0])} if data else {}
    return woman | {f"synthetic {seed}": synthetic(work, seed) for seed in SEEDS}


def slipped(sitting: Sitting, mm: float, deg: float) -> Sitting:
    unused = [] if "--from" in sitting.simulating else ["--front-size", "64x64"]
    options = [*sitting.simulating, "--slip-mm", mm, "--slip-deg", deg, *unused]
    return Sitting(sitting.folder / f"slipped-{mm}-{deg}", options)


def wearings(work: Path, data: Path | None) -> list[bool]:
    met = [show(name, _worn(each), across=True) for name, each in wearers(work, data).items()]
    settling = {name: [_settling(each)] for name, each in wearers(work, data).items()}
    met.append(show("A sudden slip", settling))
    if data:
        figures = _other_day(real(work, data, REAL[1]), other_day(work, data))
        met.append(show("Another day", {REAL[1]: figures}, across=True))
    return met


def _worn(sitting: Sitting) -> dict[str, list[Figure]]:
    avatar, take = sitting.ready_avatar, Take.open(sitting.ready_take)
    random = np.random.default_rng(0)

    def dimmed(rgb: Picture) -> Picture:
        return np.rint(random.normal(rgb / DIMMING, NOISE_LEVELS)).clip(0, 255).astype(np.uint8)

    usual, _ = evaluated(avatar, take.path)

    def row(scores: Any, lowest: float, most_growth: float) -> list[Figure]:
        growth = 100 * (scores["face_error"]["mean"] / usual["face_error"]["mean"] - 1)
        return [
            *follows(scores, lowest),
            Figure("Face error's growth, %", growth, 0, highest=most_growth),
        ]

    rows = {
        name: row(
            _refilmed(avatar, take, slipped(sitting, *slip).footage, lambda rgb: rgb), 0.95, 15
        )
        for name, slip in SLIPS.items()
    }
    dark = _refilmed(avatar, take, sitting.footage, dimmed)
    return rows | {"An eighth of the light (mouth ≥ 0.9)": row(dark, 0.9, np.inf)}


def _settling(sitting: Sitting) -> Figure:
    """Until a stream that slips at one stroke reads as one that sat that way all along."""
    avatar, settled_s = Avatar.load(sitting.avatar), []
    folders = sitting.footage, slipped(sitting, *next(iter(SLIPS.values()))).footage
    videos = [Video.open(folder / "ego.mp4") for folder in folders]
    both = zip(*(video.frames(video.size_within(GLASSES_PX)) for video in videos), strict=False)
    steady = avatar.ego_driver()
    for _ in range(JOLTS):
        jolted, misses, sizes = avatar.ego_driver(), [], []
        for number, (usual, (time_s, rgb)) in enumerate(
            islice(both, 2 * WATCHED_FRAMES), -WATCHED_FRAMES
        ):
            wanted, got = (
                steady.read(rgb, time_s),
                jolted.read(usual.rgb if number < 0 else rgb, time_s),
            )
            if number >= 0 and isinstance(wanted, Reading):
                sizes.append(np.square(wanted.code).sum())
                miss = (
                    np.square(got.code - wanted.code).sum() if isinstance(got, Reading) else np.inf
                )
                misses.append((number + 1, miss))
        late = [count for count, miss in misses if miss > SETTLED_SHARE * np.mean(sizes)]
        settled_s.append(max(late, default=0) / float(videos[1].rate))
    return Figure(f"Realigned, slowest of {JOLTS}, s", max(settled_s), 1, highest=2)


def _other_day(sitting: Sitting, day: Sitting) -> list[Figure]:
    # The avatar has seen none of it. The baselines, which are not shown, need a few frames.
    take = Take.open(shutil.copytree(day.ready_take, day.folder / "unseen", dirs_exist_ok=True))
    parts = np.where(np.arange(take.manifest.frames) < 25, Part.TRAIN, Part.TEST).astype(np.uint8)
    np.save(take.path / "parts.npy", parts)
    manifest = take.manifest.model_copy(update={"split_frames": count_parts(parts)})
    (take.path / MANIFEST).write_text(manifest.model_dump_json())
    acting = Acting(sitting.ready_avatar, take.path)
    ghost = other_look(acting, Take.open(sitting.ready_take), Take.open(day.take))
    return [
        Figure("Frames", len(acting.tested), 0),
        *follows(evaluated(sitting.avatar, take.path)[0], 0.93),
        Figure("That day's look, %", ghost, 1, highest=5),
    ]


def _refilmed(avatar: Path, take: Take, footage: Path, edit: Callable[[Picture], Picture]) -> Any:
    """With the same truth, and the test frames' glasses views from this footage."""
    copy = shutil.copytree(take.path, take.path.with_name("refilmed"), dirs_exist_ok=True)
    size, frames = take.ego_mask.shape[::-1], np.arange(take.manifest.frames)
    refilmed = {
        row: resized(edit(rgb), size)
        for row, rgb in _test_frames(take, Video.open(footage / "ego.mp4"))
    }
    with write_stream(copy, "ego", size, take.manifest.rate) as encoder:
        for row, image in enumerate(take.iterate_frames("ego", frames)):
            encoder.write(refilmed.get(row, image))
    scores, _ = evaluated(avatar, copy)
    shutil.rmtree(copy)
    return scores


def _test_frames(take: Take, video: Video) -> Iterator[tuple[int, Picture]]:
    rows = {round(take.times_s[row] * take.manifest.rate): row for row in take.frames_of(Part.TEST)}
    for number, (_, rgb) in enumerate(video.frames()):
        if number in rows:
            yield rows[number], rgb
