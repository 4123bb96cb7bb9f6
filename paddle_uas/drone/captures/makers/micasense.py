"""MicaSense RedEdge, RedEdge-M, MX, Dual, RedEdge-P and Altum, by the maker's radiometric calibration model."""

import math
from datetime import UTC

from paddle_uas.drone.captures.capture import BandFile, Pose, Shot
from paddle_uas.drone.captures.optics import PerspectiveLens, PolynomialVignetting, RadialVignetting, Vignetting
from paddle_uas.drone.captures.sun import level_irradiance
from paddle_uas.drone.captures.tags import Tags

_DLS2_TO_SI = 0.01  # µW/cm²/nm to W/m²/nm
_MISTAGGED_EXPOSURE, _TRUE_EXPOSURE = 1 / 6329, 0.000274  # seconds; a fault of the first RedEdge's firmware


def shot(tags: Tags) -> Shot:
    pose = None
    if tags.xmp.get("Yaw"):
        pose = Pose(*(math.degrees(tags.number(name)) for name in ("Yaw", "Pitch", "Roll")))
    return Shot(
        camera=f"MicaSense {tags.tiff['Model']}",
        serial=str(tags.exif.get("BodySerialNumber", "")),
        capture_id=tags.xmp.get("CaptureId", ""),
        flight_id=tags.xmp.get("FlightId", ""),
        time=tags.clock and tags.clock.replace(tzinfo=UTC),
        position=tags.position,
        pose=pose,
        band_count=10 if (tags.optional("RigCameraIndex") or 0) >= 7 else 5,
        si_units=True,
        absolute=True,
        tagged_as_panel=tags.optional("CalibrationPicture") == 2,
    )


def _irradiance(tags: Tags) -> float | None:
    """W/m²/nm on level ground. The DLS 2 separates sun from sky; the first DLS gives only what falls on its face."""
    scale = tags.optional("IrradianceScaleToSIUnits")
    if "DirectIrradiance" in tags.xmp:  # early firmware tags a wrong sum of these two as HorizontalIrradiance
        direct = tags.number("DirectIrradiance") * max(math.sin(tags.number("SolarElevation")), 0)
        return (direct + tags.number("ScatteredIrradiance")) * (scale or _DLS2_TO_SI)
    if "HorizontalIrradiance" in tags.xmp:
        return tags.number("HorizontalIrradiance") * (scale or _DLS2_TO_SI)
    reading, capture = tags.optional("SpectralIrradiance"), shot(tags)
    if reading is None or tags.xmp.get("Serial", "").startswith("DA"):  # no sensor, or a DLS 2 that is not ready
        return None
    if not (capture.time and capture.position and capture.pose):
        return reading * (scale or 1)
    return level_irradiance(reading * (scale or 1), capture.time, capture.position, capture.pose)


def _vignetting(tags: Tags) -> Vignetting:
    if "VignettingPolynomial2D" in tags.xmp:
        return PolynomialVignetting(tags.numbers("VignettingPolynomial2DName"), tags.numbers("VignettingPolynomial2D"))
    return RadialVignetting(tags.numbers("VignettingCenter"), tags.numbers("VignettingPolynomial"))


def _lens(tags: Tags) -> PerspectiveLens:
    focal = tags.number("PerspectiveFocalLength")
    if tags.xmp.get("PerspectiveFocalLengthUnits") == "mm":
        focal *= tags.pixels_per_mm
    x, y = (millimetres * tags.pixels_per_mm for millimetres in tags.numbers("PrincipalPoint"))
    k1, k2, k3, p1, p2 = tags.numbers("PerspectiveDistortion")
    return PerspectiveLens((focal, focal), (x, y), (k1, k2, k3), (p1, p2))


def band_file(tags: Tags) -> BandFile:
    a1, a2, a3 = tags.numbers("RadiometricCalibration")
    exposure, gain = tags.rational("ExposureTime"), tags.exif["ISOSpeed"] / 100
    if tags.tiff["Model"] == "RedEdge" and abs(exposure - _MISTAGGED_EXPOSURE) < 1e-6:
        exposure = _TRUE_EXPOSURE
    return BandFile(
        path=tags.path,
        name=tags.xmp["BandName"],
        wavelength=tags.number("CentralWavelength"),
        fwhm=tags.optional("WavelengthFWHM"),
        shape=tags.shape,
        black_level=tags.black_level,
        radiance_per_count=a1 / (gain * exposure * 2**16),
        row_gradient=a2 / exposure - a3,
        vignetting=_vignetting(tags),
        lens=_lens(tags),
        irradiance=_irradiance(tags),
        rig_angles=tags.numbers("RigRelatives") if "RigRelatives" in tags.xmp else (0.0, 0.0, 0.0),
        panel_reflectance=tags.optional("Albedo") or None,
        panel_corners=tags.numbers("ReflectArea") if "ReflectArea" in tags.xmp else (),
    )
