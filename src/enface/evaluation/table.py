"""An evaluation as text: a row for each measure, and a column for each method."""

from collections.abc import Callable

from tabulate import tabulate

from enface.evaluation.consistency import Consistency, Reenactment
from enface.evaluation.metrics import Agreement, Evaluation, Scores, Spread


def _spread(values: Spread) -> str:
    return f"{values.mean:.2f} ({values.std:.2f})"


def _agreement(values: Agreement) -> str:
    return "-" if values.slope is None else f"{values.correlation:.3f} ({values.slope:.2f})"


def _format_lpips(distance: float | None) -> str:
    return "-" if distance is None else f"{distance:.4f}"


ROWS: dict[str, Callable[[Scores], str]] = {
    "Error (std)": lambda scores: _spread(scores.error),
    "Face error (std)": lambda scores: _spread(scores.face_error),
    "PSNR, dB": lambda scores: f"{scores.psnr_db:.1f}",
    "SSIM": lambda scores: f"{scores.ssim:.3f}",
    "Mouth LPIPS": lambda scores: _format_lpips(scores.mouth_lpips),
    "Eye LPIPS": lambda scores: _format_lpips(scores.eye_lpips),
    "Mouth correlation (slope)": lambda scores: _agreement(scores.mouth),
    "Left eye correlation (slope)": lambda scores: _agreement(scores.left_eye),
    "Right eye correlation (slope)": lambda scores: _agreement(scores.right_eye),
    "Flicker": lambda scores: "-" if scores.flicker is None else f"{scores.flicker:.2f}",
    "Sharpness": lambda scores: f"{scores.sharpness:.2f}",
}


def rows_of(evaluation: Evaluation) -> list[list[str]]:
    """Each measure's name, then its value for each avatar and each baseline."""
    methods = [*evaluation.avatars.values(), *evaluation.baselines.values()]
    return [[name, *map(show, methods)] for name, show in ROWS.items()]


def _reenactment_rows(result: Reenactment) -> dict[str, str]:
    counts = {
        "Frames with a face": result.faces,
        "Blinks reproduced": result.blinks,
        "Frames whose mouth stays closed": result.closed_mouth,
    }
    distances = {
        "Pose error, degrees": result.pose_error_deg,
        "Shape's distance from the target's, %": result.shape_distance,
        "The source's distance from it, %": result.source_shape_distance,
    }
    return {
        **{
            f"{k.capitalize()} correlation (slope)": _agreement(v)
            for k, v in result.actions.items()
        },
        **{name: f"{count.kept} of {count.of}" for name, count in counts.items()},
        "Blinks added": str(result.added_blinks),
        **{name: "-" if value is None else f"{value:.1f}" for name, value in distances.items()},
    }


def as_table(evaluation: Evaluation | Consistency) -> str:
    if isinstance(evaluation, Consistency):
        columns = [_reenactment_rows(each) for each in evaluation.avatars.values()]
        rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
        heading = [f"{evaluation.frames} driving frames", *evaluation.avatars]
        return tabulate(rows, heading, disable_numparse=True)
    corner = f"{evaluation.frames} {evaluation.split} frames"
    heading = [corner, *evaluation.avatars, *evaluation.baselines]
    return tabulate(rows_of(evaluation), heading, disable_numparse=True)
