import csv
import json
from dataclasses import replace

import numpy as np
import pytest
import rasterio
from rasterio import warp

import paddle_uas
from paddle_uas.drone.io.bands import BANDS
from paddle_uas.drone.io.geotiff import write_geotiff
from paddle_uas.drone.io.metadata import Metadata
from paddle_uas.drone.measure.sites import parse_degrees

SITE = -81.0, 45.0  # longitude and latitude


def write_lake(path, epsg=32617, turn=0, pixel=(0.25, 0.25), sky=None):
    """100 x 100 pixels round SITE. The left half is filled, with a red edge that the right half does not have."""
    image = np.ones((5, 100, 100), np.float32) * np.float32([0.03, 0.06, 0.04, 0.05, 0.01])[:, None, None]
    image[3, :, :50] = 0.06
    (x,), (y,) = warp.transform("EPSG:4326", f"EPSG:{epsg}", *zip(SITE))
    move, scale = rasterio.Affine.translation, rasterio.Affine.scale(pixel[0], -pixel[1])
    grid = Metadata(rasterio.CRS.from_epsg(epsg), move(x, y) @ rasterio.Affine.rotation(turn) @ scale @ move(-50, -50))
    tags = [{"SKY_REFLECTION": value} for value in sky or ()]
    write_geotiff(path, image, replace(grid, descriptions=BANDS, band_tags=tags))
    write_geotiff(path.with_name(f"{path.stem}_quality.tif"), (image[3:4] > 0.055) * np.uint8(3), grid)


def at_sites(tmp_path, text, name="sites.csv", **options):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return paddle_uas.measure("lake.tif", index="chlorophyll", points=name, **options).sites


def test_the_command_writes_a_raster_a_map_and_the_users_table(tmp_path, cli):
    write_lake(tmp_path / "lake.tif", sky=[0.01, 0.01, 0.015, 0.01, 0.005])
    (tmp_path / "sites.csv").write_text("Lake survey\nName;Lat;Long;note\n=A1;45,0;-81;007\nFar;46;-81;\nLost;;;\n")
    cli("measure", "lake.tif", "-o", "out", "--index", "chlorophyll", "--points", "sites.csv", "--radius", "2")
    with open("out/sites.csv", encoding="utf-8-sig") as file:
        here, far, lost = csv.DictReader(file)
    assert [here[key] for key in ("Name", "Lat", "Long", "note")] == ["'=A1", "45,0", "-81", "007"]
    assert float(here["chlorophyll_median"]) == pytest.approx(78.176, abs=0.01)  # 59.826 x 0.04 / 0.025 - 17.546
    assert float(here["filled_share"]) == 0.5
    assert "outside 9 to 77" in here["note_measured"] and "taken off" in here["note_measured"]
    assert (far["chlorophyll_median"], lost["note_measured"]) == ("", "The site has no position.")
    with rasterio.open("out/lake_indices.tif") as file:
        assert (file.descriptions, file.units, file.crs.to_epsg()) == (("chlorophyll",), ("mg/m3",), 32617)
        assert file.read(1)[0, [49, 50]] == pytest.approx([np.nan, 78.176], abs=0.01, nan_ok=True)
    assert (tmp_path / "out/lake_chlorophyll.png").is_file()
    with pytest.raises(paddle_uas.UserError, match="is an input"):
        paddle_uas.measure("lake.tif", ".", points="sites.csv", overwrite=True)


def test_filled_pixels_count_only_if_asked(tmp_path):
    write_lake(tmp_path / "lake.tif")
    (without,), (both,) = (at_sites(tmp_path, "lat,lon\n45,-81", include_filled=flag) for flag in (False, True))
    assert (without["chlorophyll_median"], without["chlorophyll_iqr"]) == pytest.approx((57.2365, 0), abs=1e-3)
    assert both["chlorophyll_iqr"] == pytest.approx(59.826 * 0.25, abs=1e-3)
    assert "still in" in both["note"]


@pytest.mark.parametrize(
    "grid",
    [{"turn": 30}, {"epsg": 3857, "pixel": (0.35296, 0.35414)}, {"epsg": 4326, "pixel": (3.1707e-6, 2.2496e-6)}],
)
def test_the_radius_is_in_metres_on_any_grid(tmp_path, grid):
    write_lake(tmp_path / "lake.tif", **grid)  # a pixel is 0.25 m on the ground in each
    assert at_sites(tmp_path, "lat,lon\n45,-81")[0]["pixels"] == pytest.approx(np.pi * 20**2, rel=0.01)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("id,X,Y\nA,-81,45", {}),
        ("id,Easting,Northing\nA,500000,4982950.4", {}),
        ("id,x,y\nA,-9016878.75,5621521.49", {"crs": "EPSG:3857"}),
        ("id,Latitude (deg),Longitude (deg)\nA,45°00'N,81° W", {}),
        (
            json.dumps(
                {"type": "Feature", "properties": {"id": "A"}, "geometry": {"type": "Point", "coordinates": SITE}}
            ),
            {"name": "sites.geojson"},
        ),
    ],
)
def test_the_ways_to_give_a_site(tmp_path, text, options):
    write_lake(tmp_path / "lake.tif")
    (row,) = at_sites(tmp_path, text, **options)
    assert (row["id"], row["filled_share"]) == ("A", pytest.approx(0.5, abs=0.02))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lat,lon\n45,81", "west and south are negative"),
        ("lat,lon\n45,-81\n145,-81", "line 3"),
        ("lat,lon\n45 E,-81", "line 2"),
        ("site,depth\nA,2", "'latitude' and 'longitude'"),
    ],
)
def test_sites_that_cannot_be_right_are_refused(tmp_path, text, message):
    write_lake(tmp_path / "lake.tif")
    with pytest.raises(paddle_uas.UserError, match=message):
        at_sites(tmp_path, text)


def test_degrees_minutes_and_seconds():
    texts = "41°49'48\"S", "S 41 49.8", "-41:49:48", "41,83 s"
    assert [parse_degrees(text, "NS") for text in texts] == pytest.approx([-41.83] * 4)
    assert [parse_degrees(text, "NS") for text in ("41 75", "-41 S", "41.5 30")] == [None] * 3
