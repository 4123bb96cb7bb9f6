"""A first estimate of the light from cells of one material, however far apart, for the light graph to start from.

A cell's log brightness is its material's albedo plus a smooth light. The two are fitted in turn, by least squares.
Materials are told apart by their hue and their grain, which a cloud's shadow hardly changes.
"""

import cv2
import numpy as np

from paddle_uas.drone.fields import blur, resize
from paddle_uas.drone.io.bands import BLUE, GREEN, NIR, RED

CHANNELS = 4
_BINS = ((0.08, 14), (0.08, 12), (0.35, 5))  # the width in logs and the number, for two hues and the grain
_BLUEING = 0.12, 0.04  # how much of a change in the log light shows in each hue, since shade is lit by the sky
_BLOCK, _REACH = 32, 2.0  # albedos are fitted for blocks of this many cells, and shared over this many blocks
_ROUNDS, _SMOOTH, _SHARP = 3, 5.0, 1.3  # the light is smoothed over this many cells while it is fitted, and at last
_NOISE = 0.02  # the variance of the log brightness of the evenest material


def _gaussian(count: int, sigma: float) -> np.ndarray:
    places = np.arange(count, dtype=np.float32)
    return np.exp(-0.5 * np.square((places[:, None] - places) / sigma))


class _Materials:
    """Sorts the cells into bins of place, hue and grain, each of which shares with its neighbours."""

    def __init__(self, traits: list[np.ndarray], valid: np.ndarray) -> None:
        counts = [max(1, round(size / _BLOCK)) for size in valid.shape]
        rows, columns = (
            ((np.arange(size) + 0.5) * count / size).astype(np.intp)
            for size, count in zip(valid.shape, counts, strict=True)
        )
        self._bins = rows[:, None] * counts[1] + columns
        self._sharing = [_gaussian(count, _REACH) for count in counts]
        for trait, (width, count) in zip(traits, _BINS, strict=True):
            # Bins widen away from the usual value, so that rare materials are told apart too.
            place = 4 * np.arcsinh((trait - cv2.mean(trait, valid.view(np.uint8))[0]) / (4 * width)) + count / 2
            self._bins = self._bins * count + np.clip(place, 0, count - 1).astype(np.intp)
            self._sharing.append(_gaussian(count, 0.7))

    def total(self, values: np.ndarray) -> np.ndarray:
        """For each cell, the sum of `values` over the cells that are like it."""
        size = int(np.prod([len(matrix) for matrix in self._sharing]))
        sums = np.bincount(self._bins.ravel(), values.ravel(), size).astype(np.float32)
        for matrix in self._sharing:
            sums = sums.reshape(len(matrix), -1).T @ matrix
        return sums.ravel()[self._bins]


def _smoothed(values: np.ndarray, weight: np.ndarray, sigma: float) -> np.ndarray:
    return blur(weight * values, sigma) / (blur(weight, sigma) + 1e-6)


def _sunlit_level(light: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """A soft maximum of the log `light` over about 80 cells each way."""
    shape = tuple(-(-size // 16) for size in light.shape)
    coarse = resize(np.stack([np.exp(np.minimum(3 * light, 3)) * weight, weight]), shape)
    return resize(np.log(blur(coarse[0], 5) / (blur(coarse[1], 5) + 1e-9) + 1e-3)[None] / 3, light.shape)[0]


def illumination(mean: np.ndarray, floor: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """`CHANNELS` x rows x columns, each of about unit size, from the cells' log `mean` and `floor` in the five bands.

    They are the log light over the sunlit level, smooth and sharp; how well it fits; and the brightest cells nearby.
    """
    brightness, weight = mean.mean(0), valid.astype(np.float32)
    grain = np.log(blur(np.maximum(brightness - floor.mean(0), 0) * weight, 1) + 0.03)
    brightness -= cv2.mean(brightness, valid.view(np.uint8))[0]
    hues = mean[RED] - mean[GREEN], (mean[BLUE] + mean[NIR] - mean[GREEN] - mean[RED]) / 2
    materials = _Materials([*(hue - b * brightness for hue, b in zip(hues, _BLUEING, strict=True)), grain], valid)
    light = np.zeros_like(brightness)
    for _ in range(_ROUNDS):
        excess = brightness - materials.total(weight * (brightness - light)) / (materials.total(weight) + 1e-6)
        light = _smoothed(excess, weight, _SMOOTH)
        misfit = np.square(excess - light) * valid
        weight = valid / (_NOISE + misfit + blur(misfit, 1))
    level = _sunlit_level(light, weight)
    brightest = cv2.blur(cv2.dilate(np.where(valid, brightness, np.float32(-3)), np.ones((5, 5), np.uint8)), (3, 3))
    lights = [3 * (estimate - level) + 0.5 for estimate in (light, _smoothed(excess, weight, _SHARP))]
    return np.stack([*lights, np.log(blur(weight, 2) + 1) - 2.5, 2 * brightest - 1])
