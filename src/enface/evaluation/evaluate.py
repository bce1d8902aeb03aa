"""Scoring avatars on a take's held-out frames, or on a driving face."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import overload

import numpy as np

from enface.arrays import Floats, Integers, Picture
from enface.avatar.avatar import Avatar
from enface.errors import EnfaceError, check_choice
from enface.evaluation.baselines import Baselines
from enface.evaluation.consistency import Consistency, consistency
from enface.evaluation.evidence import Evidence, Shot
from enface.evaluation.lpips import LPIPS
from enface.evaluation.metrics import Evaluation, Tally, Truth
from enface.evaluation.player import Player
from enface.evaluation.report import write_report
from enface.face.points import openings
from enface.face.pose import pivot, posed, to_pixels
from enface.face.tracker import FaceTracker, square_around
from enface.media.reading import Video
from enface.outputs import PathLike, as_paths, staged
from enface.progress import counted, log
from enface.take.stored import Part, Take, chunks

type Avatars = Avatar | PathLike | Sequence[Avatar | PathLike]
type Cast = list[tuple[Avatar, str | None]]  # with the person whom each is to show


@overload
def evaluate(
    avatars: Avatars, *, driving: PathLike | Sequence[PathLike], person: str | None = None
) -> Consistency: ...
@overload
def evaluate(
    avatars: Avatars,
    take: PathLike,
    *,
    split: str = "test",
    driver: str | None = None,
    light: str = "recorded",
    person: str | None = None,
    report: PathLike | None = None,
    force: bool = False,
    lpips: bool = True,
) -> Evaluation: ...
def evaluate(
    avatars: Avatars,
    take: PathLike | None = None,
    *,
    driving: PathLike | Sequence[PathLike] = (),
    split: str = "test",
    driver: str | None = None,
    light: str = "recorded",
    person: str | None = None,
    report: PathLike | None = None,
    force: bool = False,
    lpips: bool = True,
) -> Evaluation | Consistency:
    """Score avatars against a `take`'s truth, or by how they follow a face in `driving` videos.

    `person` is whom to draw, in the avatars of several. `report` is an HTML file to write.
    `lpips=False` skips the two LPIPS scores, which download weights and dominate the run time.
    """
    check_choice("--split", split, ("test", "validation"))
    if (take is None) == (not driving):
        raise EnfaceError("give either --take, to compare with the truth, or --driving")
    if driving and (
        report or split != "test" or driver not in (None, "face") or light != "recorded"
    ):
        raise EnfaceError(
            "--report, --split, --driver and --light are for --take; "
            "to watch a driven avatar, render it"
        )
    if report is not None and Path(report).suffix.lower() not in (".html", ".htm"):
        raise EnfaceError(f"the report is a web page, and {report} is not; name an .html file")
    listed = (
        avatars if isinstance(avatars, Sequence) and not isinstance(avatars, str) else [avatars]
    )
    loaded = [Avatar.of(each) for each in listed]
    has_names = any(avatar.people for avatar in loaded)
    cast = [(avatar, person if avatar.people or not has_names else None) for avatar in loaded]
    if take is None:
        return consistency(cast, [Video.open(path) for path in as_paths(driving)])
    return _against(Take.open(take), cast, split, driver, light, report, force, lpips)


def _against(
    take: Take,
    cast: Cast,
    split: str,
    driver: str | None,
    light: str,
    report: PathLike | None,
    force: bool,
    with_lpips: bool,
) -> Evaluation:
    """Each avatar is driven by the take's held-out frames, at the true pose, over black."""
    frames = take.frames_of(Part[split.upper()])
    players = {
        str(avatar.path): Player(avatar, person, driver, take, frames, light)
        for avatar, person in cast
    }
    uses_ego = any(player.driver == "ego" for player in players.values())
    avatar_tallies: dict[str, Tally] = defaultdict(Tally)
    baseline_tallies: dict[str, Tally] = defaultdict(Tally)
    with ExitStack() as stack:
        evidence = None
        if report is not None:
            draft = stack.enter_context(staged(Path(report), force))
            recipes = {name: player.avatar.manifest.recipe for name, player in players.items()}
            evidence = Evidence(recipes, take.manifest, draft.with_suffix(".mp4"))
            stack.callback(evidence.close)
        baselines, tracker = Baselines(take), FaceTracker()
        lpips = _load_lpips() if with_lpips else None

        def openings_in(rgb: Picture, pose: Floats) -> Floats:
            # The tracker looks where the pose alone says, so the true expression gives it no hint.
            face = to_pixels(posed(take.neutral, pose, pivot(take.neutral)), len(rgb))
            return openings(tracker.read(rgb, square_around(face))[0])

        stored = counted(_stored(take, frames), "Evaluating", len(frames))
        for frame, follows_on, front, ego, points in stored:
            pose = take.poses[frame]
            rgb, pixels = np.ascontiguousarray(front[..., :3]), to_pixels(points, len(front))
            truth = Truth(front, pixels, openings_in(rgb, pose), follows_on, lpips)
            results = {
                name: each.draw(frame, follows_on, ego, rgb, pixels)
                for name, each in players.items()
            }
            for tallies, drawn in (
                (avatar_tallies, results),
                (baseline_tallies, baselines.draw(ego, pose)),
            ):
                for name, picture in drawn.items():
                    tallies[name].add(picture, openings_in(picture, pose), truth)
            if evidence:
                evidence.add(
                    Shot(
                        take.times_s[frame],
                        ego if ego is not None and uses_ego else rgb,
                        truth,
                        results,
                    )
                )
        evaluation = Evaluation(
            take=str(take.path),
            split=split,
            frames=len(frames),
            avatars={name: tally.scores() for name, tally in avatar_tallies.items()},
            baselines={name: tally.scores() for name, tally in baseline_tallies.items()},
        )
        if evidence:
            evidence.close()
            write_report(draft, evaluation, avatar_tallies, evidence, take.times_s[frames])
    return evaluation


def _load_lpips() -> LPIPS | None:
    try:
        return LPIPS()
    except EnfaceError as error:
        log.warning("LPIPS is skipped: %s", error)
        return None


def _stored(
    take: Take, frames: Integers
) -> Iterator[tuple[int, bool, Picture, Picture | None, Floats]]:
    """Each frame's number, whether it follows on from the one before, its pictures and points."""
    for run in take.runs_in(frames):
        for chunk in chunks(run):
            egos = take.ego(chunk) if take.manifest.ego else [None] * len(chunk)
            yield from zip(
                chunk, chunk > run[0], take.front(chunk), egos, take.points(chunk), strict=True
            )
