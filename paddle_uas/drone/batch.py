"""Corrects many rasters into a folder."""

from collections.abc import Collection, Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from paddle_uas.drone.correction import output_files, to_files
from paddle_uas.drone.io.gdal import DRIVERS
from paddle_uas.drone.settings import Settings
from paddle_uas.drone.sources import Paths, Source, find_rasters
from paddle_uas.drone.tiling.tiles import on_one_core
from paddle_uas.errors import UserError
from paddle_uas.utils.cluster import workers_at
from paddle_uas.utils.cores import usable_cores
from paddle_uas.utils.files import without_abandoned
from paddle_uas.utils.memory import memory_errors
from paddle_uas.utils.outputs import check_folder, file_ids, protect_inputs

# Rasters up to this size, on disk and in pixels, are corrected side by side, one for each core.
_SMALL_BYTES, _SMALL_PIXELS = 32 << 20, 25_000_000
_OTHER_FORMATS = {".jp2", ".img", ".gpkg", ".bmp", ".webp", ".nc", ".ecw", ".gif"}

Result = tuple[Path, dict[str, Any] | UserError]
"""An output, and its summary or why it failed."""


def is_folder(destination: Path) -> bool:
    """Whether an output is meant as a folder, and not as one raster."""
    return destination.suffix.lower() not in {*DRIVERS, *_OTHER_FORMATS} or destination.is_dir()


def _size(source: Source) -> float:
    if any(path.suffix.lower() == ".vrt" for path in source.paths):
        return float("inf")
    return 0 if source.calibrate else sum(path.stat().st_size for path in source.paths if path.is_file())


def _first_word(name: str) -> str:
    return name.partition(".")[0].lower()


def _unused(destinations: Collection[Path], layers: bool) -> set[Path]:
    """Those of which no output exists yet, nor any file that could be taken for a sidecar."""
    parents = {destination.parent for destination in destinations}
    names = {parent: {_first_word(path.name) for path in parent.glob("*")} for parent in parents}
    return {
        destination
        for destination in destinations
        if names[destination.parent].isdisjoint(_first_word(p.name) for p in output_files(destination, layers).values())
    }


def correct_folder(
    inputs: Paths, folder: Path, settings: Settings, progress: bool = False, scheduler: str | None = None
) -> Iterator[Result]:
    """A raster that fails does not stop the others. A photo keeps its format, unless it must hold nodata."""
    check_folder(folder)
    jobs = {}
    for name, source in find_rasters(inputs, folder, settings.bands, settings.panel).items():
        suffix = source.paths[0].suffix if source.is_photo else ".tif"
        jobs[folder / f"{name}{'.tif' if settings.no_fill and suffix.lower() != '.png' else suffix}"] = source
    protected = file_ids(path for source in jobs.values() for path in source.paths)
    outputs = [path for destination in jobs for path in output_files(destination, settings.layers).values()]
    protect_inputs(outputs, protected)
    if len(set(outputs)) < len(outputs):
        twice = next(path for path in outputs if outputs.count(path) > 1)
        raise UserError(f"Two rasters would both write {twice}. Rename one, or correct them apart.")
    settings.corrector()  # a bad model is reported once, and not for each raster
    # A worker may die after writing a result, which the next one must then be free to replace.
    repeatable = _unused(jobs, settings.layers) if scheduler else set()
    shows_bar = progress and not scheduler

    def run(destination: Path, alone: bool = True) -> Result | None:
        """None for a raster that turns out too large to share the cores and the memory."""
        own = replace(settings, overwrite=True) if destination in repeatable else settings
        try:
            with memory_errors(destination), jobs[destination].open(settings.bands, settings.scale) as raster:
                if not alone and raster.shape[0] * raster.shape[1] > _SMALL_PIXELS:
                    return None
                with nullcontext() if alone else on_one_core():
                    return destination, to_files(raster, own, destination, shows_bar and alone, protected).summary
        except UserError as error:
            return destination, error
        except PermissionError as error:
            return destination, UserError(f"{error.filename}: {error.strerror}.")

    small = [destination for destination, source in jobs.items() if _size(source) <= _SMALL_BYTES]
    left = dict.fromkeys(jobs)
    with workers_at(scheduler) as workers, without_abandoned({destination.parent for destination in jobs}):
        if workers.remote or len(small) >= usable_cores():
            for result in filter(None, workers.map(partial(run, alone=False), small, ahead=1)):
                del left[result[0]]
                yield result
        yield from filter(None, workers.map(run, left) if workers.remote else map(run, left))
