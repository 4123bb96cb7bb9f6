"""What the default corrector's graphs take and give. Training and prediction both build their inputs here.

Inputs in cells have a constant channel for each of the model's `optional_bands`: 1 where the raster lacks that band.
A graph with fewer input channels than are built here takes the first ones.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from paddle_uas.drone.io.bands import BANDS, CENTRES, GREEN, NIR
from paddle_uas.drone.methods.physical import materials, retinex
from paddle_uas.drone.methods.physical.band_map import BandMap, mix
from paddle_uas.drone.tiling.overview import DARKEST
from paddle_uas.runtime import Graph

# The light graph works on overview cells. It gives the natural log of the light lost, as a grey ATTENUATION less
# SKYLIGHT_SLOPE x `blueness`, and the probabilities that a cell is in cloud shadow, is water, and, if it is water,
# is calm: free of glint and of floating things.
ATTENUATION, SKYLIGHT_SLOPE, SHADED, WATER, CALM = range(5)
# A further channel may follow: the share of the sun that is hidden, from none at this value to all at 1 less this.
UMBRA_MARGIN = 0.07

# The water graph works on the cells once their shade is lifted. For each band it gives the log of the glint-free
# water over a first guess at it. That water is RIPPLE darker than its mean, in logs, as the floor of calm water is.
RIPPLE = 0.055
FLOOR_GAIN = 5  # its first inputs are the arcsinh of this many times the log of the floor over the guess

# The glint graph works on pixels. For each band it gives the log of glint-free over expected reflectance, and then
# the probability of glint. Of a pixel that is further than WEAK from its result, in logs, nothing is left.
GLINT, WEAK = len(BANDS), 0.25
_GLINT_CHANNELS = len(BANDS) + 6

SIZE_STEP = 32  # the graphs take any height and width that are multiples of this
NOISE_FLOOR = 0.004  # reflectance: under this, a sensor's noise and a calibration's offset outweigh the signal


def input_channels(graph: str, optional_bands: Sequence[str]) -> int:
    cells = {"light": 2 * len(BANDS) + 1 + retinex.CHANNELS + materials.CHANNELS, "water": 2 * len(BANDS) + 4}
    return cells[graph] + len(optional_bands) if graph in cells else _GLINT_CHANNELS


def blueness(wavelengths: Sequence[float] | np.ndarray) -> np.ndarray:
    """Shade is lit by the sky, whose share of daylight falls roughly as a power of the wavelength (nm).

    This is that law's logarithm for an exponent of 1, with a mean of 0 over the five bands.
    """
    return (np.log(CENTRES).mean() - np.log(wavelengths)).astype(np.float32)


def log(image: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(image, np.float32(DARKEST)))


def dark_offset(cells: np.ndarray, valid: np.ndarray, darkest: float = NOISE_FLOOR) -> np.ndarray:
    """Bands x 1 x 1: what brings each band's darkest hundredth of `cells` (bands x rows x columns) up to `darkest`.

    Calibrated clear water often has a NIR at or below zero, where a logarithm means nothing.
    """
    step = 1 + int(valid.size**0.5) // 48
    sample = cells[:, ::step, ::step][:, valid[::step, ::step]] if valid[::step, ::step].any() else cells[:, valid]
    if not sample.size:
        return np.zeros((len(cells), 1, 1), np.float32)
    rank = sample.shape[1] // 100
    return np.maximum(np.float32(darkest) - np.partition(sample, rank, axis=1)[:, rank, None, None], 0)


def _stacked(layers: Sequence[np.ndarray], bands: BandMap, last: Sequence[np.ndarray] = ()) -> np.ndarray:
    flags = np.broadcast_to(bands.missing[:, None, None], (len(bands.missing), *layers[0].shape[1:]))
    return np.concatenate([*layers, flags, *last], dtype=np.float32)


def light_input(mean: np.ndarray, floor: np.ndarray, valid: np.ndarray, bands: BandMap) -> np.ndarray:
    """Channels x cells, from an overview's linear `mean` and `floor` in the raster's own bands."""
    offset = dark_offset(floor, valid)
    mean, floor = (mix(bands.to_model, log(cells + offset)) for cells in (mean, floor))
    estimates = [3 * retinex.illumination(mean, floor, valid), materials.illumination(mean, floor, valid)]
    features = _stacked([floor + 3, mean - floor, valid[None]], bands, estimates)
    if not valid.all():
        features *= valid
    return features


def water_input(
    floor: np.ndarray, mean: np.ndarray, guess: np.ndarray, trust: np.ndarray, wet: np.ndarray, bands: BandMap
) -> np.ndarray:
    """Channels x cells. The first three are logs in full daylight, in the raster's own bands.

    A floor near the guess matters to a hundredth, and a far one does not.
    """
    floor, mean, guess = (mix(bands.to_model, cells) for cells in (floor, mean, guess))
    departure = np.arcsinh(FLOOR_GAIN * (floor - guess))
    layers = [departure, mean - guess, 0.5 * guess[[GREEN, NIR]] + 2, trust[None], wet[None]]
    features = _stacked(layers, bands)
    features *= wet
    return features


def glint_input(
    image: np.ndarray, valid: np.ndarray, log_expected: np.ndarray, water: np.ndarray, bands: BandMap
) -> np.ndarray:
    """Channels x pixels. The first five are the log contrast of `image` with the water that is expected there.

    `image` is in full daylight with its dark offset added, and `log_expected` is the smooth colour of the calm water
    round about, both in the raster's own bands. `water` is each pixel's probability of water.
    """
    features = np.empty((_GLINT_CHANNELS, *valid.shape), np.float32)
    contrast = np.maximum(image, np.float32(DARKEST), out=features[: len(BANDS)] if len(image) == len(BANDS) else None)
    np.log(contrast, out=contrast)
    contrast -= log_expected
    if not valid.all():
        contrast *= valid
    features[: len(BANDS)] = mix(bands.to_model, contrast)
    blue, green, red, _, nir = (log_expected[bands.nearest(band)] for band in range(len(BANDS)))
    green_level, nir_level, extent, blue_tint, red_tint, no_nir = features[len(BANDS) :]
    cv2.addWeighted(green, 0.5, green, 0, 2, dst=green_level)
    cv2.addWeighted(nir, 0.5, nir, 0, 2, dst=nir_level)
    np.subtract(blue, green, out=blue_tint)  # with these, the contrasts give a bright pixel's own hue: glint is white
    np.subtract(red, green, out=red_tint)
    extent[:], no_nir[:] = water, not bands.present[NIR]
    return features


def read_cells(graph: Graph, cells: np.ndarray) -> np.ndarray:
    """A graph's channels for each cell, averaged over the four mirror images of the scene.

    So a flipped scene gives the flipped answer, and the graph's chance errors partly cancel.
    """
    channels, height, width = cells.shape
    batch = np.zeros((1, channels, height + -height % SIZE_STEP, width + -width % SIZE_STEP), np.float32)  # as nodata

    def answer(down: int, across: int) -> np.ndarray:
        batch[0, :, :height, :width] = cells[:, ::down, ::across]
        return graph(batch)[0, :, :height, :width][:, ::down, ::across]

    total = answer(1, 1) / 4
    for mirror in (-1, -1), (1, -1), (-1, 1):
        total += answer(*mirror) / 4
    return total
