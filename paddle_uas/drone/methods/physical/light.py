"""From the light graph's answer to the gain that lifts each overview cell."""

import numpy as np

from paddle_uas.drone.fields import blur, grow
from paddle_uas.drone.methods.physical import features
from paddle_uas.drone.methods.physical.edges import excess_gain
from paddle_uas.drone.methods.physical.thresholds import Thresholds, hysteresis

_FAINTEST, _DEEPEST = 0.02, 2.2  # attenuations: 2 % of the light is lost in the noise, and skylight is at least 11 %
_SMALLEST_SHADOW, _PENUMBRA = 10, 0.7  # cells: an area, and the sharpest edge of a cloud's shadow
_RAMP = 0.15  # the probability over which the lift fades in
_PRIOR = 150.0  # the evidence at a shadow's edge that counts as much as the graph's own answer
_USUAL_ATTENUATION, _USUAL_SLOPE = 0.75, 0.6  # real cloud leaves about half of the green, and more of the blue


def found_shade(scene: np.ndarray, valid: np.ndarray, thresholds: Thresholds) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's attenuation and skylight slope: exactly 0 outside the shadows that the graph is sure of."""
    shaded, share = scene[features.SHADED] * valid, np.maximum(blur(valid, _PENUMBRA), 1e-3)
    attenuation, slope = (
        blur(scene[channel] * valid, _PENUMBRA) / share for channel in (features.ATTENUATION, features.SKYLIGHT_SLOPE)
    )
    attenuation *= np.clip((shaded - thresholds.shade) / _RAMP, 0, 1)
    kept = hysteresis(attenuation > _FAINTEST, shaded > thresholds.shade_sure, thresholds.shade_share, _SMALLEST_SHADOW)
    attenuation = np.minimum(attenuation, _DEEPEST) * kept
    return attenuation, np.clip(slope, 0, 2 * attenuation)


def outlined_shade(scene: np.ndarray, outline: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same for shade that the user has outlined (a mask of cells), before its depth is measured.

    Where the graph sees the shadow too, its edge is the graph's, since an outline cannot say how soft that is.
    """
    agreement = np.clip(2 * scene[features.SHADED][outline].mean() - 0.8, 0, 1) if outline.any() else 0
    drawn = _USUAL_ATTENUATION * np.clip(2 * blur(outline, 1) - 0.5, 0, 1)
    seen = np.clip(scene[features.ATTENUATION], 0, _DEEPEST) * np.clip(2 * blur(grow(outline, 6), 2) - 1, 0, 1)
    attenuation = drawn + np.float32(agreement) * (seen - drawn)
    attenuation *= attenuation > _FAINTEST
    return attenuation, _USUAL_SLOPE * attenuation


def log_gain(
    scene: np.ndarray,
    mean: np.ndarray,
    floor: np.ndarray,
    valid: np.ndarray,
    wavelengths: np.ndarray,
    thresholds: Thresholds,
    outline: np.ndarray | None = None,
) -> np.ndarray:
    """Bands x cells, from the cells' linear `mean` and `floor` in bands of these `wavelengths` (nm).

    The graph, or the user's `outline`, gives each shadow's shape. Its depth in each band is measured across its edge.
    """
    attenuation, slope = found_shade(scene, valid, thresholds) if outline is None else outlined_shade(scene, outline)
    if not attenuation.any():
        return np.zeros_like(mean)
    gain = attenuation - slope * features.blueness(wavelengths)[:, None, None]
    calm = valid & (scene[features.CALM] > 0.7) & (scene[features.WATER] > 0.9)
    land = valid & (scene[features.WATER] < 0.1)
    prior, limit = (_PRIOR, 0.3) if outline is None else (_PRIOR / 30, 1)
    excess = excess_gain(features.log(floor) + gain, features.log(mean) + gain, attenuation, calm, land, prior)
    return np.clip(gain - np.clip(excess, -limit, limit) * attenuation, 0, None)
