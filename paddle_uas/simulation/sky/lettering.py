"""Captions on frames, and the cards that a camera shows in place of a frame."""

import string

import cv2
import numpy as np

from paddle_uas.simulation.noise import log_uniform
from paddle_uas.simulation.sky.colour import to_bytes

_ALPHABETS = (string.ascii_uppercase + "    ", string.ascii_lowercase + "    ", string.digits + ":-/. ")


def _colour(rng: np.random.Generator) -> list[int]:
    """Black or white, grey, a pure colour, or any."""
    kinds = (
        [255 * rng.integers(2)] * 3,
        [rng.integers(256)] * 3,
        255 * rng.integers(2, size=3),
        rng.integers(256, size=3),
    )
    return [int(level) for level in kinds[rng.integers(4)]]


def _write(
    rng: np.random.Generator, picture: np.ndarray, place: np.ndarray, height: float, lines: int, boxed: bool
) -> np.ndarray:
    """Writes lines of `height` pixels, at `place` from (0, 0) for top left to (1, 1). Returns where they hide it."""
    side, font = picture.shape[0], int(rng.choice([0, 1, 2, 3, 4]))
    thickness = max(1, round(height * rng.uniform(0.04, 0.2)))
    scale = cv2.getFontScaleFromHeight(font, round(height), thickness)
    alphabet = list(_ALPHABETS[rng.integers(3)])
    longest = max(4, min(28, round(side / height)))
    texts = ["".join(rng.choice(alphabet, rng.integers(3, longest + 1))) for _ in range(lines)]
    width, pitch = max(cv2.getTextSize(text, font, scale, thickness)[0][0] for text in texts), round(1.5 * height)
    left, top = np.rint(place * np.maximum(side - np.array([width, pitch * lines]), 0)).astype(int).tolist()
    hidden = np.zeros((side, side), np.uint8)
    if boxed:
        columns = slice(None) if rng.random() < 0.5 else slice(left, left + width)
        picture[top : top + pitch * lines, columns] = _colour(rng)
        hidden[top : top + pitch * lines, columns] = 255
    behind, ink = picture[min(top + pitch // 2, side - 1), min(left + width // 2, side - 1)].mean(), _colour(rng)
    if abs(np.mean(ink) - behind) < 50:
        ink = [0 if behind > 127 else 255] * 3
    for line, text in enumerate(texts):
        origin = left, top + pitch * line + round(1.2 * height)
        cv2.putText(picture, text, origin, font, scale, ink, thickness, cv2.LINE_AA)
        cv2.putText(hidden, text, origin, font, scale, 255, thickness + 3)
    return hidden


def add_caption(rng: np.random.Generator, picture: np.ndarray) -> np.ndarray:
    """Writes at the edge of a square picture, and returns a uint8 mask of what it hides."""
    place = np.array([rng.choice([0.01, 0.01, 0.5, 0.99]), rng.choice([0.005, 0.995])])
    height = picture.shape[0] * log_uniform(rng, 0.018, 0.055)
    return _write(rng, picture, place, height, int(rng.choice([1, 1, 2, 4, 6])), boxed=rng.random() < 0.3)


def text_card(rng: np.random.Generator, side: int) -> np.ndarray:
    """A plain, shaded or striped background with words on it, as (side, side, 3) bytes."""
    kind = rng.random()
    if kind < 0.1:
        bars = np.array([[_colour(rng) for _ in range(rng.integers(4, 9))]], np.uint8)
        card = cv2.resize(bars, (side, side), interpolation=cv2.INTER_NEAREST)
    else:
        sky_like = rng.uniform(60, 240) * rng.uniform(0.45, 1.1) ** np.array([1, 0.5, 0])
        ends = np.array(sky_like if kind > 0.6 else _colour(rng)) + rng.normal(0, 25, (2, 1, 1)) * (kind < 0.25)
        card = to_bytes(cv2.resize(ends.astype(np.float32), (side, side)))
    for _ in range(rng.integers(3) * (rng.random() < 0.3)):
        first, second = rng.integers(side, size=(2, 2)).tolist()
        cv2.rectangle(card, first, second, _colour(rng), int(rng.choice([-1, 2, 5])))
    for _ in range(rng.integers(1, 3)):
        place = np.clip(rng.normal(0.5, 0.22, 2), 0, 1)
        _write(rng, card, place, side * log_uniform(rng, 0.009, 0.13), int(rng.integers(1, 4)), rng.random() < 0.15)
    return card
