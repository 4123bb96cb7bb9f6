"""DJI P4 Multispectral and Mavic 3M, by the maker's image processing guides."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from paddle_uas.drone.captures.capture import BandFile, Pose, Shot
from paddle_uas.drone.captures.optics import PerspectiveLens, RadialVignetting
from paddle_uas.drone.captures.tags import Tags

_P4M = "FC6360"


def shot(tags: Tags) -> Shot:
    model = str(tags.tiff["Model"]).strip("\0 ")
    time, pose = tags.clock, None
    if utc := tags.xmp.get("UTCAtExposure"):
        with suppress(ValueError):
            time = datetime.strptime(re.sub(r"[^\d.]", "", utc), "%Y%m%d%H%M%S.%f").replace(tzinfo=UTC)
    if "GimbalYawDegree" in tags.xmp:
        yaw, pitch, roll = (tags.number(f"Gimbal{name}Degree") for name in ("Yaw", "Pitch", "Roll"))
        # Looking down, the gimbal's roll turns the image as its yaw does, and is often tagged as 180.
        pose = Pose((yaw + roll + 180) % 360 - 180, pitch + 90, 0.0)
    return Shot(
        camera="DJI P4 Multispectral" if model == _P4M else f"DJI {model}",
        serial=tags.xmp.get("DroneID") or tags.xmp.get("DroneSerialNumber", ""),
        capture_id=tags.xmp.get("CaptureUUID", ""),
        flight_id="",
        time=time,
        position=tags.position,
        pose=pose,
        band_count=5 if model == _P4M else 4,
        si_units=False,
        absolute=True,
        height=tags.optional("RelativeAltitude"),
    )


def band_file(tags: Tags) -> BandFile:
    centre = tags.number("CalibratedOpticalCenterX"), tags.number("CalibratedOpticalCenterY")
    fx, fy, cx, cy, k1, k2, p1, p2, k3 = map(float, tags.xmp["DewarpData"].rpartition(";")[2].split(","))
    x = centre[0] + cx + tags.number("RelativeOpticalCenterX")
    y = centre[1] + cy + tags.number("RelativeOpticalCenterY")
    exposure = tags.number("ExposureTime") / 1e6
    signal_per_count = tags.number("SensorGainAdjustment") / (tags.number("SensorGain") * exposure * 2**16)
    return BandFile(
        path=tags.path,
        name=tags.xmp["BandName"].replace("RedEdge", "Red edge"),
        wavelength=tags.number("CentralWavelength"),
        fwhm=None,  # the tag of that name holds half the width
        shape=tags.shape,
        black_level=tags.optional("BlackLevel") or tags.optional("BlackCurrent") or tags.black_level,
        radiance_per_count=signal_per_count,  # the guides leave one factor open; pi, as for SI units, comes near
        vignetting=RadialVignetting(centre, tags.numbers("VignettingData"), is_gain=True),
        lens=PerspectiveLens((fx, fy), (x, y), (k1, k2, k3), (p1, p2)),
        irradiance=tags.optional("Irradiance"),
    )
