"""Features from GeoJSON, Shapefile, GeoPackage and KML files, or from Python, and polygons on a raster's grid."""

import io
import json
import struct
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import rasterio
from rasterio import features, warp
from rasterio.crs import CRS

from paddle_uas.drone.io.box import Box
from paddle_uas.drone.io.gdal import ungeoreferenced
from paddle_uas.drone.io.rasters import Raster
from paddle_uas.errors import UserError

MAX_BYTES = 100 << 20
# suffix: the format, and what its file starts with. GDAL picks a driver by content, and some drivers use the network.
_FORMATS = {
    ".shp": ("Shapefile", b"\0\0\x27\x0a"),
    ".gpkg": ("GeoPackage", b"SQLite format 3\0"),
    ".kml": ("KML", b""),
    ".kmz": ("KMZ", b"PK"),
}
_WKB_TYPES = {1: "Point", 2: "LineString", 3: "Polygon"}
_DEPTHS = {"Point": 0, "LineString": 1, "Polygon": 2}  # of the lists round a position
LONGITUDE_LATITUDE = "EPSG:4326"


class Feature(NamedTuple):
    """`parts` are GeoJSON points, lines and polygons in two dimensions. `crs` is None where nothing names one."""

    parts: list[dict[str, Any]]
    properties: dict[str, Any]
    crs: Any


def _positions(coordinates: Any, depth: int) -> Any:
    if depth:
        return [_positions(item, depth - 1) for item in coordinates]
    x, y, *_ = coordinates
    if not np.isfinite([x := float(x), y := float(y)]).all():
        raise ValueError("a coordinate is not a finite number")
    return x, y


def _parts(geometry: Any) -> list[dict[str, Any]]:
    if geometry is None:
        return []
    if geometry["type"] == "GeometryCollection":
        return [part for child in geometry["geometries"] for part in _parts(child)]
    kind = geometry["type"].removeprefix("Multi")
    members = [geometry["coordinates"]] if kind == geometry["type"] else geometry["coordinates"]
    return [{"type": kind, "coordinates": _positions(member, _DEPTHS[kind])} for member in members if len(member)]


def _from_geojson(content: Any, crs: Any = None) -> list[Feature]:
    if name := (content.get("crs") or {}).get("properties", {}).get("name"):
        if not str(name).lower().startswith(("urn:ogc:", "epsg:", "ogc:")):
            raise ValueError(f"the CRS {name!r} is not an EPSG code or an OGC URN")
        crs = CRS.from_user_input(name)
    if content["type"] == "FeatureCollection":
        return [feature for member in content["features"] for feature in _from_geojson(member, crs)]
    if content["type"] == "Feature":
        return [Feature(_parts(content.get("geometry")), dict(content.get("properties") or {}), crs)]
    return [Feature(_parts(content), {}, crs)]


def _from_wkb(stream: io.BytesIO) -> list[dict[str, Any]]:
    order = "<" if stream.read(1) == b"\1" else ">"

    def number() -> int:
        return int(struct.unpack(f"{order}I", stream.read(4))[0])

    def points(count: int) -> list[Any]:
        return np.frombuffer(stream.read(16 * count), f"{order}f8").reshape(-1, 2).tolist()

    kind = _WKB_TYPES.get(number())
    if kind is None:  # a collection of any kind
        return [part for _ in range(number()) for part in _from_wkb(stream)]
    if kind == "Point":
        return [{"type": kind, "coordinates": point} for point in points(1) if np.isfinite(point).all()]
    coordinates = points(number()) if kind == "LineString" else [points(number()) for _ in range(number())]
    return _parts({"type": kind, "coordinates": coordinates})


def _from_ogr(path: Path) -> list[Feature]:
    import pyogrio

    name, signature = _FORMATS[path.suffix.lower()]
    with path.open("rb") as file:
        head = file.read(4096)
    if not head.startswith(signature) or (name == "KML" and (b"<kml" not in head or b"<OGR" in head)):
        raise UserError(f"{path} is not a {name} file.")
    if name == "Shapefile" and not any(path.with_suffix(suffix).exists() for suffix in (".shx", ".SHX")):
        raise UserError(f"{path} is only a part of a Shapefile. Put its .shx, .dbf and .prj files beside it.")
    found = []
    try:
        for layer, kind in pyogrio.list_layers(path.absolute()):
            if kind is None:  # a plain table, such as QGIS's styles
                continue
            about, _, shapes, columns = pyogrio.raw.read(path.absolute(), layer=layer, force_2d=True)
            crs = CRS.from_user_input(about["crs"]) if about["crs"] else None
            for shape, *values in zip(shapes, *(column.tolist() for column in columns), strict=True):
                parts = _from_wkb(io.BytesIO(shape)) if shape else []
                found.append(Feature(parts, dict(zip(about["fields"], values, strict=True)), crs))
    except (RuntimeError, ValueError, struct.error) as error:  # pyogrio's errors are RuntimeErrors
        raise UserError(f"Cannot read the {name} {path}: {error}") from None
    return found


def read_features(source: Any) -> list[Feature]:
    """From all layers of a file, or from GeoJSON mappings and objects with `__geo_interface__`, such as Shapely's."""
    is_file = isinstance(source, Path)
    if is_file and source.suffix.lower() in _FORMATS:
        return _from_ogr(source)
    if is_file and source.stat().st_size > MAX_BYTES:
        raise UserError(f"{source} is larger than 100 MB, the limit for GeoJSON.")
    try:
        if is_file:
            return _from_geojson(json.loads(source.read_bytes()))
        if isinstance(source, list | tuple):
            return [feature for item in source for feature in read_features(item)]
        crs = CRS.from_user_input(source.crs) if getattr(source, "crs", None) else None
        return _from_geojson(source if isinstance(source, Mapping) else source.__geo_interface__, crs)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        if not is_file:
            raise UserError(f"The {type(source).__name__} that was given is not a valid geometry: {error}.") from None
        if source.suffix.lower() in (".json", ".geojson"):
            raise UserError(f"{source} is not valid UTF-8 GeoJSON: {error}.") from None
        raise UserError(f"{source} is not GeoJSON, and its name does not end in {', '.join(_FORMATS)}.") from None


def _corners(parts: Sequence[dict[str, Any]]) -> np.ndarray:
    rings = (part["coordinates"][0] if part["type"] == "Polygon" else part["coordinates"] for part in parts)
    return np.concatenate([np.reshape(ring, (-1, 2)) for ring in rings])


def _in_degrees(parts: Sequence[dict[str, Any]]) -> bool:
    return bool((np.abs(_corners(parts)) <= (360, 90)).all())


def project(feature: Feature, raster: Raster, name: object) -> list[dict[str, Any]]:
    """The feature's parts in the raster's coordinates, which are pixels if it has no transform.

    With no CRS, coordinates are longitude and latitude if they can be, as in GeoJSON, and else the raster's own.
    """
    if not raster.crs or not feature.parts:
        return feature.parts
    crs = feature.crs or CRS.from_user_input(LONGITUDE_LATITUDE)
    if crs.is_geographic and not _in_degrees(feature.parts):
        columns, rows = np.array([~raster.transform @ corner for corner in _corners(feature.parts).tolist()]).T
        height, width = raster.shape
        if feature.crs is None and columns.max() > 0 < rows.max() and columns.min() < width and rows.min() < height:
            return feature.parts
        raise UserError(
            f"{name} is neither in longitude and latitude nor on {raster.name}, and names no other CRS. "
            "Save it as EPSG:4326."
        )
    try:
        return feature.parts if crs == raster.crs else warp.transform_geom(crs, raster.crs, feature.parts)
    except Exception as error:  # GDAL's error classes are private to rasterio
        raise UserError(f"{name} cannot be projected onto {raster.name}: {error}") from None


class Outline:
    """The polygons of a file or a geometry, on a raster's grid."""

    def __init__(self, source: Any, raster: Raster) -> None:
        self.name = source if isinstance(source, Path) else "the geometry"
        found = read_features(source)
        self._transform, self._shapes = raster.transform, []
        for crs in dict.fromkeys(feature.crs for feature in found):
            polygons = [p for feature in found if feature.crs == crs for p in feature.parts if p["type"] == "Polygon"]
            if any(len(set(ring)) < 3 for polygon in polygons for ring in polygon["coordinates"]):
                raise UserError(f"A polygon of {self.name} has fewer than three corners.")
            closed = [p | {"coordinates": [ring + ring[:1] for ring in p["coordinates"]]} for p in polygons]
            self._shapes += project(Feature(closed, {}, crs), raster, self.name)
        if not self._shapes:
            raise UserError(f"There is no polygon in {self.name}. Points and lines enclose nothing.")
        self._bounds = np.array([features.bounds(shape) for shape in self._shapes])

    def pixels(self, box: Box) -> np.ndarray:
        """Height x width: True where a pixel's centre is inside a polygon."""
        transform = rasterio.windows.transform(box.window, self._transform)
        corners = np.array([transform @ (x, y) for x in (0, box.width) for y in (0, box.height)])
        near = (self._bounds[:, :2] <= corners.max(0)).all(1) & (self._bounds[:, 2:] >= corners.min(0)).all(1)
        if not near.any():
            return np.zeros(box[2:], bool)
        with ungeoreferenced():
            shapes = [self._shapes[index] for index in np.flatnonzero(near)]
            return features.rasterize(shapes, box[2:], transform=transform, dtype="uint8").view(bool)
