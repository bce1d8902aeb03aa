"""The whole job on a synthetic person, ending in a video to judge it by."""

from pathlib import Path

import numpy as np
from PIL import ImageColor

from enface.avatar.avatar import Avatar
from enface.avatar.render import render
from enface.errors import check_range
from enface.media.pictures import GREY, captioned, covering, over
from enface.media.reading import SOUND_RATE_HZ, Video
from enface.media.writing import video_writer
from enface.outputs import PathLike, check_output, staged
from enface.progress import log
from enface.simulation.simulate import simulate
from enface.take.prepare import prepare
from enface.take.stored import Part, Take
from enface.training.train import BUDGET_RANGE, train

SEED = 1
FOOTAGE, TAKE, AVATAR, RESULT, COMPARISON = NAMES = (
    "footage",
    "take",
    "demo.avatar",
    "result.mp4",
    "side-by-side.mp4",
)


def demonstrate(
    output: PathLike, *, minutes: float = 2.0, seconds: float = 120.0, force: bool = False
) -> Path:
    """Fill the folder `output` from `seconds` of footage. Gives the side-by-side video."""
    check_range("--minutes", minutes, *BUDGET_RANGE)
    folder = Path(output)
    check_output(folder, force, owns=lambda file: any(name in file.name for name in NAMES))
    log.info("1 of 4: filming a synthetic person")
    footage = simulate(folder / FOOTAGE, seed=SEED, seconds=seconds, force=force)
    log.info("2 of 4: preparing the take")
    take = prepare(footage.front, footage.ego, folder / TAKE, force=force)
    log.info("3 of 4: training")
    try:
        avatar = train(take, folder / AVATAR, minutes=minutes, force=force)
    except KeyboardInterrupt as stop:
        stop.__notes__ = ["add --force to run the demo again"]
        raise
    log.info("4 of 4: rendering")
    render(avatar, footage.ego, folder / RESULT, force=force)
    with staged(folder / COMPARISON, force) as draft:
        write_comparison(avatar, take, Video.open(footage.front), draft)
    return folder / COMPARISON


def write_comparison(avatar: Avatar, take: Take, front: Video, path: Path) -> None:
    """The test frames, which training never saw: glasses view, result at the true pose, truth."""
    frames, size = take.frames_of(Part.TEST), avatar.size
    animator = avatar.animator()
    pictures = []
    for ego, truth, time_s, pose in zip(
        take.ego(frames),
        take.front(frames),
        take.times_s[frames],
        take.poses_from(avatar.person().arrays.neutral, frames),
        strict=True,
    ):
        panels = {
            "Glasses view": covering(ego, (size, size)),
            "Result": animator.step(ego, time_s, pose),
            "Truth": over(truth, ImageColor.getrgb(GREY)[:3]),
        }
        pictures.append(np.hstack([captioned(panel, name) for name, panel in panels.items()]))
    sound, length = np.hstack(list(front.sound())), round(SOUND_RATE_HZ / front.rate)
    starts = np.rint(take.times_s[frames] * SOUND_RATE_HZ).astype(int)
    heard = (sound[:, start : start + length] for start in starts)
    height, width = pictures[0].shape[:2]
    with video_writer(path, (width, height), front.rate, heard, shows_avatar=True) as video:
        for index, picture in enumerate(pictures):
            video.write(picture, float(index / front.rate))
