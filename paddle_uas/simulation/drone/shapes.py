"""Random lines, windows and outlines on a square."""

from functools import lru_cache

import cv2
import numpy as np

from paddle_uas.simulation.noise import fractal, log_uniform, patches


@lru_cache(maxsize=64)
def _pixel_numbers(height: int, width: int) -> np.ndarray:
    return np.arange(height * width, dtype=np.float32).reshape(height, width)


def window(rng: np.random.Generator, source: np.ndarray, side: int, zoom: float = 1) -> np.ndarray:
    """A square from anywhere in `source`, at any angle, mirrored beyond its edges. Nearest pixels keep the noise."""
    angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.6 else np.pi / 2 * rng.integers(4)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear = turn * [1, rng.choice([1, -1])] / zoom
    matrix = np.column_stack([linear, rng.random(2) * source.shape[:0:-1] - linear @ [side / 2, side / 2]])
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_NEAREST
    numbers = _pixel_numbers(*source.shape[1:])
    picks = cv2.warpAffine(numbers, matrix, (side, side), flags=flags, borderMode=cv2.BORDER_REFLECT)
    return source.reshape(len(source), -1).take(picks.astype(np.intp), axis=1)


def across(rng: np.random.Generator, side: int) -> np.ndarray:
    """The signed distance from a random straight line."""
    angle, axis = rng.uniform(0, 2 * np.pi), np.arange(side, dtype=np.float32)
    x, y = rng.uniform(0.1, 0.9, 2) * side
    return (axis[:, None] - float(y)) * float(np.sin(angle)) + (axis - float(x)) * float(np.cos(angle))


def ragged(rng: np.random.Generator, side: int, size: float, cover: float, softness: float = 0.12) -> np.ndarray:
    """0 to 1: patches about `size` wide with rough, sharp edges, as of woods, reefs or the shadows of trees."""
    return patches(fractal(rng, (side, side), size, 6, rng.uniform(0.55, 0.75)), cover, softness)


def parcel(rng: np.random.Generator, side: int, edge: float = 1) -> np.ndarray:
    """0 to 1: a wood, a road, a field or its corner. It fades into its surroundings over about `edge` pixels."""
    kind, line = rng.random(), across(rng, side)
    if kind < 0.25:
        return ragged(rng, side, side * rng.uniform(0.2, 0.8), rng.uniform(0.1, 0.5), 0.12 * edge**0.8)
    if rng.random() < 0.5:
        line += fractal(rng, line.shape, side * rng.uniform(0.1, 1), 5, 0.55) * rng.uniform(0, 0.06) * side
    inside = side * log_uniform(rng, 0.02, 0.3) - np.abs(line) if kind < 0.6 else line
    if rng.random() < 0.3:
        inside = np.minimum(inside, across(rng, side))
    return np.clip(inside / (edge * rng.uniform(0.7, 2)) + 0.5, 0, 1)


def shoreline(rng: np.random.Generator, side: int) -> np.ndarray:
    """The signed distance from the shore, positive on the water: of a coast, a river or a pond."""
    kind = rng.random()
    wobble = fractal(rng, (side, side), side * rng.uniform(0.2, 0.7)) * rng.uniform(0, 0.07) * side * rng.random()
    if kind < 0.5:
        return across(rng, side) + wobble
    if kind < 0.6:
        return side * rng.uniform(0.05, 0.25) - np.abs(across(rng, side)) + wobble
    radii, axis = side * rng.uniform(0.12, 0.7) * rng.uniform(0.7, 1.3, 2), np.arange(side, dtype=np.float32)
    y, x = (np.abs(axis - side * rng.uniform(0.2, 0.8)) / float(radius) for radius in radii)
    power = float(rng.choice([2, 2, 8]))
    return (1 - (y[:, None] ** power + x**power) ** (1 / power)) * float(radii.mean()) + wobble


def data_area(rng: np.random.Generator, side: int, chance: float) -> np.ndarray:
    """True where a raster has data. With `chance`, the square lies on the edge of a mosaic."""
    valid = np.ones((side, side), bool)
    if rng.random() < chance:
        for _ in range(rng.integers(1, 3)):
            edge = across(rng, side) > -rng.uniform(0.15, 0.4) * side
            if rng.random() < 0.25:
                edge = patches(fractal(rng, valid.shape, side, 2), 0.85, 0.01) > 0.5
            if (valid & edge).mean() > 0.55:
                valid &= edge
    return valid
