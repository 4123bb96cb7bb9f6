"""Reflectance spectra in the five bands: measured ones of land, and a bio-optical model of water."""

from pathlib import Path

import numpy as np

from paddle_uas.drone.io.bands import BANDS, CENTRES, GREEN
from paddle_uas.simulation.drone.water import column
from paddle_uas.simulation.noise import log_uniform
from paddle_uas.utils.tables import read_table

LAND_SPECTRA_FILE = "land_spectra.csv"
_LEAF = np.array([0.03, 0.075, 0.04, 0.2, 0.48])
_NANOMETRES = np.array(CENTRES, float)
_WATER_ABSORPTION = np.array([0.011, 0.062, 0.43, 1.1, 4.0])  # 1/m, after Pope and Fry (1997) and Kou and others (1993)
_WATER_BACKSCATTER = 0.00144 * (_NANOMETRES / 500) ** -4.32  # 1/m, Morel (1974)
_ALGAE_ABSORPTION = np.array([0.045, 0.009, 0.028, 0.002, 0])  # 1/m at 1 mg of chlorophyll-a a cubic metre, roughly


def any_land_colour(rng: np.random.Generator, growth: float | None = None, darkest: float = 0.04) -> np.ndarray:
    """Soil from grey to red, whose red is `darkest` or more, under a share `growth` of green: by default, any."""
    soil = log_uniform(rng, darkest, 0.42) * np.exp(rng.uniform(0, 1.1) * np.array([-0.75, -0.35, 0, 0.15, 0.35]))
    growth = np.clip(rng.uniform(-0.4, 1.2), 0, 1) if growth is None else growth
    return (soil * (1 - growth) + _LEAF * log_uniform(rng, 0.5, 1.4) * growth) * np.exp(rng.normal(0, 0.07, len(BANDS)))


def land_shapes(folder: Path) -> np.ndarray:
    """Spectra x bands, as logs over their green: the folder's measured spectra, or made-up ones if it has none."""
    if (path := folder / LAND_SPECTRA_FILE).is_file():
        table = read_table(path, required=BANDS)
        spectra = np.array([table.numbers(band) for band in BANDS], float).T
    else:
        rng = np.random.default_rng(0)
        spectra = np.array([any_land_colour(rng) for _ in range(500)])
    return np.log(spectra / spectra[:, GREEN, None]).astype(np.float32)


class WaterOptics:
    """One body of water with random amounts of algae and dissolved organic matter, under a random sky."""

    def __init__(self, rng: np.random.Generator) -> None:
        algae = log_uniform(rng, 0.2, 80) ** 0.7
        dissolved = log_uniform(rng, 0.02, 2.5) * np.exp(-0.016 * (_NANOMETRES - 440))
        self._absorption = column(_WATER_ABSORPTION + algae * _ALGAE_ABSORPTION + dissolved)
        self._backscatter = column(_WATER_BACKSCATTER + algae * log_uniform(rng, 0.001, 0.006))
        # Of a gram of sediment in a cubic metre.
        self._sediment_absorption = column(log_uniform(rng, 0.015, 0.08) * np.exp(-0.011 * (_NANOMETRES - 440)) + 0.002)
        self._sediment_backscatter = column(0.01 * (550 / _NANOMETRES) ** rng.uniform(0.2, 1.2))
        self._sky = column(log_uniform(rng, 0.002, 0.025) * (550 / _NANOMETRES) ** rng.uniform(0, 2.2))
        self._calibration = column(np.exp(rng.normal(0, 0.1, len(BANDS))))

    def reflectance(
        self, sediment: np.ndarray, depth: np.ndarray | None = None, bottom: np.ndarray | None = None
    ) -> np.ndarray:
        """Bands x height x width above the surface, with the sky's reflection (Lee and others, 1998 and 2002).

        `sediment` (g/m³) and `depth` (m) are height x width, and `bottom` is the bed's albedo in each band.
        """
        backscatter = self._backscatter + self._sediment_backscatter * sediment
        extinction = self._absorption + self._sediment_absorption * sediment + backscatter
        share = backscatter / extinction
        below = (0.089 + 0.125 * share) * share
        if depth is not None and bottom is not None:
            below += np.exp(-2.3 * depth * extinction) * (np.minimum(bottom, 0.7) * (1 / np.pi) - below)
        return (np.pi * 0.52 * below / (1 - 1.7 * below) + self._sky) * self._calibration
