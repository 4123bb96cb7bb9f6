"""`paddle_uas.measure`"""

import logging
import math
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import rasterio

from paddle_uas.drone.io.bands import Bands
from paddle_uas.drone.io.discovery import QUALITY
from paddle_uas.drone.io.gdal import open_dataset
from paddle_uas.drone.io.geotiff import GeoTiffWriter
from paddle_uas.drone.io.rasters import ArrayRaster, Raster
from paddle_uas.drone.io.writer import ArraySink
from paddle_uas.drone.measure.calculator import Calculator, possible_indices
from paddle_uas.drone.measure.indices import INDICES, Index, find_indices
from paddle_uas.drone.measure.mapping import map_indices, summarise
from paddle_uas.drone.measure.maps import write_map
from paddle_uas.drone.measure.sampling import Row, sample, site_places, site_table, write_site_table
from paddle_uas.drone.measure.sites import Sites, read_sites
from paddle_uas.drone.sources import Paths, Source, find_raster, find_rasters
from paddle_uas.drone.tiling.areas import read_area
from paddle_uas.errors import UserError
from paddle_uas.utils.files import PathLike, remove_abandoned, replace_together
from paddle_uas.utils.memory import require_memory
from paddle_uas.utils.outputs import check_folder, check_outputs, file_ids

log = logging.getLogger(__name__)

_ENDING = "_indices"


@dataclass
class Measurements:
    """`rasters` has a summary, and `failed` a message, under each raster's name. `sites` are the rows of `table`.

    With no output, `values` holds each index by its name: height x width, float32, and NaN where there is none.
    """

    rasters: dict[str, dict[str, Any]] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    sites: list[dict[str, Any]] = field(default_factory=list)
    table: Path | None = None
    values: dict[str, np.ndarray] = field(default_factory=dict)


def _open_quality(raster: Raster, stack: ExitStack) -> Any:
    """The quality raster that `correct` or `flight` left beside this one, or None."""
    path = raster.paths[0].with_name(raster.paths[0].stem + QUALITY) if len(raster.paths) == 1 else None
    if path is None or not path.is_file():
        return None
    quality = stack.enter_context(open_dataset(path))
    if quality.shape != raster.shape or (raster.crs and not quality.transform.almost_equals(raster.transform)):
        raise UserError(f"{path} is on another grid than {raster.name}. Cut and project both alike, or remove it.")
    return quality


def _sky_reflection(raster: Raster) -> list[float] | None:
    tags = raster.metadata().band_tags
    try:
        return [float(tags[index]["SKY_REFLECTION"]) for index in raster.layout.order]
    except (KeyError, IndexError, ValueError):
        return None


def _pictures(path: Path, indices: Sequence[Index]) -> list[Path]:
    return [path.with_name(f"{path.stem.removesuffix(_ENDING)}_{index.name}.png") for index in indices]


def _write(calculator: Calculator, path: Path, places: np.ndarray, progress: bool) -> dict[str, dict[str, Any]]:
    raster, indices = calculator.raster, calculator.indices
    metadata = replace(
        raster.metadata().grid(),
        nodata=math.nan,
        descriptions=[index.name for index in indices],
        units=[index.unit.replace("³", "3") for index in indices],
        band_tags=[{"SOURCE": index.source, "NOTE": " ".join(calculator.notes(i))} for i, index in enumerate(indices)],
    )
    pictures = _pictures(path, indices)
    with replace_together([path, *pictures], [Path(f"{path}{ending}") for ending in (".ovr", ".aux.xml")]) as partial:
        with GeoTiffWriter(partial[path], raster.shape, len(indices), np.dtype(np.float32), metadata) as writer:
            mapped = map_indices(calculator, writer, progress)
        summary = summarise(calculator, mapped.samples)
        transform = raster.transform @ rasterio.Affine.scale(mapped.shrink)
        for index, small, picture in zip(indices, mapped.small, pictures, strict=True):
            title = f"{Path(raster.name).name}: {index.title}, after {index.source}"
            caption = "\n".join([title, *summary[index.name]["notes"]])
            write_map(partial[picture], small, transform, raster.crs, index, caption, places)
    return summary


def _destinations(rasters: Paths | np.ndarray, output: Path | None, bands: Bands) -> dict[str, tuple[Any, Path | None]]:
    """Under each raster's name: its source, and the file of its indices."""
    suffix = output.suffix.lower() if output and not output.is_dir() else ""
    if suffix in (".png", ".jpg", ".xlsx", ".json"):
        raise UserError(f"The output is a folder, a .tif file or a .csv file, not {output}.")
    if isinstance(rasters, np.ndarray):
        if output:
            raise UserError("An array has no grid to write. Leave out the output, and take the result's `values`.")
        return {"the array": (rasters, None)}
    if output is None or suffix in (".tif", ".tiff"):
        source = find_raster(rasters, bands)
        return {source.paths[0].stem if source.paths else str(rasters): (source, output)}
    found = find_rasters(rasters, output, bands)
    found = {n: s for n, s in found.items() if not (s.is_photo or n.name.endswith(_ENDING))} or found
    return {str(n): (s, None if suffix == ".csv" else output / f"{n}{_ENDING}.tif") for n, s in found.items()}


def _table_path(output: Path | None, has_sites: bool) -> Path | None:
    suffix = output.suffix.lower() if output and not output.is_dir() else ""
    if suffix == ".csv" and not has_sites:
        raise UserError(f"{output} would be a table of sites, so give them with --points.")
    if output is None or not has_sites:
        return None
    if suffix in (".tif", ".tiff"):
        return output.with_name(f"{output.stem}_sites.csv")
    return output if suffix == ".csv" else output / "sites.csv"


def _tabulate(result: Measurements, sites: Sites, samples: dict[str, dict[int, Row]]) -> None:
    if not any(samples.values()):
        raise UserError(
            f"No site of {sites.path} lies on the data. Check the signs (west and south are negative), that the two "
            "coordinates are not swapped, and --crs."
        )
    if missed := len(sites.rows) - len({site for rows in samples.values() for site in rows}):
        log.warning(f"{missed} of the {len(sites.rows)} sites have no data.")
    names = dict.fromkeys(name for summary in result.rasters.values() for name in summary["indices"])
    table = site_table(sites, samples, [INDICES[name] for name in names])
    result.sites = [dict(zip(table[0], row, strict=True)) for row in table[1:]]
    if result.table:
        write_site_table(result.table, table)


def measure(
    rasters: Paths | np.ndarray,
    output: PathLike | None = None,
    *,
    index: str | Sequence[str] | None = None,
    points: PathLike | None = None,
    radius: float = 5.0,
    crs: str | None = None,
    include_filled: bool = False,
    water: Any = None,
    bands: Bands = None,
    scale: float | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Measurements:
    """Works out vegetation and water indices from reflectance: files, folders, or a bands x height x width array.

    The keywords are the options of `paddle-uas measure`. With no `output`, one raster's indices are returned.
    """
    if not 0 <= radius < math.inf:
        raise UserError(f"--radius is in metres, and cannot be {radius}.")
    target, asked = None if output is None else Path(output), find_indices(index) if index else None
    sites = read_sites(Path(points), crs) if points else None
    result, jobs = Measurements(table=_table_path(target, bool(sites))), _destinations(rasters, target, bands)
    inputs = [path for source, _ in jobs.values() if isinstance(source, Source) for path in source.paths]
    protected = file_ids([*inputs, *([sites.path] if sites else [])])
    if result.table:
        check_folder(result.table.parent)
        check_outputs([result.table], overwrite, protected)
    for folder in {path.parent for path in (result.table, *(path for _, path in jobs.values())) if path}:
        remove_abandoned(folder)
    samples: dict[str, dict[int, Row]] = {}

    def run(name: str, source: Any, path: Path | None, stack: ExitStack) -> dict[str, dict[str, Any]]:
        raster = source.open(bands, scale) if isinstance(source, Source) else ArrayRaster(source, bands, scale)
        stack.enter_context(raster)
        indices, area = asked or possible_indices(raster), None if water is None else read_area(water, raster)
        quality = _open_quality(raster, stack)
        calculator = Calculator(raster, indices, quality, _sky_reflection(raster), area, include_filled)
        if path:
            check_folder(path.parent)
            check_outputs([path, *_pictures(path, indices)], overwrite, protected | file_ids(raster.files()))
        places = site_places(sites, raster) if sites else np.empty((0, 2))
        if sites:
            samples[name] = sample(calculator, places, radius)
            if len(jobs) == 1 and not samples[name]:
                _tabulate(result, sites, samples)  # refuses before the maps are made
        if path:
            return _write(calculator, path, places, progress)
        if target:
            return summarise(calculator, None)
        require_memory(4 * len(indices) * raster.shape[0] * raster.shape[1], raster.name)
        sink = ArraySink(raster.shape, len(indices), np.float32)
        result.values = {index.name: values for index, values in zip(indices, sink.stored, strict=True)}
        return summarise(calculator, map_indices(calculator, sink, progress).samples)

    for name, (source, path) in jobs.items():
        try:
            with ExitStack() as stack:
                result.rasters[name] = {"file": path and str(path), "indices": run(name, source, path, stack)}
        except UserError as error:
            if len(jobs) == 1:
                raise
            log.error(f"error: {error}")
            result.failed[name] = str(error)
    if not result.rasters:
        raise UserError(f"None of the {len(jobs)} rasters could be measured.")
    if sites:
        _tabulate(result, sites, samples)
    return result
