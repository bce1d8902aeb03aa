"""Size, several takes and the ends of a turn."""

import shutil

import cv2
import numpy as np
import pytest
import torch

import enface
from enface.avatar.poses import HeadPoser
from enface.media.reading import Video
from enface.take.stored import Take
from enface.take.streams import write_stream
from enface.training.recipe import Job
from enface.training.recipes.fast.recipe import FastRecipe


@pytest.mark.parametrize(
    ("scale", "freckles", "noise", "size"),
    [(1, 25, 0, 256), (3, 0, 0, 256), (3, 0, 12, 256), (3, 25, 0, 512)],
)
def test_the_default_size_follows_the_detail(
    stranger, excerpt, tmp_path, scale, freckles, noise, size
):
    random, still = np.random.default_rng(0), next(Video.open(stranger).frames()).rgb
    large = cv2.resize(still, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    large = large + random.normal(0, freckles, (*large.shape[:2], 1))

    def edit(*_):
        return (
            (large + random.normal(0, noise, (*large.shape[:2], 1))).clip(0, 255).astype(np.uint8)
        )

    take = enface.prepare(excerpt(stranger, 30, edit), output=tmp_path / "take")
    assert take.manifest.size == size


def test_two_takes_give_the_first_ones_clothes(take, tmp_path):
    other = shutil.copytree(take.path, tmp_path / "other")
    frames, shirt = np.arange(take.manifest.frames), np.s_[-15:, 70:120, :3]
    own = take.front(frames[::50])[:, *shirt].mean((0, 1, 2))
    with write_stream(other, "foreground", take.geometry.size, take.manifest.rate) as encoder:
        for image in take.iterate_frames("foreground", frames):
            encoder.write(np.vstack([image[:-50], np.full_like(image[-50:], (25, 230, 25))]))
    takes = [take, Take.open(other), Take.open(other)]
    run = FastRecipe(Job({"": takes}, take.manifest.size, torch.device("cpu")))
    for learner in run.learners:
        learner.validate()
    run.avatar(minutes=1).write(tmp_path / "me.avatar")
    picture = enface.Avatar.load(tmp_path / "me.avatar").animator("still").step(None, 0)
    assert picture[shirt].mean((0, 1)) == pytest.approx(own, abs=12)


def test_a_turn_slows_to_a_stop_at_its_limit(avatar):
    poser = HeadPoser(None, False, True, avatar.person().pose_model)
    asked, highest = np.arange(0, 60, 0.25), poser.limits[1][0]
    shown = np.array([poser.at(0, (yaw, 0, 0), None)[0] for yaw in asked])
    inside = asked < highest - 3
    assert shown[inside] == pytest.approx(asked[inside])
    assert shown[-1] == pytest.approx(highest, abs=0.01)
    assert np.diff(shown).min() >= 0 and np.abs(np.diff(shown, 2)).max() < 0.03


def test_follows_the_mouth_in_an_eighth_of_the_light(avatar, take):
    random, egos = np.random.default_rng(0), take.ego(np.arange(0, take.manifest.frames, 10))
    dark = random.normal(egos / 8, 1.5).round().clip(0, 255).astype(np.uint8)
    usual, dim = (
        np.array([avatar.ego_driver().read(ego, 0).code for ego in views]) for views in (egos, dark)
    )
    assert np.corrcoef(usual[:, 0], dim[:, 0])[0, 1] > 0.9
    assert np.square(dim - usual).mean() < 0.25 * np.square(usual).mean()
