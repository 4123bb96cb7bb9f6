"""Simulated cloud shadows: soft clouds and the straight seams of flight lines, bluer in the shade."""

import numpy as np

from paddle_uas.drone.fields import blur
from paddle_uas.drone.io.bands import CENTRES, GREEN
from paddle_uas.drone.methods.physical.features import blueness
from paddle_uas.simulation.noise import fractal, log_uniform, patches

BLUENESS = blueness(CENTRES)


def cloud(
    rng: np.random.Generator, shape: tuple[int, ...], size: float, cover: float, sharpest: float = 0.25
) -> np.ndarray:
    """0 in the sun to 1 in full shade, in patches about `size` pixels wide."""
    return patches(fractal(rng, shape, size, 4, rng.uniform(0.25, 0.5)), cover, log_uniform(rng, sharpest, 1.3))


def seam(rng: np.random.Generator, shape: tuple[int, ...], width: float, edge: float) -> np.ndarray:
    """A straight strip `width` pixels wide, whose sides fade over `edge` pixels."""
    angle = rng.uniform(0, np.pi)
    y, x = (np.arange(size, dtype=np.float32) - size * rng.uniform(0.15, 0.85) for size in shape[:2])
    across = y[:, None] * float(np.sin(angle)) + x * float(np.cos(angle))
    return np.clip((width / 2 - np.abs(across)) / edge + 0.5, 0, 1)


def light_under(rng: np.random.Generator, shade: np.ndarray) -> np.ndarray:
    """The share of full daylight in each band, for a random depth and colour of shade."""
    skylight = rng.uniform(0.22, 0.62) * np.exp(rng.uniform(0.1, 1.2) * BLUENESS + rng.normal(0, 0.012, len(CENTRES)))
    return 1 - shade * (1 - np.minimum(skylight, 0.95)).astype(np.float32)[:, None, None]


def patch_shade(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """A cloud's edge or a seam that covers about a fifth to two thirds of a patch."""
    side = min(shape)
    if rng.random() < 0.6:
        return cloud(rng, shape, side * rng.uniform(0.7, 2), rng.uniform(0.2, 0.65))
    return seam(rng, shape, side * rng.uniform(0.25, 0.65), side * rng.uniform(0.03, 0.25))


def scene_shade(rng: np.random.Generator, side: int) -> np.ndarray:
    """Clouds, seams, both or neither, over a scene of `side` x `side` overview cells."""
    shade, kind = np.zeros((side, side), np.float32), rng.random()
    if kind < 0.53:
        shade = cloud(rng, shade.shape, side * log_uniform(rng, 0.25, 1.15), rng.uniform(0.08, 0.55), 0.35)
    if 0.47 < kind < 0.78:
        width = side * log_uniform(rng, 0.11, 0.45)
        shade = np.maximum(shade, seam(rng, shade.shape, width, min(log_uniform(rng, 2, 14), width / 2.5)))
    if rng.random() < 0.1:  # cloud of uneven thickness
        shade *= np.clip(0.85 + 0.12 * fractal(rng, shade.shape, side / 2, 2), 0.4, 1)
    return shade


def diffuse_look(rng: np.random.Generator, cells: np.ndarray, shade: np.ndarray) -> np.ndarray:
    """The factor on `cells` (means on floors) by which real shade differs from a mere dimming.

    Under cloud the small shadows of things vanish, and a camera's tone curve treats dark and bright ground unequally.
    """
    green = np.log(cells[GREEN])
    mean = rng.normal(-0.03, 0.07) * (green - green.mean()) - rng.uniform(0, 0.3) * (green - blur(green, 2))
    floor = mean + rng.uniform(0, 0.4) * (green - np.log(cells[len(CENTRES) + GREEN]))
    return np.repeat(np.exp(np.stack([mean, floor]) * shade), len(CENTRES), 0)
