"""Parrot Sequoia, by the maker's pixel-to-irradiance model. Camera and sunshine sensor have arbitrary units."""

import base64
import math
from datetime import UTC

import numpy as np

from paddle_uas.drone.captures.capture import BandFile, Pose, Shot
from paddle_uas.drone.captures.optics import FisheyeLens, PolynomialVignetting
from paddle_uas.drone.captures.tags import Tags

_READING = np.dtype(
    [("time", "<u8"), ("count", "<u2"), ("infrared", "<u2"), ("gain", "<u2"), ("ms", "<u2"), ("pose", "<f4", 3)]
)
_LAST_READINGS = 3  # the list runs up to the capture, at five readings a second


def shot(tags: Tags) -> Shot:
    pose = Pose(*(tags.number(name) for name in ("Yaw", "Pitch", "Roll"))) if tags.xmp.get("Yaw") else None
    if pose and max(abs(pose.pitch), abs(pose.roll)) > 90:  # the axes depend on how the camera is mounted
        pose = None
    return Shot(
        camera=f"Parrot {tags.tiff['Model']}",
        serial=str(tags.exif.get("BodySerialNumber", "")),
        capture_id=tags.xmp.get("CaptureUUID", ""),
        flight_id=tags.xmp.get("FlightUUID", ""),
        time=tags.clock and tags.clock.replace(tzinfo=UTC),
        position=tags.position,
        pose=pose,
        band_count=4,
        si_units=False,
        absolute=False,
        tagged_as_panel=bool(tags.optional("CalibrationPicture")),
    )


def _irradiance(tags: Tags) -> float | None:
    """The sunshine sensor's reading, as a multiple of the factory's test light."""
    if not tags.xmp.get("IrradianceList") or not tags.xmp.get("IrradianceCalibrationMeasurement"):
        return None
    readings = np.frombuffer(base64.b64decode(tags.xmp["IrradianceList"]), _READING)[-_LAST_READINGS:]
    _, milliseconds, counts, _ = np.reshape(tags.numbers("IrradianceCalibrationMeasurement"), (-1, 4)).T
    factory_rate = (counts / milliseconds)[readings["gain"]]
    return float(np.median(readings["count"] / np.maximum(readings["ms"], 1) / factory_rate))


def _response(tags: Tags, exposure: float, iso: float) -> float:
    """Counts above the black level for one unit of radiance."""
    if "SensorModel" not in tags.xmp:
        return exposure * iso
    a, _, c = tags.numbers("SensorModel")
    return a * exposure * iso + c


def band_file(tags: Tags) -> BandFile:
    black_level = tags.numbers("SensorModel")[1] if "SensorModel" in tags.xmp else tags.black_level
    radiance_per_count = 1 / _response(tags, tags.rational("ExposureTime"), tags.exif["ISOSpeedRatings"])
    if tags.xmp.get("CalibrationMeasurement"):  # the same test light, in 10 bits: it puts the bands on one scale
        gain, exposure, count = tags.numbers("CalibrationMeasurement")
        radiance_per_count *= _response(tags, exposure, 100 * gain) / (64 * count - black_level)
    x, y = (millimetres * tags.pixels_per_mm for millimetres in tags.numbers("PrincipalPoint"))
    fx, _, _, fy = (value / (math.pi / 2) for value in tags.numbers("FisheyeAffineMatrix"))
    return BandFile(
        path=tags.path,
        name=tags.xmp["BandName"],
        wavelength=tags.number("CentralWavelength"),
        fwhm=tags.optional("WavelengthFWHM"),
        shape=tags.shape,
        black_level=black_level,
        radiance_per_count=radiance_per_count / math.pi,
        vignetting=PolynomialVignetting(
            tags.numbers("VignettingPolynomial2DName"), tags.numbers("VignettingPolynomial2D")
        ),
        lens=FisheyeLens((fx, fy), (x, y), tags.numbers("FisheyePolynomial")),
        irradiance=_irradiance(tags),
        rig_angles=tags.numbers("RigRelatives") if "RigRelatives" in tags.xmp else (0.0, 0.0, 0.0),
    )
