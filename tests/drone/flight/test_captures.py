import math

import numpy as np
import pytest
import rasterio
from rasterio import warp

import paddle_uas
from paddle_uas.drone.flight.adjustment import adjust
from paddle_uas.drone.flight.heading import common_angle, glint_bearing
from paddle_uas.drone.flight.mosaic import Footprint, Piece, mosaic_grid, write_mosaic
from paddle_uas.drone.flight.placement import Placement
from paddle_uas.drone.flight.ties import Ties
from paddle_uas.drone.io.geotiff import write_geotiff
from paddle_uas.drone.io.metadata import Metadata
from paddle_uas.simulation.flights import ORIGIN, PIXEL, Survey
from paddle_uas.simulation.raw_captures import write_capture


def test_captures_are_relit_placed_and_merged(tmp_path):
    """Neither the elevation nor the true heading is given: the overlap tells both."""
    survey = Survey(9, (192, 256), lambda number, *_: float(number in (4, 5)))
    survey.write_captures(tmp_path / "card", elevation=20, heading_error=90)
    result = paddle_uas.flight("card", "out", mosaic=True, keep_glint=True)
    (flight,) = result.summary["flights"]
    assert (flight["elevation"], flight["heading_offset"]) == pytest.approx((20, -90), abs=1)
    assert result.images[4]["method"] == "light sensor + overlap"
    rows, columns = np.mgrid[60:260:10, 60:400:10].reshape(2, -1)
    latitudes, longitudes = ORIGIN[0] - (rows + 0.5) * PIXEL / 111277, ORIGIN[1] + (columns + 0.5) * PIXEL / 67910
    with rasterio.open("out/mosaic.tif") as file:
        assert file.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
        assert file.crs.to_epsg() == 32630
        at = rasterio.transform.rowcol(file.transform, *warp.transform("EPSG:4326", file.crs, longitudes, latitudes))
        red = file.read(3)[at] * file.scales[2]
    errors = np.log(red / (0.09 * survey.ground[rows, columns]))
    assert abs(np.median(errors)) < 0.02
    assert errors.std() < 0.15  # a slip of two pixels makes it 0.2


def test_open_water_takes_the_light_sensor_and_lies_where_its_tags_say(tmp_path):
    water = np.ones((5, 96, 128)) * np.array([0.03, 0.05, 0.03, 0.025, 0.01])[:, None, None]
    (tmp_path / "card").mkdir()
    for number, (light, altitude) in enumerate([(1, 110), (0.4, 110), (1, 110), (1, 11)]):
        tags = {"Yaw": math.radians(90)}
        write_capture(
            tmp_path / "card" / f"IMG_000{number}", water, number, light, 1, altitude, xmp=tags, position=(0.5, 3)
        )
    with pytest.raises(paddle_uas.UserError, match="--elevation"):
        paddle_uas.flight("card", "none", mosaic=True)
    result = paddle_uas.flight("card", "out", elevation=10)
    assert result.images[1]["method"] == "light sensor + corrector"
    assert result.images[1]["light"] == pytest.approx(0.4, abs=0.01)
    assert "1.0 m" in result.images[3]["note"]
    with rasterio.open("out/IMG_0001.tif") as file:
        pixel = 100 / (1.1 * 128)
        assert file.transform[:6] == pytest.approx((0, -pixel, file.transform.c, -pixel, 0, file.transform.f), abs=1e-3)
        assert file.xy(file.height // 2, file.width // 2) == pytest.approx((500_000, 55_265), abs=2.5)
        assert np.median(file.read(2)) * file.scales[1] == pytest.approx(0.05, rel=0.05)


def test_a_measured_pixel_wins_over_a_filled_one_and_else_the_nearer_middle(tmp_path):
    pieces = []
    for value, left in (10, 0), (20, 400):
        grid = Metadata(rasterio.CRS.from_epsg(32631), rasterio.Affine(1, 0, left, 0, -1, 100), nodata=0)
        quality = np.zeros((1, 100, 600), np.uint8)
        quality[:, :50] = 3 * (value == 10)
        pieces.append(Piece(Footprint(grid.transform, (100, 600)), *(tmp_path / f"{value}{end}.tif" for end in "vq")))
        write_geotiff(pieces[-1].path, np.full((1, 100, 600), value, np.uint16), grid)
        write_geotiff(pieces[-1].quality_path, quality, grid.grid())
    metadata = Metadata(grid.crs, nodata=0, descriptions=["red"]), Metadata(grid.crs, nodata=255)
    write_mosaic((tmp_path / "m.tif", tmp_path / "q.tif"), pieces, np.dtype(np.uint16), metadata, lambda _: None)
    with rasterio.open("m.tif") as values, rasterio.open("q.tif") as classes:
        assert values.read(1)[[10, 90]][:, [100, 450, 550, 999]].tolist() == [[10, 20, 20, 20], [10, 10, 20, 20]]
        assert classes.read(1)[10, [100, 450]].tolist() == [3, 0]


def test_sites_far_apart_are_refused_as_one_mosaic():
    footprints = [Footprint(rasterio.Affine(0.05, 0, at, 0, -0.05, at), (1000, 1000)) for at in (0, 9000)]
    with pytest.raises(paddle_uas.UserError, match="too much for one mosaic"):
        mosaic_grid(footprints)


def test_glint_gives_a_bearing_on_water_but_not_on_land():
    toward_left = np.tile(np.geomspace(0.06, 0.005, 80, dtype=np.float32), (60, 1))
    assert glint_bearing(toward_left + 0.03, toward_left) == pytest.approx(-90, abs=1)
    assert glint_bearing(toward_left, 3 * toward_left) is None
    assert common_angle([175, -179, 170, 178, -170]) == pytest.approx(178)
    assert common_angle([0, 120, 240]) is None


def test_captures_that_match_are_drawn_together():
    """Two captures of 160 x 120 m show the same ground, and their tags place them 10 m and 6° apart."""
    cells = np.arange(0, 192, 5)
    ties = Ties(0, 1, cells, np.transpose(np.divmod(cells, 16)), np.empty(0), np.empty(0))
    upright = rasterio.Affine(1, 0, -80, 0, -1, 60)
    astray = rasterio.Affine.translation(10, 0) @ rasterio.Affine.rotation(6) @ upright
    tagged = {0: Placement(upright, 100, 0), 1: Placement(astray, 100, 354), 2: Placement(astray, 100, 354)}
    adjusted = adjust(tagged, [ties], (120, 160))
    for number in (0, 1):
        assert adjusted[number].transform @ (80, 60) == pytest.approx((5, 0), abs=0.2)
        assert adjusted[number].heading == pytest.approx(357, abs=0.2)
    assert adjusted[2].transform.almost_equals(astray)
