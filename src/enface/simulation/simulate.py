"""Make the two recordings that a glasses camera and a frontal camera would."""

import csv
import heapq
import tempfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from enface.errors import EnfaceError, check_range
from enface.media.reading import Video
from enface.outputs import PathLike, as_paths, check_output, staged
from enface.progress import counted
from enface.simulation.cameras import Camera, EgoCamera, FrontCamera
from enface.simulation.filmed import FilmedPerson
from enface.simulation.settings import SYNTHETIC_FRONT_SIZE, SYNTHETIC_SECONDS, TRUTH, Settings
from enface.simulation.subject import Subject

EGO, FRONT = "ego.mp4", "front.mp4"
FILES = (EGO, FRONT, TRUTH)


@dataclass(frozen=True)
class Simulation:
    ego: Path
    front: Path
    truth: Path

    @classmethod
    def within(cls, folder: Path) -> Simulation:
        return cls(folder / EGO, folder / FRONT, folder / TRUTH)

    @staticmethod
    def owns(file: Path) -> bool:
        """Videos with no truth beside them are someone's real recordings."""
        return file.name in FILES and file.with_name(TRUTH).exists()


def simulate(
    output: PathLike,
    *,
    clips: Sequence[PathLike] | PathLike = (),
    seed: int = 0,
    seconds: float | None = None,
    force: bool = False,
    **choices: Any,
) -> Simulation:
    """Film a synthetic person, or the person in `clips`, into the folder `output`.

    `choices` are the fields of `Settings`.
    """
    settings = Settings(**choices)
    if seed < 0:
        raise EnfaceError(f"--seed cannot be {seed}; give a whole number from 0 up")
    if seconds is not None:
        check_range("--seconds", seconds, 0.1, 36_000)
    paths = as_paths(clips)
    if paths and settings.walking:
        raise EnfaceError("--walking cannot move the camera of real clips; use it without --from")
    videos = [Video.open(path) for path in paths]
    result = Simulation.within(Path(output))
    for own in (result.ego, result.front):  # `force` must not replace a clip with its own copy
        check_output(own, True, paths)
    with staged(Path(output), force, paths, Simulation.owns) as draft:
        draft.mkdir()
        facing: Subject
        wearing: Subject
        if videos:
            scratch = Path(tempfile.mkdtemp(dir=draft.parent))
            facing = wearing = FilmedPerson(videos, scratch, seconds, settings.front_size)
        else:
            facing, wearing = (_synthetic(seed, seconds, settings) for _ in range(2))
        if abs(settings.late_start_s) >= facing.duration_s:
            raise EnfaceError(
                f"--late-start {settings.late_start_s:g} leaves nothing of "
                f"{facing.duration_s:g} s; give a shorter delay or a longer recording"
            )
        files = Simulation.within(draft)
        ego = EgoCamera(wearing, settings, seed)
        front = FrontCamera(facing, settings, seed, recorded=bool(videos))
        _film_together(ego, front, files)
        _write_truth(files.truth, front)
    return result


def _synthetic(seed: int, seconds: float | None, settings: Settings) -> Subject:
    from enface.simulation.synthetic.person import SyntheticPerson

    size = settings.front_size or SYNTHETIC_FRONT_SIZE
    return SyntheticPerson(seed, seconds or SYNTHETIC_SECONDS, size, settings.walking)


def _film_together(ego: EgoCamera, front: FrontCamera, files: Simulation) -> None:
    """Write the two files in step, so that both cameras' threads stay busy to the end."""
    total = ego.clock.frame_count + front.clock.frame_count
    with closing(ego.film(files.ego)) as one, closing(front.film(files.front)) as other:
        for _ in counted(heapq.merge(one, other), "Filming", total):
            pass


def _write_truth(path: Path, front: Camera) -> None:
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        for frame, time_s in enumerate(front.clock.times_s()):
            slip = zip("xyz", front.rig.mount(time_s).slip_mm, strict=True)
            row = {"time_s": time_s - front.clock.start_s} | front.subject.truth(time_s)
            row |= {f"slip_{axis}_mm": distance for axis, distance in slip}
            if frame == 0:
                table.writerow(row)
            table.writerow(f"{round(value, 5) + 0.0:.10g}" for value in row.values())  # never -0
