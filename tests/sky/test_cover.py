import cv2
import numpy as np
import pytest
from sklearn import metrics as reference

from paddle_uas import segment
from paddle_uas.simulation.generated import sky_image
from paddle_uas.sky import cover, metrics
from paddle_uas.sky.camera.circle import Circle, find_circle
from paddle_uas.sky.io.images import read_frame

BLUE, WHITE = (70, 120, 190), (210, 210, 215)


@pytest.mark.parametrize(
    ("fraction", "oktas"), [(0, 0), (1e-4, 1), (0.18, 1), (0.19, 2), (0.5, 4), (0.9999, 7), (1, 8), (None, None)]
)
def test_oktas(fraction, oktas):
    assert cover.oktas(fraction) == oktas


def fisheye(circle, shape=(600, 800), brightness=1.0):
    sky = cv2.resize(sky_image(np.random.default_rng(1), 300)[0], shape[::-1]) * brightness
    noise = np.random.default_rng(2).normal(4, 1.5, (*shape, 3))
    return np.clip(sky * (circle.distance(shape) < 1)[..., None] + noise, 0, 255).astype(np.uint8)


@pytest.mark.parametrize("brightness", [1.0, 0.1])
@pytest.mark.parametrize("circle", [Circle(400, 300, 290), Circle(440, 280, 230), Circle(400, 300, 370)])
def test_the_circle_is_found_even_when_cut_or_captioned(circle, brightness):
    image = cv2.putText(fisheye(circle, brightness=brightness), "2024-06-01", (2, 18), 0, 0.6, (255, 255, 255), 2)
    assert find_circle(image) == pytest.approx(circle, abs=5)


@pytest.mark.parametrize("level", [3, 6, 12])
def test_the_circle_is_found_round_a_sky_of_a_few_grey_levels(level):
    circle = Circle(420, 300, 270)
    distance = circle.distance((600, 800))[..., None]
    image = np.random.default_rng(0).normal(2, 1, (600, 800, 3)) + level * (1 - 0.3 * distance**2) * (distance < 1)
    assert find_circle(np.rint(image).clip(0).astype(np.uint8)) == pytest.approx(circle, abs=5)


def test_a_frame_of_a_few_grey_levels_gets_no_cover():
    dim, darker = (segment(fisheye(Circle(400, 300, 290), brightness=share)) for share in (0.15, 0.025))
    assert dim.cloud_fraction is not None
    assert darker.cloud_fraction is None
    assert "black" in darker.note


@pytest.mark.parametrize("gain", [1, 0.1])
def test_dark_photos_are_not_fisheyes(gain):
    distance = Circle(200, 150, 150).distance((300, 400))[..., None]
    halo, vignetted = 200 * np.exp(-4 * distance**2), 90 * np.clip(1 - 0.45 * distance**2, 0, 1)
    for image in (halo, vignetted, 0 * distance + 9):
        assert find_circle(np.repeat(gain * image, 3, 2).astype(np.uint8)) is None


def test_real_frames(real_data):
    assert not [path for path in (real_data / "sky/SWINySEG/images").glob("n*") if find_circle(read_frame(path).pixels)]
    for path in sorted((real_data / "sky/WSISEG/images").iterdir())[:20]:
        assert find_circle(read_frame(path).pixels) == pytest.approx((238, 230, 220), abs=14)
    assert segment(next((real_data / "sky/fisheye").iterdir())).circle is not None


def test_fisheye_cover_is_by_solid_angle():
    """A cap out to 45° from the zenith is a quarter of the pixels, but 1 - cos 45° of the sky."""
    distance = Circle(300, 300, 280).distance((600, 600))[..., None]
    image = np.uint8(np.where(distance < 0.5, WHITE, BLUE) * (distance < 1))
    for circle in ("auto", (300, 300, 280)):
        result = segment(image, method="ratio", circle=circle)
        assert result.cloud_fraction == pytest.approx(1 - np.cos(np.pi / 4), abs=0.006)
        assert not result.mask[distance[..., 0] > 1].any()


def test_obstructed_and_transparent_pixels_count_as_neither():
    image = np.uint8([[WHITE] * 50 + [BLUE] * 50] * 60)
    open_sky = np.full((60, 100), 255, np.uint8)
    open_sky[:, :25] = 0
    for result in (
        segment(image, method="ratio", mask=open_sky),
        segment(np.dstack([image, open_sky]), method="ratio"),
    ):
        assert result.cloud_fraction == pytest.approx(1 / 3)
        assert result.mask.any(0).tolist() == [False] * 25 + [True] * 25 + [False] * 50


def test_nothing_usable_is_no_value():
    blue = np.full((80, 80, 3), BLUE, np.uint8)
    for result in (
        segment(0 * blue),
        segment(0 * blue + 255),
        segment(blue, mask=np.zeros((80, 80))),
        segment(blue, circle=(900, 900, 5)),
    ):
        assert (result.cloud_fraction, result.oktas, result.mask.any()) == (None, None, False)


def test_metrics_equal_scikit_learns():
    rng = np.random.default_rng(0)
    labels = [
        rng.choice(3, shape, p=p).astype(np.uint8)
        for shape, p in (((20, 30), (0.6, 0.3, 0.1)), ((9, 11), (0.2, 0.8, 0)))
    ]
    scores = [np.uint8(rng.integers(0, 180, label.shape) + 76 * (label == 1)) for label in labels]
    histograms = np.stack([metrics.histogram(*pair) for pair in zip(scores, labels, strict=True)])
    pairs = [(label[label < 2], score[label < 2]) for label, score in zip(labels, scores, strict=True)]
    pooled = [tuple(np.concatenate(part) for part in zip(*pairs, strict=True))]

    def mean(function, group, threshold=128, **options):
        return np.mean([function(truth, score >= threshold, **options) for truth, score in group])

    figures = metrics.summarise(histograms)
    for averaging, group in (("per_image", pairs), ("pooled", pooled)):
        precision, recall = mean(reference.precision_score, group), mean(reference.recall_score, group)
        expected = {
            "precision": precision,
            "recall": recall,
            "f_measure": 2 * precision * recall / (precision + recall),
            "error_rate": mean(reference.zero_one_loss, group),
            "miou": mean(reference.jaccard_score, group, average="macro"),
        }
        assert {name: figures[f"{name}_{averaging}"] for name in expected} == pytest.approx(expected)
    curve = metrics.pr_curve(histograms)
    assert len(curve["recall"]) == 256
    assert curve["precision"][40] == pytest.approx(mean(reference.precision_score, pairs, 40))
