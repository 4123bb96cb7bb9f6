"""The one interface to drone imagery, and the raster that is an array. `file_raster` has the one on disk."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import rasterio
from rasterio.enums import ColorInterp

from paddle_uas.drone.io.bands import BANDS, Bands, identify, require_bands
from paddle_uas.drone.io.border import Border, find_border
from paddle_uas.drone.io.box import Box
from paddle_uas.drone.io.inspection import check_reflectance, find_layout, looks_like_alpha, sample_boxes
from paddle_uas.drone.io.layout import Layout
from paddle_uas.drone.io.metadata import Metadata
from paddle_uas.errors import UserError

MAX_BANDS = 32

Stored = tuple[np.ndarray, np.ndarray | None]
"""Every stored band (bands x height x width), and a mask that is False where the file or its border says nodata."""


class Raster(ABC):
    """`shape` is height and width, and `count` and `dtype` are those of the stored bands. `paths` are its files.

    It is best read row by row in upright panels, `panel` pixels wide. Unless it is `cached`, each pass decodes it anew.
    """

    name: str
    shape: tuple[int, int]
    count: int
    dtype: np.dtype
    layout: Layout
    crs: Any = None
    transform: Any = rasterio.Affine.identity()
    paths: Sequence[Path] = ()
    panel: int | None = None
    cached = True
    cache_bytes = 0
    border: Border | None = None

    @abstractmethod
    def _load(self, box: Box) -> Stored: ...

    @abstractmethod
    def metadata(self) -> Metadata:
        """What a copy of this raster should say besides its pixels."""

    def stored(self, box: Box) -> Stored:
        """A fresh copy. Only one thread may read at a time."""
        values, mask = self._load(box)
        if self.border and (outside := self.border.mask(values, box)) is not None:
            mask = ~outside if mask is None else mask & ~outside
        return values, mask

    @contextmanager
    def twins(self, count: int) -> Iterator[list["Raster"]]:
        """Copies from which `count` threads can each read whole tiles at once. None, unless that saves time."""
        yield []

    def read(self, box: Box | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Float32 linear values (`layout.bands` x height x width), not clamped, and the mask of valid pixels."""
        return self.layout.decode(*self.stored(box or Box(0, 0, *self.shape)))

    def files(self) -> list[Path]:
        """Every file that it is read from: `paths`, and others such as a VRT's sources."""
        return list(self.paths)

    def keep_bands(self, names: Sequence[str], user: str) -> None:
        """From now on, reads just these bands, in this order. `user` says what needs them, should one be missing."""
        self.layout = self.layout.only(require_bands(self.layout.bands, names, user, self.name))

    def _inspect(
        self,
        labels: Sequence[str],
        nodata: Sequence[float | None],
        tagged: Sequence[tuple[float, float]],
        bands: Bands,
        scale: float | None,
        may_be_bright: bool = False,
        lossy: bool = False,
    ) -> None:
        """Sets `layout` and `border`, from each stored band's label, nodata value, and gain and offset."""

        def values(box: Box) -> np.ndarray:
            return self._load(box)[0]

        boxes = sample_boxes(values, self.shape)
        parts = [self._load(box) for box in boxes]
        sample = np.concatenate([part for part, _ in parts], 2)
        is_png = any(path.suffix.lower() == ".png" for path in self.paths)
        if self.count == 4 and labels[3] == "alpha" and not is_png and not looks_like_alpha(sample[3], 0.5):
            labels = [*labels[:3], ""]  # GDAL tags any fourth band of bytes as alpha, even NIR
        self.layout, stated = find_layout(self.name, sample, labels, nodata, tagged, bands, scale)
        self.border = find_border(self.stored, self.layout, self.shape, self.cached, lossy)
        masks = []
        for box, (part, mask) in zip(boxes, parts, strict=True):
            masks.append(np.ones(part.shape[1:], bool) if mask is None else mask)
            if self.border and (outside := self.border.mask(part, box)) is not None:
                masks[-1] = masks[-1] & ~outside
        check_reflectance(self.name, self.layout, sample, np.concatenate(masks, 1), stated or may_be_bright)

    def close(self) -> None:  # noqa: B027 (only files have anything to close)
        pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class ArrayRaster(Raster):
    """Bands first, as rasterio reads them, and masked or not.

    Unless `bands` or the `metadata` name them, five bands are in wavelength order and three of bytes are sRGB.
    """

    def __init__(
        self,
        array: np.ndarray,
        bands: Bands = None,
        scale: float | None = None,
        metadata: Metadata | None = None,
        name: str = "the array",
    ) -> None:
        if array.ndim != 3 or not array.size or len(array) > MAX_BANDS:
            raise UserError(f"An array must be bands x height x width; this one has the shape {array.shape}.")
        self.name, self.shape, self._array = name, (array.shape[1], array.shape[2]), array
        self.count, self.dtype = len(array), array.dtype.newbyteorder("=")
        if self.dtype == np.float16:
            self.dtype = np.dtype(np.float32)
        self._metadata = given = metadata or Metadata()
        self.crs, self.transform = given.crs, given.transform or self.transform
        labels = [label or "" for label in given.descriptions] or [""] * self.count
        if self.count == len(BANDS) and bands is None and not any(map(identify, labels)):
            labels = BANDS
        tagged = list(zip(given.scales or [1] * self.count, given.offsets or [0] * self.count, strict=True))
        self._inspect(labels, [given.nodata] * self.count, tagged, bands, scale)

    def _load(self, box: Box) -> Stored:
        part = self._array[:, box.slices[0], box.slices[1]]
        mask = ~np.ma.getmaskarray(part).any(0) if np.ma.isMaskedArray(part) else None
        return np.array(part, self.dtype, order="C"), mask

    def metadata(self) -> Metadata:
        return described(self._metadata, self, masked=self._metadata.masked or np.ma.isMaskedArray(self._array))


def described(metadata: Metadata, raster: Raster, masked: bool) -> Metadata:
    """With the raster's nodata value, and a name for each reflectance band that its tags do not name."""
    layout = raster.layout
    names = list(metadata.descriptions or [None] * raster.count)
    colours = list(metadata.colorinterp)
    if layout.srgb:
        colours = [ColorInterp.alpha if i == layout.alpha else ColorInterp.undefined for i in range(raster.count)]
    for index, band in zip(layout.order, layout.bands, strict=True):
        if layout.srgb:
            colours[index] = ColorInterp[band.name]
        elif (own := identify(names[index] or "")) is None or own.name != band.name:
            names[index] = band.label
    nodata = layout.nodata[layout.order[0]]
    return replace(metadata, descriptions=names, colorinterp=colours, nodata=nodata, masked=masked)
