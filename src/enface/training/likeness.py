"""What the papers' recipes keep of each person, beside the generator's weights."""

from dataclasses import dataclass

import numpy as np

from enface.arrays import Floats, Integers, Picture
from enface.avatar.conditioning import posed_face
from enface.avatar.file import PersonArrays
from enface.avatar.manifest import Window
from enface.avatar.window import masked
from enface.face.points import at_rest, inside_outline, openings
from enface.face.pose import to_pixels
from enface.face.surface import Surface, grid
from enface.manifests import EgoView
from enface.media.pictures import resized, square_of
from enface.take.splits import PAPER_VALIDATION_FRAMES
from enface.take.stored import Part, Take, spread
from enface.training.head_motion import motion_loop, pose_range
from enface.training.recipe import merge_ego_views
from enface.training.settings import Settings
from enface.training.windows import Stretch

CANDIDATE_FRAMES = 1000
MEAN_FRAMES = 48


@dataclass(frozen=True)
class Likeness:
    view: EgoView
    arrays: PersonArrays
    training: list[Stretch]
    validation: list[Stretch]


def likeness(takes: list[Take], window: Window, settings: Settings) -> Likeness:
    first, size = takes[0], window.size
    view, whole_mask = merge_ego_views(takes)
    mask = np.where(square_of(whole_mask, view.crop, size) > 127, 255, 0).astype(np.uint8)
    if settings.keep_ego_background:
        mask[:] = 255
    known = spread(_first(takes, Part.TRAIN, settings.frames)[0], CANDIDATE_FRAMES)
    resting = spread(known[at_rest(openings(first.points(known)))], MEAN_FRAMES)
    albedo = _albedo(first, resting, size)
    face = posed_face(window.conditioning, first.neutral, albedo)

    def stretches(part: Part, most: int) -> list[Stretch]:
        return [
            Stretch(take, frames, take.poses_from(first.neutral, frames), view, mask, face)
            for take, frames in zip(takes, _first(takes, part, most), strict=True)
        ]

    def mean_crop(frames: Integers) -> Picture:
        crops = [square_of(ego, view.crop, size) for ego in first.ego(frames)]
        mean: Picture = np.mean(crops, 0).astype(np.uint8)
        return mean

    training = stretches(Part.TRAIN, settings.frames)
    poses = np.vstack([stretch.poses for stretch in training])
    arrays = PersonArrays(
        texture=albedo,
        rest_code=masked(mean_crop(resting), mask).astype(np.float32),
        neutral=first.neutral,
        motion=motion_loop(takes, [stretch.frames for stretch in training]),
        pose_range=pose_range(poses),
        usual_crop=mean_crop(spread(known, MEAN_FRAMES)),
        ego_mask=mask,
    )
    return Likeness(view, arrays, training, stretches(Part.VALIDATION, PAPER_VALIDATION_FRAMES))


def _first(takes: list[Take], part: Part, most: int) -> list[Integers]:
    """The first frames of this part of each take, so many in all."""
    frames = [take.frames_of(part) for take in takes]
    total = sum(map(len, frames))
    return [own[: max(1, round(most * len(own) / total))] for own in frames]


def _albedo(take: Take, resting: Integers, size: int) -> Picture:
    """The mean of these frames in the usual pose, with the slope of its light taken out."""
    surface = Surface(take.neutral)
    pictures = [
        surface.to_rest(resized(front, (size, size)), pose)[..., :3]
        for front, pose in zip(take.front(resting), take.poses[resting], strict=True)
    ]
    mean: Floats = np.mean(pictures, 0)
    on_face = inside_outline(to_pixels(take.neutral, size), size)
    places = grid(-1, 1, size, size)
    places -= places[on_face].mean(0)
    slope = np.linalg.lstsq(places[on_face], np.log(mean[on_face].mean(1) + 8))[0]
    albedo: Picture = (mean / np.exp(places @ slope)[..., None]).clip(0, 255).astype(np.uint8)
    return albedo
