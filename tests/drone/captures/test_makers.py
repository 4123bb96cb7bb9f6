"""Each maker's model, against hand calculations and the maker's own figures."""

import base64
import struct
from datetime import UTC, datetime
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL.TiffImagePlugin import IFDRational

from paddle_uas import UserError, calibrate
from paddle_uas.drone.captures.capture import Pose
from paddle_uas.drone.captures.discovery import find_captures
from paddle_uas.drone.captures.optics import FisheyeLens, PerspectiveLens, PolynomialVignetting
from paddle_uas.drone.captures.sun import level_irradiance, sun_direction
from paddle_uas.drone.captures.tags import Position
from paddle_uas.simulation.raw_captures import write_band_file, write_capture

SHAPE = 80, 100


def only_capture(folder="."):
    card = find_captures(folder)
    assert card.faults == {}
    (capture,) = card.captures
    return capture


def test_the_lake_capture_has_the_values_of_micasense_s_own_code(real_data):
    capture = only_capture(real_data / "uas/raw")
    by_file = sorted(capture.bands, key=lambda band: band.path.name)
    radiance = [1000 * band.read()[0] for band in by_file]
    centre, corner = (
        [np.median(image[window]) for image in radiance] for window in (np.s_[430:530, 590:690], np.s_[860:, :100])
    )
    assert centre == pytest.approx([12.213, 26.367, 11.232, 3.4126, 12.153], rel=0.001)
    assert corner == pytest.approx([11.849, 29.474, 12.593, 3.4618, 14.153], rel=0.001)
    assert [band.irradiance for band in by_file] == pytest.approx([1.3729, 1.2356, 1.0521, 0.6616, 0.8275], rel=0.001)
    assert capture.band_names == ["Blue", "Green", "Red", "Red edge", "NIR"]
    assert capture.shot.position == pytest.approx((41.828958, -83.405155, 261.007), abs=1e-5)
    assert capture.shot.time == datetime(2022, 8, 17, 15, 57, 31, 798432, UTC)


def test_micasense_radiance_by_hand():
    tags = {
        "RadiometricCalibration": (2e-4, 1e-7, 2e-4),
        "VignettingCenter": (10, 10),
        "VignettingPolynomial": (-0.002, -0.00004, 0, 0, 0, 0),
        "PrincipalPoint": "0.2,0.16",
        "PerspectiveFocalLength": 0.44,
        "PerspectiveFocalLengthUnits": "mm",
        "PerspectiveDistortion": (0, 0, 0, 0, 0),
        "DirectIrradiance": 120,
        "ScatteredIrradiance": 20,
        "SolarElevation": np.pi / 6,
        "HorizontalIrradiance": 999,  # as early firmware gets it wrong
    }
    exif = {"ExposureTime": IFDRational(1, 1000), "ISOSpeed": 200, "FocalPlaneXResolution": IFDRational(250)}
    bands = {"Blue": 475, "Green": 560, "Red": 668, "NIR": 842, "Red edge": 717, "Panchro": 634, "LWIR": 11000}
    for number, (name, wavelength) in enumerate(bands.items(), 1):
        counts = np.full(SHAPE if number < 6 else (16, 16), 4800 + 16384)
        xmp = tags | {"BandName": name, "CentralWavelength": wavelength}
        write_band_file(Path(f"IMG_0001_{number}.tif"), counts, ("MicaSense", "Altum-PT"), xmp, exif)
    capture = only_capture()
    assert capture.wavelengths == [475, 560, 668, 717, 842]
    # Row 50, column 40 is 50 pixels from the centre: 0.8 of the light, and a row factor of 1 + 0.005 - 0.01.
    assert capture.bands[0].read()[0][50, 40] == pytest.approx(0.25 * 2e-4 / (2 * 0.001) / 0.8 / 0.995, rel=1e-5)
    assert capture.irradiance == pytest.approx([0.8] * 5)
    assert capture.bands[0].lens.focal == pytest.approx((110, 110))


@pytest.mark.parametrize(
    ("model", "files", "name"),
    [
        ("FC6360", {f"DJI_001{n}": w for n, w in enumerate((450, 560, 650, 730, 840), 1)}, "DJI_0010"),
        (
            "M3M",
            {f"DJI_1_0001_MS_{b}": w for b, w in (("G", 560), ("R", 650), ("RE", 730), ("NIR", 860))},
            "DJI_1_0001",
        ),
    ],
)
def test_dji_reflectance_by_hand(model, files, name):
    tags = {
        "BandName": "Band",
        "CalibratedOpticalCenterX": 50,
        "CalibratedOpticalCenterY": 40,
        "RelativeOpticalCenterX": 0,
        "RelativeOpticalCenterY": 0,
        "DewarpData": "2022-10-24;120,120,0,0,0,0,0,0,0",
        "VignettingData": "0.004, 0, 0, 0, 0, 0",
        "BlackLevel": 3200,
        "ExposureTime": 500,
        "SensorGain": 2,
        "SensorGainAdjustment": 0.8,
        "Irradiance": 10000,
        "GimbalYawDegree": "-100.0",
        "GimbalPitchDegree": "-90.0",
        "GimbalRollDegree": "+180.0",
        "UTCAtExposure": "2023-05-06T07:08:09.500000",
    }
    for stem, wavelength in files.items():
        counts, xmp = np.full(SHAPE, 3200 + 32768), tags | {"CentralWavelength": wavelength}
        write_band_file(Path(f"{stem}.TIF"), counts, ("DJI", model), xmp, {"ExposureMode": 0})
    Path(f"{name}.JPG").write_bytes(b"the photo")
    capture = only_capture()
    assert (capture.name, capture.wavelengths) == (name, list(files.values()))
    assert capture.shot.pose == (80, 0, 0)
    assert capture.shot.time == datetime(2023, 5, 6, 7, 8, 9, 500000, UTC)
    assert capture.bands[0].read()[0][0, 20] == pytest.approx(0.5 * 0.8 / (2 * 0.0005) * 1.2, rel=1e-5)
    result = calibrate(".")
    x, y = (round(value) for value in result[0].view.centre)
    assert result[0].reflectance[:, y, x] == pytest.approx(np.pi * 400 / 10000, rel=1e-3)
    assert "approximate" in result.flights.notes[0]


def write_sequoia(stem, counts, sunshine):
    reading = struct.pack("<QHHHHfff", 0, sunshine, 0, 1, 100, 0, 0, 0)
    tags = {
        "SensorModel": "1000,5000,100",
        "PrincipalPoint": "0.2,0.16",
        "FisheyeAffineMatrix": "170,0,0,170",
        "FisheyePolynomial": "0,1,0,0",
        "VignettingPolynomial2DName": "0,0",
        "VignettingPolynomial2D": "1",
        "IrradianceList": base64.b64encode(reading * 4).decode(),
        "IrradianceCalibrationMeasurement": "0,600,24,1,1,600,600,45",
    }
    exif = {"ExposureTime": IFDRational(1, 250), "ISOSpeedRatings": 100, "FocalPlaneXResolution": IFDRational(250)}
    for band, wavelength in {"GRE": 550, "RED": 660, "REG": 735, "NIR": 790}.items():
        xmp = tags | {"BandName": band, "CentralWavelength": wavelength}
        write_band_file(Path(f"{stem}_{band}.TIF"), np.full(SHAPE, counts), ("Parrot", "Sequoia"), xmp, exif)


def test_a_sequoia_needs_a_panel_and_follows_its_sunshine_sensor():
    write_sequoia("flight/IMG_1_0002", 5000 + 4000, sunshine=1000)
    write_sequoia("panel/IMG_1_0001", 5000 + 20000, sunshine=2000)
    with pytest.raises(UserError, match=r"no absolute scale.*--panel"):
        calibrate("flight")
    # 4000 / (1000 x 0.004 x 100 + 100) = 8, under 10 counts a millisecond.
    assert calibrate("flight", relative=True)[0].reflectance == pytest.approx(0.8, rel=1e-4)
    stack = calibrate("flight", panel="panel", panel_reflectance=0.6, panel_area="30,20,70,60")[0]
    assert stack.reflectance == pytest.approx(0.6 * 4000 / 20000 * 2000 / 1000, rel=1e-4)


def test_a_missing_tag_is_named(water):
    write_capture(Path("IMG_0001"), water, xmp={"RadiometricCalibration": None})
    with pytest.raises(UserError, match=r"IMG_0001_1\.tif has no RadiometricCalibration tag"):
        calibrate(".")


def test_lenses_agree_with_opencv():
    rays = np.c_[np.random.default_rng(0).uniform(-0.5, 0.5, (20, 2)), np.ones(20)]
    matrix, zero = np.array([[1400, 0, 640], [0, 1410, 480], [0, 0, 1.0]]), np.zeros(3)
    lens = PerspectiveLens((1400, 1410), (640, 480), (-0.4, 0.3, -0.2), (0.001, -0.002))
    expected = cv2.projectPoints(rays, zero, zero, matrix, np.array([-0.4, 0.3, 0.001, -0.002, -0.2]))[0][:, 0]
    assert np.transpose(lens.project(*rays.T[:2])) == pytest.approx(expected)
    fisheye = FisheyeLens((1400, 1410), (640, 480), (0, 1, 0, -0.14))
    expected = cv2.fisheye.distortPoints(rays[None, :, :2].copy(), matrix, np.array([-0.14 * 4 / np.pi**2, 0, 0, 0]))
    assert np.transpose(fisheye.project(*rays.T[:2])) == pytest.approx(expected[0])


def test_two_dimensional_vignetting_by_hand():
    gain = PolynomialVignetting((0, 0, 1, 0, 1, 2), (0.5, 0.4, 0.8)).gain(SHAPE)
    assert gain[40, 25] == pytest.approx(1 / (0.5 + 0.4 * 0.25 + 0.8 * 0.25 * 0.5**2))


def test_the_first_light_sensor_is_levelled():
    time, place = datetime(2022, 8, 17, 15, 57, 32, tzinfo=UTC), Position(41.82896, -83.40516, 0)
    elevation, azimuth = 0.94472, 2.36225  # radians, as a DLS 2 tagged them there
    north, east, down = sun_direction(time, place)
    assert (np.arcsin(-down), np.arctan2(east, north)) == pytest.approx((elevation, azimuth), abs=0.002)
    # Facing the sun, the diffuser passes (1 - (0.6 / 2.6)²) (1 - (0.22 / 2.98)²) = 0.9416.
    facing = Pose(np.degrees(azimuth), np.degrees(elevation) - 90, 0)
    expected = (np.sin(elevation) + 1 / 6) / (1 + 1 / 6) / 0.9416
    assert level_irradiance(1.0, time, place, facing) == pytest.approx(expected, rel=0.002)
    assert level_irradiance(1.0, time, place, Pose(0, 0, 180)) is None
