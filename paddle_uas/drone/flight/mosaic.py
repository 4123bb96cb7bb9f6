"""Merges placed captures into one cloud-optimised GeoTIFF, a tile at a time."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import rasterio

from paddle_uas.drone.io.box import Box, cover
from paddle_uas.drone.io.gdal import open_dataset, reading, reserve_cache
from paddle_uas.drone.io.geotiff import GeoTiffWriter
from paddle_uas.drone.io.metadata import Metadata, Tags
from paddle_uas.drone.tiling.corrector import Quality
from paddle_uas.errors import UserError
from paddle_uas.utils.files import atomic
from paddle_uas.utils.parallel import thread_map

MAX_PIXELS = 20_000_000_000
_SKY = "SKY_REFLECTION"
_EMPTIEST = 0.01  # the least share of a mosaic of over a gigapixel that captures must cover

# What a pixel's quality costs it. Its distance from the middle of its capture adds up to 1.
_COSTS = np.full(256, np.inf, np.float32)
_COSTS[[Quality.UNTOUCHED, Quality.SHADOW_LIFTED, Quality.GLINT_REMOVED, Quality.FILLED]] = 0, 0, 2, 4


class Footprint(NamedTuple):
    transform: Any
    shape: tuple[int, int]

    def corners(self) -> np.ndarray:
        """4 x 2, in the CRS."""
        height, width = self.shape
        return np.array([self.transform @ corner for corner in ((0, 0), (width, 0), (width, height), (0, height))])


class Piece(NamedTuple):
    footprint: Footprint
    path: Path
    quality_path: Path


def mosaic_grid(footprints: Sequence[Footprint]) -> Footprint:
    """North up, at the captures' median pixel size."""
    pixel = float(np.median([abs(footprint.transform.determinant) ** 0.5 for footprint in footprints]))
    corners = np.concatenate([footprint.corners() for footprint in footprints])
    width, height = np.ceil(np.ptp(corners, axis=0) / pixel).astype(int).tolist()
    covered = sum(footprint.shape[0] * footprint.shape[1] for footprint in footprints)
    if width * height > min(MAX_PIXELS, max(1e9, covered / _EMPTIEST)):
        raise UserError(
            f"The captures span {width * pixel / 1000:.1f} x {height * pixel / 1000:.1f} km, too much for one mosaic. "
            "Give each site's captures to a command of their own."
        )
    return Footprint(rasterio.Affine(pixel, 0, corners[:, 0].min(), 0, -pixel, corners[:, 1].max()), (height, width))


def _source_pixels(to_source: Any, box: Box) -> tuple[np.ndarray, np.ndarray]:
    """The row and the column of the capture that each pixel of `box` lies in."""
    x = np.arange(box.width, dtype=np.float32) + np.float32(0.5)
    y = np.arange(box.height, dtype=np.float32)[:, None] + np.float32(0.5)
    a, b, c, d, e, f = (to_source @ rasterio.Affine.translation(box.left, box.top))[:6]
    return np.floor(d * x + (e * y + f)).astype(np.int32), np.floor(a * x + (b * y + c)).astype(np.int32)


def _read_at(path: Path, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Bands x n."""
    top, left = int(rows.min()), int(columns.min())
    box = Box(top, left, int(rows.max()) + 1 - top, int(columns.max()) + 1 - left)
    with open_dataset(path) as file, reading(path):
        values = file.read(window=box.window)
    return values.reshape(len(values), -1).take((rows - top) * box.width + (columns - left), axis=1)


@dataclass
class _Merger:
    pieces: Sequence[Piece]
    grid: Footprint
    empty: np.ndarray
    """One stored value a band."""

    def __post_init__(self) -> None:
        corners = np.array([[~self.grid.transform @ tuple(c) for c in p.footprint.corners()] for p in self.pieces])
        self._lowest, self._highest = corners.min(1), corners.max(1)

    def _near(self, box: Box) -> list[int]:
        """The pieces that may reach into `box`, the nearest first."""
        start = np.array([box.left, box.top])
        end = np.array([box.left + box.width, box.top + box.height])
        near = np.flatnonzero(((self._lowest < end) & (self._highest > start)).all(1))
        distances = np.hypot(*(self._lowest[near] + self._highest[near] - start - end).T)
        return near[distances.argsort()].tolist()

    def merge(self, box: Box) -> tuple[np.ndarray, np.ndarray]:
        """The stored values and the quality. Each pixel is one capture's own, never a blend."""
        shape = box.height, box.width
        cost, quality = np.full(shape, np.inf, np.float32), np.full(shape, Quality.NODATA, np.uint8)
        winner, places = np.full(shape, -1, np.int32), np.zeros((2, *shape), np.int32)
        for index in self._near(box):
            (transform, (height, width)), _, quality_path = self.pieces[index]
            rows, columns = _source_pixels(~transform @ self.grid.transform, box)
            down, across = rows.astype(np.float32) - height / 2, columns.astype(np.float32) - width / 2
            off_centre = (down**2 + across**2) * np.float32(4 / (height**2 + width**2))
            hopeful = (off_centre < cost) & (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
            if not hopeful.any():
                continue
            offered = np.full(shape, Quality.NODATA, np.uint8)
            offered[hopeful] = _read_at(quality_path, rows[hopeful], columns[hopeful])[0]
            price = _COSTS[offered] + off_centre
            better = price < cost
            for target, value in (cost, price), (quality, offered), (winner, index), (places, (rows, columns)):
                np.copyto(target, value, where=better)
        stored = np.broadcast_to(self.empty[:, None, None], (len(self.empty), *shape)).copy()
        for index in np.flatnonzero(np.bincount(winner[winner >= 0])):
            won = winner == index
            stored[:, won] = _read_at(self.pieces[index].path, *places[:, won])
        return stored, quality


def shared_metadata(captures: Sequence[Metadata]) -> Metadata:
    """The tags that all captures agree on, and the median of the sky's reflection if they all have it."""

    def shared(tags: Sequence[Tags]) -> dict[str, Any]:
        kept = {key: value for key, value in tags[0].items() if all(other.get(key) == value for other in tags)}
        if all(_SKY in other for other in tags):
            kept[_SKY] = f"{np.median([float(other[_SKY]) for other in tags]):.6g}"
        return kept

    band_tags = [shared(band) for band in zip(*(metadata.band_tags for metadata in captures), strict=True)]
    return replace(captures[0], tags=shared([metadata.tags for metadata in captures]), band_tags=band_tags)


def write_mosaic(
    paths: tuple[Path, Path],
    pieces: Sequence[Piece],
    dtype: np.dtype,
    metadata: tuple[Metadata, Metadata],
    advance: Callable[[float], object],
) -> None:
    """`paths` and `metadata` are the mosaic's and its quality raster's. `advance` adds up to 1."""
    grid, count = mosaic_grid([piece.footprint for piece in pieces]), len(metadata[0].descriptions)
    merger, boxes = _Merger(pieces, grid, np.full(count, metadata[0].nodata or 0, dtype)), list(cover(grid.shape))
    bands, classes = (replace(part, transform=grid.transform, cloud_optimized=True) for part in metadata)
    with ExitStack() as stack:
        stack.enter_context(reserve_cache(0))
        path, quality_path = (stack.enter_context(atomic(path)) for path in paths)
        writer = stack.enter_context(GeoTiffWriter(path, grid.shape, count, dtype, bands))
        quality_writer = stack.enter_context(
            GeoTiffWriter(quality_path, grid.shape, 1, np.dtype(np.uint8), classes, categorical=True)
        )

        def work(box: Box) -> list[Callable[[], None]]:
            stored, quality = merger.merge(box)
            valid = quality != Quality.NODATA
            return [writer.stage(box, stored, valid), quality_writer.stage(box, quality[None], valid)]

        for writes in thread_map(work, boxes):
            for write in writes:
                write()
            advance(1 / len(boxes))
