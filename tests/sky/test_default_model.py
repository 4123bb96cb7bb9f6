"""What the shipped weights must get right, on pictures that no simulator of their training drew."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from paddle_uas import segment
from paddle_uas.simulation.generated import sky_image
from paddle_uas.sky.camera.circle import Circle

DISTANCE = Circle(220, 220, 212).distance((440, 440))[..., None]
FISHEYE = (1 - 0.3 * DISTANCE**2) * (DISTANCE < 1)
NOISE = np.random.default_rng(0).normal(0, 1, (440, 440, 3))


@pytest.mark.parametrize("light", [1, FISHEYE])
def test_a_featureless_sky_is_clear_if_blue_and_overcast_if_grey(light):
    assert segment(np.uint8(np.clip(NOISE + light * np.array((70, 120, 190)), 0, 255))).oktas == 0
    for grey in ((150, 150, 150), (200, 202, 208), (170, 178, 190), (170, 165, 155)):
        assert segment(np.uint8(np.clip(NOISE + light * np.array(grey), 0, 255))).oktas == 8


def known_fault(*values):
    return pytest.param(*values, marks=pytest.mark.xfail(reason="listed in the model's card", strict=True))


@pytest.mark.parametrize("cover", [0, 1])
def test_a_raw_monochrome_night_is_clear_only_with_stars(cover):
    rng = np.random.default_rng(0)
    stars = np.zeros((440, 440))
    stars[tuple(rng.integers(440, size=(2, 900)))] = rng.lognormal(7, 0.8, 900)
    counts = 2000 + rng.poisson(FISHEYE[..., 0] * (1500 + (1 - cover) * cv2.GaussianBlur(stars, (5, 5), 0.6)))
    assert segment(np.uint16(counts)).cloud_fraction == pytest.approx(cover, abs=0.1)


@pytest.mark.parametrize("zoom", [1, 4])
@pytest.mark.parametrize("background", ["black", "white", "blue", "darkred", "gray", "lightsteelblue"])
def test_a_text_card_gets_no_cover(background, zoom):
    card = Image.new("RGB", (640 // zoom, 480 // zoom), background)
    ink = "black" if background in ("white", "lightsteelblue") else "white"
    ImageDraw.Draw(card).text((card.width // 2 - 50, card.height // 2 - 10), "Camera offline\nNo signal", ink)
    result = segment(card.resize((640, 480)))
    assert result.cloud_fraction is None
    assert "no usable sky" in result.note


@pytest.mark.parametrize("seed", range(4))
def test_a_skyline_counts_as_neither(seed):
    rng = np.random.default_rng(seed)
    picture, cloud = sky_image(rng, 400)
    ground = np.arange(400)[:, None] > np.repeat(rng.integers(220, 330, 8), 50)
    picture[ground] = (np.array((70, 65, 50)) * cv2.resize(rng.uniform(0.5, 1.5, (60, 60)), (400, 400))[..., None])[
        ground
    ]
    result = segment(picture)
    assert result.usable_fraction == pytest.approx(1 - ground.mean(), abs=0.04)
    assert result.cloud_fraction == pytest.approx(np.mean(cloud[~ground] > 0), abs=0.1)


@pytest.mark.parametrize("folder", ["uas/scenes/land", known_fault("uas/flight")])
def test_photos_of_the_ground_get_no_cover(real_data, folder):
    photos = list((real_data / folder).rglob("*.jpg"))
    assert photos
    assert not [path.name for path in photos if segment(path).cloud_fraction is not None]
