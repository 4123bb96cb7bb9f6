"""Walks over a raster of any size in tiles, on every core, in bounded memory."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar

import numpy as np

from paddle_uas.drone.io.box import TILE, Box, cover
from paddle_uas.drone.io.gdal import reserve_cache
from paddle_uas.drone.io.rasters import Raster, Stored
from paddle_uas.utils.cores import usable_cores
from paddle_uas.utils.parallel import thread_map

_one_core = ContextVar("one_core", default=False)


@contextmanager
def on_one_core() -> Iterator[None]:
    """Keeps this thread's tiles in this thread, for a caller that gives each core a raster of its own."""
    token = _one_core.set(True)
    try:
        yield
    finally:
        _one_core.reset(token)


def workers(raster: Raster) -> int:
    """How many tiles are worked on at once."""
    return 1 if _one_core.get() else min(usable_cores(), len(boxes(raster)))


class Tile:
    """The arrays cover `box`, which is `core` with a margin. `stored` holds every band as the file has it."""

    def __init__(self, raster: Raster, core: Box, box: Box, stored: Stored) -> None:
        self.raster_shape, self.layout, self.core, self.box = raster.shape, raster.layout, core, box
        self.stored, self._mask = stored
        self._valid: np.ndarray | None = None
        self._image: np.ndarray | None = None

    @property
    def valid(self) -> np.ndarray:
        """Height x width: True where every reflectance band holds a measurement."""
        if self._valid is None:
            self._valid = self.layout.valid(self.stored, self._mask)
        return self._valid

    @property
    def image(self) -> np.ndarray:
        """Float32 linear values, bands x height x width in wavelength order, and 0 where not valid."""
        if self._image is None:
            self._image = self.layout.linear(self.stored, self.valid)
        return self._image


def boxes(raster: Raster) -> list[Box]:
    return cover(raster.shape, TILE, raster.panel)


def map_tiles[Result](
    raster: Raster, work: Callable[[Tile], Result], margin: int = 0, advance: Callable[[], object] = lambda: None
) -> Iterator[tuple[Box, Result]]:
    """Each tile's core and the result of `work` on it, in the order of `boxes`. `margin` is in pixels."""

    def read(source: Raster, core: Box) -> Tile:
        box = core.grown(margin, raster.shape)
        return Tile(raster, core, box, source.stored(box))

    def run(tile: Tile) -> tuple[Box, Result]:
        return tile.core, work(tile)

    def read_and_run(core: Box) -> tuple[Box, Result]:
        twin = idle.pop()
        try:
            return run(read(twin, core))
        finally:
            idle.append(twin)

    threads, row_bytes = workers(raster), (raster.panel or raster.shape[1]) * raster.count * raster.dtype.itemsize
    with (
        reserve_cache(0 if raster.cached else 2 * margin * row_bytes),
        raster.twins(threads if threads > 1 and not margin else 0) as idle,
    ):
        tiles = (read(raster, core) for core in boxes(raster))
        if threads == 1:
            results = (run(tile) for tile in tiles)
        else:
            results = thread_map(read_and_run, boxes(raster)) if idle else thread_map(run, tiles)
        with closing(results):  # the threads end before their twins are closed
            for result in results:
                yield result
                advance()
