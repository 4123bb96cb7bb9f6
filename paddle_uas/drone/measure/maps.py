"""An index as a map with a colour bar."""

from pathlib import Path
from typing import Any

import numpy as np

from paddle_uas.drone.measure.indices import Index
from paddle_uas.utils.pictures import new_figure, render, write_png


def _colour_range(index: Index, values: np.ndarray) -> tuple[float, float]:
    """Most of the values, but never so narrow that noise and seams would look like a pattern."""
    if not values.size:
        return index.holds
    low, middle, high = np.quantile(values, (0.02, 0.5, 0.98)).tolist()
    least = 0.2 * abs(middle) if index.unit else 0.1
    return min(low, middle - least), max(high, middle + least)


def write_map(
    path: Path, values: np.ndarray, transform: Any, crs: Any, index: Index, caption: str, sites: np.ndarray
) -> None:
    """`transform` takes the pixels of `values` (NaN where there is none) to the CRS, in which `sites` is n x 2."""
    from matplotlib.transforms import Affine2D

    height, width = values.shape
    x, y = np.transpose([transform @ corner for corner in ((0, 0), (width, 0), (width, height), (0, height))])
    aspect = 1 / max(np.cos(np.radians(y.mean())), 0.01) if crs and crs.is_geographic else 1
    tall = aspect * np.ptp(y) / np.ptp(x)
    figure = new_figure(float(np.clip(9 / tall + 2.5, 7.5, 11)), float(np.clip(8.5 * tall + 1.5, 4, 10)))
    axes = figure.add_subplot(facecolor="0.88")
    known = values[np.isfinite(values)]
    low, high = _colour_range(index, known)
    image = axes.imshow(values, index.colours, vmin=low, vmax=high, extent=(0, width, height, 0))
    image.set_transform(Affine2D(np.reshape(tuple(transform), (3, 3))) + axes.transData)
    axes.scatter(sites[:, 0], sites[:, 1], s=40, facecolors="white", edgecolors="black")
    axes.set(xlim=(x.min(), x.max()), ylim=(y.min(), y.max()) if crs or transform.e < 0 else (y.max(), y.min()))
    axes.set_aspect(aspect)
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.locator_params(nbins=5)
    if crs:
        code = crs.to_epsg()
        east, north = ("Longitude", "Latitude") if crs.is_geographic else ("Easting", "Northing")
        axes.set(xlabel=f"{east} (EPSG:{code})" if code else east, ylabel=north)
    if not known.size:
        axes.text(0.5, 0.5, "No water" if index.of_water else "No data", ha="center", transform=axes.transAxes)
    figure.colorbar(image, ax=axes, label=index.label, extend="both", shrink=0.8)
    figure.suptitle(caption, fontsize=10, parse_math=False)
    write_png(path, render(figure))
