"""Simulated land: real textures, recoloured with measured spectra, with dark things that are not cloud shadow.

Scenes here are logs of reflectance, layers x bands x side x side: the mean and the floor of cells, or just pixels.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from paddle_uas.drone.io.bands import BANDS, BLUE, GREEN, NIR, RED
from paddle_uas.simulation.drone.shadows import BLUENESS
from paddle_uas.simulation.drone.shapes import parcel, ragged, window
from paddle_uas.simulation.drone.spectra import any_land_colour
from paddle_uas.simulation.drone.textures import Texture
from paddle_uas.simulation.drone.water import column
from paddle_uas.simulation.noise import fractal, log_uniform, patches, weighted_index

_VIGOUR = np.array([-0.6, -0.25, -1.0, 0.05, 0.5])  # the log change from thin to lush growth
_DAMPNESS = np.array([1.1, 1.05, 1, 0.95, 0.9])  # wet soil is darker, but no bluer
_SAND = np.array([-0.4, 0, 0.2, 0.27, 0.33])
_MATERIALS = 4


def _unevenness(rng: np.random.Generator, side: int) -> np.ndarray:
    """A log change like a field's own: ragged patches, often drawn out along its rows. A shadow is never so rough."""
    stretch = log_uniform(rng, 1.5, 8) if rng.random() < 0.5 else 1
    field = fractal(rng, (side, int(side / stretch) + 4), side * log_uniform(rng, 0.06, 0.6) / stretch**0.5, 6, 0.8)
    field = cv2.resize(field, (side, side), interpolation=cv2.INTER_CUBIC)
    if rng.random() < 0.4:
        field = np.tanh(2 * field + rng.normal())
    return window(rng, field[None], side)[0] * log_uniform(rng, 0.03, 0.16)


def _merged(rng: np.random.Generator, scene: np.ndarray, other: np.ndarray) -> np.ndarray:
    """`scene` with a parcel of `other` that fades into it, more or less in tufts."""
    side = scene.shape[-1]
    share = parcel(rng, side, side * log_uniform(rng, 0.02, 0.2))
    tufts = fractal(rng, (side, side), log_uniform(rng, 4, 30), 4, 0.8) * log_uniform(rng, 0.1, 0.8)
    share = np.clip(share + tufts * share * (1 - share), 0, 1)
    return scene + np.log1p(share * np.expm1(other - scene))


class Lands:
    """`chances` says how often each of `textures` is drawn. `shapes` are spectra x bands, as logs over their green."""

    def __init__(self, textures: Sequence[Texture], chances: Sequence[float], shapes: np.ndarray) -> None:
        self.textures, self.shapes = textures, shapes
        self._ends = np.cumsum(chances)

    def texture(self, rng: np.random.Generator) -> Texture:
        return self.textures[weighted_index(rng, self._ends)]

    def _recolouring(self, rng: np.random.Generator, image: np.ndarray, known: np.ndarray) -> np.ndarray:
        """The log change that makes a few materials, told apart by their hue, into ones with measured spectra.

        Either each becomes a material of its own hue, which supplies the bands that are not `known`, or any other.
        """
        hue = (image[[BLUE, RED]] - image[GREEN]).reshape(2, -1)
        places = rng.integers(hue.shape[1], size=3 * _MATERIALS)
        places = places[np.argsort(hue[1, places] + rng.normal(0, 0.5) * hue[0, places])][[0, 4, 7, 11]]
        own = image.reshape(len(BANDS), -1)[:, places].T
        own = own - own[:, GREEN, None]
        if rng.random() < 0.6:
            choices = self.shapes[rng.integers(len(self.shapes), size=40)]
            nearest = np.square((choices[None] - own[:, None]) * known).sum(2).argmin(1)
            changes = (choices[nearest] - own) * ~known
        else:
            changes = self.shapes[rng.integers(len(self.shapes), size=_MATERIALS)] - own
            changes += rng.normal(0, 0.3, (_MATERIALS, 1))
        distances = np.square(hue[0] - hue[0, places, None]) + np.square(hue[1] - hue[1, places, None])
        shares = 1 / np.square(distances + np.float32(log_uniform(rng, 0.01, 0.1)))
        return (changes.T.astype(np.float32) @ (shares / shares.sum(0))).reshape(image.shape)

    def cover(self, rng: np.random.Generator, side: int, in_cells: bool) -> np.ndarray:
        """One real texture, at any brightness and contrast."""
        texture = self.texture(rng)
        scene = texture.window(rng, side, in_cells)
        change = self._recolouring(rng, scene[0], texture.bands.present)
        grey = scene[0, GREEN] - scene[0, GREEN].mean()
        contrast = log_uniform(rng, 0.65, 1.45) * np.exp(rng.normal(0, 0.06, len(BANDS)))
        contrast[NIR] *= rng.uniform(0.6, 1)  # leaves pass NIR on, which fills their shadows
        change += column(contrast - 1) * grey
        change += column(np.log(log_uniform(rng, 0.04, 0.22)) + rng.normal(0, 0.08, len(BANDS)))
        change -= scene[0, GREEN].mean()
        if in_cells:
            scene[1] += (log_uniform(rng, 0.6, 1.6) - 1) * (scene[1] - scene[0])
        scene += change
        return scene

    def sand(self, rng: np.random.Generator, offshore: np.ndarray, in_cells: bool) -> np.ndarray:
        """A beach or a mud flat: nearly smooth, with streaks along the shore. `offshore` is the distance from that."""
        side = len(offshore)
        scene = self.cover(rng, side, in_cells)
        scene -= scene[0].mean((1, 2), keepdims=True)
        scene *= log_uniform(rng, 0.04, 0.4)
        profile = fractal(rng, (2, 4 * side), side * log_uniform(rng, 0.1, 0.8), 6, 0.7)[0]
        streaks = profile[np.clip(offshore + 2 * side, 0, 4 * side - 1).astype(np.intp)] * log_uniform(rng, 0.02, 0.14)
        colour = np.log(log_uniform(rng, 0.07, 0.45)) + rng.uniform(0, 1.4) * _SAND + rng.normal(0, 0.06, len(BANDS))
        return scene + (column(colour) + column(rng.normal(1, 0.15, len(BANDS))) * streaks)

    def _worn(self, rng: np.random.Generator, side: int, in_cells: bool) -> np.ndarray:
        """Growth that thins out to bare earth, as beside a track. It darkens as softly as shade does, but greener."""
        grass = self.cover(rng, side, in_cells)
        earth = self.cover(rng, side, in_cells) if rng.random() < 0.6 else grass.copy()
        for scene, growth in (grass, rng.uniform(0.75, 1)), (earth, 0):
            scene -= scene[0].mean((1, 2), keepdims=True)
            scene *= log_uniform(rng, 0.35, 1)
            scene += column(np.log(any_land_colour(rng, growth, darkest=0.13)))
        grass -= rng.uniform(0, 0.5)
        return _merged(rng, *((grass, earth) if rng.random() < 0.5 else (earth, grass)))

    def __call__(self, rng: np.random.Generator, side: int, in_cells: bool) -> np.ndarray:
        worn = rng.random() < 0.12
        scene = self._worn(rng, side, in_cells) if worn else self.cover(rng, side, in_cells)
        for _ in range(rng.choice([0, 1, 2], p=[0.75, 0.25, 0] if worn else [0.52, 0.36, 0.12])):
            other = self.cover(rng, side, in_cells)
            scene = _merged(rng, scene, other) if rng.random() < 0.2 else scene + parcel(rng, side) * (other - scene)
        if rng.random() < 0.15:  # the shadows of trees and buildings are as deep and as blue as a cloud's, but sharp
            cast = ragged(rng, side, side * log_uniform(rng, 0.08, 0.5), rng.uniform(0.04, 0.3))
            scene -= column(rng.uniform(0.8, 2.2) - rng.uniform(0.5, 2.2) * BLUENESS) * cast
        if rng.random() < 0.25:
            spectrum = rng.normal(0, 1) + rng.normal(0, 0.6) * _VIGOUR + rng.normal(0, 0.15, len(BANDS))
            scene += column(spectrum) * _unevenness(rng, side)
        if rng.random() < 0.35:
            spectrum = _VIGOUR * rng.uniform(0, 0.6) if rng.random() < 0.5 else _DAMPNESS * rng.uniform(0, 0.3)
            field = fractal(rng, (side, side), side * log_uniform(rng, 0.15, 1), 5, 0.6)
            scene += column(spectrum) * (patches(field, rng.uniform(0.2, 0.8), log_uniform(rng, 0.5, 4)) - 0.5)
        return np.minimum(scene, 0.2, out=scene)


def damp_shore(rng: np.random.Generator, offshore: np.ndarray, width: float) -> np.ndarray:
    """The log darkening of a shore towards the water. It is as soft and deep as a shadow, but hugs the shore."""
    reach = width * np.exp(rng.uniform(0, 0.25) * fractal(rng, offshore.shape, len(offshore) * rng.uniform(0.05, 0.4)))
    spectrum = rng.uniform(0.2, 1.0) * np.exp(rng.normal(0, 0.3) * BLUENESS + rng.normal(0, 0.06, len(BANDS)))
    return column(spectrum) * np.clip((1 + offshore / reach) * rng.uniform(1, 3), 0, 1)
