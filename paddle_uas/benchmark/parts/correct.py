"""`correct` on a frame, a field and a whole mosaic."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from paddle_uas.benchmark.bench import Bench
from paddle_uas.benchmark.timing import Row, command, in_turn, per_call, program

FRAME, MOSAIC = (864, 1184), (12711, 24789)  # pixels
REWRITE = "rasterio read and rewrite"


def plain_unet() -> float:
    """Seconds a source pixel for PaddleSeg's UNet on 200-pixel patches resized to 128."""
    import cv2
    import paddle
    from paddleseg.models import UNet

    network, patch = UNet(num_classes=5, in_channels=5), np.random.default_rng(0).random((5, 200, 200), np.float32)
    network.eval()

    def work(_: int) -> None:
        with paddle.no_grad():
            network(paddle.to_tensor(np.stack([cv2.resize(band, (128, 128)) for band in patch])[None]))[0].numpy()

    return per_call(work, 8) / 200**2


def rewrite(source: str, destination: str) -> None:
    import rasterio

    options = {"zlevel": 1, "predictor": 2, "bigtiff": "IF_SAFER", "num_threads": "ALL_CPUS"}
    with rasterio.open(source) as old, rasterio.open(destination, "w", **old.profile, **options) as new:
        for _, window in old.block_windows(1):
            new.write(old.read(window=window), window=window)


def call_correct(source: str, destination: str) -> None:
    import paddle_uas

    paddle_uas.correct(source, destination, overwrite=True)


def rows(bench: Bench) -> Iterator[Row]:
    import rasterio

    from paddle_uas.simulation.generated import drone_scene, write_scene

    folder, rng = bench.fresh(), np.random.default_rng(2)
    frame, tenth, out = folder / "frame.tif", folder / "tenth.tif", folder / "out.tif"
    large = bench.mosaic or folder / "large.tif"
    write_scene(frame, drone_scene(rng, FRAME)[0])
    if not bench.mosaic:
        height, width = (int(side * bench.size**0.5) for side in MOSAIC)
        write_scene(large, drone_scene(rng, (min(height, 3072), min(width, 4096)))[0], (height, width))
    with rasterio.open(large) as file:
        corner = (0, int(file.height / 10**0.5)), (0, int(file.width / 10**0.5))
        write_scene(tenth, file.read(window=corner) / np.float32(32768))
    for source in (frame, tenth, large):
        with rasterio.open(source) as file:
            name, pixels = f"{file.width} x {file.height}", file.width * file.height
        rival, run, *calls = in_turn(
            partial(program, rewrite, source, folder / "copy.tif"),
            partial(command, "correct", source, "-o", out, "--overwrite"),
            *([] if source == large else [partial(program, call_correct, source, out)]),
        )
        for door, timed in zip(("correct", "paddle_uas.correct"), (run, *calls), strict=False):
            yield Row(f"`{door}`, {name}", REWRITE, timed.seconds, rival.seconds, timed.megabytes)
    unet = program(plain_unet).reported * pixels
    yield Row(f"`correct`, {name}", "PaddleSeg's UNet on patches", run.seconds, unet, run.megabytes)
