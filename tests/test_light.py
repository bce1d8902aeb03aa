from dataclasses import replace

import numpy as np
import pytest

import enface
from enface import EnfaceError
from enface.avatar.file import AvatarParts
from enface.media.reading import Video
from enface.training.light import light_reader


def warmth(avatar, ego, tint, **options):
    tinted = (ego * np.array(tint)).clip(0, 255).astype(np.uint8)
    cheeks = avatar.animator("still", **options).step(tinted, 0)[80:110, 80:112].mean((0, 1))
    return cheeks[0] / cheeks[2]


def test_keeps_its_recorded_light_unless_told_to_follow(avatar, short_ego):
    ego = next(Video.open(short_ego).frames()).rgb
    kept, followed = (
        warmth(avatar, ego, (1.04, 1, 0.95), light=light)
        / warmth(avatar, ego, (0.96, 1, 1.05), light=light)
        for light in ("recorded", "follow")
    )
    assert kept == pytest.approx(1, abs=0.005) and followed > 1.02


def test_following_the_light_draws_unseen_frames_better(avatar, take):
    kept, followed = (
        enface.evaluate(avatar, take, light=light, lpips=False)
        .avatars[str(avatar.path)]
        .face_error.mean
        for light in ("recorded", "follow")
    )
    assert followed < 0.99 * kept  # the light changes little in so short a take


def test_goes_back_to_the_recorded_light_when_the_camera_is_lost(avatar, short_ego):
    animator, idle = (avatar.animator("still", light="follow", smooth=True) for _ in range(2))
    tinted = (next(Video.open(short_ego).frames()).rgb * np.array([1, 0.9, 0.8])).astype(np.uint8)
    assert np.abs(animator.step(tinted, 0).astype(int) - idle.step(None, 0)).mean() > 1
    assert np.abs(animator.step(None, 9).astype(int) - idle.step(None, 9)).max() <= 1


def test_a_grey_camera_cannot_follow(recipe):
    glasses = recipe.dataset.ego
    grey = replace(glasses, training=glasses.training[..., [1, 1, 1]])
    assert light_reader(grey, np.zeros((len(grey.training), 6))) is None


def test_an_avatar_from_before_opens_and_says_how_to_follow(avatar, tmp_path):
    parts = AvatarParts.read(avatar.path)
    arrays = replace(parts.people[""], light_weights=None, light_range=None, shadings=None)
    manifest = parts.manifest.model_copy(update={"follows_light": False})
    replace(parts, manifest=manifest, people={"": arrays}).write(tmp_path / "old.avatar")
    with pytest.raises(EnfaceError, match="cannot follow the light; train"):
        enface.Avatar.load(tmp_path / "old.avatar").animator(light="follow")
    with pytest.raises(EnfaceError, match="needs the glasses driver"):
        avatar.animator(driver="face", light="follow")
