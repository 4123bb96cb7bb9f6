"""Woods in the sun, from straight above: bright crowns, black gaps, and their shadows on the clearings."""

import cv2
import numpy as np

from paddle_uas.drone.fields import blur
from paddle_uas.simulation.drone.shapes import parcel
from paddle_uas.simulation.noise import fractal, log_uniform

_LEAVES = np.array([0.55, 1, 0.45])  # red, green and blue, over green
_SKYLIGHT = np.array([0.7, 1, 1.45])


def _crowns(rng: np.random.Generator, wooded: np.ndarray, radius: float) -> tuple[np.ndarray, np.ndarray]:
    """The height in pixels, and which tree is on top, counted from 1."""
    side = len(wooded)
    height, trees = np.zeros((side, side), np.float32), np.zeros((side, side), np.intp)
    pointed, count = rng.random() ** 2, int(rng.uniform(0.45, 1.3) * (side / radius) ** 2)
    for tree, (row, column) in enumerate(rng.integers(side, size=(count, 2)), 1):
        if wooded[row, column]:
            reach = radius * log_uniform(rng, 0.55, 1.5)
            box = tuple(slice(max(int(at - reach), 0), min(int(at + reach) + 1, side)) for at in (row, column))
            rows, columns = np.ogrid[box]
            away = np.hypot(rows - row, columns - column) / reach
            shape = 2.5 * (1 - away) if rng.random() < pointed else np.sqrt(np.maximum(1 - away**2, 0))
            crown = (away < 1) * reach * (rng.uniform(1.2, 2.6) + shape)
            trees[box] = np.where(crown > height[box], tree, trees[box])
            height[box] = np.maximum(height[box], crown)
    return height, trees


def sunlit_woods(rng: np.random.Generator, side: int) -> np.ndarray:
    """Linear RGB, `side` x `side` x 3, with a median green of about 0.15."""
    shape, radius = (side, side), side * log_uniform(rng, 0.015, 0.09)
    wooded = np.ones(shape, bool) if rng.random() < 0.4 else parcel(rng, side) < 0.5
    height, trees = _crowns(rng, wooded, radius)
    rows, columns = np.indices(shape)
    ragged = [
        np.clip(axis + 0.13 * radius * fractal(rng, shape, radius / 2, 4, 0.8), 0, side - 1) for axis in (rows, columns)
    ]
    height, trees = (layer[ragged[0].astype(int), ragged[1].astype(int)] for layer in (height, trees))
    height += (trees > 0) * rng.uniform(0.08, 0.25) * radius * fractal(rng, shape, radius / 2, 4, rng.uniform(0.5, 0.8))

    # The sun stands to the left. A point is lit if nothing on that side rises above its ray.
    ray = height + columns * np.float32(np.tan(np.radians(rng.uniform(35, 68))))
    lit = np.clip(1 - (np.maximum.accumulate(ray, 1) - ray) / (0.1 * radius), 0, 1)
    facing = 1 + 0.45 * np.tanh(np.gradient(blur(height, radius / 12), axis=1)) * (trees > 0)
    open_sky = np.exp(np.minimum(height - blur(height, radius / 2), 0) * (rng.uniform(0.8, 2.5) / radius))
    light = (lit * facing)[..., None] + log_uniform(rng, 0.07, 0.3) * open_sky[..., None] * _SKYLIGHT

    count = trees.max() + 1
    colours = _LEAVES * np.exp(rng.normal(0, rng.uniform(0.1, 0.3), (count, 1)) + rng.normal(0, 0.1, (count, 3)))
    colours[0] = rng.uniform([0.7, 1, 0.25], [1.2, 1, 0.9]) * log_uniform(rng, 1, 2.5)  # the ground
    image = colours[trees] * light * np.exp(0.1 * fractal(rng, shape, radius, 6, 0.9))[..., None]
    image = cv2.GaussianBlur(image.astype(np.float32), (3, 3), 0.6)
    return image * (0.15 / np.median(image[..., 1]))
