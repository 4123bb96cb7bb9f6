"""The sun and the sky in waves that are many pixels long, as a low flight or a long lens sees them.

A facet mirrors the sun where its slope is the one that the sun and the camera call for (Cox and Munk, 1954).
"""

from typing import NamedTuple

import cv2
import numpy as np

from paddle_uas.simulation.noise import fractal, log_uniform


class Mirrored(NamedTuple):
    """Side x side each. `sun` is 1 at the heart of a flash. `sky`, about 0 to 1, is soft, and is no glint."""

    sun: np.ndarray
    sky: np.ndarray


def _slopes(rng: np.random.Generator, side: int, wavelength: float) -> list[np.ndarray]:
    """Along the sun's bearing and across it, each of about unit variance, with crests at any angle."""
    stretch, wide = log_uniform(rng, 1, 2.6), side * 3 // 2
    turn = cv2.getRotationMatrix2D((wide / 2, wide / 2), rng.uniform(0, 180), 1)
    turn[:, 2] -= (wide - side) / 2
    turn[:, 0] *= stretch
    shape, roughness = (wide, int(wide / stretch) + 1), rng.uniform(0.35, 0.8)
    fields = (fractal(rng, shape, wavelength, 3, roughness) for _ in range(2))
    return [cv2.warpAffine(field, turn, (side, side), borderMode=cv2.BORDER_REFLECT) for field in fields]


def mirrored(rng: np.random.Generator, side: int, wavelength: float) -> Mirrored:
    """Flashes from a few to half of the surface, in groups that follow the swell. `wavelength` is in pixels."""
    along, aside = _slopes(rng, side, wavelength)
    swell = fractal(rng, (side, side), wavelength * rng.uniform(3, 9), 2)
    along += swell * rng.uniform(0.2, 1.1) - rng.uniform(0.3, 3.2)
    miss = np.square(np.minimum(along, 0)) + np.square(aside * rng.uniform(0.1, 0.6))
    miss += np.square(np.maximum(along - rng.uniform(0.3, 3), 0))
    sun = np.exp(np.maximum(miss * (-1 / log_uniform(rng, 0.02, 0.22)), -20))
    return Mirrored(cv2.GaussianBlur(sun, (5, 5), rng.uniform(0.45, 1)), np.exp(miss * (-1 / rng.uniform(1, 4))))
