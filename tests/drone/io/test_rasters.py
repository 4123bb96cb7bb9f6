import warnings
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from PIL import Image
from rasterio.enums import ColorInterp
from rasterio.env import get_gdal_config
from rasterio.errors import NotGeoreferencedWarning

from paddle_uas import UserError, correct
from paddle_uas.drone.io import file_raster
from paddle_uas.drone.io.bands import BANDS, Band, find_bands, identify, named
from paddle_uas.drone.io.rasters import ArrayRaster, Box
from paddle_uas.drone.sources import open_raster
from paddle_uas.drone.tiling.tiles import map_tiles

COUNTS = np.random.default_rng(0).integers(300, 3000, (5, 40, 50)).astype(np.uint16)
COUNTS[:, 30, 30] = 60_000  # glint, at 183 %
CLEAN = COUNTS / np.float32(32768)
VALID = np.ones((40, 50), bool)
VALID[:8, :9] = False
ORDER = "blue,green,red,rededge,nir"


def holed(array, value):
    return np.where(VALID, array, value).astype(array.dtype)


def with_alpha(array, opaque):
    return np.concatenate([array, (VALID * opaque)[None].astype(array.dtype)])


def check(source, valid=VALID, **options):
    with open_raster(source, **options) as raster:
        image, found = raster.read()
    np.testing.assert_array_equal(found, valid)
    np.testing.assert_allclose(image, CLEAN * valid, atol=1e-4)


LAYOUTS = {
    "metashape alpha": (with_alpha(COUNTS, 65535), {"names": None}, {"bands": ORDER}),
    "metashape nodata": (holed(COUNTS, 65535), {"nodata": 65535}, {}),
    "metashape float": (holed(CLEAN, -32767), {"nodata": -32767, "names": None}, {"bands": "475,560,668,717,842"}),
    "opendronemap": (
        with_alpha(CLEAN[[2, 1, 0, 4, 3]], 255),
        {"names": ["Red", "Green", "Blue", "NIR", "RedEdge", None]},
        {},
    ),
    "tagged alpha": (
        with_alpha(COUNTS, 255),
        {"names": None, "colorinterp": [ColorInterp.gray] * 5 + [ColorInterp.alpha]},
        {"bands": ORDER},
    ),
    "nan": (holed(CLEAN, np.nan), {}, {}),
    "infinite": (holed(CLEAN, -np.inf), {"compress": "lzw"}, {}),
    "lowest float": (holed(CLEAN, np.finfo("f4").min), {"nodata": float(np.finfo("f4").min)}, {}),
    "mask": (COUNTS, {"mask": VALID, "bigtiff": "yes", "tiled": True, "compress": "zstd"}, {}),
    "scale tags": (
        holed(np.rint(CLEAN * 1e4 + 1000).astype("i2"), -1),
        {"nodata": -1, "scales": [1e-4] * 5, "offsets": [-0.1] * 5},
        {},
    ),
    "percent": (holed(CLEAN * 100, np.nan), {"crs": "EPSG:4326"}, {"scale": 100}),
    "one-letter names": (holed(COUNTS, 0)[[2, 1, 0, 4, 3]], {"nodata": 0, "names": ["R", "G", "B", "N", "Re"]}, {}),
    "offset tag with --scale": (
        holed(np.rint(CLEAN * 1e4 + 1000).astype("i2"), -1),
        {"nodata": -1, "scales": [1e-4] * 5, "offsets": [-0.1] * 5},
        {"scale": 10_000},
    ),
    "tags in percent with --scale": (
        holed(np.rint(CLEAN * 1e4 + 1000).astype("u2"), 1),
        {"nodata": 1, "scales": [0.01] * 5, "offsets": [-10] * 5},
        {"scale": 10_000},
    ),
    "untagged -9999": (holed(np.rint(CLEAN * 1e4).astype("i2"), -9999), {}, {"scale": 10_000}),
    "untagged -10000": (holed(CLEAN, -10000), {}, {}),
    "thermal": (
        holed(np.concatenate([COUNTS, COUNTS[:1] + 29000]), 0),
        {"nodata": 0, "names": [*ORDER.split(","), "LWIR"]},
        {},
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_layout_gives_the_clean_array(write_raster, name):
    array, profile, options = LAYOUTS[name]
    check(write_raster("a.tif", array, **profile), **options)
    rasterio.shutil.copy("a.tif", "a.vrt", driver="VRT")
    check("a.vrt", **options)


def test_a_micasense_stack(write_raster):
    counts = np.rint(CLEAN * 32767).astype(np.uint16)[[0, 1, 2, 4, 3]]
    check(
        write_raster("a.tif", counts, ["Blue", "Green", "Red", "NIR", "Red edge"], crs=None, transform=None),
        VALID | True,
    )


@pytest.mark.parametrize(
    "names",
    [
        [f"Red Farm_transparent_reflectance_{band}.tif" for band in ("blue", "green", "red", "red edge", "nir")],
        [f"result_{band}.tif" for band in ("Blue", "Green", "Red", "RedEdge", "NIR")],
    ],
)
def test_one_file_a_band(write_raster, names):
    paths = [
        write_raster(f"bands/{name}", band[None], None, nodata=-10000)
        for name, band in zip(names, holed(CLEAN, -10000), strict=True)
    ]
    check("bands")
    check(sorted(paths))
    write_raster(paths[2], CLEAN[:1], None, transform=rasterio.Affine(0.08, 0, 500_001, 0, -0.08, 5_000_000))
    with pytest.raises(UserError, match="another grid"):
        open_raster("bands")


@pytest.mark.parametrize(
    "labels",
    [
        ["NEAR INFRARED", "red_edge", "RED", "green", "Blue"],
        ["840 nm", "717nm", "0.668", "Band 2 (560)", "475"],
        ["nir", "RE", "R", "G", "B"],
        ["NIR", "Red edge-717", "Red-668", "Green-560", "Blue-475", "Blue-444", "Red-650", "Red edge-705"],
    ],
)
def test_band_spellings(labels):
    assert find_bands(named(labels), BANDS) == [4, 3, 2, 1, 0]


@pytest.mark.parametrize(
    ("array", "names", "message"),
    [
        (COUNTS, None, "--bands"),
        (COUNTS, ["B1", "B2", "B3", "B4", "B5"], "does not name its bands"),
        (COUNTS, ["Blue", "Green", "Red", "Red", "NIR"], "more than one red"),
        (with_alpha(COUNTS[:4], 255), None, "green,red,rededge,nir for a Mavic 3M"),
        (COUNTS[[0, 1, 1, 2, 3, 4]], None, "blue,green,pan,red,rededge,nir for a RedEdge-P"),
        (COUNTS + 20_000, ORDER.split(","), "Raw counts.*--scale 32768 for Metashape"),
        (COUNTS // 16 * 16 + 4800, ORDER.split(","), "multiples of 16"),
        (COUNTS.astype("f4"), ORDER.split(","), "--scale"),
        (COUNTS.astype("u1"), ORDER.split(","), "--scale"),
    ],
)
def test_what_is_ambiguous_is_refused(write_raster, array, names, message):
    with pytest.raises(UserError, match=message):
        open_raster(write_raster("a.tif", array, names))


def test_damaged_files_are_named(write_raster):
    content = write_raster("a.tif", COUNTS).read_bytes()
    for length in (0, len(content) // 2):
        Path("a.tif").write_bytes(content[:length])
        with pytest.raises(UserError, match=r"a\.tif"):
            open_raster("a.tif").read()


def test_real_faults(real_data):
    with pytest.raises(UserError, match="Raw counts"):
        open_raster(real_data / "faults/uas/raw_counts_mostly_nodata.tif")
    with open_raster(real_data / "faults/uas/zero_collar.tif") as raster:
        image, valid = raster.read()
    assert 0 < valid.sum() == image.any(0).sum() < valid.size


def test_real_exports(real_data):
    folder = real_data / "uas/exports"
    for name in ("alpha_uint16.tif", "nodata_float32.tif"):
        with pytest.raises(UserError, match="--bands"):
            open_raster(folder / name)
    with pytest.raises(UserError, match="--scale"):
        open_raster(folder / "alpha_uint16.tif", ORDER)
    with (
        open_raster(folder / "nodata_float32.tif", ORDER) as raster,
        rasterio.open(folder / "nodata_float32.tif") as file,
    ):
        np.testing.assert_array_equal(raster.read()[1], (file.read() != -10000).all(0))


@pytest.mark.parametrize(
    ("names", "wavelengths"),
    [
        (["GRE", "RED", "REG", "NIR"], [560, 668, 717, 840]),
        (["Red", "Green", "Blue", "NIR"], [668, 560, 475, 840]),
        (["Blue", "Green", "Red", "NIR", "Red edge", "Panchro"], [475, 560, 668, 840, 717, 634]),
        (["Blue", "Green", "Blue-444", "Green-531", "Red edge-740", "LWIR"], [475, 560, 444, 531, 740]),
    ],
)
def test_any_band_set_is_read_in_wavelength_order(write_raster, names, wavelengths):
    stored = np.random.default_rng(1).integers(300, 3000, (len(names), 20, 20)).astype(np.uint16)
    with open_raster(write_raster("a.tif", stored, names)) as raster:
        assert [band.wavelength for band in raster.layout.bands] == sorted(wavelengths)
        assert [band.panchromatic for band in raster.layout.bands] == [nm == 634 for nm in sorted(wavelengths)]
        assert all(identify(band.label) == band for band in raster.layout.bands)
        np.testing.assert_array_equal(raster.read()[0], stored[np.argsort(wavelengths)] / 32768)


def test_the_band_that_serves_a_name():
    bands = Band("green", 531), Band("green", 560), Band("pan", 634, True), Band("rededge", 740), Band("nir", 860)
    assert find_bands(bands, [*BANDS, "530", "705", "pan"]) == [None, 1, None, 3, 4, 0, None, 2]


def test_eight_bit_rgb_is_linear_light(write_raster):
    stored = np.tile(np.uint8([188, 10, 128])[:, None, None], (1, 8, 8))
    with open_raster(write_raster("a.tif", stored, None)) as raster:
        assert raster.layout.srgb
        assert raster.read()[0][:, 0, 0] == pytest.approx([0.215861, 0.003035, 0.502886], abs=1e-6)  # IEC 61966-2-1
        codes = np.tile(np.arange(256, dtype=np.uint8), (3, 1, 1))
        again = np.zeros_like(codes)
        raster.layout.encode(*raster.layout.decode(codes), again)
        np.testing.assert_array_equal(again, codes)


def test_nir_that_gdal_tags_as_alpha_is_not_taken_for_one(write_raster):
    write_raster("a.tif", (COUNTS[:4] // 30).astype(np.uint8), None)
    with pytest.raises(UserError, match="red,green,blue,nir"):
        open_raster("a.tif")
    with open_raster("a.tif", "red,green,blue,nir", 255) as raster:
        assert (len(raster.layout.bands), raster.layout.alpha) == (4, None)


@pytest.mark.parametrize(("top", "left"), [(0, 0), (1000, 230), (1460, 1450)])
def test_raw_counts_are_found_in_a_raster_that_is_mostly_nodata(write_raster, top, left):
    stored = np.zeros((5, 1500, 1500), np.uint16)
    stored[:, top : top + 40, left : left + 50] = COUNTS + 20_000
    with pytest.raises(UserError, match="Raw counts"):
        open_raster(write_raster("a.tif", stored, nodata=0))


def bordered(dtype, colour, shape=(200, 700)):
    """A diamond of ground in a border, and the mask of the ground."""
    rows, columns = np.abs(np.indices(shape) / np.reshape(shape, (2, 1, 1)) - 0.5)
    ground, count = rows + columns < 0.6, 3 if dtype == "uint8" else 5
    scale = {"uint8": 600, "uint16": 32768, "float32": 1}[dtype]
    image = np.random.default_rng(0).uniform(0.1, 0.2, (count, *shape)) * scale
    return np.where(ground, image, colour).astype(dtype), ground


@pytest.mark.parametrize(
    ("dtype", "colour"),
    [("uint8", 0), ("uint8", 255), ("uint16", 0), ("uint16", 65535), ("float32", 0), ("float32", 1)],
)
def test_an_untagged_border_is_nodata_and_white_glint_inside_it_is_not(write_raster, dtype, colour):
    stored, ground = bordered(dtype, colour)
    stored[:, 80:120, 480:540] = {"uint8": 255, "uint16": 65535, "float32": 1}[dtype]
    with open_raster(write_raster("a.tif", stored, None if dtype == "uint8" else BANDS)) as raster:
        np.testing.assert_array_equal(raster.read()[1], ground)
        np.testing.assert_array_equal(raster.read(Box(3, 13, 90, 150))[1], ground[3:93, 13:163])


def test_a_thin_frame_is_a_border_and_a_sparkle_on_the_edge_is_not():
    stored = bordered("uint8", 90)[0]
    stored[:, :9, 300:320] = 255
    assert ArrayRaster(stored).read()[1].all()
    framed = np.pad(stored, [(0, 0), (2, 2), (2, 2)])
    np.testing.assert_array_equal(ArrayRaster(framed).read()[1], framed.any(0))


def test_a_jpegs_border_is_found_through_its_ringing():
    stored, ground = bordered("uint8", 0)
    Image.fromarray(stored[0]).convert("RGB").save("a.jpg", quality=90)
    with open_raster("a.jpg") as raster:
        np.testing.assert_array_equal(raster.read()[1], ground)


@pytest.mark.parametrize("storage", [{"tiled": True}, {"blockysize": 1}, {"blockysize": 600}])
def test_a_raster_too_large_to_keep_is_read_the_same_and_gdals_cache_is_put_back(write_raster, monkeypatch, storage):
    for name in ("_KEPT_WHOLE", "_READ_AT_ONCE"):
        monkeypatch.setattr(file_raster, name, 0)
    monkeypatch.setattr(file_raster, "_PANEL_BYTES", 1 << 20)
    stored, ground = bordered("uint8", 255, (600, 2200))
    before, seen = get_gdal_config("GDAL_CACHEMAX"), np.zeros(ground.shape, int)
    with open_raster(write_raster("a.tif", stored, None, **storage)) as raster:
        assert raster.panel == (2048 if "tiled" in storage else None)
        assert get_gdal_config("GDAL_CACHEMAX") > 600 * 2048 * 3
        with raster.twins(2) as twins:
            assert len(twins) == 2 * ("tiled" in storage)
        for box, tile in map_tiles(raster, lambda tile: tile):
            np.testing.assert_array_equal(tile.stored, stored[:, box.slices[0], box.slices[1]])
            seen[box.slices] += tile.valid
    np.testing.assert_array_equal(seen, ground)
    assert get_gdal_config("GDAL_CACHEMAX") == before


@pytest.fixture
def server():
    """A web server on loopback: its address, and the requests that it got."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as mock:
        Thread(target=mock.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{mock.server_port}", requests
        mock.shutdown()


@pytest.mark.parametrize(
    "form", ["/vsicurl/{}/a.tif", "{}/a.tif", "/vsizip//vsicurl/{}/a.zip/a.tif", "inner.vrt", "b.tif"]
)
def test_a_vrt_reads_only_local_files(write_raster, server, form):
    address, requests = server
    rasterio.shutil.copy(write_raster("a.tif", COUNTS), "local.vrt", driver="VRT")
    text = Path("local.vrt").read_text()
    for name in ("inner.vrt", "b.tif"):
        Path(name).write_text(text.replace('"1">a.tif<', f'"0">/vsicurl/{address}/a.tif<'))
    Path("outer.vrt").write_text(text.replace('"1">a.tif<', f'"0">{form.format(address)}<'))
    with pytest.raises(UserError, match=r"not a local file|not what its name says"):
        open_raster("outer.vrt").read()
    assert requests == []


def test_reading_leaves_the_warning_filters_alone(write_raster):
    write_raster("a.tif", COUNTS, crs=None, transform=None)
    with warnings.catch_warnings():
        warnings.simplefilter("error", NotGeoreferencedWarning)
        before = list(warnings.filters)
        correct("a.tif", "b.tif", method="mean-scale", water="all")
        assert warnings.filters == before


def test_reflectance_that_was_rounded_to_twelve_bits_is_not_taken_for_raw_counts(write_raster):
    rounded = np.random.default_rng(0).integers(30, 200, (5, 40, 50)).astype(np.uint16) * 16
    with open_raster(write_raster("rounded.tif", rounded)) as raster:
        np.testing.assert_array_equal(raster.read()[0], rounded / np.float32(32768))
