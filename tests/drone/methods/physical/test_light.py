import numpy as np
import pytest

from paddle_uas.drone.methods.physical import features, materials, retinex
from paddle_uas.drone.methods.physical.light import log_gain
from paddle_uas.drone.methods.physical.thresholds import Thresholds, hysteresis
from paddle_uas.drone.methods.physical.water_colour import first_guess

WAVELENGTHS = np.float32([475, 560, 668, 717, 840])
WATER = np.float32([0.02, 0.04, 0.035, 0.03, 0.012])[:, None, None]
VALID = np.ones((80, 120), bool)


def strip(left=40, right=80, edge=4):
    x = np.arange(120, dtype=np.float32)
    return np.clip(np.minimum(x - left, right - x) / edge + 0.5, 0, 1) * np.ones((80, 1), np.float32)


def answer(attenuation, shaded):
    scene = np.ones((5, 80, 120), np.float32)
    scene[features.ATTENUATION], scene[features.SKYLIGHT_SLOPE], scene[features.SHADED] = attenuation, 0, shaded
    return scene


def test_retinex_keeps_a_soft_shadow_and_drops_the_border_of_a_field():
    soil, grass = np.log(np.float32([[0.15, 0.2, 0.25, 0.27, 0.3], [0.02, 0.06, 0.03, 0.15, 0.4]]))
    ground = np.where(np.arange(80)[:, None] < 40, soil[:, None, None], grass[:, None, None])
    cells = ground - np.float32(0.8) * strip(edge=12)
    light = retinex.illumination(cells, cells, VALID)[0]
    assert abs(light[30, 10] - light[50, 10]) < 0.02
    assert 0.5 < light[20, 20] - light[20, 60] < 0.8


def test_cells_of_one_material_tell_the_light_across_a_darker_one():
    soil, grass = np.log(np.float32([[0.15, 0.2, 0.25, 0.27, 0.3], [0.02, 0.06, 0.03, 0.15, 0.4]]))
    ground = np.where(np.arange(80)[:, None] < 40, soil[:, None, None], grass[:, None, None])
    cells = ground - (0.8 - 0.55 * features.blueness(WAVELENGTHS))[:, None, None] * strip()
    light = materials.illumination(cells, cells, VALID)[1] / 3
    assert light[[20, 60], 15] - light[[20, 60], 60] == pytest.approx(0.8, abs=0.1)
    assert light[20, 15] == pytest.approx(light[60, 15], abs=0.05), "though the grass has 40 % of the soil's brightness"


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (3, 2)])
def test_the_smallest_overviews_give_finite_estimates(shape):
    cells = np.log(WATER) * np.ones(shape, np.float32)
    for valid in np.ones(shape, bool), np.zeros(shape, bool):
        assert np.isfinite(materials.illumination(cells, cells, valid)).all()


def test_a_shadows_depth_is_measured_in_each_band_across_its_edge():
    loss = np.float32([0.7, 0.8, 0.9, 0.95, 1.0])[:, None, None]
    cells = WATER * np.exp(-loss * strip())
    gain = log_gain(answer(0.85 * strip(), strip() > 0), cells, cells, VALID, WAVELENGTHS, Thresholds())
    assert gain[:, 40, 60] == pytest.approx(loss.ravel(), abs=0.01)
    assert not gain[:, :, :35].any()


@pytest.mark.parametrize("depth", [0.4, 1.2])
def test_outlined_shade_is_measured_where_the_graph_sees_none(depth):
    cells = WATER * np.exp(-depth * strip(edge=1))
    gain = log_gain(answer(0, 0), cells, cells, VALID, WAVELENGTHS, Thresholds(), strip(edge=1) > 0.4)
    assert gain[:, 40, 60] == pytest.approx(depth, abs=0.04)
    assert not gain[:, :, :35].any()


def test_a_doubtful_shadow_is_left():
    cells = WATER * np.exp(-0.8 * strip())
    assert not log_gain(answer(0.8 * strip(), 0.8 * strip()), cells, cells, VALID, WAVELENGTHS, Thresholds()).any()


def test_hysteresis_keeps_whole_patches_with_a_sure_part():
    chances = np.float32([[0.6, 0.9, 0.6, 0.1, 0.6, 0.7]])
    assert hysteresis(chances > 0.5, chances > 0.8).tolist() == [[True, True, True, False, False, False]]
    assert not hysteresis(chances > 0.5, chances > 0.8, share=0.5).any()


def test_the_waters_colour_is_carried_in_under_glint_from_calm_water():
    glinting = strip(edge=1) > 0
    floor = np.log(WATER + np.float32(0.2) * glinting)
    guess = first_guess(floor, 1 - glinting.astype(np.float32), VALID)[0]
    assert np.exp(guess[:, 40, 60]) == pytest.approx(WATER.ravel(), rel=0.04)
