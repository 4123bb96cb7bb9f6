"""Sorts a card's captures into flights, each with its rig and its light, and calibrates a capture."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from paddle_uas.drone.captures.capture import Capture
from paddle_uas.drone.captures.discovery import Sources, find_captures
from paddle_uas.drone.captures.grouping import camera_of, find_panel_captures, shows_panel, split_flights, taken_with
from paddle_uas.drone.captures.light import LIGHT_SOURCES, Irradiance, Light, choose_light
from paddle_uas.drone.captures.panel import Panel, measure_panel
from paddle_uas.drone.captures.rig import Rig, View, fit_rig
from paddle_uas.errors import UserError, unknown


@dataclass(frozen=True, eq=False)
class Stack:
    """A calibrated capture, in wavelength order.

    `reflectance` (float32, 1 is 100 %) and `saturated` (bool) are bands x height x width. A saturated value is a lower
    bound. `valid` is height x width. `alignment` is the pixels left between matched bands, or None with no texture.
    `sky_radiance` is the flight's, one value a band, or None if it has no sky captures.
    """

    capture: Capture
    reflectance: np.ndarray
    saturated: np.ndarray
    valid: np.ndarray
    irradiance: Irradiance
    view: View
    alignment: float | None
    sky_radiance: np.ndarray | None = None


@dataclass(eq=False)
class Calibration:
    """One flight of one camera. `captures` are its data, in time order, without panel and sky captures.

    `other_captures` are the same camera's in other flights, to align on if this one has no texture.
    Its methods may be called from several threads.
    """

    captures: list[Capture]
    sky_captures: list[Capture]
    panel_captures: list[Capture]
    light: Light
    other_captures: Sequence[Capture] = ()
    _rig: Rig | None = None
    _sky: np.ndarray | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def __getstate__(self) -> dict[str, Any]:
        """A copy for another machine comes with its rig and its sky, which are then worked out once."""
        with suppress(UserError):  # each capture reports it
            self.rig  # noqa: B018
        self.sky_radiance()
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    @property
    def rig(self) -> Rig:
        """Fitted on first use."""
        with self._lock:
            self._rig = self._rig or fit_rig(self.captures, self.other_captures)
            return self._rig

    def calibrate(self, capture: Capture) -> Stack:
        irradiance = self.light.irradiance(capture)
        gains = np.pi / irradiance.values
        images, saturated = zip(
            *(band.read(gain) for band, gain in zip(capture.bands, gains, strict=True)), strict=True
        )
        rig = self.rig.refined(images)
        matched = [residual for residual in rig.residuals[list(rig.partners)] if not np.isnan(residual)]
        reflectance, marked, valid = rig.warp(images, saturated)
        alignment = max(matched, default=None)
        return Stack(capture, reflectance, marked, valid, irradiance, rig.view, alignment, self.sky_radiance())

    def sky_radiance(self) -> np.ndarray | None:
        """The median over the middle of the sky captures, one value a band, or None if there are none."""
        with self._lock:
            if self.sky_captures and self._sky is None:
                medians = []
                for sky in self.sky_captures:
                    with suppress(UserError):  # a damaged one must not fail the flight
                        medians.append([_middle_median(band.read()[0]) for band in sky.bands])
                self._sky = np.median(medians, axis=0) if medians else None
            return self._sky


class Flights(NamedTuple):
    """`faults` says for each capture that is not whole what is wrong; `notes` are warnings about the rest."""

    calibrations: list[Calibration]
    panel_captures: list[Capture]
    sky_captures: list[Capture]
    faults: dict[str, str]
    notes: list[str]

    def captures(self) -> Iterator[tuple[Calibration, Capture]]:
        return ((flight, capture) for flight in self.calibrations for capture in flight.captures)


def _middle_median(image: np.ndarray) -> float:
    height, width = image.shape
    return float(np.median(image[height // 4 : -height // 4 : 4, width // 4 : -width // 4 : 4]))


def _numbers(option: str, values: str | float | Sequence[float] | None) -> list[float] | None:
    if values is None:
        return None
    try:
        return [float(value) for value in (values.split(",") if isinstance(values, str) else np.ravel(values))]
    except ValueError:
        raise UserError(f"{option} takes numbers with commas between them, not '{values}'.") from None


def open_flights(
    sources: Sources,
    panel: Sources | None = None,
    reflectance: str | float | Sequence[float] | None = None,
    area: str | Sequence[float] | None = None,
    light: str = "auto",
    relative: bool = False,
    progress: bool = False,
) -> Flights:
    """The flights among `sources`. `panel`, its `reflectance` and its `area` replace what is found on the card.

    With `relative`, a camera whose light sensor has no absolute scale gives reflectance up to one unknown factor.
    """
    if light not in LIGHT_SOURCES:
        raise unknown("light", light, LIGHT_SOURCES)
    albedo, box = _numbers("--panel-reflectance", reflectance), _numbers("--panel-area", area)
    if albedo and not all(0 < value <= 1 for value in albedo):
        raise UserError("--panel-reflectance takes fractions between 0 and 1: for 49 %, give 0.49.")
    if box is not None and (len(box) != 4 or not panel):
        raise UserError("--panel-area takes LEFT,TOP,RIGHT,BOTTOM in pixels, and goes with --panel CAPTURE.")

    card = find_captures(sources, progress)
    flights = split_flights(card.captures)
    shown = [capture for flight in flights for capture in find_panel_captures(flight)]
    given = _given_panels(panel) if panel else []
    given_files = {capture.paths[0].resolve() for capture in given}
    shown += [c for c in card.captures if given and c not in shown and c.paths[0].resolve() in given_files]
    sky = [capture for capture in card.captures if capture.is_sky and capture not in shown]
    not_data = {*shown, *sky}
    flights = [data for flight in flights if (data := [capture for capture in flight if capture not in not_data])]

    unusable: list[str] = []
    panels: dict[Capture, Panel] = {}
    for capture in [] if light == "sensor" else given or shown:
        try:
            panels[capture] = measure_panel(capture, albedo, box)
        except UserError as error:
            unusable.append(str(error))
    if light != "sensor" and (given or albedo) and not panels:
        missing = "No panel was found for --panel-reflectance. Name its capture with --panel."
        raise UserError(unusable[0] if unusable else missing)
    notes = [f"A panel is left out: {reason}" for reason in unusable]

    calibrations = []
    for data in flights:
        used = [panels[capture] for capture in taken_with(list(panels), data, named=bool(given))]
        if given and panels and not used:
            raise UserError(f"--panel is by another camera than {data[0].paths[0]}. Give a panel of that camera too.")
        source, remarks = choose_light(data, used, light, named=bool(given))
        notes += remarks
        others = [
            c for other in flights if other is not data and camera_of(other[0]) == camera_of(data[0]) for c in other
        ]
        on_ground = taken_with(given or shown, data, named=bool(given))
        calibrations.append(Calibration(data, taken_with(sky, data), on_ground, Light(used, source, relative), others))
    return Flights(calibrations, shown, sky, card.faults, notes)


def _given_panels(panel: Sources) -> list[Capture]:
    """The folder that is named may hold the flight too."""
    card = find_captures(panel)
    if not card.captures:
        raise UserError(next(iter(card.faults.values()), "--panel names no raw capture."))
    return [capture for capture in card.captures if shows_panel(capture)] or card.captures
