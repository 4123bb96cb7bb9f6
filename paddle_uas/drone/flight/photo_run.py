"""A flight of RGB photos, from the files to evenly lit photos."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from paddle_uas.drone.flight import picture
from paddle_uas.drone.flight.gains import relight_photo
from paddle_uas.drone.flight.job import Job, Outcome, Record, Treatment
from paddle_uas.drone.flight.light import measure_light
from paddle_uas.drone.flight.overlaps import SmallCopy
from paddle_uas.drone.flight.photo_files import NOT_A_PHOTO, Photo, small_copy
from paddle_uas.drone.flight.response import Response
from paddle_uas.drone.io.box import Box
from paddle_uas.drone.io.file_raster import FileRaster
from paddle_uas.drone.io.rasters import ArrayRaster
from paddle_uas.drone.io.writer import write_like
from paddle_uas.errors import UserError

Previews = tuple[np.ndarray, np.ndarray]


def _exposures(photos: Sequence[Photo]) -> np.ndarray:
    """Logarithms, relative to the median. A photo that tags none counts as the median."""
    values = np.array([photo.log_exposure for photo in photos])
    known = np.isfinite(values)
    return np.where(known, values - np.median(values[known]), 0) if known.any() else np.zeros(len(values))


def _write(job: Job, photo: Photo, treatment: Treatment, response: Response, record: Record) -> Previews:
    with FileRaster([photo.path]) as raster:
        if not raster.layout.srgb:
            raise UserError(f"{photo.path} {NOT_A_PHOTO}")
        stored, mask = raster.stored(Box(0, 0, *raster.shape))
        before = picture.preview(stored[:3])
        valid = raster.layout.valid(stored, mask)
        if treatment.log_gains is not None:
            np.copyto(stored[:3], relight_photo(stored[:3], treatment.log_gains, response), where=valid)
        colours = stored[:3] if valid.all() else np.ma.MaskedArray(stored[:3], np.repeat(~valid[None], 3, 0))
        stored[:3] = job.correct(ArrayRaster(colours, name=raster.name), treatment, record)[0]
        write_like(raster, job.output / photo.name, stored)
    record.file = photo.name
    return before, picture.preview(stored[:3])


def _run_camera(
    job: Job, photos: Sequence[Photo], records: Sequence[Record], shown: dict[str, Previews | None]
) -> dict[str, Any]:
    read, layout = job.survey(records, lambda index: (SmallCopy.of(*small_copy(photos[index])), None))
    photos, records = [photos[index] for index in read], [records[index] for index in read]
    light = measure_light(layout, 3, _exposures(photos), np.zeros(len(photos), bool), tone_curve=True)
    treatments = job.treat(records, layout, light, [""] * len(photos))

    def write(index: int) -> Previews:
        return _write(job, photos[index], treatments[index], light.response, records[index])

    for index, previews in job.each(write, records, 0.6):
        if photos[index].name in shown:
            shown[photos[index].name] = previews
    return {
        "first": records[0].name if records else None,
        "images": len(records),
        "pairs": len(layout.pairs),
        "even_light": light.even if layout.pairs else None,
        "reference": "commonest light",
    }


def run_photos(job: Job, photos: Sequence[Photo]) -> Outcome:
    job.claim([job.output / photo.name for photo in photos], [photo.path for photo in photos])
    records = [Record(str(p.path), time=p.time, position=p.position) for p in photos]
    shown: dict[str, Previews | None] = {photos[index].name: None for index in picture.chosen_for_sheet(len(photos))}
    cameras = defaultdict(list)
    for index, photo in enumerate(photos):
        cameras[photo.camera].append(index)
    series = [
        _run_camera(job, [photos[index] for index in group], [records[index] for index in group], shown)
        for group in cameras.values()
    ]
    before, after = (picture.contact_sheet([pair[side] for pair in shown.values() if pair]) for side in (0, 1))
    return Outcome(records, [part for part in series if part["images"]], before, after)
