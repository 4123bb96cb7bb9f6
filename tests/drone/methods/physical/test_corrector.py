"""The shipped corrector on seeded families of scenes, with a bound on each family as a whole."""

from functools import cache

import numpy as np
import pytest
import rasterio

from paddle_uas import correct
from paddle_uas.drone.fields import resize
from paddle_uas.drone.io.bands import CENTRES
from paddle_uas.drone.io.srgb import to_linear, to_srgb
from paddle_uas.drone.tiling.corrector import Quality
from paddle_uas.simulation.drone.objects import add_objects
from paddle_uas.simulation.drone.water_bodies import WaterBodies
from paddle_uas.simulation.generated import drone_scene

SEEDS = range(3)
DUAL = [444, 475, 531, 560, 650, 668, 705, 717, 740, 840]


@cache
def scene(seed):
    """A pond among crops, with a boat, a cloud's shadow and glint: the input, the truth and the result."""
    image, truth = drone_scene(np.random.default_rng(seed), (640, 800))
    return image, truth, correct(image)


def error(image, truth, where=np.s_[:, :]):
    """Mean absolute error over mean reflectance, in the worst band."""
    return max(np.abs(a - b)[where].mean() / b[where].mean() for a, b in zip(image, truth, strict=True))


def moved(output, image):
    return (np.abs(output - image) > 0.1 * np.maximum(image, 0.01)).any(0)


def in_bands(image, wavelengths):
    weights = np.array([[np.interp(w, CENTRES, row) for row in np.eye(5)] for w in wavelengths], np.float32)
    return np.tensordot(weights, image, 1)


def known_fault(reason, *values):
    return pytest.param(*values, marks=pytest.mark.xfail(reason=f"{reason}: see the model's card", strict=True))


@pytest.mark.parametrize("seed", [0, known_fault("some sparkles stay", 1), 2])
def test_the_water_under_glint_is_restored(seed):
    image, truth, result = scene(seed)
    glint = (truth[4] < 0.02) & (image[1] / truth[1] > 1.2)
    assert error(result.image, truth, glint) < min(0.15, error(image, truth, glint) / 3)


@pytest.mark.parametrize("seed", SEEDS)
def test_shadow_and_glint_go_and_the_rest_stays(seed):
    image, truth, result = scene(seed)
    water, ratio = truth[4] < 0.02, image[1] / truth[1]
    shade = water & (ratio < 0.8)
    assert error(result.image, truth, shade) < min(0.15, error(image, truth, shade) / 3)
    crops = ~water & (ratio < 0.8)
    assert error(result.image, truth, crops) < min(0.2, error(image, truth, crops) / 2)
    untouched = result.quality == Quality.UNTOUCHED
    np.testing.assert_array_equal(result.image[:, untouched], image[:, untouched])
    assert untouched[ratio == 1].mean() > 0.9
    assert untouched[truth[0] > 0.3].mean() > 0.99, "the boat stays"
    assert np.mean(result.quality[water & (ratio > 5)] == Quality.FILLED) > 0.95


@pytest.mark.parametrize("seed", SEEDS)
def test_a_clean_dark_pond_among_fields_is_left_alone(seed):
    assert correct(scene(seed)[1]).quality.astype(bool).mean() < 0.002


def halved(image):
    return resize(image, (image.shape[1] // 2, image.shape[2] // 2))


CHANGES = {  # what is done to the scene, and what then brings its result back
    "flipped": (lambda x: x[:, ::-1, ::-1], lambda x: x[:, ::-1, ::-1]),
    "transposed": (lambda x: x.swapaxes(1, 2), lambda x: x.swapaxes(1, 2)),
    "dimmed": (lambda x: x * np.float32(0.6), lambda x: x / 0.6),
    "finer": (lambda x: resize(x, (2 * x.shape[1], 2 * x.shape[2])), halved),
}


@pytest.mark.parametrize("change", CHANGES)
def test_turning_dimming_or_enlarging_a_scene_hardly_changes_its_result(change):
    there, back = CHANGES[change]
    for image, _, result in map(scene, SEEDS):
        assert error(halved(back(correct(there(image)).image)), halved(result.image)) < 0.05


def cropped(image):
    return image[:, 21:-70, 37:-50]


@pytest.mark.parametrize(
    ("change", "seed"),
    [*((cropped, seed) for seed in SEEDS), known_fault("the shadow stays", halved, 0), (halved, 1), (halved, 2)],
)
def test_cropping_or_coarser_pixels_hardly_change_the_result_on_water(change, seed):
    """The bound on the whole is looser: sunlit crops between the shadow and the raster's border can be lifted."""
    image, truth, result = scene(seed)
    output, expected = correct(change(image)).image, change(result.image)
    assert error(output, expected, change(truth)[4] < 0.02) < 0.05
    assert error(output, expected) < 0.15


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("shadow", [False, True])
def test_a_nir_whose_median_is_zero_hardly_changes_the_result(seed, shadow):
    image = drone_scene(np.random.default_rng(seed), (480, 640), shadow=shadow, shore=False)[0]
    offset = np.float32([0, 0, 0, 0, np.median(image[4])])[:, None, None]
    result, lowered = correct(image).image, correct(image - offset).image + offset
    assert error(lowered[:4], result[:4]) < 0.03
    assert np.abs(lowered[4] - result[4]).mean() < 0.001


@pytest.mark.parametrize("wavelengths", [[560, 650, 730, 860], [475, 560, 668, 840], DUAL, [475, 560, 668]])
def test_every_band_of_any_set_is_corrected_so_that_ratios_hold(wavelengths):
    for image, truth, _ in map(scene, SEEDS[:2]):
        water, touched = truth[4] < 0.02, np.abs(image[1] / truth[1] - 1) > 0.2
        image, truth = in_bands(image, wavelengths), in_bands(truth, wavelengths)
        output = correct(image, bands=wavelengths, water=water if len(wavelengths) == 3 else None).image
        assert error(output, truth, touched) < 0.15
        gains = output[:, water & touched].mean(1) / truth[:, water & touched].mean(1)
        assert gains.max() / gains.min() < 1.1


def test_a_panchromatic_band_is_corrected_and_a_thermal_one_copied():
    image, truth, _ = scene(0)
    stack = np.concatenate([image, image[1:3].mean(0, keepdims=True), image[:1]])
    output = correct(stack, bands="blue,green,red,rededge,nir,pan,thermal").image
    assert error(output[5:6], truth[1:3].mean(0, keepdims=True), image[1] != truth[1]) < 0.15
    np.testing.assert_array_equal(output[6], stack[6])


def test_a_photo_keeps_its_glint_unless_the_water_is_given_and_the_run_says_so():
    image, truth = drone_scene(np.random.default_rng(0), (480, 640), shadow=False, shore=False)
    photo = to_srgb(np.minimum(4 * image[2::-1], 1))
    result = correct(photo)
    assert not result.quality.any()
    assert "--water" in result.summary["notes"][0]
    glint = image[1] > 2 * truth[1]
    assert error(to_linear(correct(photo, water="all").image), 4 * truth[2::-1], glint) < 0.2


def test_plumes_beds_and_floating_things_stay_on_glint_free_water():
    harm, lost = [], []
    for seed in range(16):
        rng = np.random.default_rng(seed)
        water = WaterBodies([], 0)(rng, 320, 320) * np.exp(0.025 * rng.standard_normal((5, 320, 320), np.float32))
        image, covered, _ = add_objects(rng, water, 3, among_glint=False, zoom=1)
        changed = moved(correct(image, scale=1).image, image)
        harm.append(changed.mean())
        lost += changed[covered > 0.5].tolist()
    assert np.mean(harm) < 0.02
    assert np.mean(lost) < 0.05


def test_only_one_of_the_two_and_only_inside_the_water_given():
    image, truth, result = scene(0)
    shade, left = image[1] < 0.6 * truth[1], np.indices(image.shape[1:])[1] < 560
    assert set(np.unique(correct(image, only="shadow").quality)) == {Quality.UNTOUCHED, Quality.SHADOW_LIFTED}
    assert np.mean(correct(image, only="glint").image[:, shade] == image[:, shade]) > 0.99
    glint = correct(image, water=left & (truth[4] < 0.02)).quality >= Quality.GLINT_REMOVED
    assert glint[left].sum() == glint.sum() > 1000
    assert (result.quality[~left] >= Quality.GLINT_REMOVED).any()


@pytest.mark.parametrize("bound", [0.65 / 4, known_fault("0.13 is left", 0.11)])
def test_outlined_shade_is_lifted_to_its_measured_depth_and_nothing_else_is(bound):
    image, truth, _ = scene(1)
    outline = np.zeros(image.shape[1:], bool)
    outline[400:600, 620:780] = True
    output = correct(np.where(outline, 0.35 * image, image), shadow=outline, only="shadow").image
    assert error(output, image, np.s_[424:576, 644:756]) < bound, "of 0.65"
    np.testing.assert_array_equal(output[:, :320, :400], image[:, :320, :400])
    assert image[1, 200, 190] < 0.6 * truth[1, 200, 190], "which holds a shadow that was not outlined"


def test_tile_borders_leave_no_seam():
    image = scene(0)[0]
    shifted = correct(image[:, 96:, 96:], only="glint").image
    assert error(shifted, correct(image, only="glint").image[:, 96:, 96:], np.s_[:, 412:420]) < 0.02


@pytest.mark.parametrize("bound", [0.2, known_fault("a rim of 0.17 is left", 0.15)])
def test_shade_is_lifted_up_to_a_nodata_edge(bound):
    image, truth, result = scene(0)
    cut = np.where(np.arange(800) < 203, np.float32(np.nan), image)
    lifted = (correct(cut).image / truth)[1, 150:280]
    assert lifted[:, 203:207].mean() == pytest.approx(1, abs=bound)
    assert lifted[:, 225:300].mean() == pytest.approx((result.image / truth)[1, 150:280, 225:300].mean(), abs=0.05)


def test_real_frames_keep_their_land_and_lose_their_glint(real_data):
    """No frame holds a cloud shadow. The corrector was not trained on estuary_49, which has a boat at its left edge."""
    results = {path.stem: correct(path) for path in (real_data / "uas/train").glob("*.tif")}
    assert {name for name, result in results.items() if result.summary["pixels"]["shadow_lifted"]} == set()
    assert not any(results[name].quality[:600].any() for name in ("orchard", "field_5", "beach"))
    with rasterio.open(real_data / "uas/train/estuary_49.tif") as file:
        glint = file.read(5)[:, 100:] > 0.1 * 32768
    assert np.mean(results["estuary_49"].image[4, :, 100:][glint] < 0.04 * 32768) > 0.995


def test_glint_goes_up_to_a_shore_that_lies_just_inside_the_next_tile():
    rng = np.random.default_rng(0)
    image, truth = drone_scene(rng, (512, 720), shadow=False, shore=False)
    land = drone_scene(rng, (2400, 2400), shadow=False, glint=False)[1][:, :512, :250]
    image, truth = (np.concatenate([x[:, :, :526], land], 2) for x in (image, truth))
    glint = image[4] > 10 * truth[4]
    glint[:, :512] = False
    assert glint.sum() > 100
    assert np.mean(correct(image).quality[glint] >= Quality.GLINT_REMOVED) > 0.75
