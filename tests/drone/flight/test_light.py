import numpy as np
import pytest

from paddle_uas.drone.flight.gains import relight_photo
from paddle_uas.drone.flight.light import commonest, measure_light
from paddle_uas.drone.flight.matching import find_features, match
from paddle_uas.drone.flight.neighbours import pairs_in_space
from paddle_uas.drone.flight.overlaps import SmallCopies, SmallCopy, find_layout
from paddle_uas.drone.flight.response import Response
from paddle_uas.simulation.flights import PIXEL, Survey

COUNT = 16


@pytest.fixture(scope="module")
def survey():
    """The views' red, green and blue, and their places in metres."""
    views = list(Survey(COUNT, (120, 160)).views())
    degrees = np.array([view.position[::-1] for view in views])
    return [view.clear[2::-1] for view in views], (degrees - degrees[0]) * (67910, 111277)


def solve(folder, images, places, anchors=(), tone_curve=False):
    copies = SmallCopies(folder)
    for index, image in enumerate(images):
        copies.add(index, SmallCopy.of(image.astype(np.float32), np.ones(image.shape[1:], bool)))
    layout = find_layout(copies, list(range(COUNT)), places, lambda _: None)
    return layout, measure_light(layout, 3, np.zeros(COUNT), np.isin(np.arange(COUNT), anchors), tone_curve)


def test_a_panels_light_wins_over_the_commonest(tmp_path, survey):
    images, places = survey
    shaded = [image * (1 if index < 5 else 0.4) for index, image in enumerate(images)]
    layout, light = solve(tmp_path, shaded, places, anchors=(0, 1, 2))
    assert np.exp(light.log_gains.mean((1, 2, 3))) == pytest.approx([1] * 5 + [2.5] * 11, rel=0.02)
    assert layout.axes[0] == pytest.approx(np.diag([160 * PIXEL, -120 * PIXEL]), abs=0.5)
    assert layout.axes[5] == pytest.approx(np.diag([-160 * PIXEL, 120 * PIXEL]), abs=0.5)


def test_a_cameras_tone_curve_is_undone(tmp_path, survey):
    def rendered(exposure):
        return exposure / (exposure + 0.5)

    images, places = survey
    gains = np.where(np.isin(np.arange(COUNT), (4, 5, 6, 7, 13)), 6, 2)
    photos = [rendered(gain * image) for gain, image in zip(gains, images, strict=True)]
    _, light = solve(tmp_path, photos, places, tone_curve=True)
    mended = light.response.log_value(light.response.log_exposure(np.log(photos[5])) + light.log_gains[5].mean())
    wanted = np.log(rendered(2 * images[5]))
    assert (np.log(photos[5]) - wanted).std() > 0.08  # what one gain would leave
    assert (mended - wanted).std() < 0.035


def test_the_angle_of_view_is_not_taken_for_a_ramp_of_light(tmp_path, survey):
    images, places = survey
    brighter_north = np.exp(np.linspace(0.25, -0.25, 120))[:, None]
    seen = [image * brighter_north[:: 1 - 2 * (index // 4 % 2)] for index, image in enumerate(images)]
    _, light = solve(tmp_path, seen, places)
    assert light.even
    assert np.ptp(light.log_gains.mean((1, 2, 3))) < 0.1  # as light, it would come to 0.45


def test_what_stays_in_place_while_the_camera_moves_is_not_a_match(survey):
    features = find_features(survey[0][0][0], np.ones((120, 160), bool))
    assert match(features, features, moved=False) == pytest.approx(np.eye(3), abs=1e-3)
    assert match(features, features, moved=True) is None


def test_pairs_grow_with_the_number_of_photos_and_reach_the_next_line():
    line, step = np.divmod(np.arange(2000), 50)
    places = np.stack([40.0 * line, 8.0 * np.where(line % 2, 49 - step, step)], 1)
    pairs = pairs_in_space(places)
    assert len(pairs) <= 6 * 2000
    assert {a for a, b in pairs if line[b] == line[a] + 1} >= set(range(25, 1950, 50))


def test_of_two_lights_as_common_the_brighter_is_the_reference():
    assert commonest(np.array([-0.9, 0.02, -0.88, 0])).tolist() == [False, True, False, True]


def test_a_photos_gain_works_in_linear_light():
    codes = np.tile(np.arange(256, dtype=np.uint8), (3, 2, 1))
    assert np.array_equal(relight_photo(codes, np.zeros((3, 12, 16)), Response()), codes)
    doubled = relight_photo(codes, np.full((3, 12, 16), np.log(2)), Response())[0, 0]
    assert doubled[[0, 137, 200]].tolist() == [0, 188, 255]  # 137 is a quarter of white, and 188 half


def test_a_clipped_highlight_stays_white_in_a_darkened_photo():
    codes = np.broadcast_to(np.arange(256, dtype=np.uint8), (3, 24, 256)).copy()
    codes[2, 12:] = 0  # yellow: blue is not clipped, so the light is known
    halved = relight_photo(codes, np.full((3, 12, 16), -np.log(2)), Response())[0].astype(int)
    assert halved[0, [128, 250, 255]].tolist() == [92, 250, 255]  # sRGB 128 is 0.216, and 0.108 is 92
    assert (np.diff(halved[0]) >= 0).all()
    assert halved[-1, 255] == pytest.approx(187.5, abs=0.5)
