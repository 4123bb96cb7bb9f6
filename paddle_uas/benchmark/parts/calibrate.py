"""`calibrate` on a flight of five-band captures."""

import os
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from paddle_uas.benchmark.bench import Bench
from paddle_uas.benchmark.timing import Row, command, in_turn, program

SENSOR = 960, 1280  # pixels
_SCENES = 4


def restack(card: str, output: str) -> None:
    """Reads each capture's files and writes them as one compressed stack, with no calibration."""
    import rasterio
    import tifffile

    profile = {"dtype": "uint16", "tiled": True, "compress": "deflate", "zlevel": 1, "predictor": 2}
    for first in sorted(Path(card).glob("*_1.tif")):
        name = first.stem.removesuffix("_1")
        stack = np.stack([tifffile.imread(first.with_name(f"{name}_{band}.tif")) for band in range(1, 6)])
        path = Path(output, f"{name}.tif")
        with rasterio.open(path, "w", "GTiff", *SENSOR[::-1], 5, num_threads="ALL_CPUS", **profile) as file:
            file.write(stack)


def call_calibrate(card: str, output: str) -> None:
    import paddle_uas

    paddle_uas.calibrate(card, output, overwrite=True)


def rows(bench: Bench) -> Iterator[Row]:
    from paddle_uas.simulation.generated import drone_scene
    from paddle_uas.simulation.raw_captures import write_capture

    scenes, rng = bench.fresh(), np.random.default_rng(3)
    for index in range(min(bench.scaled(100), _SCENES)):
        scene = drone_scene(rng, SENSOR)[0]
        write_capture(scenes / str(index), scene + 0.001 * rng.standard_normal(scene.shape, np.float32))
    for count in (2, bench.scaled(100)):
        card = bench.fresh()
        for index, band in product(range(count), range(1, 6)):
            os.link(scenes / f"{index % _SCENES}_{band}.tif", card / f"IMG_{index:04}_{band}.tif")
        rival, *runs = in_turn(
            partial(program, restack, card, bench.fresh()),
            partial(command, "calibrate", card, "-o", bench.fresh(), "--overwrite"),
            partial(program, call_calibrate, card, bench.fresh()),
        )
        for door, run in zip(("calibrate", "paddle_uas.calibrate"), runs, strict=True):
            work = f"`{door}`, {count} five-band captures"
            yield Row(work, "read the files and write a stack", run.seconds, rival.seconds, run.megabytes)
