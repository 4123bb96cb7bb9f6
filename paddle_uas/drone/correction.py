"""Corrects one open raster, into memory or into files."""

import json
import shutil
from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from paddle_uas.drone.io import photos
from paddle_uas.drone.io.discovery import GAIN, PREVIEW, QUALITY, SUMMARY, WATER
from paddle_uas.drone.io.geotiff import GeoTiffWriter
from paddle_uas.drone.io.metadata import Metadata
from paddle_uas.drone.io.rasters import Raster
from paddle_uas.drone.io.writer import ArraySink, open_like, output_format, sidecars, unused_value
from paddle_uas.drone.settings import Settings
from paddle_uas.drone.tiling.corrector import Corrector, Quality
from paddle_uas.drone.tiling.preview import Preview
from paddle_uas.drone.tiling.stream import Outcome, Sinks, stream
from paddle_uas.errors import UserError
from paddle_uas.utils.files import replace_together, write_json
from paddle_uas.utils.memory import require_memory
from paddle_uas.utils.outputs import check_outputs, file_ids
from paddle_uas.version import VERSION

_QUALITY_COLOURS = {
    Quality.UNTOUCHED: (235, 235, 235, 255),
    Quality.SHADOW_LIFTED: (60, 110, 200, 255),
    Quality.GLINT_REMOVED: (245, 190, 50, 255),
    Quality.FILLED: (210, 50, 40, 255),
    Quality.NODATA: (0, 0, 0, 0),
}
_WATER_COLOURS = {0: (235, 235, 235, 255), 1: (60, 110, 200, 255), 255: (0, 0, 0, 0)}


@dataclass(frozen=True)
class Corrected:
    """`summary` is what the JSON file holds. The others are None if the result went to files.

    `image` has the source's own form, band order, type and scale. `quality` is height x width. With `layers`, so is
    the boolean `water`, and `gain` is the factor that lifted each reflectance band, in wavelength order.
    """

    summary: dict[str, Any]
    image: Any = None
    quality: np.ndarray | None = None
    water: np.ndarray | None = None
    gain: np.ndarray | None = None


def _tags(settings: Settings, corrector: Corrector) -> dict[str, str]:
    record = settings.record()
    model = Path(record.pop("model") or settings.method).absolute().name
    if digest := getattr(getattr(corrector, "model", None), "digest", ""):
        model += f" (sha256 {digest[:16]})"
    return {"PADDLE_UAS_VERSION": VERSION, "PADDLE_UAS_MODEL": model, "PADDLE_UAS_SETTINGS": json.dumps(record)}


def _summary(raster: Raster, settings: Settings, outcome: Outcome) -> dict[str, Any]:
    notes = []
    if unnamed := ", ".join(str(index + 1) for index in raster.layout.unknown):
        notes.append(f"Band {unnamed} has no known name, and was copied as it is. If it is reflectance, use --bands.")
    notes += outcome.notes
    if outcome.water and (share := min(outcome.pixels[Quality.FILLED] / outcome.water, 1)) > 0.5:
        notes.append(
            f"Glint hid {share:.0%} of the water, which is now nodata."
            if settings.no_fill
            else f"Most of the water ({share:.0%}) was filled in: those pixels are estimates, not measurements. "
            "--no-fill writes nodata there."
        )
    if outcome.clipped:
        notes.append(f"{outcome.clipped} corrected values did not fit the raster's type and were clipped.")
    return {
        "source": raster.name,
        "height": raster.shape[0],
        "width": raster.shape[1],
        "bands": [band.label for band in raster.layout.bands],
        "version": VERSION,
        **settings.record(),
        "pixels": {value.name.lower(): outcome.pixels[value] for value in Quality},
        "water_pixels": outcome.water,
        "clipped_values": outcome.clipped,
        "notes": notes,
    }


def _own_nodata(raster: Raster) -> float | None:
    value = raster.layout.nodata[raster.layout.order[0]]
    if value is None or raster.dtype.kind == "f":
        return value
    return value if np.iinfo(raster.dtype).min <= value <= np.iinfo(raster.dtype).max else None


def to_memory(raster: Raster, settings: Settings, progress: bool = False) -> Corrected:
    """With `no_fill`, integers that have no nodata value come back as a masked array."""
    bands, pixels = len(raster.layout.bands), raster.shape[0] * raster.shape[1]
    require_memory(pixels * (raster.count * raster.dtype.itemsize + 3 + settings.layers * (3 + 4 * bands)), raster.name)
    image, quality = ArraySink(raster.shape, raster.count, raster.dtype), ArraySink(raster.shape, 1, np.uint8)
    water = ArraySink(raster.shape, 1, np.uint8) if settings.layers else None
    gain = ArraySink(raster.shape, bands, np.float32) if settings.layers else None
    nodata = _own_nodata(raster)
    if nodata is None and raster.dtype.kind == "f":
        nodata = float("nan")
    blank = (nodata or 0) if settings.no_fill else None
    sinks = Sinks(image, quality, water, gain)
    outcome = stream(raster, settings.corrector(), settings.request(raster), sinks, blank, progress)
    stored = image.stored
    if settings.no_fill and nodata is None:
        stored = np.ma.MaskedArray(stored, np.repeat(~image.valid[None], raster.count, 0))
    layers = (water.stored[0] == 1, gain.stored) if water and gain else ()
    return Corrected(_summary(raster, settings, outcome), stored, quality.stored[0], *layers)


def output_files(destination: Path, layers: bool = False) -> dict[str, Path]:
    """The raster, under "", and the files beside it by their endings."""
    endings = QUALITY, PREVIEW, SUMMARY, *((WATER, GAIN) if layers else ())
    return {"": destination} | {ending: destination.with_name(destination.stem + ending) for ending in endings}


def _blank(raster: Raster, driver: str) -> tuple[float | None, bool]:
    """How `no_fill` marks a pixel: by a nodata value, or else by the raster's alpha band or a new mask."""
    if driver == "JPEG":
        raise UserError(f"A JPEG cannot hold nodata. For --no-fill, write {raster.name} as a .tif file.")
    nodata = _own_nodata(raster)
    if nodata is None and driver == "GTiff" and not raster.layout.srgb:
        nodata = unused_value(raster)
    read_by_gis = raster.layout.alpha is not None and raster.count in (2, 4)
    return nodata, nodata is None and not read_by_gis


def quality_metadata(grid: Metadata) -> Metadata:
    """That of a quality raster on this grid: its nodata value, and the colours and names of its classes."""
    colours = {value.value: colour for value, colour in _QUALITY_COLOURS.items()}
    names = {value.name: value.value for value in Quality}
    return replace(grid, nodata=Quality.NODATA.value, colormap=colours, band_tags=[names])


def _side_sinks(stack: ExitStack, raster: Raster, paths: dict[str, Path], tags: dict[str, str]) -> dict[str, Any]:
    def writer(ending: str, count: int, dtype: type, metadata: Metadata) -> GeoTiffWriter:
        categorical = metadata.colormap is not None
        return stack.enter_context(
            GeoTiffWriter(paths[ending], raster.shape, count, np.dtype(dtype), metadata, categorical)
        )

    grid = replace(raster.metadata().grid(), tags=tags)
    sinks = {"quality": writer(QUALITY, 1, np.uint8, quality_metadata(grid))}
    if WATER in paths:
        labels = [band.label for band in raster.layout.bands]
        sinks["water"] = writer(WATER, 1, np.uint8, replace(grid, nodata=255, colormap=_WATER_COLOURS))
        sinks["gain"] = writer(GAIN, len(labels), np.float32, replace(grid, nodata=np.nan, descriptions=labels))
    return sinks


def to_files(
    raster: Raster,
    settings: Settings,
    destination: Path,
    progress: bool = False,
    inputs: Collection[tuple[int, int]] = (),
) -> Corrected:
    """Writes all of `output_files` or none. `inputs` are the `file_ids` of other files that must not be replaced."""
    driver = output_format(raster, destination)
    files, copies = output_files(destination, settings.layers), sidecars(raster, destination)
    outputs = [*files.values(), *copies]
    check_outputs(outputs, settings.overwrite, {*inputs, *file_ids([*raster.files(), *settings.files])})
    corrector, request = settings.corrector(), settings.request(raster)
    nodata, masked = _blank(raster, driver) if settings.no_fill else (None, False)
    # A GIS would show an earlier result's overviews and statistics.
    stale = [Path(f"{file}{ending}") for file in files.values() for ending in (".ovr", ".aux.xml", ".msk")]
    tags, preview = _tags(settings, corrector), Preview(raster)
    with replace_together(outputs, stale) as partial:
        paths = {ending: partial[file] for ending, file in files.items()}
        with ExitStack() as stack:
            image = stack.enter_context(open_like(raster, paths[""], driver, tags, nodata, masked))
            sinks = Sinks(image, preview=preview, **_side_sinks(stack, raster, paths, tags))
            outcome = stream(raster, corrector, request, sinks, (nodata or 0) if settings.no_fill else None, progress)
        summary = _summary(raster, settings, outcome)
        paths[PREVIEW].write_bytes(photos.encode_png(preview.picture()))
        write_json(paths[SUMMARY], summary)
        for copy, original in copies.items():
            shutil.copyfile(original, partial[copy])
    return Corrected(summary)
