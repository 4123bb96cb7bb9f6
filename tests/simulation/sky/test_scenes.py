import cv2
import numpy as np
import pytest

from paddle_uas.simulation.generated import sky_image
from paddle_uas.simulation.sky import scenes
from paddle_uas.simulation.sky.daylight import Sun, clear_sky
from paddle_uas.simulation.sky.layout import Layout
from paddle_uas.simulation.sky.night import add_stars, night_sky
from paddle_uas.sky.camera.view import resize_nearest
from paddle_uas.sky.io.labels import FULL, OBSTRUCTED
from paddle_uas.sky.stars import GRID, star_map
from paddle_uas.transforms.sky import RandomCamera


def test_simulated_clear_skies_are_blue_and_pale_towards_the_horizon_and_the_sun():
    x, y = np.meshgrid(*[np.linspace(-1, 1, 65, dtype=np.float32)] * 2)
    skies = np.stack([clear_sky(np.random.default_rng(seed), x, y, Sun(0.5, 0))[32] for seed in range(20)])
    horizon, far_from_the_sun, sun = (skies[..., 0] / skies[..., 2])[:, [0, 22, 48]].T
    assert (far_from_the_sun < np.minimum(sun, 0.77)).all()
    assert horizon.mean() > far_from_the_sun.mean()
    assert (skies[:, 48, 1] > skies[:, 22, 1]).all()


def test_stars_show_through_clear_sky_and_not_through_cloud():
    x, y = Layout("circle", 1, 1).grid(GRID)
    seen, area = np.zeros(2), np.zeros(2)
    for seed in range(20):
        rng = np.random.default_rng(seed)
        sky = night_sky(rng, np.ones((GRID, GRID, 3), np.float32), np.zeros((GRID, GRID), np.uint8), x, y)
        stars = star_map(add_stars(rng, np.full((384, 384, 3), 60, np.uint8), sky, 4)) > 0
        for index, label in enumerate((0, FULL)):
            seen[index] += stars[sky.label == label].sum()
            area[index] += (sky.label == label).sum()
    clear, cloud = seen / area
    assert clear > 0.005
    assert cloud < clear / 10


def test_a_real_frames_label_moves_with_its_picture():
    """The frame is red where it is labelled cloud and blue where clear, which no change of camera swaps."""
    cloud = sky_image(np.random.default_rng(0), 300)[1] > 0
    frame = scenes.Scene(np.uint8(np.where(cloud[..., None], (170, 90, 30), (30, 90, 170))), np.uint8(FULL * cloud))
    for seed in range(25):
        picture, label = scenes.fisheye_scene(np.random.default_rng(seed), frame, (), night=False)
        label = resize_nearest(label, picture.shape)
        sky = label <= FULL
        assert np.mean((picture[..., 0] > picture[..., 2])[sky] == (label[sky] == FULL)) > 0.93, seed


@pytest.mark.parametrize("night", [False, True])
def test_what_is_black_in_a_simulated_frame_is_not_sky(night):
    for seed in range(12):
        picture, label = scenes.simulated_scene(np.random.default_rng(seed), None, (), night)
        black = cv2.erode(np.uint8(picture.max(2) == 0), np.ones((9, 9), np.uint8)) > 0
        assert (resize_nearest(label, black.shape)[black] == OBSTRUCTED).all(), seed


@pytest.mark.parametrize(("label", "turns_grey"), [(0, False), (FULL, True)])
def test_a_sky_that_is_clear_by_its_colour_alone_keeps_it(label, turns_grey):
    data = {"img": np.full((32, 32, 3), (70, 120, 190), np.uint8), "label": np.full((32, 32), label, np.uint8)}
    picture = RandomCamera(monochrome=1)(data | {"rng": np.random.default_rng(0)})["img"]
    assert np.array_equal(picture[..., 0], picture[..., 2]) == turns_grey
