"""The table of a card's captures, and their contact sheet."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

from paddle_uas.drone.captures.calibration import Flights
from paddle_uas.drone.captures.capture import Capture
from paddle_uas.drone.captures.stacks import FULL_SCALE
from paddle_uas.drone.io.srgb import to_srgb
from paddle_uas.utils.pictures import grid, write_png
from paddle_uas.utils.table_files import write_csv

SHEET = "contact_sheet.png"
_MOST_THUMBNAILS = 300
_THUMBNAIL = 200, 150  # width and height in pixels
_CAPTION = 16  # pixels high
_COLUMNS = ["capture", "kind", "file", "time", "latitude", "longitude", "altitude", "light", "note"]


def write_table(path: Path, flights: Flights, files: Mapping[str, Path], faults: Mapping[str, str]) -> None:
    def row(capture: Capture, kind: str, light: str = "") -> list[object]:
        time, position = capture.shot.time, capture.shot.position
        place = [None if value is None else round(value, 8) for value in position or (None,) * 3]
        file = files[capture.name].name if capture.name in files else ""
        return [capture.name, kind, file, time and time.isoformat(timespec="milliseconds"), *place, light, ""]

    rows = [row(capture, "panel") for capture in flights.panel_captures]
    rows += [row(capture, "sky") for capture in flights.sky_captures]
    for flight, capture in flights.captures():
        if capture.name in files:
            rows.append(row(capture, "data", flight.light.irradiance(capture).source))
    rows += [[name, "failed", *[""] * (len(_COLUMNS) - 3), fault] for name, fault in faults.items()]
    write_csv(path, _COLUMNS, sorted(rows, key=lambda cells: str(cells[0])))


def chosen_for_sheet(names: Sequence[str]) -> list[str]:
    return list(names[:: math.ceil(len(names) / _MOST_THUMBNAILS)])


def thumbnail(reflectance: np.ndarray, capture: Capture) -> np.ndarray:
    """Height x width x 3 reflectance: true colour, or NIR, red and green for a camera with no blue band."""
    wavelengths = (668, 560, 475) if capture.wavelengths[0] < 500 else (840, 668, 560)
    bands = [reflectance[capture.nearest_band(wavelength), ::3, ::3] for wavelength in wavelengths]
    return cv2.resize(np.dstack(bands).astype(np.float32), _THUMBNAIL, interpolation=cv2.INTER_AREA)


def stored_thumbnail(path: Path, capture: Capture) -> np.ndarray:
    import tifffile

    stored = tifffile.imread(path, key=0)
    return thumbnail(stored if len(stored) == len(capture.bands) else stored.transpose(2, 0, 1), capture) / FULL_SCALE


def write_sheet(path: Path, thumbnails: Mapping[str, np.ndarray]) -> None:
    """All share one brightness scale, so that a capture in another light stands out."""
    white = 1.5 * max(np.percentile([picture[::4, ::4] for picture in thumbnails.values()], 95), 1e-3)
    cells = []
    for name, picture in thumbnails.items():
        cell = np.full((_THUMBNAIL[1] + _CAPTION, _THUMBNAIL[0], 3), 255, np.uint8)
        cell[:-_CAPTION] = to_srgb((picture / white).astype(np.float32))
        cv2.putText(cell, name[-26:], (1, len(cell) - 4), cv2.FONT_HERSHEY_SIMPLEX, 0.36, (0, 0, 0), 1, cv2.LINE_AA)
        cells.append(cell)
    across = math.ceil(math.sqrt(len(cells)))
    write_png(path, grid([cells[start : start + across] for start in range(0, len(cells), across)]))
