"""What `correct` reads, streams and writes. The default model's quality is tested with that model."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import tifffile
from PIL import Image, PngImagePlugin
from rasterio.control import GroundControlPoint

from paddle_uas import UserError, correct
from paddle_uas.drone.io.bands import BANDS
from paddle_uas.drone.settings import Settings
from paddle_uas.drone.sources import open_raster
from paddle_uas.drone.tiling.corrector import Plan, Quality

IMAGE = np.random.default_rng(0).integers(300, 3000, (5, 60, 600)).astype(np.uint16)
PHOTO = (IMAGE[:3] // 30 + 20).astype(np.uint8)
LIFTED, FILLED = np.s_[:, 496:544], np.s_[20:30, 100:130]
XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/">RelativeAltitude="+80.1"</x:xmpmeta>'


class Known:
    """Doubles LIFTED, which crosses a tile's edge, and fills FILLED, which is most of its water, with 0.01."""

    margin = 16

    def plan(self, overview, request):
        def tile_corrector(tile):
            quality = np.zeros(tile.raster_shape, np.uint8)
            quality[LIFTED], quality[FILLED] = Quality.SHADOW_LIFTED, Quality.FILLED
            quality = quality[tile.box.slices]
            return np.where(quality == Quality.FILLED, np.float32(0.01), 2 * tile.image), quality

        water, log_gain = np.zeros(overview.valid.shape, np.float32), np.zeros_like(overview.mean)
        water[2:4, 13:16], log_gain[:, :, 62:68] = 1, np.log(2)
        return Plan(tile_corrector, water, log_gain, ["A note."])


@pytest.fixture
def known(monkeypatch):
    monkeypatch.setattr(Settings, "corrector", lambda settings: Known())


def expected(stored, fill=328):
    result = stored.copy()
    result[(..., *LIFTED)] *= 2
    result[(..., *FILLED)] = fill
    return result


def expected_photo():
    coded = PHOTO / 255
    linear = expected(((coded + 0.055) / 1.055) ** 2.4, 0.01)
    return np.rint(255 * (1.055 * linear ** (1 / 2.4) - 0.055))


def read(path, **options):
    with rasterio.open(path) as file:
        return file.read(**options)


def names(folder="."):
    return {path.name for path in Path(folder).iterdir()}


@pytest.mark.parametrize("layout", ["nodata", "alpha", "mask"])
def test_the_output_is_its_input_but_for_the_corrections(cli, write_raster, known, layout):
    valid, order = np.ones(IMAGE.shape[1:], bool), ["Red", "Green", "Blue", "NIR", "RedEdge"]
    valid[:9, 450:520] = False
    if layout == "nodata":
        write_raster("in.tif", np.where(valid, IMAGE, np.uint16(65535)), order, nodata=65535, scales=[1 / 32768] * 5)
    elif layout == "alpha":
        write_raster("in.tif", np.uint16([*IMAGE, IMAGE[0] + 29000, valid * 255]), [*order, "LWIR", None])
    else:
        write_raster("in.tif", IMAGE, order, mask=valid, crs=None, transform=None)
    assert "A note." in cli("correct", "in.tif", "-o", "out.tif").err
    with rasterio.open("in.tif") as old, rasterio.open("out.tif") as new:
        for field in "shape dtypes crs transform nodata scales descriptions colorinterp mask_flag_enums".split():  # noqa: SIM905
            assert getattr(new, field) == getattr(old, field)
        assert (new.profile["tiled"], new.profile["compress"]) == (True, "deflate")
        np.testing.assert_array_equal(new.read()[:5], np.where(valid, expected(IMAGE), old.read()[:5]))
        np.testing.assert_array_equal(new.read()[5:], old.read()[5:])
    with open_raster("out.tif") as output:
        np.testing.assert_array_equal(output.read()[1], valid)
    counts = {"untouched": 32406, "shadow_lifted": 2664, "glint_removed": 0, "filled": 300, "nodata": 630}
    assert json.loads(Path("out_summary.json").read_text())["pixels"] == counts
    assert np.bincount(read("out_quality.tif").ravel())[[0, 1, 2, 3, 255]].tolist() == list(counts.values())
    assert Image.open("out_preview.png").size == (600, 128)
    assert names() == {"in.tif", "out.tif", "out_quality.tif", "out_preview.png", "out_summary.json"}


def test_overviews_the_cog_layout_and_tags_are_kept(write_raster, known):
    with rasterio.open(write_raster("plain.tif", IMAGE), "r+") as file:
        file.update_tags(TIFFTAG_DATETIME="2024:06:01 08:00:00", pilot="A")
        file.update_tags(ns="IMAGERY", ACQUISITIONDATETIME="2024-06-01 08:00:00")
        file.update_tags(ns="EXIF", EXIF_Make="MicaSense")
        file.build_overviews([2, 4, 8])
    rasterio.shutil.copy("plain.tif", "cog.tif", driver="COG")
    for name, layout in (("plain.tif", None), ("cog.tif", "COG")):
        correct(name, f"out/{name}", only="shadow")
        with rasterio.open(name) as old, rasterio.open(f"out/{name}") as new:
            assert (new.overviews(1), new.tags(ns="IMAGE_STRUCTURE").get("LAYOUT")) == ([2, 4, 8], layout)
            for namespace in (None, "IMAGERY", "EXIF"):
                assert old.tags(ns=namespace).items() <= new.tags(ns=namespace).items()
            assert (new.tags()["PADDLE_UAS_MODEL"], new.tags()["PADDLE_UAS_VERSION"][0]) == ("corrector", "0")
            assert json.loads(new.tags()["PADDLE_UAS_SETTINGS"])["only"] == "shadow"


def test_xmp_and_control_points_without_a_crs_are_kept(write_raster, known):
    tifffile.imwrite("xmp.tif", IMAGE, planarconfig="separate", byteorder=">", extratags=[(700, "B", len(XMP), XMP)])
    correct("xmp.tif", "a.tif", bands=BANDS)
    with tifffile.TiffFile("a.tif") as file, open_raster("a.tif") as named:
        assert file.pages.first.tags.valueof("XMP") == XMP
        assert len(named.layout.bands) == 5, "the output names its bands"
    gcps = [GroundControlPoint(row, column, column, -row) for row in (0, 60) for column in (0, 600)]
    correct(write_raster("gcps.tif", IMAGE, crs=rasterio.CRS(), transform=None, gcps=gcps), "b.tif")
    with rasterio.open("b.tif") as file:
        assert [(point.row, point.x) for point in file.gcps[0]] == [(point.row, point.x) for point in gcps]


def save_photo(path):
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[274], exif[34853] = 6, {2: (48.0, 30.0, 7.5)}
    text.add_itxt("XML:com.adobe.xmp", XMP.decode())
    Path(path).parent.mkdir(exist_ok=True)
    options = {"quality": 98, "subsampling": 0, "exif": exif, "pnginfo": text}
    Image.fromarray(PHOTO.transpose(1, 2, 0)).save(path, **options)
    if path.lower().endswith("jpg"):
        packet, content = b"http://ns.adobe.com/xap/1.0/\0" + XMP, Path(path).read_bytes()
        Path(path).write_bytes(content[:2] + b"\xff\xe1" + (len(packet) + 2).to_bytes(2, "big") + packet + content[2:])


@pytest.mark.parametrize(("name", "world", "tolerance"), [("a.png", "a.pgw", 0), ("a.JPG", "a.jgw", 3)])
def test_a_photo_is_corrected_in_linear_light_and_written_as_it_came(cli, known, name, world, tolerance):
    save_photo(f"in/{name}")
    Path("in", world).write_text("0.5\n0\n0\n-0.5\n100.25\n200.25\n")
    cli("correct", "in", "-o", "out")
    with Image.open(f"in/{name}") as old, Image.open(f"out/{name}") as new:
        assert np.abs(np.asarray(new).transpose(2, 0, 1) - expected_photo()).mean() <= tolerance
        assert (new.format, new.info["exif"]) == (old.format, old.info["exif"])
        assert getattr(new, "quantization", None) == getattr(old, "quantization", None)
    assert XMP in Path("out", name).read_bytes()
    correct(f"in/{name}", "b.tif")
    with rasterio.open(f"out/{name}") as photo, rasterio.open("b.tif") as tiff:
        assert photo.transform == tiff.transform == rasterio.Affine(0.5, 0, 100, 0, -0.5, 200.5)
        assert [colour.name for colour in tiff.colorinterp] == ["red", "green", "blue"]
    assert XMP in Path("b.tif").read_bytes()
    with pytest.raises(UserError, match="must end in"):
        correct(f"in/{name}", "b.jpg" if name == "a.png" else "b.png")


def test_a_jpeg_with_nothing_to_correct_is_not_compressed_again_and_half_of_one_is_refused():
    save_photo("a.jpg")
    correct("a.jpg", "b.jpg", method="mean-scale")
    np.testing.assert_array_equal(Image.open("b.jpg"), Image.open("a.jpg"))
    Path("a.jpg").write_bytes(Path("a.jpg").read_bytes()[:20_000])
    with pytest.raises(UserError, match="cut short"):
        correct("a.jpg", method="mean-scale")


@pytest.mark.parametrize("kind", ["tagged", "untagged", "saturated", "both ends", "float", "alpha", "rgb", "png"])
def test_no_fill_writes_nodata_on_the_estimates_and_nowhere_else(cli, write_raster, known, kind):
    stored = {"float": IMAGE / np.float32(32768), "alpha": np.uint16([*IMAGE, IMAGE[0] * 0 + 255]), "rgb": PHOTO}.get(
        kind, IMAGE.copy()
    )
    if kind in ("saturated", "both ends"):
        stored[:2, 5, 5] = 65535, kind == "saturated"
    suffix = ".png" if kind == "png" else ".tif"
    if kind == "png":
        save_photo("./in.png")
    else:
        labels = None if kind == "rgb" else [*BANDS, None][: len(stored)]
        write_raster("in.tif", stored, labels, nodata=7 if kind == "tagged" else None)
    printed = cli("correct", f"in{suffix}", "-o", f"out{suffix}", "--no-fill")
    assert "left as nodata" in printed.out
    assert "Glint hid" in printed.err
    filled = read("out_quality.tif")[0] == Quality.FILLED
    assert filled.sum() == 300
    for band in read(f"out{suffix}", masked=True)[:3]:
        np.testing.assert_array_equal(np.ma.getmaskarray(band), filled)
    with open_raster(f"out{suffix}") as output:
        np.testing.assert_array_equal(output.read()[1], ~filled)


def test_no_fill_on_arrays_and_jpegs(known):
    assert np.isnan(correct(IMAGE / 32768, no_fill=True).image).sum() == 5 * 300
    assert correct(IMAGE, no_fill=True).image.mask.sum() == 5 * 300
    save_photo("in/a.jpg")
    with pytest.raises(UserError, match="JPEG cannot hold nodata"):
        correct("in/a.jpg", "b.jpg", no_fill=True)
    assert list(correct("in", "out", no_fill=True).summary["rasters"]) == [str(Path("out/a.tif"))]


def test_the_water_and_the_gain_as_rasters(cli, write_raster, known):
    write_raster("in.tif", IMAGE)
    assert "Most of the water (83%) was filled" in cli("correct", "in.tif", "-o", "out.tif", "--layers").err
    water, gain, result = read("out_water.tif")[0], read("out_gain.tif"), correct("in.tif", layers=True)
    assert water[18:30, 106:126].all()
    assert water.sum() == pytest.approx(16 * 24, rel=0.1)
    np.testing.assert_allclose(gain[:, :, 500:540], 2, rtol=1e-6)
    np.testing.assert_array_equal(gain[:, :, :490], 1)
    np.testing.assert_array_equal(result.water, water)
    np.testing.assert_array_equal(result.gain, gain)
    assert correct("in.tif", water="all").summary["notes"] == ["A note."]


def test_a_band_that_is_only_copied_is_named(write_raster, known):
    result = correct(write_raster("in.tif", IMAGE, ["Blue", "Green", "Red", None, "NIR"]))
    np.testing.assert_array_equal(result.image[3], IMAGE[3])
    assert result.summary["notes"][0].startswith("Band 4 has no known name")


def test_arrays_come_back_as_they_came(write_raster, known):
    masked = np.ma.masked_array(IMAGE, IMAGE == 1234)
    result = correct(masked)
    np.testing.assert_array_equal(result.image.mask, masked.mask)
    np.testing.assert_array_equal(result.quality == Quality.NODATA, masked.mask.any(0))
    np.testing.assert_array_equal(correct(PHOTO.transpose(1, 2, 0)).image, expected_photo().transpose(1, 2, 0))
    with rasterio.open(write_raster("in.tif", IMAGE)) as dataset:
        correct(dataset, "out.tif")
        np.testing.assert_array_equal(correct(dataset).image, expected(dataset.read()))
        with pytest.raises(UserError, match="never replaced"):
            correct(dataset, "in.tif", overwrite=True)
    np.testing.assert_array_equal(read("out.tif"), expected(IMAGE))


def test_xarray(known):
    xarray = pytest.importorskip("xarray")
    coords = {"y": 100 - np.arange(60) / 2, "x": np.arange(600) / 2, "band": ["nir", "red", "green"]}
    array = xarray.DataArray(IMAGE[:3].transpose(1, 2, 0), coords, attrs={"crs": "EPSG:32631", "scale_factor": 1e-4})
    wanted = array.copy(data=expected(IMAGE[:3], 100).transpose(1, 2, 0))
    xarray.testing.assert_identical(correct(array).image, wanted)
    xarray.testing.assert_equal(correct(array.to_dataset("band"), scale=1e4).image, wanted.to_dataset("band"))
    masked = array.astype(np.float32).drop_attrs()  # as rioxarray's masked=True leaves a uint16 file
    masked.encoding["dtype"] = "uint16"
    np.testing.assert_allclose(correct(masked).image, expected(IMAGE[:3]).transpose(1, 2, 0), atol=0.5)
    correct(array, "out.tif")
    with rasterio.open("out.tif") as file:
        assert (file.crs, file.transform) == ("EPSG:32631", rasterio.Affine(0.5, 0, -0.25, 0, -0.5, 100.25))


def test_a_folder_of_stacks_and_band_files(cli, write_raster, known):
    write_raster("in/a.tif", IMAGE)
    Path("in/broken.tif").touch()
    for band, name in zip(IMAGE, ("Blue", "Green", "Red", "RedEdge", "NIR"), strict=True):
        write_raster(f"in/terra/result_{name}.tif", band[None], None)
    for _ in range(2):
        assert "broken.tif" in cli("correct", "in", "-o", "in/out", "--overwrite", status=1).err
    assert not Path("in/out/out").exists()
    for name in ("a", "terra/result"):
        with open_raster(f"in/out/{name}.tif") as output:
            np.testing.assert_array_equal(output.read()[0] * 32768, expected(IMAGE))
    summary = correct("in", "in/out", overwrite=True).summary
    assert (len(summary["rasters"]), list(summary["failed"])) == (2, [str(Path("in/out/broken.tif"))])


def test_nothing_is_replaced_unasked_and_never_the_input(cli, write_raster):
    before = write_raster("in.tif", IMAGE).read_bytes()
    Path("link.tif").symlink_to("in.tif")
    for output in ("in.tif", "link.tif", "."):
        assert "never replaced" in cli("correct", "in.tif", "-o", output, "--overwrite", status=2).err
    for name in ("a.tif", "b_quality.tif", "c_summary.json"):
        Path(name).write_text("mine")
        assert "--overwrite" in cli("correct", "in.tif", "-o", f"{name[0]}.tif", status=2).err
        assert Path(name).read_text() == "mine"
    assert Path("in.tif").read_bytes() == before
    assert "needs a physical_corrector" in cli("correct", "in.tif", "-o", "d.tif", "--model", "skynet", status=2).err


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("loop.tif", "symbolic links"),
        ("loop/a.tif", "symbolic links"),
        ("loop", "symbolic links"),
        ("in.tif/a.tif", "Not a directory"),
    ],
)
def test_an_output_that_cannot_be_written_is_explained(cli, write_raster, known, output, cause):
    write_raster("in.tif", IMAGE)
    for name in ("loop", "loop.tif"):
        Path(name).symlink_to(name)
    assert cause in cli("correct", "in.tif", "-o", output, "--overwrite", status=2).err


def test_a_read_only_folder_is_called_that(cli, write_raster, monkeypatch):
    def refuse(path):
        raise PermissionError(13, "Permission denied")

    write_raster("in.tif", IMAGE)
    monkeypatch.setattr(Path, "touch", refuse)  # root may write anywhere
    assert "Cannot write in out: Permission denied" in cli("correct", "in.tif", "-o", "out/a.tif", status=2).err


@pytest.mark.parametrize("opened", ["before", "meanwhile"])
@pytest.mark.parametrize("name", ["out.tif", "out_quality.tif"])
def test_an_output_that_is_open_elsewhere_leaves_the_old_set_whole(write_raster, known, monkeypatch, opened, name):
    correct(write_raster("in.tif", IMAGE), "out.tif")
    Path("out.tif.ovr").write_text("old")
    before, replace, plan, plans = {path: path.read_bytes() for path in Path().iterdir()}, os.replace, Known.plan, []

    def as_on_windows(source, target):
        if name in (Path(source).name, Path(target).name) and (opened == "before" or plans):
            raise PermissionError(13, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    monkeypatch.setattr(Known, "plan", lambda *arguments: plans.append(1) or plan(*arguments))
    with pytest.raises(UserError, match=f"Cannot write {name}.*has it open"):
        correct("in.tif", "out.tif", only="shadow", overwrite=True)
    assert bool(plans) == (opened == "meanwhile")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("seed", range(2))
def test_band_order_and_scale_do_not_change_a_correction(pond, seed):
    image, order, scale = pond[0][:, 100:400, 300:700], np.random.default_rng(seed).permutation(5), 2.0 ** (5 * seed)
    shuffled = correct(image[order] * scale, bands=[BANDS[i] for i in order], scale=scale)
    np.testing.assert_array_equal(shuffled.image / scale, correct(image).image[order])


def test_an_untagged_border_changes_nothing(pond):
    image, ground = pond[0][:, :300, :400], np.indices((300, 400)).sum(0) > 150
    black, tagged = (correct(np.where(ground, image, np.float32(value))) for value in (0, np.nan))
    np.testing.assert_array_equal(black.image, np.nan_to_num(tagged.image))


@pytest.mark.parametrize("options", [{}, {"method": "hedley"}, {"method": "mean-scale"}, {"model": "unet_correction"}])
@pytest.mark.parametrize("seed", range(3))
def test_nodata_stays_nodata_at_any_size(pond, options, seed):
    rng = np.random.default_rng(seed)
    image = pond[0][:, 150:, 200:][:, : rng.integers(1, 550), : rng.integers(1, 700)].copy()
    hole = rng.random(image.shape[1:]) < (0.001, 0.3, 1.1)[seed]
    image[2, hole], image[0, 0, 0] = np.nan, -0.002
    corrected = correct(image, **options)
    np.testing.assert_array_equal(corrected.quality == Quality.NODATA, hole)
    np.testing.assert_array_equal(corrected.image[:, hole], image[:, hole])
    assert np.isfinite(corrected.image[:, ~hole]).all()
