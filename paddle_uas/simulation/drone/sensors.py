"""The cameras that a simulated scene is seen through: their bands, exposure and errors of calibration."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from paddle_uas.drone.io.bands import BANDS, GREEN, NIR, named
from paddle_uas.drone.methods.physical.band_map import BandMap
from paddle_uas.simulation.drone.water import column
from paddle_uas.simulation.noise import log_uniform, weighted_index

RGB = ("blue", "green", "red")
_BAND_SETS = {  # and how often each is drawn
    tuple(BANDS): 0.36,
    RGB: 0.38,
    (*RGB, "nir"): 0.1,
    ("green", "red", "rededge", "nir"): 0.13,
    ("green", "red", "nir"): 0.03,
}


@cache
def _band_map(names: tuple[str, ...], optional: tuple[str, ...]) -> BandMap:
    return BandMap.between(named(names), BANDS, optional)


@dataclass(frozen=True)
class Sensor:
    """`indices` picks its bands from the five. A `photo` is exposed at will, and clips at 1."""

    indices: list[int]
    bands: BandMap
    photo: bool

    @classmethod
    def named(cls, names: Sequence[str], optional: Sequence[str], photo: bool = False) -> "Sensor":
        return cls([BANDS.index(name) for name in names], _band_map(tuple(names), tuple(optional)), photo)

    @classmethod
    def draw(cls, rng: np.random.Generator, optional: Sequence[str], rgb_weight: float = 1) -> "Sensor":
        """Any camera that lacks only `optional` bands. `rgb_weight` makes RGB ones more or less common."""
        usable = [names for names in _BAND_SETS if {*names, *optional} == set(BANDS)]
        chances = np.cumsum([_BAND_SETS[names] * (rgb_weight if names == RGB else 1) for names in usable])
        names = usable[weighted_index(rng, chances)]
        return cls.named(names, optional, names == RGB and rng.random() < 0.85)

    @property
    def names(self) -> list[str]:
        return [BANDS[index] for index in self.indices]

    def exposure(self, rng: np.random.Generator, scene: np.ndarray) -> np.ndarray:
        """Bands x 1 x 1: the factor from the reflectance `scene` to this camera's linear values."""
        if not self.photo:
            return column(np.full(len(BANDS), log_uniform(rng, 0.6, 1.3)))
        usual = scene[:, ::8, ::8].mean((1, 2))
        # A camera deepens the scene's colour, or its white balance takes some of it out.
        balance = (usual / usual[GREEN]) ** rng.uniform(-0.4, 0.5) * np.exp(rng.normal(0, 0.08, len(BANDS)))
        return column(balance * log_uniform(rng, 0.06, 0.5) / usual[GREEN])

    def falloff(self, rng: np.random.Generator, side: int) -> np.ndarray:
        """`side` x `side`: how a single frame dims away from its middle or from the hot spot opposite the sun."""
        if rng.random() > (0.35 if self.photo else 0.12):
            return np.ones((side, side), np.float32)
        y, x = (np.linspace(-1, 1, side) - rng.normal(0, 0.35) for _ in range(2))
        return ((1 + log_uniform(rng, 0.03, 0.2) * (y[:, None] ** 2 + x**2)) ** -2).astype(np.float32)  # cos⁴

    def offset(self, rng: np.random.Generator, water: np.ndarray) -> np.ndarray:
        """Bands x 1 x 1: too much sky taken off `water` (reflectance), which can leave its NIR at or under zero."""
        if self.photo or rng.random() > 0.25:
            return column(np.zeros(len(BANDS)))
        usual = np.median(water[:, ::8, ::8], axis=(1, 2))
        amount = usual[NIR] * rng.uniform(0.5, 1.4)
        offset = np.minimum(amount * rng.random(), rng.uniform(0.3, 0.9) * usual) * rng.integers(2)
        offset[NIR] = amount
        return -column(offset)
