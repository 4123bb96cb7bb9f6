"""Simulated water and glint, built on the ripples and the glint of real frames."""

from collections.abc import Sequence

import cv2
import numpy as np

from paddle_uas.drone.fields import each_band, resize
from paddle_uas.drone.io.bands import BANDS
from paddle_uas.simulation.drone.ground import Piece, Spots, share
from paddle_uas.simulation.noise import fractal, log_uniform, patches


def column(values: np.ndarray | Sequence[float]) -> np.ndarray:
    """One value a band, shaped to multiply an image."""
    return np.asarray(values, np.float32)[:, None, None]


def turn(image: np.ndarray, way: int) -> np.ndarray:
    """One of the eight flips and quarter turns."""
    image = image[..., :: 1 - 2 * (way & 1), :: 1 - (way & 2)]
    return np.ascontiguousarray(image.swapaxes(-1, -2) if way & 4 else image)


def any_water_colour(rng: np.random.Generator) -> np.ndarray:
    """From clear blue and peat-dark to algal green and muddy brown."""
    green = log_uniform(rng, 0.01, 0.13)
    red = green * log_uniform(rng, 0.25, 1.4)
    red_edge = red * log_uniform(rng, 0.55, 1.6)
    return np.maximum(
        [green * log_uniform(rng, 0.35, 1.4), green, red, red_edge, red_edge * log_uniform(rng, 0.25, 0.8)], 0.002
    )


def plumes(rng: np.random.Generator, shape: tuple[int, ...], size: float) -> np.ndarray:
    """The log change that sediment or algae make: most in red and red edge, or in green and red edge."""
    sediment, algae = np.array([0.4, 0.6, 0.95, 1.05, 0.9]), np.array([-0.1, 0.6, -0.1, 1.0, 0.6])
    spectrum = (sediment if rng.random() < 0.8 else algae) + rng.normal(0, 0.15, len(BANDS))
    field = patches(fractal(rng, shape, size), rng.uniform(0.15, 0.85), log_uniform(rng, 0.15, 3))
    return column(spectrum * rng.uniform(0.05, 0.5)) * (field - field.mean())


def misalign(rng: np.random.Generator, image: np.ndarray, pixels: float) -> np.ndarray:
    """Shifts each band on its own, as between the five lenses of one camera."""

    def shifted(band: np.ndarray) -> np.ndarray:
        matrix = np.column_stack([np.eye(2), rng.uniform(-pixels, pixels, 2)])
        return cv2.warpAffine(band, matrix, band.shape[::-1], borderMode=cv2.BORDER_REFLECT)

    return each_band(shifted, image)


def synthetic_glint(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Sparkles on waves of any size and stretch, from a few to a sheet, saturating at another level in each band."""
    stretched = shape[0], max(4, int(shape[1] / log_uniform(rng, 1, 2.5)))
    facets = fractal(rng, stretched, log_uniform(rng, 2.5, 7), 2, 0.8)
    facets = cv2.resize(facets, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC) / facets.std()
    level = rng.uniform(-0.5, 3.2) + rng.uniform(0.1, 0.5) * fractal(
        rng, shape, shape[0] * log_uniform(rng, 0.15, 1.5), 2
    )
    flash = cv2.GaussianBlur(np.maximum(facets - level, 0) ** 2, (0, 0), rng.uniform(0.5, 0.9)) * log_uniform(
        rng, 0.1, 2
    )
    ceiling = log_uniform(rng, 0.2, 1.5) * np.exp(rng.normal(0, 0.25, len(BANDS)))
    glint = np.minimum(misalign(rng, flash * column(np.exp(rng.normal(0, 0.1, len(BANDS)))), 0.8), column(ceiling))
    return glint + rng.uniform(0, 0.015) * cv2.blur(np.minimum(flash, 1), (9, 9))


def gated(excess: np.ndarray, strength: np.ndarray, threshold: float) -> np.ndarray:
    """The excess where it is strong enough to be glint and not the water's own variation."""
    return excess * np.clip(strength / threshold - 1, 0, 1)


class Waters:
    """Draws clear water and glint in windows of up to `side` pixels."""

    def __init__(self, pieces: Sequence[Piece], side: int, favour_dense: bool = False) -> None:
        """Every window with glint is as likely as the next, unless `favour_dense` asks for more of the hard ones."""
        self.ripples = Spots(pieces, side, [share(piece.rough, side) < 0.04 for piece in pieces])
        glinting = [share(piece.strength > 0.7, side) * (share(piece.water, side) > 0.99) for piece in pieces]
        self.glints = Spots(
            pieces, side, [np.sqrt(np.maximum(x, 0)) * (x > 0.002) if favour_dense else x > 0.01 for x in glinting]
        )

    def ripple(self, rng: np.random.Generator, side: int, size: int) -> tuple[np.ndarray, np.ndarray]:
        """The log texture of `side` pixels of clear water, resized to `size`, and that water's own colour."""
        if not self.ripples:
            return 0.03 * rng.standard_normal((len(BANDS), size, size), np.float32), any_water_colour(rng)
        piece, (rows, columns) = self.ripples.draw(rng, side)
        return turn(resize(piece.ripple[:, rows, columns], (size, size)), int(rng.integers(8))), piece.colour

    def sheen(self, rng: np.random.Generator, side: int, size: int) -> np.ndarray:
        """Height x width, 0 to 1: the fine, faint roughness that lies between real sparkles, and is to stay."""
        if not self.glints:
            return np.zeros((size, size), np.float32)
        piece, window = self.glints.draw(rng, side)
        strength = piece.strength[window]
        return turn(resize((strength / (1 + strength))[None], (size, size)), int(rng.integers(8)))[0]

    def glint(self, rng: np.random.Generator, side: int, size: int, threshold: float = 0.3) -> np.ndarray:
        """Real glint, or synthetic glint if the frames have none."""
        if not self.glints:
            return synthetic_glint(rng, (size, size))
        piece, (rows, columns) = self.glints.draw(rng, side)
        glint = gated(piece.excess[:, rows, columns], piece.strength[rows, columns], threshold)
        return turn(resize(glint, (size, size)), int(rng.integers(8)))
