"""`paddle_uas.flight`"""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from paddle_uas.drone.captures.api import calibrate
from paddle_uas.drone.captures.discovery import is_band_file
from paddle_uas.drone.captures.tags import Position
from paddle_uas.drone.flight.capture_run import MOSAIC, run_captures
from paddle_uas.drone.flight.job import REPORT_FILES, Job, Outcome, Record
from paddle_uas.drone.flight.photo_files import find_photos
from paddle_uas.drone.flight.photo_run import run_photos
from paddle_uas.drone.flight.picture import write_picture
from paddle_uas.drone.flight.placement import project, utm_crs
from paddle_uas.drone.io import photos as photo_formats
from paddle_uas.drone.io.gdal import DRIVERS
from paddle_uas.drone.settings import Settings
from paddle_uas.drone.sources import Paths, as_paths
from paddle_uas.errors import UserError
from paddle_uas.utils.cluster import workers_at
from paddle_uas.utils.files import PathLike, visible_files, write_json
from paddle_uas.utils.outputs import check_folder
from paddle_uas.utils.table_files import write_csv

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Flown:
    """`images` are the rows of the report's table, and `summary` is what its JSON file holds."""

    images: list[dict[str, Any]]
    summary: dict[str, Any]


def _row(record: Record) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for key, value in asdict(record).items():
        if key == "position":
            place = dict(zip(Position._fields, value or (None,) * 3, strict=True))
            row |= {name: None if part is None else round(part, 8) for name, part in place.items()}
        elif isinstance(value, datetime):
            row[key] = value.isoformat(timespec="milliseconds")
        else:
            row[key] = round(value, 4) if isinstance(value, float) else value
    return row


def _report(outcome: Outcome, output: Path, mosaic: bool) -> Flown:
    done = [record for record in outcome.records if record.file]
    if not done:
        raise UserError("Nothing could be written: every image failed.")
    rows = [_row(record) for record in outcome.records]
    summary = {
        "written": len(done),
        "failed": len(rows) - len(done),
        "methods": dict(Counter(record.method for record in done)),
        "mosaic": f"{MOSAIC}.tif" if mosaic else None,
        "flights": outcome.series,
    }
    table, record_file, picture = (output / name for name in REPORT_FILES)
    write_csv(table, list(rows[0]), [list(row.values()) for row in rows])
    write_json(record_file, summary)
    positions = [record.position for record in done]
    lights = np.array([record.light or np.nan for record in done])
    write_picture(picture, project(positions, utm_crs(positions)), lights, outcome.before, outcome.after)
    return Flown(rows, summary)


def _has_captures(inputs: Sequence[Path]) -> bool:
    for given in inputs:
        if not given.exists():
            raise UserError(f"{given}: no such file or folder.")
    files = [path for given in inputs for path in (visible_files(given) if given.is_dir() else [given])]
    if not any(map(is_band_file, files)):
        return False
    if photos := sum(photo_formats.FORMATS.get(path.suffix.lower()) == "JPEG" for path in files):
        log.info(f"{photos} photos beside the raw captures are left out. To even them too, name just the photos.")
    return True


def flight(
    images: Paths,
    output: PathLike,
    *,
    mosaic: bool = False,
    elevation: float | None = None,
    heading_offset: float | None = None,
    always_even: bool = False,
    keep_glint: bool = False,
    water: str | None = None,
    model: PathLike | None = None,
    runtime: str | None = None,
    panel: Paths | None = None,
    panel_reflectance: str | float | Sequence[float] | None = None,
    panel_area: str | Sequence[float] | None = None,
    light: str = "auto",
    relative: bool = False,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Flown:
    """Brings a flight's raw captures or RGB photos to one light, removes glint, and writes them into `output`.

    The keywords are the options of `paddle-uas flight`. An image that cannot be read is noted in the result, and the
    others go on.
    """
    inputs, folder = as_paths(images), Path(output)
    if folder.suffix.lower() in DRIVERS and not folder.is_dir():
        raise UserError(f"{folder} is a file's name. Give a folder, which gets one file an image.")
    if water not in (None, "all"):
        raise UserError("For a flight, --water takes only 'all'. Polygons can be given to `correct` and `measure`.")
    if not all(math.isfinite(number) for number in (elevation or 0, heading_offset or 0)):
        raise UserError("--elevation and --heading-offset must be finite numbers.")
    check_folder(folder)
    job = Job(folder, overwrite, always_even, not keep_glint, Settings(model, water=water, runtime=runtime))
    job.settings.corrector()  # a bad model is reported once, and before the work
    calibration: dict[str, Any] = {"panel": panel, "panel_reflectance": panel_reflectance, "panel_area": panel_area}
    card, photos = None, []
    if _has_captures(inputs):
        card = calibrate(inputs, light=light, relative=relative, **calibration)
    elif mosaic:
        raise UserError("--mosaic is for raw captures. Even the photos without it, and give them to OpenDroneMap.")
    elif given := [
        k for k, v in (calibration | {"elevation": elevation, "heading_offset": heading_offset}).items() if v
    ]:
        raise UserError(f"--{given[0].replace('_', '-')} is for raw captures, and there are none among the inputs.")
    elif not (photos := find_photos(inputs, folder)):
        raise UserError(f"There are no photos or raw captures in {', '.join(map(str, inputs)) or 'an empty list'}.")
    total = len(card or photos)
    bar = tqdm(total=total, disable=None if progress else True, bar_format="{l_bar}{bar}| {elapsed}<{remaining}")
    with bar, workers_at(scheduler) as job.workers:
        job.advance = lambda work: bar.update(min(work, total - bar.n))
        outcome = run_captures(job, card, mosaic, elevation, heading_offset) if card else run_photos(job, photos)
    return _report(outcome, folder, mosaic)
