import numpy as np
import pytest

from paddle_uas import UserError
from paddle_uas.datasets.simulated_scenes import SimulatedScenes
from paddle_uas.drone.methods.physical.features import input_channels
from paddle_uas.simulation.drone.canopy import sunlit_woods
from paddle_uas.simulation.drone.spectra import WaterOptics

OPTIONAL = ["blue", "rededge", "nir"]


@pytest.fixture(scope="module")
def scenes(frames):
    return SimulatedScenes("train", 64, str(frames), trains=["light", "water", "glint"], optional_bands=OPTIONAL)


@pytest.mark.parametrize("seed", range(5))
def test_water_follows_its_optics(seed):
    optics = WaterOptics(np.random.default_rng(seed))
    clear, turbid = optics.reflectance(np.float32([[0.5, 80]]))[:, 0].T
    assert turbid[2] > clear[2]
    assert turbid[2] - clear[2] > turbid[4] - clear[4], "water absorbs NIR ten times as strongly as red"
    sand = np.full((5, 1, 1), 0.4, np.float32)
    shallow, deep = optics.reflectance(np.float32([[0.5, 0.5]]), np.float32([[0.3, 200]]), sand)[:, 0].T
    assert deep == pytest.approx(clear, rel=1e-3)
    assert shallow[1] > deep[1]


@pytest.mark.parametrize("seed", range(3))
def test_woods_have_deep_shadows_between_green_crowns(seed):
    red, green, blue = sunlit_woods(np.random.default_rng(seed), 128).reshape(-1, 3).T
    assert np.quantile(green, 0.05) < 0.4 * np.quantile(green, 0.8)
    assert np.mean(green > 1.3 * np.maximum(red, blue)) > 0.1


def test_samples_are_finite_repeatable_and_of_every_band_set(scenes):
    samples = [scenes.sample(0, np.random.default_rng(seed)) for seed in range(60)]
    assert all(np.isfinite(array).all() for sample in samples for array in sample.values())
    again = scenes.sample(0, np.random.default_rng(7))
    assert all(np.array_equal(again[key], samples[7][key]) for key in again)
    for key, name in ("cells", "light"), ("hazy", "water"), ("pixels", "glint"):
        assert {len(sample[key]) for sample in samples} == {input_channels(name, OPTIONAL)}
    missing = {tuple(sample["hazy"][-3:].max((1, 2))) for sample in samples}
    assert missing >= {(0, 0, 0), (0, 1, 1), (0, 1, 0), (1, 0, 0)}


def test_a_perfect_answer_scores_nothing_and_the_input_leaves_everything(scenes):
    for index in range(5):
        case = scenes.case(index)
        assert max(case.score(case.truth).values()) < 0.01
        assert all(value == name.endswith("_left") for name, value in case.score(case.image).items())


def test_validation_cases_are_not_given_as_a_test_part(frames):
    with pytest.raises(UserError, match="no test part"):
        SimulatedScenes("test", 64, str(frames))
