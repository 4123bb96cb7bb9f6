"""`paddle_uas.calibrate`"""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from tqdm import tqdm

from paddle_uas.drone.captures import report
from paddle_uas.drone.captures.calibration import Calibration, Flights, Stack, open_flights
from paddle_uas.drone.captures.capture import Capture
from paddle_uas.drone.captures.discovery import Sources, capture_name
from paddle_uas.drone.captures.stacks import MASK_FOLDER, fingerprint, read_fingerprint, write_stack
from paddle_uas.errors import UserError
from paddle_uas.utils.cluster import workers_at
from paddle_uas.utils.files import PathLike, without_abandoned
from paddle_uas.utils.parallel import Workers

log = logging.getLogger(__name__)


@dataclass
class Calibrated:
    """`written` and `kept` map captures' names to their new and earlier files, and `faults` to what went wrong.

    It is also a sequence of the captures' stacks. Each is worked out when it is asked for, so any flight fits.
    """

    flights: Flights
    captures: list[tuple[Calibration, Capture]]
    faults: dict[str, str]
    written: dict[str, Path] = field(default_factory=dict)
    kept: dict[str, Path] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.captures)

    def __getitem__(self, index: int) -> Stack:
        flight, capture = self.captures[index]
        return flight.calibrate(capture)


def calibrate(
    captures: Sources,
    output: PathLike | None = None,
    *,
    panel: Sources | None = None,
    panel_reflectance: str | float | Sequence[float] | None = None,
    panel_area: str | Sequence[float] | None = None,
    light: str = "auto",
    relative: bool = False,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Calibrated:
    """Turns raw multispectral captures into aligned reflectance, and writes a stack for each into `output`, if given.

    `captures` are a card's folders, or band files. The keywords are the options of `paddle-uas calibrate`.
    A capture that is not whole goes into the result's `faults`; if none can be calibrated, this raises UserError.
    """
    if output is not None and (Path(output).is_file() or Path(output).suffix.lower() in (".tif", ".tiff")):
        raise UserError(f"{output} is a file's name. Give a folder, which gets one stack a capture.")
    flights = open_flights(captures, panel, panel_reflectance, panel_area, light, relative, progress)
    result = Calibrated(flights, [], dict(flights.faults))
    unscaled = {}
    for flight, capture in flights.captures():
        try:
            flight.light.irradiance(capture)
            result.captures.append((flight, capture))
        except UserError as error:
            unscaled[capture.name] = str(error)
    for note in flights.notes:
        log.warning(note)
    if not result.captures:
        raise UserError(_why_none(captures, flights, unscaled))
    for fault in flights.faults.values():
        log.error(f"error: {fault}")
    if unscaled:
        log.error(f"error: {_first_of(unscaled)}")
    result.faults |= unscaled
    if output is not None:
        folder = Path(output)
        _find_kept(result, folder, overwrite)
        with workers_at(scheduler) as workers, without_abandoned([folder, folder / MASK_FOLDER]):
            _write(result, folder, workers, progress)
    return result


def _first_of(faults: dict[str, str]) -> str:
    others = len(faults) - 1
    return next(iter(faults.values())) + (f" {others} more failed too." if others else "")


def _why_none(sources: Sources, flights: Flights, unscaled: dict[str, str]) -> str:
    if unscaled or flights.faults:
        return _first_of(unscaled | flights.faults)
    where = sources if isinstance(sources, str | os.PathLike) else ", ".join(map(str, sources))
    if flights.panel_captures or flights.sky_captures:
        return f"There are only captures of a panel or the sky in {where}. Give the flight's folder too."
    return (
        f"There are no raw captures in {where}. They are the 16-bit TIFF files, one a band and with all their tags, "
        "of a MicaSense, DJI or Parrot multispectral camera."
    )


def _find_kept(result: Calibrated, output: Path, overwrite: bool) -> None:
    """Sets the stacks that need no writing, and refuses to replace any other file without `overwrite`."""
    inputs = {path.resolve() for _, capture in result.captures for path in capture.paths}
    claimed: set[Path] = set()
    for flight, capture in result.captures:
        path = output / f"{capture.name}.tif"
        if path.resolve() in inputs:
            raise UserError(f"{path} is one of the raw files. Choose another output folder.")
        if overwrite:
            continue
        wanted = fingerprint(capture, flight.light.irradiance(capture), flight.sky_radiance())
        # A name gains its folders when a second set with the same numbers comes on the card.
        for candidate in (path, output / f"{capture_name(capture.paths[0])}.tif"):
            found, whole = read_fingerprint(candidate)
            is_of_capture = found is not None and found[0] == wanted[0]
            if candidate == path and path.exists() and not is_of_capture:
                raise UserError(
                    f"{path} exists, and was not made from this capture. "
                    "Choose another output, or add --overwrite to replace it."
                )
            if is_of_capture and whole and candidate not in claimed:
                if found != wanted:
                    raise UserError(
                        f"{candidate} was made with another panel, light or sky. Add --overwrite to redo it."
                    )
                result.kept[capture.name] = candidate
                claimed.add(candidate)
                break


def _write(result: Calibrated, output: Path, workers: Workers, progress: bool) -> None:
    output.mkdir(parents=True, exist_ok=True)
    jobs = [(flight, capture) for flight, capture in result.captures if capture.name not in result.kept]
    shown = report.chosen_for_sheet([capture.name for _, capture in result.captures])
    thumbnails: dict[str, np.ndarray] = {}

    def work(index: int) -> UserError | dict[str, np.ndarray]:
        """The capture's thumbnail under its name, if it is shown."""
        flight, capture = jobs[index]
        try:
            stack = flight.calibrate(capture)
        except UserError as error:
            return error
        write_stack(output / f"{capture.name}.tif", stack)  # a full disk ends the run
        return {capture.name: report.thumbnail(stack.reflectance, capture)} if capture.name in shown else {}

    outcomes, hidden = workers.map(work, range(len(jobs))), None if progress and len(jobs) > 1 else True
    bar = tqdm(outcomes, total=len(result), initial=len(result.kept), unit="capture", disable=hidden)
    for outcome, (_, capture) in zip(bar, jobs, strict=True):
        if isinstance(outcome, UserError):
            log.error(f"error: {outcome}")
            result.faults[capture.name] = str(outcome)
        else:
            result.written[capture.name] = output / f"{capture.name}.tif"
            thumbnails |= outcome
    for flight in dict.fromkeys(flight for flight, capture in jobs if capture.name in result.written):
        if not flight.rig.measured.all():
            log.warning(
                f"The flight from {flight.captures[0].name} has no texture to align all its bands on, so they may be "
                "some pixels apart. Add a capture of the shore, by the same camera and from the same height."
            )
    files = result.kept | result.written
    report.write_table(output / "captures.csv", result.flights, files, result.faults)
    if files and (result.written or not (output / report.SHEET).exists()):
        for _, capture in result.captures:
            if capture.name in shown and capture.name in result.kept:
                thumbnails[capture.name] = report.stored_thumbnail(files[capture.name], capture)
        report.write_sheet(output / report.SHEET, {name: thumbnails[name] for name in shown if name in thumbnails})
