"""The flight's picture: its track coloured by the light, and the ground before and after."""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import rasterio

from paddle_uas.drone.flight.mosaic import Footprint
from paddle_uas.drone.io.srgb import to_srgb
from paddle_uas.utils.pictures import grid, new_figure, render, write_png

_MOST_PREVIEWS = 80
_PREVIEW = 128, 96  # width and height in pixels
_MAP_SIDE = 1000


def preview(rgb: np.ndarray) -> np.ndarray:
    """Three bands x height x width, as a small height x width x 3."""
    return np.dstack([cv2.resize(band, _PREVIEW, interpolation=cv2.INTER_AREA) for band in rgb])


def chosen_for_sheet(count: int) -> range:
    return range(0, count, math.ceil(count / _MOST_PREVIEWS))


def contact_sheet(previews: Sequence[np.ndarray]) -> np.ndarray:
    if not previews:
        return np.full((1, 1, 3), 255, np.uint8)
    across = math.ceil(math.sqrt(0.8 * len(previews)))
    return grid([previews[start : start + across] for start in range(0, len(previews), across)], gap=2)


def exposed(reflectances: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Pictures of reflectance as sRGB, all on one brightness scale, and white where they are NaN."""
    values = np.concatenate([picture[::3, ::3].ravel() for picture in reflectances])
    values = values[values > 0]
    white = max(3 * np.median(values), np.quantile(values, 0.9)) if values.size else 1
    return [to_srgb(np.nan_to_num(picture / np.float32(white), nan=1)) for picture in reflectances]


class SmallMap:
    """A small mosaic, in which each place shows the capture whose middle is nearest."""

    def __init__(self, whole: Footprint) -> None:
        shrink = max(max(whole.shape) / _MAP_SIDE, 1)
        self.shape = math.ceil(whole.shape[0] / shrink), math.ceil(whole.shape[1] / shrink)
        self._to_pixels = ~(whole.transform @ rasterio.Affine.scale(shrink))
        self.picture = np.full((*self.shape, 3), np.nan, np.float32)
        self._nearness = np.zeros(self.shape, np.float32)

    def paint(self, small: np.ndarray, footprint: Footprint) -> None:
        height, width = small.shape[:2]
        enlarge = rasterio.Affine.scale(footprint.shape[1] / width, footprint.shape[0] / height)
        matrix = np.reshape(tuple(self._to_pixels @ footprint.transform @ enlarge)[:6], (2, 3))
        y, x = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
        layers = np.dstack([small, 2 - np.hypot(x, y)]).astype(np.float32)
        warped = cv2.warpAffine(layers, matrix, self.shape[::-1], flags=cv2.INTER_NEAREST)
        nearer = warped[..., 3] > self._nearness
        self.picture[nearer], self._nearness[nearer] = warped[nearer, :3], warped[nearer, 3]


def write_picture(path: Path, positions: np.ndarray, lights: np.ndarray, before: np.ndarray, after: np.ndarray) -> None:
    """`positions` is n x 2 in metres, and `lights` is over the reference light. Either is NaN where unknown."""
    from matplotlib.colors import LogNorm

    figure = new_figure(18, 8)
    track, *panels = figure.subplots(1, 3, width_ratios=(2, 3, 3))
    if np.isfinite(positions).all(1).any():
        x, y = (positions - np.nanmin(positions, 0)).T
        track.set(xlabel="Metres east", ylabel="Metres north")
        track.set_aspect("equal", "datalim")
    else:
        x, y = np.arange(1, len(lights) + 1), np.nan_to_num(lights, nan=1)
        track.set(xlabel="Photo (there is no GPS)")
    known = np.isfinite(lights)
    low, high = lights[known].min(initial=0.8), lights[known].max(initial=1.25)
    track.plot(x, y, color="0.7", linewidth=1, zorder=1)
    track.scatter(x[~known], y[~known], marker="x", color="0.4")
    dots = track.scatter(x[known], y[known], 50, lights[known], cmap="cividis", norm=LogNorm(low, high))
    bar = figure.colorbar(dots, ax=track, location="bottom", label="Light over the reference (x: not measured)")
    ticks = np.geomspace(low, high, 5)
    bar.set_ticks(list(ticks), labels=[f"{tick:.0%}" for tick in ticks])
    bar.minorticks_off()
    track.set_title("Track")
    for axes, picture, name in zip(panels, (before, after), ("Before", "After"), strict=True):
        axes.imshow(picture)
        axes.set_title(name)
        axes.set_axis_off()
    write_png(path, render(figure))
