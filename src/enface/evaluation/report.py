"""An evaluation as one web page, which holds all its pictures and loads nothing."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import jinja2
import numpy as np

from enface.arrays import Floats, Picture
from enface.evaluation.evidence import APART_S, HOTTEST_ERROR, Evidence, heat_map
from enface.evaluation.metrics import Evaluation, Tally
from enface.evaluation.table import rows_of
from enface.face.points import OPENINGS
from enface.media.pictures import encoded

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9")  # Okabe and Ito's
CHART_HEIGHT, CHART_WIDTH, PX_PER_FRAME = 110, 900, 2
TICK_FRAMES = 100


@dataclass(frozen=True)
class Chart:
    name: str
    highest: float
    truth: str  # an SVG path
    avatars: dict[str, str]


def write_report(
    path: Path,
    evaluation: Evaluation,
    tallies: Mapping[str, Tally],
    evidence: Evidence,
    times_s: Floats,
) -> None:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("enface.evaluation", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    pages.filters["jpeg"] = _jpeg
    width = max(CHART_WIDTH, PX_PER_FRAME * len(times_s))
    across = np.linspace(0, width, len(times_s))
    skips = np.diff(times_s, prepend=-np.inf) > APART_S / 2
    page = pages.get_template("report.html").render(
        evaluation=evaluation,
        evidence=evidence,
        rows=rows_of(evaluation),
        colours=dict(zip(tallies, cycle(COLOURS))),
        heat_maps={name: heat_map(evidence.mean_errors(name)) for name in tallies},
        scale=heat_map(np.tile(np.linspace(0, HOTTEST_ERROR, 256), (8, 1))),
        hottest=HOTTEST_ERROR,
        charts=[_chart(k, tallies, across, skips) for k in range(len(OPENINGS))],
        chart_size=(width, CHART_HEIGHT),
        ticks=list(zip(across, times_s, strict=True))[::TICK_FRAMES],
        video=_address(evidence.video.read_bytes(), "video/mp4"),
    )
    path.write_text(page, "utf-8", "replace")  # a file's name need not be valid text


def _chart(opening: int, tallies: Mapping[str, Tally], across: Floats, skips: Floats) -> Chart:
    """Lines break where frames are skipped."""
    gaps: dict[str, Floats] = {
        name: np.array(tally.openings)[..., opening] for name, tally in tallies.items()
    }
    truth = next(iter(gaps.values()))[:, 0]
    highest = 1.25 * max(truth.max(), 1e-3)

    def line(values: Floats) -> str:
        down = CHART_HEIGHT * (1 - values / highest).clip(0, 1)
        steps = zip(np.where(skips, "M", "L"), across, down, strict=True)
        return "".join(f"{step}{x:.1f} {y:.1f}" for step, x, y in steps)

    name = OPENINGS[opening].replace("_", " ").capitalize()
    return Chart(name, highest, line(truth), {key: line(own[:, 1]) for key, own in gaps.items()})


def _jpeg(picture: Picture) -> str:
    return _address(encoded(picture, ".jpg"), "image/jpeg")


def _address(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
