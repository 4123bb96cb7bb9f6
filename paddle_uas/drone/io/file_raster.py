"""A raster on disk: a stack, one file a band, or a photo."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.crs import CRS
from rasterio.enums import ColorInterp, Compression, MaskFlags

from paddle_uas.drone.io.bands import Bands, file_band, identify
from paddle_uas.drone.io.box import TILE, Box
from paddle_uas.drone.io.gdal import open_dataset, reading, reserve_cache, vrt_sources
from paddle_uas.drone.io.metadata import Metadata, read_metadata
from paddle_uas.drone.io.photos import read_jpeg
from paddle_uas.drone.io.rasters import MAX_BANDS, Raster, Stored, described
from paddle_uas.errors import UserError
from paddle_uas.utils.memory import require_memory

MAX_PIXELS, MAX_SIDE = 20_000_000_000, 500_000
_KEPT_WHOLE = 320 << 20  # bytes: a raster up to this size is decoded once, however often it is read
_READ_AT_ONCE = 32 << 20  # bytes: up to this size, one read costs less than many small ones
_PANEL_BYTES = 256 << 20  # of the three rows of blocks that a row of tiles touches


def band_label(dataset: Any, band: int) -> str:
    """All that a rasterio dataset says of one band's identity."""
    if dataset.colorinterp[band - 1] == ColorInterp.alpha and not dataset.descriptions[band - 1]:
        return "alpha"  # other colour tags are not believed: writers set them to red, green, blue by default
    tags = dataset.tags(band) | dataset.tags(band, ns="IMAGERY")
    keys = {"wavelength", "centralwavelength", "centralwavelengthum", "bandname", "name", "commonname"}
    hints = [value for key, value in tags.items() if key.lower().replace("_", "") in keys]
    return " ".join(filter(None, [dataset.descriptions[band - 1], *hints]))


class FileRaster(Raster):
    """One file of all bands, or one file a band in the order given. An open rasterio dataset stays the caller's.

    `sources` lists (dataset, band number) for each stored band.
    """

    def __init__(
        self, files: Sequence[Any], bands: Bands = None, scale: float | None = None, may_be_bright: bool = False
    ) -> None:
        with ExitStack() as stack, reading(files[0]):
            # Not the dataset's own `with`, which must end in the thread where it began.
            self.datasets = [stack.enter_context(closing(open_dataset(f))) if isinstance(f, Path) else f for f in files]
            self.paths = [file if isinstance(file, Path) else Path(file.name) for file in files]
            self._opened_here = all(isinstance(file, Path) for file in files)
            self.name = f"{self.paths[0]}{' and its sister bands' * (len(files) > 1)}"
            first = self.datasets[0]
            self.sources = [(first, b) for b in first.indexes] if len(files) == 1 else [(d, 1) for d in self.datasets]
            self.shape, self.crs, self.transform = first.shape, first.crs, first.transform
            self._check_grids()
            self.count, self.dtype = len(self.sources), np.dtype(first.dtypes[0])
            labels = [band_label(*source) for source in self.sources]
            if len(files) == 1:
                self._masked = [first] if first.mask_flag_enums[0] == [MaskFlags.per_dataset] else []
            else:
                names = [file_band(path.stem)[0] for path in self.paths]
                if all(names) and len(set(names)) == len(names):
                    labels, bands = (
                        [f"{name} {_wavelength(label)}" for name, label in zip(names, labels, strict=True)],
                        None,
                    )
                # A stack has one nodata value and one mask, so band files that disagree have theirs read as masks.
                same = len({str(dataset.nodata) for dataset in self.datasets}) == 1
                self._masked = [
                    d for d in self.datasets if d.count > 1 or not same or MaskFlags.per_dataset in d.mask_flag_enums[0]
                ]
            self._whole: Stored | None = None
            self._metadata: Metadata | None = None
            if first.driver == "JPEG" and len(files) == 1 and isinstance(files[0], Path) and self.dtype == np.uint8:
                require_memory(12 * first.width * first.height, self.name)
                self._whole = read_jpeg(self.paths[0]), first.read_masks(1) > 0 if self._masked else None
            elif first.width * first.height * self.count * self.dtype.itemsize <= _READ_AT_ONCE:
                self._whole = self._load(Box(0, 0, *self.shape))
            else:
                self._plan_reading()
                stack.enter_context(reserve_cache(self.cache_bytes))
            nodata = [dataset.nodatavals[band - 1] for dataset, band in self.sources]
            tagged = [(dataset.scales[band - 1], dataset.offsets[band - 1]) for dataset, band in self.sources]
            lossy = first.driver == "JPEG" or first.compression in (Compression.jpeg, Compression.webp)
            with self._without_cache():
                self._inspect(labels, nodata, tagged, bands, scale, may_be_bright, lossy)
            if first.gcps[0] and not self.crs and self.transform.is_identity:  # near enough to place polygons by
                self.crs, self.transform = first.gcps[1], rasterio.transform.from_gcps(first.gcps[0])
            elif not self.crs and not self.transform.is_identity:
                self.crs = _crs_beside(self.paths[0])
            self._open = stack.pop_all()

    def _check_grids(self) -> None:
        first = self.datasets[0]
        if first.width * first.height > MAX_PIXELS or max(first.shape) > MAX_SIDE or len(self.sources) > MAX_BANDS:
            raise UserError(f"{self.name} is past the limit of 20 gigapixels, {MAX_SIDE} a side or {MAX_BANDS} bands.")
        if not self.sources or first.dtypes[0].startswith("complex"):
            raise UserError(f"{self.name} holds no bands of real numbers.")
        if first.colorinterp[0] == ColorInterp.palette:
            raise UserError(f"{self.name} holds classes or a palette's colours. Save it as RGB if it is a picture.")
        for path, other in zip(self.paths, self.datasets, strict=True):
            aligned = np.allclose(other.bounds, first.bounds, rtol=0, atol=1e-3 * min(first.res))
            if (other.shape, other.crs) != (first.shape, first.crs) or not aligned:
                raise UserError(
                    f"{path} is on another grid than {self.paths[0]}. Export all bands with the same settings."
                )
            if set(other.dtypes) != {first.dtypes[0]}:
                raise UserError(f"{path} holds {other.dtypes[-1]}, but the first band holds {first.dtypes[0]}.")

    def _plan_reading(self) -> None:
        """Sets `panel`, `cached`, and the `cache_bytes` with which a pass decodes each block once."""
        (height, width), first = self.shape, self.datasets[0]
        block, striped = first.block_shapes[0], first.block_shapes[0][1] >= width
        if first.driver == "VRT" and self.paths[0].is_file():  # its own blocks are never read
            with open_dataset(next(iter(vrt_sources(self.paths[0])), self.paths[0])) as source:
                block, striped = source.block_shapes[0], source.block_shapes[0][1] >= source.width
        pixel = sum(dataset.count for dataset in self.datasets) * self.dtype.itemsize + len(self._masked)
        padded_height, padded_width = (-(-size // side) * side for size, side in zip(self.shape, block, strict=True))
        rows = min(padded_height, TILE + 2 * block[0] + 128)
        self.cached = height * width * pixel <= _KEPT_WHOLE or (striped and rows == padded_height)
        if self.cached:
            rows = padded_height
        elif not striped:
            panels = -(-rows * width * pixel // _PANEL_BYTES)
            self.panel = -(-width // (4 * TILE * panels)) * 4 * TILE
            padded_width = min(padded_width, self.panel + 2 * block[1])
        self.cache_bytes = int(1.05 * rows * padded_width * pixel)  # GDAL counts its records too
        require_memory(self.cache_bytes + 2 * block[0] * block[1] * pixel, self.name)

    def _load(self, box: Box) -> Stored:
        if self._whole:
            values, mask = self._whole
            return values[:, box.slices[0], box.slices[1]].copy(), None if mask is None else mask[box.slices].copy()
        with reading(self.name):
            if len(self.datasets) == 1:
                values = self.datasets[0].read(window=box.window)
            else:
                values = np.empty((self.count, box.height, box.width), self.dtype)
                for dataset, band in zip(self.datasets, values, strict=True):
                    dataset.read(1, window=box.window, out=band)
            masks = [
                (d.read(2, window=box.window) if d.count == 2 < self.count else d.read_masks(1, window=box.window)) > 0
                for d in self._masked
            ]
        return values, np.logical_and.reduce(masks) if masks else None

    def _read_by_blocks(self) -> bool:
        """Whether it is too large for the cache, and each tile is made of whole blocks."""
        fits = all(d.driver == "GTiff" and all(TILE % side == 0 for side in d.block_shapes[0]) for d in self.datasets)
        return fits and not self.cached

    def _without_cache(self) -> AbstractContextManager[None]:
        """For reading each block once in another thread than the streamer's, whose heap would keep what it cached."""
        return reserve_cache(-self.cache_bytes) if self._read_by_blocks() else nullcontext()

    @contextmanager
    def twins(self, count: int) -> Iterator[list[Raster]]:
        with ExitStack() as stack:
            twins: list[Raster] = []
            if count and self._opened_here and self._read_by_blocks():
                stack.enter_context(self._without_cache())
                twins = [self._twin(stack) for _ in range(count)]
            yield twins

    def _twin(self, stack: ExitStack) -> "FileRaster":
        twin = copy.copy(self)
        twin.datasets = [stack.enter_context(closing(open_dataset(path))) for path in self.paths]
        twin._masked = [twin.datasets[self.datasets.index(dataset)] for dataset in self._masked]
        return twin

    def metadata(self) -> Metadata:
        if self._metadata is None:
            with reading(self.name):
                found = read_metadata(self.sources)
            self._metadata = described(replace(found, crs=found.crs or self.crs), self, masked=bool(self._masked))
        return self._metadata

    def files(self) -> list[Path]:
        behind = (vrt_sources(path) for path in self.paths if path.suffix.lower() == ".vrt" and path.is_file())
        return [*self.paths, *(path for paths in behind for path in paths)]

    def close(self) -> None:
        self._whole = None
        self._open.close()


def _crs_beside(path: Path) -> Any:
    """The CRS in the .prj file that goes with a world file."""
    try:
        return CRS.from_wkt(path.with_suffix(".prj").read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return None


def _wavelength(label: str) -> str:
    band = identify(label)
    return f"{band.wavelength:g}" if band and any(map(str.isdigit, label)) else ""
