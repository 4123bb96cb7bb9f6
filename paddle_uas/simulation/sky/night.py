"""Skies after sunset: twilight, moonlight, a town's glow and the dark, with their stars.

Pictures are (height, width, 3) float32 RGB, gamma-encoded, from 0 to about 255.
"""

from typing import NamedTuple

import cv2
import numpy as np

from paddle_uas.simulation.noise import fractal, log_uniform, patches
from paddle_uas.simulation.sky.colour import random_tint, three, tinted
from paddle_uas.simulation.sky.daylight import Sun, cloudiness, dome, glare
from paddle_uas.sky.io.labels import FULL, UNLABELLED

_SODIUM, _BLUE = np.array([1.25, 1.0, 0.7]), np.array([0.65, 0.95, 1.4])


class NightSky(NamedTuple):
    """`transmission` is the share of starlight that gets through, and `stars` how many show in a clear frame."""

    picture: np.ndarray
    label: np.ndarray
    transmission: np.ndarray
    stars: int


def _glow(rng: np.random.Generator, x: np.ndarray, y: np.ndarray, width: float) -> np.ndarray:
    """0 to 1: light from beyond one place on the horizon."""
    bearing = rng.uniform(0, 2 * np.pi)
    return np.exp(cv2.magnitude(x - float(1.1 * np.cos(bearing)), y - float(1.1 * np.sin(bearing))) * (-1 / width))


def _milky_way(rng: np.random.Generator, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    bearing, side = rng.uniform(0, np.pi), x.shape[0]
    across = float(np.cos(bearing)) * x + float(np.sin(bearing)) * y + rng.normal(0, 0.3) * (1 - 0.6 * (x * x + y * y))
    mottle = np.maximum(1 + 0.4 * fractal(rng, x.shape, side / 8, 4, 0.7), 0)
    return np.exp(-((across / rng.uniform(0.08, 0.2)) ** 2)) * mottle


def _opacity(rng: np.random.Generator, thickness: np.ndarray) -> np.ndarray:
    cover = 1.8 * rng.random() - 0.38
    if 0 < cover < 1:
        return patches(thickness, cover, log_uniform(rng, 0.4, 1.5))
    return np.full(thickness.shape, cover > 0, np.float32)


def night_sky(rng: np.random.Generator, photo: np.ndarray, label: np.ndarray, x: np.ndarray, y: np.ndarray) -> NightSky:
    """The cloud shapes of a daytime photo, in any amount, under one kind of night."""
    shape, side, moon = label.shape, label.shape[0], Sun.anywhere(rng)
    radius = np.minimum(cv2.magnitude(x, y), 1)
    light = rng.choice(["twilight", "moon", "town", "dark"], p=[0.28, 0.3, 0.22, 0.2])
    thickness = cloudiness(rng, photo, label) + rng.uniform(0.1, 0.6) * fractal(rng, shape, side * 0.5, 2)
    if light != "twilight":  # clouds drift during a long exposure
        thickness = cv2.blur(thickness, tuple(rng.integers(1, 7, 2).tolist()))
    opacity = _opacity(rng, thickness)
    relief = log_uniform(rng, 0.01, 0.15) * (fractal(rng, shape, side * log_uniform(rng, 0.1, 0.5), 4) + thickness)

    low, near_moon = radius ** rng.uniform(2, 6), np.exp(cv2.magnitude(x - moon.x, y - moon.y) * -rng.uniform(1.5, 4))
    if light == "twilight":  # a clear sky is brightest at the horizon, and an overcast one overhead
        air = 1 + rng.uniform(0.4, 1.2) * low
        sunset = log_uniform(rng, 0.8, 4) * _glow(rng, x, y, rng.uniform(0.2, 0.5))
        clear = tinted(air, _BLUE ** rng.uniform(0.5, 1.5)) + tinted(sunset, _SODIUM ** rng.uniform(0, 1.5))
        lit = log_uniform(rng, 0.6, 1.6) * (1 - rng.uniform(0.1, 0.4) * radius**2 + rng.uniform(0, 0.2) * sunset)
        tint, stars = _BLUE ** rng.uniform(-0.5, 1.4), log_uniform(rng, 0.5, 40)
    elif light == "moon":
        clear = tinted(1 + rng.uniform(0, 0.6) * low + rng.uniform(0.2, 1) * near_moon, _BLUE ** rng.uniform(0, 1))
        lit = log_uniform(rng, 1.0, 1.9) * (1 + rng.uniform(0, 1.5) * near_moon)
        tint, stars = _SODIUM ** rng.uniform(-0.2, 0.5), log_uniform(rng, 30, 600)
    else:
        air = 1 + rng.uniform(0, 0.8) * low + sum(rng.uniform(0, 1.5) * _glow(rng, x, y, 0.25) for _ in range(2))
        galaxy = rng.uniform(0, 0.5) * _milky_way(rng, x, y) if light == "dark" else 0
        clear = tinted(air + galaxy, random_tint(rng, 0.1))
        lit = air * (log_uniform(rng, 1.2, 2.4) if light == "town" else log_uniform(rng, 0.6, 1.2))
        tint = _SODIUM ** rng.uniform(0, 1.3 if light == "town" else 0.3)
        stars = log_uniform(rng, 50, 700) if light == "town" else log_uniform(rng, 300, 3000)

    picture = clear + three(opacity) * (tinted(lit * np.exp(relief), tint) - clear)
    if light == "moon":
        veil = 1 - rng.uniform(0.4, 1) * float(opacity.mean())
        picture += tinted(cv2.cvtColor(glare(rng, x, y, moon), cv2.COLOR_RGB2GRAY), veil * random_tint(rng, 0.05))
    picture *= dome(rng, radius) * tinted(1 - rng.uniform(0, 0.55) * radius**2, random_tint(rng, 0.08))
    picture *= log_uniform(rng, 25 if rng.random() < 0.3 else 60, 140) / float(np.median(picture[::4, ::4, 1]))
    cloudy = np.rint(FULL * np.clip((opacity - 0.25) * 4, 0, 1)).astype(np.uint8)
    cloudy[(near_moon > 0.75) & (picture[..., 1] > 255)] = UNLABELLED
    return NightSky(picture, cloudy, (1 - opacity) ** 2 * (1 - 0.7 * radius**4), round(stars))


def add_stars(rng: np.random.Generator, picture: np.ndarray, sky: NightSky, faintest: float) -> np.ndarray:
    """`picture` is `sky` as bytes at any size. The `faintest` star stands that many levels above it."""
    side = picture.shape[0]
    rows, columns = rng.integers(side, size=(2, sky.stars))
    seen = sky.transmission[rows * len(sky.transmission) // side, columns * len(sky.transmission) // side]
    blur = rng.uniform(0.35, 0.95)  # pixels
    field = np.zeros((side, side), np.float32)
    peaks = faintest * np.minimum(1 + rng.pareto(rng.uniform(1.2, 2), sky.stars), 60)
    field[rows, columns] = peaks * seen * max(1, 2 * np.pi * blur**2)
    return cv2.add(
        picture, cv2.cvtColor(cv2.convertScaleAbs(cv2.GaussianBlur(field, (5, 5), blur)), cv2.COLOR_GRAY2RGB)
    )
