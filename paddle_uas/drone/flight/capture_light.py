"""Measures the light of one flight of raw captures."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from paddle_uas.drone.captures.calibration import Calibration
from paddle_uas.drone.captures.capture import Capture
from paddle_uas.drone.fields import blur, resize
from paddle_uas.drone.flight.heading import glint_bearing
from paddle_uas.drone.flight.job import Job, Record, Treatment
from paddle_uas.drone.flight.light import commonest, measure_light
from paddle_uas.drone.flight.matching import small_shape
from paddle_uas.drone.flight.overlaps import SmallCopy
from paddle_uas.drone.flight.ties import Ties

_NEAREST_TO_PANEL = 3  # captures that are taken to be in a panel's light
_DARK_NIR = 0.15  # reflectance: water is darker, and snow brighter


class CaptureSurvey(NamedTuple):
    """All but `all_records` leave out the captures that could not be read. See `Layout` for `axes`."""

    captures: list[Capture]
    records: list[Record]
    treatments: list[Treatment]
    pairs: list[Ties]
    axes: np.ndarray
    glint: list[float | None]
    summary: dict[str, Any]
    all_records: list[Record]


def _small_copy(flight: Calibration, capture: Capture) -> tuple[SmallCopy, float | None]:
    """The copy, in which only land tells of the light, and the glint's bearing.

    Water looks different from each place and at each moment, so a difference there is no measure of the light.
    """
    stack = flight.calibrate(capture)
    shape = small_shape(stack.view.shape)
    image = resize(stack.reflectance, shape)
    green, nir = image[capture.nearest_band(560)], image[capture.nearest_band(840)]
    measured = resize((stack.valid & ~stack.saturated.any(0))[None].astype(np.float32), shape)[0] > 0.99
    water = blur((nir < 0.8 * green) & (nir < _DARK_NIR), 3) > 0.4
    return SmallCopy.of(image, measured & ~water), glint_bearing(green, nir)


def _anchors(flight: Calibration, captures: Sequence[Capture], sources: Sequence[str]) -> np.ndarray:
    """With no light sensor to carry a panel's light through the flight, the captures nearest in time stand for it."""
    anchors, seconds = np.zeros(len(captures), bool), np.array([capture.seconds for capture in captures])
    for panel in flight.light.panels:
        anchors[np.abs(seconds - panel.capture.seconds).argsort()[:_NEAREST_TO_PANEL]] = True
    return anchors & np.array([source == "panel" for source in sources], bool)


def _sensor_lights(flight: Calibration, captures: Sequence[Capture]) -> np.ndarray:
    """The irradiance that each capture was divided by, over the panel's or else the commonest."""
    logs = np.array([np.log(flight.light.irradiance(capture).values).mean() for capture in captures])
    panels = [np.log(panel.irradiance).mean() for panel in flight.light.panels]
    uses_panel = "panel" in flight.light.irradiance(captures[0]).source
    return np.exp(logs - np.median(panels if uses_panel else logs[commonest(logs)]))


def survey_captures(job: Job, flight: Calibration, captures: Sequence[Capture]) -> CaptureSurvey:
    all_records = [Record(c.name, time=c.shot.time, position=c.shot.position) for c in captures]
    read, layout = job.survey(all_records, lambda index: _small_copy(flight, captures[index]))
    if not read:
        return CaptureSurvey([], [], [], [], layout.axes, [], {}, all_records)
    whole, records = [captures[index] for index in read], [all_records[index] for index in read]
    sources = [flight.light.irradiance(capture).source for capture in whole]
    anchors = _anchors(flight, whole, sources)
    light = measure_light(layout, len(whole[0].bands), np.zeros(len(whole)), anchors, tone_curve=False)
    treatments = job.treat(records, layout, light, ["panel" if s == "panel" else "light sensor" for s in sources])
    for record, source, by_sensor in zip(records, sources, _sensor_lights(flight, whole), strict=True):
        if source != "panel" or record.light:
            record.light = float(by_sensor) * (record.light or 1)
    summary = {
        "first": whole[0].name,
        "images": len(whole),
        "pairs": len(layout.pairs),
        "even_light": light.even if layout.pairs else None,
        "reference": "panel" if "panel" in sources[0] else "commonest light",
        "sky_captures": len(flight.sky_captures),
    }
    axes = layout.axes if layout.has_gps else np.full_like(layout.axes, np.nan)
    return CaptureSurvey(whole, records, treatments, layout.pairs, axes, list(read.values()), summary, all_records)
