"""The sun's direction, and the light on level ground from a tilted sensor's reading."""

import math
from datetime import UTC, datetime
from itertools import pairwise

import numpy as np

from paddle_uas.drone.captures.capture import Pose
from paddle_uas.drone.captures.optics import rotation
from paddle_uas.drone.captures.tags import Position

_J2000 = datetime(2000, 1, 1, 12, tzinfo=UTC)
# MicaSense's figures for its first light sensor: a clear sky, and air, polycarbonate and PTFE over the detectors.
_DIFFUSE_TO_DIRECT = 1 / 6
_REFRACTIVE_INDICES = (1.000277, 1.6, 1.38)


def sun_direction(time: datetime, position: Position) -> np.ndarray:
    """The unit vector to the sun (north, east, down), by the Astronomical Almanac's formulas, good to 0.01°."""
    days = (time - _J2000).total_seconds() / 86400
    anomaly = math.radians(357.528 + 0.9856003 * days)
    longitude = math.radians(280.460 + 0.9856474 * days + 1.915 * math.sin(anomaly) + 0.020 * math.sin(2 * anomaly))
    obliquity = math.radians(23.439 - 4e-7 * days)
    declination = math.asin(math.sin(obliquity) * math.sin(longitude))
    right_ascension = math.atan2(math.cos(obliquity) * math.sin(longitude), math.cos(longitude))
    hour_angle = math.radians(280.46061837 + 360.98564736629 * days + position.longitude) - right_ascension
    latitude = math.radians(position.latitude)
    meridian = math.cos(declination) * math.cos(hour_angle)
    north = math.cos(latitude) * math.sin(declination) - math.sin(latitude) * meridian
    up = math.sin(latitude) * math.sin(declination) + math.cos(latitude) * meridian
    return np.array([north, -math.cos(declination) * math.sin(hour_angle), -up])


def _transmittance(cosine: float) -> float:
    """Of the sensor's diffuser, for unpolarised light, by Fresnel's equations."""
    passed = 1.0
    for outer, inner in pairwise(_REFRACTIVE_INDICES):
        refracted = math.sqrt(1 - (outer / inner) ** 2 * (1 - cosine**2))
        perpendicular = (outer * cosine - inner * refracted) / (outer * cosine + inner * refracted)
        parallel = (outer * refracted - inner * cosine) / (outer * refracted + inner * cosine)
        passed *= 1 - (perpendicular**2 + parallel**2) / 2
        cosine = refracted
    return passed


def level_irradiance(reading: float, time: datetime, position: Position, pose: Pose) -> float | None:
    """The irradiance on level ground under a clear sky, or None where the sensor faces away from the sun."""
    sun = sun_direction(time, position)
    facing = rotation(-pose.roll, -pose.pitch, -pose.yaw).T @ (0, 0, -1)
    cosine = min(float(sun @ facing), 1.0)
    if cosine < 0.1:
        return None
    direct = reading / _transmittance(cosine) / (cosine + _DIFFUSE_TO_DIRECT)
    return direct * (max(-float(sun[2]), 0) + _DIFFUSE_TO_DIRECT)
