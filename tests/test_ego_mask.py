"""The automatic mask of the glasses view."""

import cv2
import numpy as np
import pytest

import enface
from enface import EnfaceError
from enface.face.points import openings
from enface.take.ego_region import find_mask
from enface.take.sync.lip_shape import measure_lip_offsets
from tests.test_sync_mouth_camera import (
    RATE,
    VIEW_PX,
    Recording,
    compute_lip_contour,
    generate_expressions,
)


def compute_mask(points, thumbnails):
    size, lip_offsets = (VIEW_PX, VIEW_PX), measure_lip_offsets(points)
    return find_mask(thumbnails.__getitem__, openings(points), RATE, size, lip_offsets)


def get_region(mask, left, top, right, bottom):
    """Return the pixels of a box whose sides are fractions of the mask's width and height."""
    height, width = mask.shape
    return mask[int(top * height) : int(bottom * height), int(left * width) : int(right * width)]


@pytest.mark.parametrize("seed", range(3))
def test_mask_contains_lips_that_have_less_contrast_than_the_jaw(seed):
    expressions = generate_expressions(seed)
    recording = Recording.generate(expressions)
    mask = compute_mask(recording.points, recording.thumbnails)
    lips = np.vstack([compute_lip_contour(expression, 0.05) for expression in expressions])
    x, y = np.rint(lips * VIEW_PX).astype(int).T
    assert mask[y, x].all()
    assert not get_region(mask, 0, 0.85, 0.1, 1).any()
    assert not get_region(mask, 0.9, 0.85, 1, 1).any()


def test_mask_excludes_a_moving_background():
    recording = Recording.generate(generate_expressions(0))
    noise = np.random.default_rng(0).uniform(0, 255, (48, 24 + len(recording.points)))
    panorama = cv2.GaussianBlur(noise, (0, 0), 1).astype(np.uint8)
    background = [panorama[:, start : start + 24] for start in range(len(recording.points))]
    mask = compute_mask(recording.points, np.dstack([recording.thumbnails, background]))
    assert not get_region(mask, 0.75, 0, 1, 1).any()


def test_a_frozen_view_is_refused():
    recording = Recording.generate(generate_expressions(0))
    with pytest.raises(EnfaceError, match="no mouth moves"):
        compute_mask(recording.points, recording.thumbnails[[0] * len(recording.points)])


def test_mask_contains_the_real_headset_cameras_mouth(real_footage, tmp_path):
    directory = real_footage / "headset-mouth-camera"
    take = enface.prepare(directory / "character.mp4", directory / "mouth.mp4", tmp_path / "take")
    assert get_region(take.ego_mask, 0.23, 0.39, 0.73, 0.62).all()  # the lips, in either smirk
    assert get_region(take.ego_mask, 0.25, 0.62, 0.62, 0.92).all()  # the open jaw
    assert not get_region(take.ego_mask, 0.9, 0.3, 1, 1).any()  # the room


def test_mask_contains_a_real_nose_and_both_corners_of_the_mouth(real_footage, tmp_path):
    clips = sorted((real_footage / "grid-s1" / "main").iterdir())[:15]
    footage = enface.simulate(tmp_path / "footage", clips=clips, ego_size=(320, 240))
    mask = enface.prepare(footage.front, footage.ego, tmp_path / "take").ego_mask
    assert get_region(mask, 0.28, 0.46, 0.5, 0.58).all()  # the nose, to its tip
    assert get_region(mask, 0.36, 0.72, 0.62, 0.88).all()  # the mouth
    assert not get_region(mask, 0, 0, 0.15, 1).any()
    assert (mask > 0).mean() < 0.6
