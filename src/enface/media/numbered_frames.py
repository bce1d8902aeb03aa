"""A folder of numbered pictures, as a video."""

import csv
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from pathlib import Path

import av

from enface.errors import EnfaceError
from enface.media.limits import check_length, check_resolution
from enface.media.pictures import BrokenPicture, read_picture
from enface.media.timing import ASSUMED_RATE
from enface.progress import log

SUFFIXES = (".png", ".jpg", ".jpeg")
TIMES = "times.csv"
TIME_BASE = Fraction(1, 1_000_000)
NUMBER = re.compile(r"\d+")


@dataclass(frozen=True)
class NumberedFrames:
    files: list[Path]
    times_s: list[float]  # from the first

    @classmethod
    def within(cls, folder: Path) -> NumberedFrames:
        files = _in_order(folder)
        if (folder / TIMES).is_file():
            times_s = _listed_times_s(folder / TIMES, files)
        else:
            log.info("%s has no %s: taking %d frames a second", folder, TIMES, ASSUMED_RATE)
            times_s = [float(number / ASSUMED_RATE) for number in range(len(files))]
        check_length(folder, times_s[-1] - times_s[0])
        return cls(files, [time_s - times_s[0] for time_s in times_s])

    def frames(self) -> Iterator[av.VideoFrame | None]:
        """None stands for a file that gives no picture."""
        for file, time_s in zip(self.files, self.times_s, strict=True):
            try:
                picture = read_picture(file, partial(check_resolution, file))
            except BrokenPicture:
                yield None
            else:
                frame = av.VideoFrame.from_ndarray(picture, "rgb24")
                frame.pts, frame.time_base = round(time_s / TIME_BASE), TIME_BASE
                yield frame


def _in_order(folder: Path) -> list[Path]:
    files = [
        file
        for file in sorted(folder.iterdir())
        if file.suffix.lower() in SUFFIXES and NUMBER.search(file.stem)
        if not file.name.startswith(".")  # macOS leaves a "._1.png" beside each "1.png"
    ]
    if not files:
        raise EnfaceError(
            f"{folder} is a folder with no numbered PNG or JPEG frames; give a video file"
        )
    numbered: dict[tuple[int, ...], Path] = {}
    for file in files:
        twin = numbered.setdefault(tuple(map(int, NUMBER.findall(file.stem))), file)
        if twin is not file or NUMBER.sub("0", file.stem) != NUMBER.sub("0", files[0].stem):
            other = files[0] if twin is file else twin
            raise EnfaceError(
                f"{folder} holds more than one series of frames, as {other.name} and {file.name} "
                "show; give each its own folder"
            )
    return [numbered[numbers] for numbers in sorted(numbered)]


def _listed_times_s(table: Path, files: list[Path]) -> list[float]:
    try:
        with table.open(encoding="utf-8-sig", errors="replace", newline="") as lines:
            listed = {row["file"]: float(row["time_s"]) for row in csv.DictReader(lines)}
    except (KeyError, TypeError, ValueError, csv.Error) as error:
        raise EnfaceError(
            f"{table} is not a table of `file` and `time_s`; mend or delete it"
        ) from error
    times_s: list[float] = []
    for file in files:
        time_s = listed.get(file.name, math.nan)
        if not math.isfinite(time_s):
            raise EnfaceError(
                f"{table} gives no time for {file.name}; add one, or delete the table"
            )
        if times_s and time_s < times_s[-1]:
            raise EnfaceError(f"{table} goes back in time at {file.name}; mend or delete it")
        times_s.append(time_s)
    return times_s
