"""How well written rasters line up, measured from their pixels by code that shares nothing with what placed them."""

from collections.abc import Sequence
from itertools import combinations, product
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from rasterio.coords import disjoint_bounds

from paddle_uas.drone.fields import blur
from paddle_uas.drone.io.bands import require_bands
from paddle_uas.drone.io.file_raster import FileRaster

_WINDOW, _ROWS, _COLUMNS = 128, 3, 4  # pixels a side, and how many windows
_LEAST_CORRELATION = 0.3
_FEATURES, _LEAST_MATCHES = 1500, 20


def _edges(band: np.ndarray) -> np.ndarray:
    smooth = blur(np.log(np.maximum(band, 1e-3)), 1)
    return cv2.magnitude(cv2.Sobel(smooth, cv2.CV_32F, 1, 0), cv2.Sobel(smooth, cv2.CV_32F, 0, 1))


def band_offsets(image: np.ndarray, reference: int) -> list[float]:
    """Pixels between each other band of `image` (bands x height x width) and the `reference`, in windows with edges."""
    from skimage.registration import phase_cross_correlation

    edges, offsets = np.stack([_edges(band) for band in image]), []
    taper = cv2.createHanningWindow((_WINDOW, _WINDOW), cv2.CV_32F)
    tops, lefts = (
        np.linspace(0, size - _WINDOW, count + 2).astype(int)[1:-1]
        for size, count in zip(image.shape[1:], (_ROWS, _COLUMNS), strict=True)
    )
    for top, left in product(tops, lefts) if min(image.shape[1:]) >= _WINDOW else ():
        windows = edges[:, top : top + _WINDOW, left : left + _WINDOW]
        windows = (windows - windows.mean((1, 2), keepdims=True)) * taper
        for window in np.delete(windows, reference, 0):
            if window.any() and windows[reference].any():
                shift, error, _ = phase_cross_correlation(
                    windows[reference], window, upsample_factor=50, normalization=None
                )
                if 1 - error**2 >= _LEAST_CORRELATION**2:
                    offsets.append(float(np.hypot(*shift)))
    return offsets


class _Landmarks(NamedTuple):
    """`pixels` and `places` (in the CRS) are n x 2."""

    bounds: Any
    pixels: np.ndarray
    places: np.ndarray
    descriptors: np.ndarray


def _landmarks(band: np.ndarray, valid: np.ndarray, transform: Any) -> _Landmarks | None:
    grey = cv2.convertScaleAbs(np.sqrt(np.maximum(band, 0) / max(np.quantile(band, 0.99), 1e-6)), alpha=255)
    points, descriptors = cv2.SIFT_create(_FEATURES).detectAndCompute(grey, valid.view(np.uint8))
    if len(points) < _LEAST_MATCHES:
        return None
    pixels = cv2.KeyPoint_convert(points)
    places = np.column_stack(transform @ (pixels.T.astype(float) + 0.5))
    return _Landmarks((*places.min(0), *places.max(0)), pixels, places, descriptors)


def _gaps(one: _Landmarks, other: _Landmarks) -> list[float]:
    pairs = cv2.BFMatcher().knnMatch(one.descriptors, other.descriptors, 2)
    matches = [(best.queryIdx, best.trainIdx) for best, second in pairs if best.distance < 0.75 * second.distance]
    if len(matches) < _LEAST_MATCHES:
        return []
    here, there = np.array(matches).T
    agree = cv2.findHomography(one.pixels[here], other.pixels[there], cv2.RANSAC, 5)[1].ravel() > 0
    gaps = np.linalg.norm(one.places[here] - other.places[there], axis=1)[agree]
    return gaps.tolist() if len(gaps) >= _LEAST_MATCHES else []


def measure_geometry(paths: Sequence[Path]) -> tuple[list[float], list[float]]:
    """All `band_offsets` from green, and the distances between the places that two rasters give to one SIFT feature.

    Those are in the unit of the rasters' CRS, which they share. A raster without one gives none.
    """
    offsets, placed = [], []
    for path in paths:
        with FileRaster([path], may_be_bright=True) as raster:
            (green,), (image, valid) = require_bands(raster.layout.bands, ["green"], "This", raster.name), raster.read()
            offsets += band_offsets(image, green)
            if raster.crs and (landmarks := _landmarks(image[green], valid, raster.transform)):
                placed.append(landmarks)
    near = (pair for pair in combinations(placed, 2) if not disjoint_bounds(pair[0].bounds, pair[1].bounds))
    return offsets, [gap for pair in near for gap in _gaps(*pair)]
