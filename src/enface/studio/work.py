"""What the studio's jobs do. Each imports late, so that only its own process pays for that."""

import re
import shutil
from functools import partial
from typing import Annotated

from pydantic import Field

from enface.errors import EnfaceError
from enface.manifests import Record
from enface.progress import log, report
from enface.studio.coverage import take_coverage
from enface.studio.library import Library, write_note
from enface.studio.verdict import Verdict, verdict
from enface.take.stored import Take
from enface.training.folder import run_folder

SYNTHETIC_SEED = 2
CLEAN_PLATE_ERROR = re.compile(r"clean[_-]plate")  # its file name or its option


class Plan(Record):
    takes: Annotated[list[str], Field(min_length=1)]  # the avatar has the first one's look
    consent: bool
    minutes: float
    verdict: Verdict | None = None


def film(library: Library, name: str, seconds: float | None) -> None:
    from enface.simulation.simulate import simulate

    simulate(library.scratch / "filming", seed=SYNTHETIC_SEED, seconds=seconds, force=True)
    (library.scratch / "filming").move(library.recording(name))
    prepare(library, name, None)


def prepare(library: Library, name: str, offset_s: float | None) -> None:
    from enface.take.prepare import prepare

    videos, options = library.videos(name), library.read_options(name)
    prepare_take = partial(
        prepare,
        videos["front"],
        videos.get("ego"),
        library.take(name),
        offset=offset_s,
        keep_background=options.keep_background,
        force=True,
    )
    if options.use_clean_plate and (clean_plate := library.find_clean_plate(name)):
        try:
            prepare_take(clean_plate=clean_plate)
            return
        except EnfaceError as error:
            if not CLEAN_PLATE_ERROR.search(str(error)):
                raise
            cause = str(error).rsplit("; ", 1)[0]  # without the hint, which names options
            log.warning("The picture of the empty room was not used: %s.", cause)
            library.write_options(name, options.model_copy(update={"use_clean_plate": False}))
    prepare_take()


def train(library: Library, name: str, plan: Plan) -> None:
    report("Loading")
    from enface.evaluation.evaluate import evaluate
    from enface.training.train import train

    takes = [Take.open(library.take(each)) for each in plan.takes]
    # `force` starts again if a take has changed since a checkpoint. The avatar is not there yet.
    avatar = train(
        takes, library.avatar(name), minutes=plan.minutes, consent=plan.consent, force=True
    )
    shutil.rmtree(run_folder(avatar.path))  # its previews hold frames that would outlive the take
    report("Evaluating")
    [scores] = evaluate(avatar, takes[0], lpips=False).avatars.values()
    judged = verdict(scores, takes, take_coverage(takes))
    write_note(plan.model_copy(update={"verdict": judged}), library.plan(name))
