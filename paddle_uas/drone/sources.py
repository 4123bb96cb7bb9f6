"""Finds and opens whatever a user gives as rasters: files, band files, folders and raw captures."""

import logging
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from paddle_uas.drone.io import photos
from paddle_uas.drone.io.bands import Bands
from paddle_uas.drone.io.discovery import list_rasters
from paddle_uas.drone.io.file_raster import FileRaster
from paddle_uas.drone.io.rasters import Raster
from paddle_uas.errors import UserError
from paddle_uas.utils.files import PathLike

log = logging.getLogger(__name__)
Paths = PathLike | Sequence[PathLike]


@dataclass(frozen=True)
class Source:
    """One raster's files. For a raw capture, `calibrate` makes the raster."""

    paths: tuple[Path, ...]
    calibrate: Callable[[], Raster] | None = field(default=None, compare=False)

    @property
    def is_photo(self) -> bool:
        return bool(self.paths) and self.paths[0].suffix.lower() in photos.FORMATS

    def open(self, bands: Bands = None, scale: float | None = None, may_be_bright: bool = False) -> Raster:
        """A raw capture's own tags tell its bands and scale."""
        return self.calibrate() if self.calibrate else FileRaster(self.paths, bands, scale, may_be_bright)

    def open_bands(
        self, names: Sequence[str], bands: Bands = None, scale: float | None = None, may_be_bright: bool = False
    ) -> Raster:
        """For training: a raster that reads just the bands of these `names`, or an error that says which it lacks."""
        with ExitStack() as stack:
            raster = stack.enter_context(self.open(bands, scale, may_be_bright))
            raster.keep_bands(names, "This data set")
            stack.pop_all()
        return raster


def _raw_files(tagged: list[Path], unreadable: list[Path]) -> list[Path]:
    from paddle_uas.drone.captures.discovery import capture_name, is_band_file

    captures = set()
    for path in tagged:
        if (path.parent, capture_name(path)) not in captures and is_band_file(path):
            captures.add((path.parent, capture_name(path)))
    return [path for path in (*tagged, *unreadable) if (path.parent, capture_name(path)) in captures]


def _refuse(message: str) -> Raster:
    raise UserError(message)


def _captures(files: list[Path], panel: Paths | None) -> list[tuple[Path, Source]]:
    from paddle_uas.drone.captures.calibration import open_flights
    from paddle_uas.drone.captures.stacks import CaptureRaster

    flights = open_flights(files, panel)
    for note in flights.notes:
        log.warning(note)
    found = [
        (Path(capture.name), Source(tuple(capture.paths), partial(CaptureRaster, flight, capture)))
        for flight, capture in flights.captures()
    ]
    return found + [(Path(name), Source((), partial(_refuse, fault))) for name, fault in flights.faults.items()]


def _some(names: Sequence[object]) -> str:
    return ", ".join(map(str, names[:6])) + (f" and {len(names) - 6} more" if len(names) > 6 else "")


def as_paths(source: Paths) -> list[Path]:
    return [Path(path) for path in ([source] if isinstance(source, str | os.PathLike) else source)]


def find_rasters(
    inputs: Paths, without: Path | None = None, bands: Bands = None, panel: Paths | None = None
) -> dict[Path, Source]:
    """Each raster, under a relative name with no suffix. What is left out is logged.

    The folder `without` is not searched where it lies inside an input folder. `bands` joins numbered band files.
    """
    paths = as_paths(inputs)
    listing = list_rasters(paths, without, bands, _raw_files)
    if panel and not listing.raw:
        raise UserError("--panel is for raw captures, and there are none among the inputs.")
    found = [(name, Source(tuple(files))) for name, files in listing.rasters]
    found += _captures(listing.raw, panel) if listing.raw else []
    if not found and listing.raw:
        raise UserError(f"{_some(paths)} holds only captures of a panel or of the sky.")
    if not found:
        raise UserError(
            f"Found no raster of several bands in: {_some(listing.left_out or paths) or 'an empty list'}. "
            "If these are the bands of one raster, give their order with --bands."
        )
    if listing.left_out:
        log.warning(f"Left out, as by-products or single bands: {_some(listing.left_out)}.")
    rasters: dict[Path, Source] = {}
    used: set[str] = set()  # in lower case, since the output's disk may not tell cases apart
    for name, source in sorted(found, key=lambda item: item[1].is_photo):
        first, unique = source.paths[0] if source.paths else name, name
        while str(unique).lower() in used:
            twin = source.is_photo and unique == name and name in rasters and not rasters[name].is_photo
            unique = Path(f"{unique}_{first.suffix[1:] if twin else first.absolute().parent.name or 'root'}")
        used.add(str(unique).lower())
        rasters[unique] = source
    return rasters


def find_raster(source: Paths, bands: Bands = None, panel: Paths | None = None) -> Source:
    """The one raster that `source` holds. Photos beside it do not count, unless they are named."""
    paths = as_paths(source)
    rasters = find_rasters(paths, None, bands, panel)
    rasters = {
        name: found for name, found in rasters.items() if not found.is_photo or found.paths[0] in paths
    } or rasters
    if len(rasters) > 1:
        raise UserError(
            f"Expected one raster, but found {len(rasters)} in {_some(paths)}: {_some(list(rasters))}. "
            "Name one of them, or give a folder as the output."
        )
    return next(iter(rasters.values()))


def open_raster(source: Paths, bands: Bands = None, scale: float | None = None, panel: Paths | None = None) -> Raster:
    """One raster: a stack, a photo, band files, a raw capture, or a folder that holds just one of those."""
    return find_raster(source, bands, panel).open(bands, scale)
