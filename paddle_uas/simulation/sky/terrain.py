"""Views of the ground alone, with the contrast that sunlight, shadows and roads give them."""

from collections.abc import Sequence

import cv2
import numpy as np

from paddle_uas.simulation.noise import fractal, log_uniform
from paddle_uas.simulation.sky.colour import random_tint, three, to_bytes
from paddle_uas.simulation.sky.obstructions import ground_texture

_ROAD_COLOURS = np.array([[1.0, 1.0, 1.03], [1.12, 1.0, 0.85]])  # asphalt and earth


def _surface(rng: np.random.Generator, photos: Sequence[np.ndarray], side: int) -> np.ndarray:
    """float32 RGB with a mean of about 1."""
    if rng.random() < 0.5 and len(photos):
        piece = cv2.resize(np.rot90(photos[rng.integers(len(photos))], rng.integers(4)), (side, side))
    else:
        piece = ground_texture(rng, photos, (side, side))
    surface = piece.astype(np.float32) / (piece[::4, ::4].mean() + 1)
    grey = cv2.cvtColor(surface, cv2.COLOR_RGB2GRAY) + 0.02
    contrast = np.clip(log_uniform(rng, 0.12, 0.7) / (np.log(grey[::4, ::4]).std() + 0.01), 0.7, 3.5)
    saturation = log_uniform(rng, 0.25, 1.6)
    surface = cv2.addWeighted(surface, saturation, three(grey), 1 - saturation, 0) * three(grey ** float(contrast - 1))
    return np.maximum(surface, 0) / (surface[::4, ::4].mean() + 0.01)


def _road(rng: np.random.Generator, view: np.ndarray) -> None:
    side = len(view)
    start, bend, end = side * rng.uniform(-0.3, 1.3, (3, 2))
    along = np.linspace(-0.3, 1.3, 24)[:, None]
    course = (1 - along) ** 2 * start + 2 * along * (1 - along) * bend + along**2 * end
    width, road = round(side * log_uniform(rng, 0.02, 0.5)), np.zeros((side, side), np.float32)
    cv2.polylines(road, [course.astype(np.int32)], False, 1, width)
    wear = 1 + log_uniform(rng, 0.02, 0.12) * fractal(rng, road.shape, log_uniform(rng, 6, 40), 4, 0.9)
    for _ in range(rng.integers(8)):  # ruts
        rut = course + rng.normal(0, 0.25 * width, 2)
        cv2.polylines(wear, [rut.astype(np.int32)], False, rng.uniform(0.8, 1.2), int(rng.integers(1, 4)))
    colour = _ROAD_COLOURS[rng.integers(2)] * random_tint(rng, 0.03) * log_uniform(rng, 0.9, 2.4)
    road = cv2.blur(road, (int(rng.integers(1, 10)),) * 2)
    view += three(road * rng.uniform(0.75, 1)) * (three(wear) * colour.astype(np.float32) - view)


def terrain(rng: np.random.Generator, photos: Sequence[np.ndarray], side: int) -> np.ndarray:
    """(side, side, 3) bytes: one or two of the ground `photos`, with roads and small things on them."""
    view = _surface(rng, photos, side)
    if rng.random() < 0.5:
        field = fractal(rng, (side, side), side * rng.uniform(0.3, 0.9), 6, rng.uniform(0.4, 0.7)) > 0.3
        view = cv2.copyTo(_surface(rng, photos, side) * log_uniform(rng, 0.3, 1.8), field.view(np.uint8), view)
    for _ in range(rng.choice([0, 0, 1, 1, 2])):
        _road(rng, view)
    for _ in range(rng.integers(8) * (rng.random() < 0.5)):
        box = tuple((side * rng.random(2)).tolist()), tuple(rng.uniform(3, 25, 2).tolist()), rng.uniform(0, 180)
        cv2.fillPoly(view, [cv2.boxPoints(box).astype(np.int32)], (random_tint(rng, 0.1) * log_uniform(rng, 0.3, 4)))
    if rng.random() < 0.5:  # cloud shadow and a lens's shading, which are as soft as any sky
        view *= three(np.exp(rng.uniform(0.05, 0.3) * fractal(rng, (side, side), side * rng.uniform(0.4, 1), 2)))
    return to_bytes(view * log_uniform(rng, 30, 150))
