"""The indices round each site, and the table of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from rasterio import warp

from paddle_uas.drone.io.box import Box
from paddle_uas.drone.io.rasters import Raster
from paddle_uas.drone.measure.calculator import Calculator
from paddle_uas.drone.measure.indices import Index
from paddle_uas.drone.measure.sites import WGS84, Sites
from paddle_uas.errors import UserError
from paddle_uas.utils.table_files import write_csv
from paddle_uas.utils.tables import parse_number

_MAX_REACH = 2500  # pixels from a site
_AXIS, _ECCENTRICITY_SQUARED = 6378137.0, 0.00669438  # WGS 84

Row = dict[str, Any]


def _project(source: Any, target: Any, places: np.ndarray) -> np.ndarray:
    """n x 2, and NaN where a place is unknown or lies outside what the target can show."""
    moved = np.full(places.shape, np.nan)
    known = np.isfinite(places).all(1)
    try:
        moved[known] = np.transpose(warp.transform(source, target, *places[known].T.tolist())).reshape(-1, 2)
    except Exception:  # one such place fails them all, and GDAL's error classes are private to rasterio
        if len(places) > 1:
            return np.concatenate([_project(source, target, half) for half in np.array_split(places, 2)])
    return np.where(np.isfinite(moved), moved, np.nan)


def site_places(sites: Sites, raster: Raster) -> np.ndarray:
    """Sites x 2, in the raster's CRS. Unless they fit degrees, places with no CRS are taken to be in it already."""
    if not raster.crs:
        if sites.crs:
            raise UserError(
                f"{raster.name} has no CRS, so the sites of {sites.path} cannot be found on it. "
                "`paddle-uas flight` puts raw captures on the map."
            )
        return sites.places
    crs = sites.crs or (raster.crs if (np.abs(sites.places) > (180, 90)).any() else WGS84)
    return _project(crs, raster.crs, sites.places)


def _metre_steps(raster: Raster, place: np.ndarray) -> np.ndarray:
    """2 x 2: a metre east and a metre north, as columns, in pixels. With no CRS, a metre is the raster's own unit."""
    steps = np.eye(2)
    if raster.crs:
        degrees = _project(raster.crs, WGS84, place[None])
        latitude = np.radians(degrees[0, 1])
        shrink = 1 - _ECCENTRICITY_SQUARED * np.sin(latitude) ** 2
        radii = _AXIS / shrink**0.5 * np.array([np.cos(latitude), (1 - _ECCENTRICITY_SQUARED) / shrink])
        here, *ends = _project(WGS84, raster.crs, degrees + np.vstack([[0, 0], np.diag(np.degrees(1 / radii))]))
        steps = (np.array(ends) - here).T
    return np.reshape(tuple(~raster.transform), (3, 3))[:2, :2] @ steps


def _disc(
    centre: np.ndarray, steps: np.ndarray, radius: float, shape: tuple[int, int]
) -> tuple[Box, np.ndarray] | None:
    """The pixels whose centres lie within the radius, and always the one under the site."""
    reach = radius * np.hypot(*steps.T)
    left, top = np.maximum(np.floor(centre - reach), 0).astype(int).tolist()
    right, bottom = np.minimum(np.floor(centre + reach) + 1, shape[::-1]).astype(int).tolist()
    if right <= left or bottom <= top:
        return None
    if max(right - left, bottom - top) > 2 * _MAX_REACH:
        raise UserError(f"A radius of {radius:g} m is more than the limit of {_MAX_REACH} pixels. Give a smaller one.")
    x, y = np.arange(left, right) + 0.5 - centre[0], np.arange(top, bottom)[:, None] + 0.5 - centre[1]
    (a, b), (c, d) = np.linalg.inv(steps)
    inside = ((a * x + b * y) ** 2 + (c * x + d * y) ** 2 <= radius**2) | ((np.abs(x) <= 0.5) & (np.abs(y) <= 0.5))
    return Box(top, left, bottom - top, right - left), inside


def _statistics(index: Index, values: np.ndarray) -> Row:
    known = values[np.isfinite(values)]
    row: Row = {f"{index.name}_pixels": known.size}
    if known.size:
        low, median, high = np.quantile(known, (0.25, 0.5, 0.75)).tolist()
        row |= {f"{index.name}_median": median, f"{index.name}_iqr": high - low}
        if not index.holds[0] <= median <= index.holds[1]:
            row["note"] = f"{index.title} is outside {index.holds[0]} to {index.holds[1]} {index.unit}."
    return row


def sample(calculator: Calculator, places: np.ndarray, radius: float) -> dict[int, Row]:
    """A row for each site that has any data within `radius` metres, by the site's number."""
    raster, rows = calculator.raster, {}
    pixels = np.transpose(~raster.transform @ (places[:, 0], places[:, 1]))
    middle = np.array(raster.shape[::-1]) / 2
    reach = 2 * radius * np.abs(_metre_steps(raster, np.array(raster.transform @ tuple(middle)))).sum(1)
    for site in np.flatnonzero((np.abs(pixels - middle) <= middle + reach).all(1)).tolist():
        if not (disc := _disc(pixels[site], _metre_steps(raster, places[site]), radius, raster.shape)):
            continue
        box, inside = disc
        values, valid, filled = calculator.measure(calculator.read(box))
        if not (count := np.count_nonzero(valid & inside)):
            continue
        row: Row = {"pixels": count}
        if calculator.quality is not None:
            row["filled_share"] = np.count_nonzero(filled & inside) / count
        notes = []
        for number, index in enumerate(calculator.indices):
            row |= _statistics(index, values[number][inside])
            notes += [row.pop("note", ""), *calculator.notes(number)]
        rows[site] = row | {"note": " ".join(filter(None, dict.fromkeys(notes)))}
    return rows


def site_table(sites: Sites, samples: dict[str, dict[int, Row]], indices: Sequence[Index]) -> list[list[Any]]:
    """The header, then a row for each site and each of the rasters (the keys of `samples`) that shows it."""
    columns = [f"{index.name}_{figure}" for index in indices for figure in ("median", "iqr", "pixels")]
    columns = ["raster", *columns, "pixels", "filled_share", "note"]
    header = list(sites.header)
    for name in columns:
        while name.lower() in map(str.lower, header):
            name += "_measured"
        header.append(name)
    table: list[list[Any]] = [header]
    for site, cells in enumerate(sites.rows):
        absent = "There is no data here." if np.isfinite(sites.places[site]).all() else "The site has no position."
        found = [{"raster": name, **rows[site]} for name, rows in samples.items() if site in rows]
        table += [[*cells, *map(row.get, columns)] for row in found or [{"pixels": 0, "note": absent}]]
    return table


@dataclass(frozen=True)
class _Number:
    """A number as the user wrote it. As text, one with a sign would get the apostrophe that disarms a formula."""

    text: str

    def __str__(self) -> str:
        return self.text


def write_site_table(path: Path, table: list[list[Any]]) -> None:
    def cell(value: Any) -> object:
        if isinstance(value, str):
            return value if parse_number(value) is None else _Number(value)
        return float(f"{value:.5g}") if isinstance(value, float) else value

    write_csv(path, table[0], ([cell(value) for value in row] for row in table[1:]))
