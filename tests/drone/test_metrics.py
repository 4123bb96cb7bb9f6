import numpy as np
import pytest
from scipy.signal import convolve2d

from paddle_uas.drone import metrics


def wang(a, b):
    """SSIM and its contrast-structure term, straight from the formulas of Wang and others (2004)."""
    bell = np.exp(-(np.arange(-5, 6) ** 2) / (2 * 1.5**2))
    window = np.outer(bell, bell) / bell.sum() ** 2
    ma, mb, aa, bb, ab = (
        np.stack([convolve2d(band, window, "valid") for band in x]) for x in (a, b, a * a, b * b, a * b)
    )
    structure = (2 * (ab - ma * mb) + 0.03**2) / (aa - ma**2 + bb - mb**2 + 0.03**2)
    return (structure * (2 * ma * mb + 0.01**2) / (ma**2 + mb**2 + 0.01**2)).mean(), structure.mean()


def test_ssim_and_ms_ssim_follow_the_formulas():
    rng = np.random.default_rng(0)
    a = rng.random((5, 128, 128))
    b = 0.6 * a + 0.2 * rng.random(a.shape)
    found = metrics.ssim(a, b), metrics.ms_ssim(a, b)
    plain, terms = wang(a, b)[0], []
    for scale in range(4):
        terms.append(wang(a, b)[scale < 3])
        a, b = (x.reshape(5, len(x[0]) // 2, 2, -1, 2).mean((2, 4)) for x in (a, b))
    weights = np.array([0.0448, 0.2856, 0.3001, 0.2363])
    assert found == pytest.approx((plain, np.prod(terms ** (weights / weights.sum()))), rel=1e-5)


def test_the_other_metrics_by_hand():
    output, target = (np.tile(np.array(values)[:, None, None], (1, 16, 16)) for values in ([0.3, 0.4], [0.4, 0.42]))
    valid = np.ones((16, 16), bool)
    valid[0], output[:, 0] = False, 9
    expected = {
        "accuracy": 0.5,
        "dice": 2 * 0.7 / 1.52,
        "mpe": 100 * (0.1 / 0.4 + 0.02 / 0.42) / 2,
        "mse": 0.0052,
        "rmse": 0.0052**0.5,
        "psnr": 22.83997,
        "spectral_angle": np.degrees(np.arctan2(0.4, 0.3) - np.arctan2(0.42, 0.4)),
    }
    found = metrics.score(output, target, valid)
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-5)


def test_zeros_give_finite_figures():
    zeros = np.zeros((5, 16, 16))
    for output in (zeros, zeros + 0.5):
        assert np.isfinite(list(metrics.score(output, zeros, np.ones((16, 16), bool)).values())).all()
