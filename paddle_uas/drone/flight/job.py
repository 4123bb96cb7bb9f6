"""What a run over photos and a run over captures share: the settings, the steps and the record of each image."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from paddle_uas.drone.captures.tags import Position
from paddle_uas.drone.correction import to_memory
from paddle_uas.drone.flight.light import Light
from paddle_uas.drone.flight.overlaps import Layout, SmallCopies, SmallCopy, find_layout
from paddle_uas.drone.flight.placement import project, utm_crs
from paddle_uas.drone.io.box import Box
from paddle_uas.drone.io.rasters import Raster
from paddle_uas.drone.settings import Settings
from paddle_uas.errors import UserError
from paddle_uas.utils.files import remove_abandoned
from paddle_uas.utils.outputs import check_outputs, file_ids
from paddle_uas.utils.parallel import THREADS, Workers

log = logging.getLogger(__name__)

REPORT_FILES = tuple(Path("report", f"flight{ending}") for ending in (".csv", ".json", ".png"))
"""In a folder of their own, since OpenDroneMap would take the picture for one more photo."""

_WELL_COVERED = 0.5  # the share of an image that others must show for its light to count as measured


@dataclass
class Record:
    """One row of the report. `light` is over the reference light; `overlap`, `glint` and `filled` are shares."""

    name: str
    file: str | None = None
    time: datetime | None = None
    position: Position | None = None
    method: str = "failed"
    matches: int | None = None
    overlap: float | None = None
    light: float | None = None
    gain: float | None = None
    glint: float | None = None
    filled: float | None = None
    height: float | None = None
    heading: float | None = None
    note: str = ""


class Outcome(NamedTuple):
    """`series` describes each flight of each camera. `before` and `after` are pictures of sRGB bytes."""

    records: list[Record]
    series: list[dict[str, Any]]
    before: np.ndarray
    after: np.ndarray


class Treatment(NamedTuple):
    log_gains: np.ndarray | None
    """Bands x rows x columns, or None to leave the light as it is."""
    needs_corrector: bool


@dataclass
class Job:
    """`advance` takes the work done, in images."""

    output: Path
    overwrite: bool = False
    always_even: bool = False
    glint: bool = True
    settings: Settings = field(default_factory=Settings)
    advance: Callable[[float], object] = lambda _: None
    workers: Workers = THREADS
    _reported: set[str] = field(default_factory=set)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker needs the settings, and not the progress bar or the cluster."""
        return Job, (self.output, self.overwrite, self.always_even, self.glint, self.settings)

    def claim(self, paths: Sequence[Path], inputs: Sequence[Path]) -> None:
        """Refuses, before any work, outputs that would replace an input or, without `overwrite`, any file."""
        outputs = [*paths, *(self.output / name for name in REPORT_FILES)]
        check_outputs(outputs, self.overwrite, file_ids(inputs))
        for folder in {path.parent for path in outputs}:
            remove_abandoned(folder)

    def each[Result](
        self, work: Callable[[int], Result], records: Sequence[Record], share: float
    ) -> Iterator[tuple[int, Result]]:
        """Does `work` for the number of each record, on the workers. One that fails is noted, and the rest go on.

        `work` may change its own record, and nothing else.
        """

        def guarded(index: int) -> tuple[Result | UserError, Record]:
            try:
                return work(index), records[index]
            except UserError as error:
                return error, records[index]

        for index, (result, record) in enumerate(self.workers.map(guarded, range(len(records)), ahead=1)):
            vars(records[index]).update(vars(record))
            self.advance(share)
            if isinstance(result, UserError):
                if str(result) not in self._reported:
                    log.error(f"error: {result}")
                self._reported.add(str(result))
                records[index].method, records[index].note = "failed", str(result)
            else:
                yield index, result

    def survey[Result](
        self, records: Sequence[Record], look: Callable[[int], tuple[SmallCopy, Result]]
    ) -> tuple[dict[int, Result], Layout]:
        """For the number of each image that could be read, what else `look` found in it; and those images' layout."""
        with TemporaryDirectory(prefix="paddle-uas-") as folder:
            copies, read = SmallCopies(Path(folder)), {}
            for index, (copy, found) in self.each(look, records, 0.3):
                copies.add(index, copy)
                read[index] = found
            positions = [records[index].position for index in read]
            metres = project(positions, utm_crs(positions))
            return read, find_layout(copies, list(read), metres, lambda share: self.advance(0.1 * share * len(read)))

    def treat(self, records: Sequence[Record], layout: Layout, light: Light, prior: Sequence[str]) -> list[Treatment]:
        """Decides how each image's light is mended, and notes it. `prior` names what its calibration has done."""
        matches = np.bincount([photo for ties in layout.pairs for photo in ties[:2]], minlength=len(records))
        treatments = []
        for index, record in enumerate(records):
            relit = bool(matches[index]) and (self.always_even or not light.even)
            treatment = Treatment(light.log_gains[index] if relit else None, light.coverage[index] < _WELL_COVERED)
            used = [prior[index], "overlap" * relit, "corrector" * int(treatment.needs_corrector)]
            record.method = " + ".join(filter(None, used)) or "none (even light)"
            record.matches, record.overlap = int(matches[index]), float(light.coverage[index])
            record.light = math.exp(light.log_light[index].mean()) if matches[index] else None
            record.gain = math.exp(light.log_gains[index].mean()) if relit else 1.0
            treatments.append(treatment)
        return treatments

    def correct(self, raster: Raster, treatment: Treatment, record: Record) -> tuple[np.ndarray, np.ndarray | None]:
        """The stored values without glint, and without shadow where the overlap did not measure it; and the quality."""
        if not (self.glint or treatment.needs_corrector):
            return raster.stored(Box(0, 0, *raster.shape))[0], None
        only = "shadow" if not self.glint else None if treatment.needs_corrector else "glint"
        result = to_memory(raster, replace(self.settings, only=only))
        pixels = result.summary["pixels"]
        valid = max(sum(pixels.values()) - pixels["nodata"], 1)
        record.glint, record.filled = pixels["glint_removed"] / valid, pixels["filled"] / valid
        return result.image, result.quality
