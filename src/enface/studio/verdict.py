"""An evaluation in plain words, with what to record to do better."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from enface.manifests import Record
from enface.studio.coverage import Covered
from enface.take.stored import Take

if TYPE_CHECKING:
    from enface.evaluation.metrics import Scores

Grade = Literal["good", "fair", "poor"]
ENOUGH_S = 110.0
MOST_DROPPED_SHARE = 0.1


class Scale(NamedTuple):
    good: float
    fair: float
    words: tuple[str, str, str]  # from good to poor
    figure: str
    cure: str


MOUTH = Scale(
    0.95,
    0.85,
    (
        "The mouth follows yours closely.",
        "The mouth follows yours, but not every time.",
        "The mouth hardly follows yours.",
    ),
    "correlation {:.2f}",
    "Read aloud with clear lip movements, and keep your whole mouth in each camera's view.",
)
EYES = Scale(
    0.9,
    0.7,
    ("The eyes blink with yours.", "The eyes miss some blinks.", "The eyes miss most blinks."),
    "correlation {:.2f}",
    "Blink slowly several times, with light on your eyes and no glare on your glasses.",
)
DETAIL = Scale(
    0.8,
    0.6,
    ("Hair and skin are sharp.", "Hair and skin are a little soft.", "Hair and skin are blurred."),
    "{:.0%} of the recording's detail",
    "Record in brighter, steady light, and sit still for the first few seconds.",
)


class Finding(Record):
    grade: Grade
    words: str
    figure: str


class Verdict(Record):
    findings: list[Finding]
    advice: list[str]


def verdict(scores: Scores, takes: Sequence[Take], coverage: Sequence[Covered]) -> Verdict:
    eyes = [each.correlation for each in (scores.left_eye, scores.right_eye)]
    measured = {
        MOUTH: scores.mouth.correlation,
        EYES: min((each for each in eyes if each is not None), default=None),
        DETAIL: scores.sharpness,
    }
    findings, advice = [], []
    for scale, value in measured.items():
        if value is not None:  # or else the test frames hold no such movement
            rank = (value < scale.good) + (value < scale.fair)
            grade: Grade = ("good", "fair", "poor")[rank]
            figure = scale.figure.format(value)
            findings.append(Finding(grade=grade, words=scale.words[rank], figure=figure))
            advice += [scale.cure] * (rank > 0)
    if any(finding.grade == "poor" for finding in findings):
        advice.append("Train for longer, with other programs closed.")
    return Verdict(findings=findings, advice=[*_on_recording(takes, coverage), *advice])


def _on_recording(takes: Sequence[Take], coverage: Sequence[Covered]) -> list[str]:
    manifests, advice = [take.manifest for take in takes], []
    if (seconds := sum(each.frames / each.rate for each in manifests)) < ENOUGH_S:
        advice.append(f"Record the whole script: this avatar had {seconds:.0f} seconds.")
    if missing := [each.label.lower() for each in coverage if each.times < each.wanted]:
        advice.append(f"Record more of these: {', '.join(missing)}.")
    recorded = sum(one.front_frames for each in manifests for one in each.recordings)
    if (lost := 1 - sum(each.frames for each in manifests) / recorded) > MOST_DROPPED_SHARE:
        advice.append(f"Stay in view and alone in the picture: {lost:.0%} of it was not usable.")
    return advice
