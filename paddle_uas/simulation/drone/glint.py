"""Glint beyond what the real frames show: longer exposures, lower flights, and breaking crests."""

import cv2
import numpy as np

from paddle_uas.drone.io.bands import BANDS, GREEN
from paddle_uas.simulation.drone.water import column, misalign
from paddle_uas.simulation.noise import fractal, log_uniform


def whitecaps(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """A breaking crest: a ragged, mottled streak, nearly as bright in every band. It goes with the glint."""
    y, x = (np.arange(size, dtype=np.float32) - size * rng.uniform(0.1, 0.9) for size in shape)
    angle, length = rng.uniform(0, np.pi), log_uniform(rng, 5, 50)
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    width = min(log_uniform(rng, 3.5, 12), length / 1.2)
    aside = cos * y[:, None] - sin * x + rng.uniform(0, 0.6) * width * fractal(rng, shape, length / 2, 2)
    reach = cv2.magnitude((cos * x + sin * y[:, None]) / length, aside / width)
    foam = np.clip((1 - reach + rng.uniform(0.15, 0.4) * fractal(rng, shape, 1.5 * width, 4, 0.8)) * 1.5, 0, 1)
    foam = foam ** rng.uniform(1, 2) * np.exp(rng.uniform(0.1, 0.3) * fractal(rng, shape, 3, 1))
    return misalign(rng, foam * column(log_uniform(rng, 0.06, 0.6) * np.exp(rng.normal(0, 0.1, len(BANDS)))), 0.6)


def burnt_out(rng: np.random.Generator, glint: np.ndarray) -> np.ndarray:
    """The same glint at a longer exposure: where it is dense it merges into one flat, saturated sheet."""
    ceiling = log_uniform(rng, 0.2, 0.7) * np.array([0.6, 1, 1.1, 1.05, 0.8]) * np.exp(rng.normal(0, 0.12, len(BANDS)))
    glint = glint * log_uniform(rng, 1, 3)
    density = cv2.blur(np.minimum(glint[GREEN] / float(ceiling[GREEN]), 1), (15, 15))
    sheet = np.clip((density - rng.uniform(0.35, 0.7)) / 0.3, 0, 1) ** 2
    return np.minimum(glint + sheet * column(ceiling), column(ceiling))
