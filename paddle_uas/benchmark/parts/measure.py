"""`measure` on a mosaic, and at sites alone."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from paddle_uas.benchmark.bench import Bench
from paddle_uas.benchmark.parts.correct import FRAME
from paddle_uas.benchmark.timing import Row, command, in_turn, program

MOSAIC = 6000, 8000  # pixels
WHOLE = "rasterio and NumPy on the whole raster"


def plain_ndvi(source: str, destination: str, picture: str) -> None:
    import rasterio
    from matplotlib.figure import Figure

    with rasterio.open(source) as file:
        red, nir = file.read([3, 5], out_dtype="float32")
        profile = file.profile | {
            "count": 1,
            "dtype": "float32",
            "zlevel": 1,
            "predictor": 3,
            "num_threads": "ALL_CPUS",
        }
    ndvi = (nir - red) / np.maximum(nir + red, 1)
    with rasterio.open(destination, "w", **profile) as file:
        file.write(ndvi, 1)
    figure = Figure()
    figure.colorbar(figure.add_subplot().imshow(ndvi))
    figure.savefig(picture)


def plain_sites(source: str, sites: str) -> None:
    import rasterio

    with rasterio.open(source) as file:
        red, nir = file.read([3, 5], out_dtype="float32")
        reach = round(2 / file.res[0])
        for x, y in np.loadtxt(sites, delimiter=",", skiprows=1):
            around = tuple(slice(max(index - reach, 0), index + reach + 1) for index in file.index(x, y))
            np.quantile((nir[around] - red[around]) / np.maximum(nir[around] + red[around], 1), (0.25, 0.5, 0.75))


def call_measure(source: str, destination: str) -> None:
    import paddle_uas

    paddle_uas.measure(source, destination, index="ndvi", overwrite=True)


def rows(bench: Bench) -> Iterator[Row]:
    import rasterio

    from paddle_uas.simulation.generated import drone_scene, write_scene

    folder, rng = bench.fresh(), np.random.default_rng(3)
    mosaic, sites = folder / "mosaic.tif", folder / "sites.csv"
    height, width = (int(side * bench.size**0.5) for side in MOSAIC)
    write_scene(mosaic, drone_scene(rng, (min(height, 1536), min(width, 2048)))[0], (height, width))
    with rasterio.open(mosaic) as file:
        places = rng.uniform(file.bounds[:2], file.bounds[2:], (30, 2))
    np.savetxt(sites, places, "%.2f", ",", header="x,y", comments="")
    write_scene(folder / "frame.tif", drone_scene(rng, FRAME)[0])
    for source, size in (folder / "frame.tif", f"{FRAME[1]} x {FRAME[0]}"), (mosaic, f"{width} x {height}"):
        rival, *runs = in_turn(
            partial(program, plain_ndvi, source, folder / "plain.tif", folder / "plain.png"),
            partial(command, "measure", source, "-o", folder / "ndvi.tif", "--index", "ndvi", "--overwrite"),
            partial(program, call_measure, source, folder / "ndvi.tif"),
        )
        for door, run in zip(("measure", "paddle_uas.measure"), runs, strict=True):
            yield Row(f"`{door}`, NDVI of {size}", WHOLE, run.seconds, rival.seconds, run.megabytes)
    options = "--index", "ndvi", "--points", sites, "--radius", 2, "--overwrite"
    rival, run = in_turn(
        partial(program, plain_sites, mosaic, sites),
        partial(command, "measure", mosaic, "-o", folder / "table.csv", *options),
    )
    yield Row("`measure`, at 30 sites of it", WHOLE, run.seconds, rival.seconds, run.megabytes)
