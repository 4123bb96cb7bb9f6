"""A capture and its band files, in terms that hold for every maker."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from paddle_uas.drone.captures.optics import Lens, Vignetting, flat_field
from paddle_uas.drone.captures.tags import Position, read_counts
from paddle_uas.errors import UserError

SATURATED_COUNT = 65000  # 10 or 12 bits are shifted up to 16, and the sensors top out between 65408 and 65520


class Pose(NamedTuple):
    """Degrees: yaw clockwise from north, pitch nose up, roll right wing down. With all zero, the camera looks straight
    down and the top of the image is north. MicaSense tags the light sensor's pose, which a gimbal does not follow."""

    yaw: float
    pitch: float
    roll: float


@dataclass(frozen=True)
class BandFile:
    """One band of one capture. Wavelengths are in nm.

    Radiance is (count - `black_level`) x `radiance_per_count` x the flat field / (1 + `row_gradient` x row).
    `irradiance` is the light sensor's, on level ground. `rig_angles` turn this lens from the rig's reference lens.
    `panel_corners` are x, y, x, y, … of a panel that the camera itself recognised.
    """

    path: Path
    name: str
    wavelength: float
    fwhm: float | None
    shape: tuple[int, int]
    black_level: float
    radiance_per_count: float
    vignetting: Vignetting
    lens: Lens
    irradiance: float | None
    rig_angles: tuple[float, ...] = (0.0, 0.0, 0.0)
    row_gradient: float = 0.0
    panel_reflectance: float | None = None
    panel_corners: tuple[float, ...] = ()

    def read(self, gain: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
        """Radiance x `gain` (float32) and where it is saturated (bool), both height x width as on the sensor."""
        counts = read_counts(self.path)
        if self.black_level and not counts[:, ::16].any(axis=1).all():  # even darkness reads as the black level
            raise UserError(f"{self.path} has blank rows, as a failed copy leaves. Copy it from the card again.")
        radiance = counts.astype(np.float32)
        radiance -= self.black_level
        radiance *= flat_field(self.vignetting, self.shape)
        row_gain = gain * self.radiance_per_count / (1 + self.row_gradient * np.arange(self.shape[0]))
        radiance *= row_gain.astype(np.float32)[:, None]
        return radiance, counts >= SATURATED_COUNT


@dataclass(frozen=True)
class Shot:
    """What a band file says of its whole capture.

    `time` has a zone unless the camera tags only its local clock. `height` is metres above the take-off point.
    With `si_units`, radiance is in W/m²/sr/nm and irradiance in W/m²/nm; otherwise the units are the maker's own.
    With `absolute`, pi x radiance / irradiance is reflectance; otherwise it is so up to a factor that a panel gives.
    `band_count` is the least number of bands that this camera writes.
    """

    camera: str
    serial: str
    capture_id: str
    flight_id: str
    time: datetime | None
    position: Position | None
    pose: Pose | None
    band_count: int
    si_units: bool
    absolute: bool
    height: float | None = None
    tagged_as_panel: bool = False


@dataclass(frozen=True, eq=False)
class Capture:
    """One trigger of the camera. `name` is unique among those found together; `bands` are in wavelength order."""

    name: str
    shot: Shot
    bands: tuple[BandFile, ...]

    @property
    def paths(self) -> list[Path]:
        return [band.path for band in self.bands]

    @property
    def band_names(self) -> list[str]:
        return [band.name for band in self.bands]

    @property
    def wavelengths(self) -> list[float]:
        return [band.wavelength for band in self.bands]

    @property
    def seconds(self) -> float:
        """Since 1970 by the camera's clock, for comparing its captures; 0 if it has no time."""
        return self.shot.time.replace(tzinfo=UTC).timestamp() if self.shot.time else 0.0

    @property
    def irradiance(self) -> np.ndarray | None:
        """The light sensor's reading on level ground, one value a band, or None if there is none."""
        readings = [band.irradiance or 0.0 for band in self.bands]
        return np.array(readings) if all(0 < reading < np.inf for reading in readings) else None

    @property
    def tilt(self) -> float:
        """Degrees between the view and straight down; 0 if there is no pose."""
        if self.shot.pose is None:
            return 0.0
        _, pitch, roll = np.radians(self.shot.pose)
        return float(np.degrees(np.arccos(np.cos(pitch) * np.cos(roll))))

    @property
    def is_sky(self) -> bool:
        """Whether the camera looked above the horizon."""
        return self.tilt > 90

    @property
    def green(self) -> int:
        """The index of the band that the others are aligned to."""
        return self.nearest_band(560)

    def nearest_band(self, wavelength: float) -> int:
        return int(np.abs(np.subtract(self.wavelengths, wavelength)).argmin())
