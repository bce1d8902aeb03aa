"""The face that is drawn into a plate."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

import enface
from enface.face.points import LEFT_EYE, OUTER_EYE_CORNERS, OUTLINE, RIGHT_EYE, eye_span
from enface.face.pose import posed, to_frame_pixels
from enface.inference.plate.face import compute_features, compute_vertices
from enface.inference.plate.kernels import rasterize_map
from enface.inference.plate.renderer import PlateRenderer
from enface.take.stored import Part
from enface.training.recipes.fast.face_model import estimate_grain
from enface.training.recipes.fast.glasses import detect_glasses


def render_codes(contents, codes):
    renderer = PlateRenderer(contents, "black", frame=contents.layout.frame.size, label=False)
    return np.array([renderer.render_frame(code, None, 0) for code in codes], int)


def get_vertices(contents, code):
    model, pose = contents.face_model, contents.graph.poses[0]
    [features] = compute_features(model.features, code[None], pose[None])
    return to_frame_pixels(compute_vertices(model, features, pose), contents.layout.frame.square)


def test_a_plate_with_its_own_code_is_redrawn_as_it_was(recipe):
    contents = recipe.contents
    [image] = render_codes(contents, contents.graph.codes[:1])
    outline = get_vertices(contents, contents.graph.codes[0])[OUTLINE].astype(np.int32)
    face = cv2.fillPoly(np.zeros(image.shape[:2], np.uint8), [outline], 1) > 0
    errors = image - contents.create_decoder("foreground").read(0)
    assert np.abs(errors[face]).mean() < 2 and np.abs(errors[face].mean(0)).max() < 1
    is_opaque = contents.create_decoder("alpha").read(0) == 255
    assert not errors[is_opaque & ~face].any()


def test_glasses_do_not_move_with_the_expression(recipe):
    contents, codes = recipe.contents, recipe.codes.validation
    assert recipe.dataset.layout.has_glasses
    vertices = np.array([get_vertices(contents, code) for code in codes])
    rest, span = vertices.mean(0), eye_span(vertices[0])
    is_upper = rest[:, 1] < rest[OUTER_EYE_CORNERS, 1].mean() + 0.3 * span
    is_upper[LEFT_EYE + RIGHT_EYE] = False
    travel = np.ptp(vertices, axis=0).max(1)
    assert travel[is_upper].max() < 0.05 and travel.max() > 3

    # The lower rims keep their contrast, so no second copy is drawn over them.
    x, y = np.rint(rest[OUTER_EYE_CORNERS].mean(0) + span * np.array([-0.35, 0.15])).astype(int)
    columns = render_codes(contents, codes)[:, y : y + round(0.2 * span), x].sum(-1)
    contrasts = np.abs(columns - np.median(columns, 1, keepdims=True))
    assert np.ptp(contrasts.argmax(1)) <= 1
    assert contrasts.max(1).min() > 0.8 * np.median(contrasts.max(1)) > 60


@pytest.mark.parametrize(
    ("name", "expected"), [("lbax4n", True), ("swiz3n", False), ("lwbsza", False)]
)
def test_real_glasses_are_detected(real_footage, tmp_path, name, expected):
    take = enface.prepare(real_footage / "grid-speakers" / f"{name}.mpg", output=tmp_path)
    assert detect_glasses(take, take.frames_of(Part.TRAIN)) == expected


def test_an_expression_changes_the_shape_alike_at_every_pose(recipe):
    model, codes = recipe.contents.face_model, recipe.codes.validation[[0, 40]]
    changes = [
        np.diff(compute_features(model.features, codes, np.tile([yaw, 0.0], (2, 1))), axis=0)
        @ model.shape.weights
        for yaw in (0, 25)
    ]
    assert changes[0].any()
    np.testing.assert_allclose(*changes, atol=1e-3 * np.abs(changes[0]).max())


def test_the_face_gets_the_grain_of_a_noisy_camera(recipe):
    dataset, contents = recipe.dataset, recipe.contents
    noise = np.random.default_rng(0).normal(0, 5, (*dataset.textures.eyes.shape[:3], 1))
    noisy = replace(
        dataset.textures, eyes=(dataset.textures.eyes + noise).clip(0, 255).astype("u1")
    )
    grain = estimate_grain(replace(dataset, textures=noisy))
    assert grain == pytest.approx(np.hypot(5, estimate_grain(dataset)), rel=0.2)

    smooth, grainy = (
        render_codes(
            replace(contents, layout=contents.layout.model_copy(update={"grain": level})),
            contents.graph.codes[:1],
        )[0]
        for level in (0, 5)
    )
    x, y = np.rint(get_vertices(contents, contents.graph.codes[0])[13]).astype(int)
    assert (grainy - smooth)[y - 5 : y + 5, x - 12 : x + 12].std() == pytest.approx(5, rel=0.2)
    assert np.array_equal(grainy[:60], smooth[:60])


def test_a_turned_mesh_is_rasterized_without_cracks(recipe):
    mesh, rng = recipe.contents.face_model.mesh, np.random.default_rng(0)
    for _ in range(10):
        pose = np.append(rng.uniform(-25, 25, 3), np.zeros(3))
        vertices = posed(mesh.vertices, pose, mesh.vertices[:468].mean(0))[:, :2]
        pixels = (100 * (vertices - vertices.mean(0)) + 24).astype(np.float32)
        output = np.full((48, 48, 2), np.nan, np.float32)
        rasterize_map(pixels, mesh.triangles, pixels, output)
        np.testing.assert_allclose(output, np.dstack(np.indices((48, 48))[::-1]), atol=0.05)
