import numpy as np
import pytest

from enface.face.raster import NOTHING, nearest_triangles, rasterise
from enface.simulation.synthetic.drawing import Painted, draw
from enface.simulation.synthetic.surfaces import sheet

SIZE = (40, 30)


def test_a_jittered_sheet_is_drawn_without_cracks_and_interpolated_exactly():
    grid = np.dstack([*np.meshgrid(np.arange(-8.0, 50, 4), np.arange(-8.0, 40, 4))])
    grid[::2] += np.random.default_rng(0).uniform(-1, 1, grid[::2].shape)
    screen, triangles = sheet(np.insert(grid, 2, 5 + 0.1 * grid[..., 0], axis=2))
    drawn, depth = rasterise(screen, triangles, screen[:, :2], SIZE)
    pixels = np.dstack(np.meshgrid(*map(np.arange, SIZE)))
    np.testing.assert_allclose(drawn, pixels, atol=1e-3)
    np.testing.assert_allclose(depth, 5 + 0.1 * pixels[..., 0], atol=1e-3)


def test_the_nearest_triangle_wins_and_broken_ones_are_left_out():
    corners = np.array([[0.0, 0, 0], [20, 0, 0], [0, 20, 0]])
    one_unseen = np.array([[1], [1], [np.nan]])
    screen = np.vstack([corners + np.array([0, 0, z]) for z in (9, 2, 5)] + [corners * one_unseen])
    triangles = np.array([[0, 1, 2], [3, 5, 4], [6, 7, 8], [9, 10, 11], [9, 9, 10]])
    nearest, depth = nearest_triangles(screen, triangles, SIZE)
    inside = np.add.outer(np.arange(30), np.arange(40)) <= 20
    np.testing.assert_array_equal(nearest, np.where(inside, 1, NOTHING))
    np.testing.assert_array_equal(depth, np.where(inside, 2, np.inf))


def rectangle(left, right):
    screen, triangles = sheet(np.array([[[x, y, 1] for x in (left, right)] for y in (4.5, 20.5)]))
    paint = np.tile(np.float32([1, 1, 0.5, 1, 2, 10]), (4, 1))
    return Painted(screen, triangles.astype(np.int32), paint, np.zeros(4, np.uint8))


ATLAS = np.full((4, 4, 4), (200, 100, 150, 255), np.uint8)


@pytest.mark.parametrize("smooth_edges", [False, True])
def test_the_texture_is_lit_and_clipped(smooth_edges):
    picture = draw(rectangle(9.5, 29.5), ATLAS, SIZE, smooth_edges)
    assert np.abs(picture[5:21, 10:30] - np.array([110, 110, 255, 255])).max() <= 2
    assert np.count_nonzero(picture[..., 3]) == 16 * 20


def test_a_half_covered_pixel_is_half_clear_and_keeps_its_colour():
    picture = draw(rectangle(10, 30), ATLAS, SIZE, smooth_edges=True)
    assert np.abs(picture[10, [10, 30]] - np.array([110, 110, 255, 127])).max() <= 2


@pytest.mark.parametrize("sides", [(-30, -10), (50, 70), (np.nan, np.nan)])
def test_what_is_out_of_sight_leaves_the_picture_clear(sides):
    assert not draw(rectangle(*sides), ATLAS, SIZE, smooth_edges=True).any()
