"""`paddle_uas.correct`"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from paddle_uas.drone.batch import correct_folder, is_folder
from paddle_uas.drone.correction import Corrected, to_files, to_memory
from paddle_uas.drone.io.arrays import from_numpy, from_xarray, is_dataset, is_xarray
from paddle_uas.drone.io.bands import Bands
from paddle_uas.drone.io.file_raster import FileRaster
from paddle_uas.drone.io.rasters import Raster
from paddle_uas.drone.settings import Settings
from paddle_uas.drone.sources import Paths, open_raster
from paddle_uas.errors import UserError
from paddle_uas.utils.files import PathLike, remove_abandoned
from paddle_uas.utils.memory import memory_errors
from paddle_uas.utils.outputs import check_folder


def _is_paths(source: Any) -> bool:
    items = source if isinstance(source, list | tuple) else [source]
    return all(isinstance(item, str | os.PathLike) for item in items)


def _open(source: Any, settings: Settings) -> tuple[Raster, Callable[[np.ndarray], Any]]:
    """The raster, and the function that gives a result the form of the source."""
    options = settings.bands, settings.scale
    if isinstance(source, np.ndarray):
        return from_numpy(source, *options)
    if is_xarray(source):
        return from_xarray(source, *options)
    if is_dataset(source):
        if source.closed:
            raise UserError(f"The dataset {source.name} is closed. Call `correct` inside its `with` block.")
        return FileRaster([source], *options), lambda stored: stored
    if not _is_paths(source):
        raise UserError(f"Cannot correct a {type(source).__name__}. Give paths, an array or an open rasterio dataset.")
    return open_raster(source, *options, settings.panel), lambda stored: stored


def correct(
    source: Any,
    destination: PathLike | None = None,
    *,
    model: PathLike | None = None,
    method: str = "network",
    only: str | None = None,
    water: Any = None,
    shadow: Any = None,
    no_fill: bool = False,
    layers: bool = False,
    bands: Bands = None,
    scale: float | None = None,
    panel: Paths | None = None,
    runtime: str | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Corrected:
    """Removes cloud shadow and sun glint. The keywords are the options of `paddle-uas correct`.

    `source` is a file, band files, a raw capture or a folder; an array of bands x height x width, masked or not; an
    xarray; or an open rasterio dataset. `water` and `shadow` are each a file of polygons, a mask raster, a geometry or
    an array of height x width; `water` may be "all".

    Without a `destination`, the result is returned. With a file, it is streamed there. With a folder, so is each
    raster of `source`, and the summary has theirs under "rasters" and what went wrong with the others under "failed".
    """
    settings = Settings(
        model, method, only, water, shadow, no_fill, layers, bands, scale, panel, runtime, overwrite=overwrite
    )
    if destination is not None and is_folder(Path(destination)):
        if not _is_paths(source):
            raise UserError(f"The output is a GeoTIFF, so {destination} must end in .tif.")
        results = dict(correct_folder(source, Path(destination), settings, progress, scheduler))
        failed = {str(path): str(result) for path, result in results.items() if isinstance(result, UserError)}
        if len(failed) == len(results):
            raise UserError(next(iter(failed.values())))
        done = {str(path): result for path, result in results.items() if str(path) not in failed}
        return Corrected({"rasters": done, "failed": failed})
    if scheduler is not None:
        raise UserError("--scheduler gives each worker a raster of its own. Give a folder as the output.")
    with memory_errors("this raster"):
        if destination is not None:
            check_folder(Path(destination).parent)
            remove_abandoned(Path(destination).parent)
        with ThreadPoolExecutor(1) as pool:  # decoding leaves the interpreter free to load the model meanwhile
            opening = pool.submit(_open, source, settings)
            try:
                settings.corrector()
            except BaseException:
                if not opening.exception():
                    opening.result()[0].close()
                raise
        raster, restore = opening.result()
        with raster:
            if destination is not None:
                return to_files(raster, settings, Path(destination), progress)
            result = to_memory(raster, settings, progress)
        return replace(result, image=restore(result.image))
