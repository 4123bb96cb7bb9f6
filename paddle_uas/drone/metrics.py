"""How near a corrected patch is to its target. Both are bands x height x width, scaled so that 1 is the data range."""

import numpy as np

from paddle_uas.drone.fields import resize

SMALLEST_DIVISOR = 1e-3
_SCALE_WEIGHTS = np.array([0.0448, 0.2856, 0.3001, 0.2363, 0.1333])  # Wang, Simoncelli and Bovik, 2003
_WINDOW = 11


def _similarity(output: np.ndarray, target: np.ndarray, luminance: bool = True) -> float:
    from skimage.metrics import structural_similarity

    settings = {"gaussian_weights": True, "use_sample_covariance": False, "data_range": 1, "channel_axis": 0}
    # A huge K1 makes the luminance term 1, which leaves contrast and structure.
    return float(structural_similarity(output, target, K1=0.01 if luminance else 1e5, **settings))


def ssim(output: np.ndarray, target: np.ndarray) -> float:
    """Wang and others' settings: an 11-pixel Gaussian window of sigma 1.5; the mean over bands."""
    return _similarity(output, target)


def ms_ssim(output: np.ndarray, target: np.ndarray) -> float:
    """As many of the five scales as the window fits in (four at 128 pixels), their weights rescaled to sum to 1."""
    weights = _SCALE_WEIGHTS[: int(np.log2(min(target.shape[1:]) / _WINDOW)) + 1]
    result = 1.0
    for scale, weight in enumerate(weights / weights.sum()):
        result *= max(_similarity(output, target, luminance=scale == len(weights) - 1), 0) ** weight
        output, target = (resize(image, (image.shape[1] // 2, image.shape[2] // 2)) for image in (output, target))
    return float(result)


def spectral_angle(output: np.ndarray, target: np.ndarray) -> float:
    """The mean angle between the two spectra of a pixel, in degrees."""
    output, target = output.astype(float), target.astype(float)
    norms = np.sqrt((output**2).sum(0) * (target**2).sum(0))
    return float(np.degrees(np.arccos(np.clip((output * target).sum(0) / np.maximum(norms, 1e-12), -1, 1))).mean())


def score(output: np.ndarray, target: np.ndarray, valid: np.ndarray) -> dict[str, float]:
    """Over the `valid` pixels. For the two SSIMs, which need whole windows, the others count as matching."""
    whole = np.where(valid, output, target), target
    output, target = (image[:, valid] for image in whole)
    error = target - output
    mse = float(np.mean(error**2, dtype=float))
    relative = error / np.maximum(np.abs(target), SMALLEST_DIVISOR)
    a, b = np.maximum(output, 0), np.maximum(target, 0)
    total = float(a.sum(dtype=float) + b.sum(dtype=float))
    return {
        "accuracy": float(np.mean(np.abs(relative) <= 0.1)),
        "dice": 2 * float(np.minimum(a, b).sum(dtype=float)) / total if total else 1.0,
        "mpe": 100 * float(relative.mean(dtype=float)),
        "mse": mse,
        "rmse": mse**0.5,
        "ssim": ssim(*whole),
        "ms_ssim": ms_ssim(*whole),
        "psnr": -10 * float(np.log10(max(mse, 1e-10))),
        "spectral_angle": spectral_angle(output, target),
    }
