"""Places a capture on a flat surface, from its GPS position, its heading and its height."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import rasterio
from rasterio import warp
from rasterio.crs import CRS

from paddle_uas.drone.captures.calibration import Calibration
from paddle_uas.drone.captures.capture import Capture
from paddle_uas.drone.captures.rig import View
from paddle_uas.drone.captures.sun import sun_direction
from paddle_uas.drone.captures.tags import Position
from paddle_uas.drone.flight.heading import common_angle

_HELD_OVER_PANEL = 1.0  # metres, as the makers' instructions have it
_LOWEST = 2.0  # metres; below it, the error of GPS is more than the height
_MAX_TILT = 45  # degrees
# The least error of the tagged heading, in degrees, that each check can be sure of.
_SURE_BY_OVERLAP, _SURE_BY_GLINT = 10, 45


def utm_crs(positions: Sequence[Position | None]) -> Any:
    """The UTM zone of the middle one of the known positions, or None if there are none."""
    known = sorted(position[:2] for position in positions if position)
    if not known:
        return None
    latitude, longitude = known[len(known) // 2]
    return CRS.from_epsg((32601 if latitude >= 0 else 32701) + int((longitude + 180) // 6) % 60)


def project(positions: Sequence[Position | None], crs: Any) -> np.ndarray:
    """n x 2: metres east and north, and NaN for an unknown position."""
    metres = np.full((len(positions), 2), np.nan)
    known = {index: position[:2] for index, position in enumerate(positions) if position}
    if known:
        latitudes, longitudes = zip(*known.values(), strict=True)
        metres[list(known)] = np.transpose(warp.transform("EPSG:4326", crs, longitudes, latitudes))
    return metres


def _true_north(position: Position, crs: Any) -> float:
    """Degrees clockwise from the grid's north."""
    here, ahead = project([position, position._replace(latitude=position.latitude + 1e-4)], crs)
    return float(np.degrees(np.arctan2(*(ahead - here))))


class Surface(NamedTuple):
    """`elevation` is on the scale of the camera's GPS altitude, and None where each capture tags its own height.

    `heading_offset` is added to each tagged heading. The sources say where each comes from.
    """

    elevation: float | None
    elevation_source: str
    heading_offset: float = 0.0
    heading_source: str = "tags"


def _altitude(capture: Capture) -> float:
    position = capture.shot.position
    return position.altitude if position and position.altitude is not None else np.nan


def stated_surface(flight: Calibration, elevation: float | None) -> Surface | None:
    """The surface as far as the option and the tags tell it."""
    at_panels = [altitude for altitude in map(_altitude, flight.panel_captures) if np.isfinite(altitude)]
    if elevation is not None:
        return Surface(elevation, "given")
    if any(capture.shot.height is not None for capture in flight.captures):
        return Surface(None, "take-off point")
    return Surface(float(np.median(at_panels)) - _HELD_OVER_PANEL, "panel") if at_panels else None


def measured_surface(flight: Calibration, captures: Sequence[Capture], axes: np.ndarray) -> Surface | None:
    """From the scale of the overlap. `axes` is `Layout.axes` of `captures`, in metres."""
    view = flight.rig.view
    elevations = np.array([_altitude(c) for c in captures]) - np.hypot(*axes[:, :, 0].T) * view.focal / view.shape[1]
    return Surface(float(np.nanmedian(elevations)), "overlap") if np.isfinite(elevations).sum() >= 3 else None


def checked_heading(
    surface: Surface, captures: Sequence[Capture], axes: np.ndarray, glint: Sequence[float | None]
) -> Surface:
    """With the offset that the overlap shows or, on open water, the `glint`'s bearing in each capture."""
    by_overlap, by_glint, crs = [], [], utm_crs([capture.shot.position for capture in captures])
    for capture, (_, down), bearing in zip(captures, axes.transpose(0, 2, 1), glint, strict=True):
        time, position, pose = capture.shot.time, capture.shot.position, capture.shot.pose
        if position and pose and np.isfinite(down).all():
            by_overlap.append(np.degrees(np.arctan2(*-down)) - _true_north(position, crs) - pose.yaw)
        if position and pose and time and time.tzinfo and bearing is not None:
            north, east, _ = sun_direction(time, position)
            if np.hypot(north, east) > 0.25:  # a sun overhead has no bearing to speak of
                by_glint.append(np.degrees(np.arctan2(east, north)) - bearing - pose.yaw)
    for source, offsets, sure in (("overlap", by_overlap, _SURE_BY_OVERLAP), ("glint", by_glint, _SURE_BY_GLINT)):
        if (offset := common_angle(offsets)) is not None:
            return surface._replace(heading_offset=offset, heading_source=source) if abs(offset) > sure else surface
    return surface


class Placement(NamedTuple):
    transform: Any
    """From pixels to the CRS. It is turned, so that no pixel is resampled."""
    height: float
    heading: float


def place(capture: Capture, view: View, surface: Surface, crs: Any) -> Placement | str:
    """The placement of a camera that looks straight down, or the reason why there is none."""
    position, pose = capture.shot.position, capture.shot.pose
    height = capture.shot.height if surface.elevation is None else _altitude(capture) - surface.elevation
    if position is None or height is None or np.isnan(height):
        return "it has no GPS fix"
    if pose is None:
        return "it has no heading"
    if height < _LOWEST:
        return f"its height over the surface would be {height:.1f} m"
    if capture.tilt > _MAX_TILT:
        return f"it is tilted by {capture.tilt:.0f}°"
    heading, pixel = (pose.yaw + surface.heading_offset) % 360, height / view.focal
    transform = (
        rasterio.Affine.translation(*project([position], crs)[0])
        @ rasterio.Affine.rotation(-heading - _true_north(position, crs))
        @ rasterio.Affine.scale(pixel, -pixel)
        @ rasterio.Affine.translation(-view.centre[0] - 0.5, -view.centre[1] - 0.5)
    )
    return Placement(transform, height, heading)
