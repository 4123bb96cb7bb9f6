"""`correct` on one scene, stored as RGB, as ten bands, and in strips; and on water that is all glint."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from paddle_uas.benchmark.bench import Bench
from paddle_uas.benchmark.parts.correct import FRAME, REWRITE, rewrite
from paddle_uas.benchmark.timing import Row, command, in_turn, program

SCENE = 3072, 4096  # pixels
DUAL = 444, 475, 531, 560, 650, 668, 705, 717, 740, 842  # nm: a RedEdge-MX Dual's bands
_NEAREST_OF_FIVE = [0, 0, 1, 1, 2, 2, 3, 3, 3, 4]


def _all_glint(height: int, width: int) -> np.ndarray:
    """Five bands of uint16, with sparkles on about a tenth of the pixels, everywhere."""
    from paddle_uas.simulation.noise import fractal

    rng, water = np.random.default_rng(5), np.array([0.03, 0.05, 0.04, 0.025, 0.012], np.float32)[:, None, None]
    sparkles = np.clip(fractal(rng, (height, width), 4, 1) - 1.1, 0, 0.5)
    ripple = 1 + 0.03 * rng.standard_normal((len(water), height, width), np.float32)
    return np.rint((water * ripple + sparkles) * 32768).astype(np.uint16)


def rows(bench: Bench) -> Iterator[Row]:
    import rasterio

    from paddle_uas.drone.io.bands import BANDS
    from paddle_uas.drone.io.srgb import to_srgb
    from paddle_uas.simulation.generated import drone_scene

    height, width = (max(int(side * bench.size**0.5), 256) for side in SCENE)
    scene = drone_scene(np.random.default_rng(2), (height, width))[0]
    counts = np.rint(scene * 32768).clip(0, 65534).astype(np.uint16)
    grid = {"crs": "EPSG:32631", "transform": rasterio.Affine(0.08, 0, 500_000, 0, -0.08, 5_000_000)}
    tiles = {"tiled": True, "blockxsize": 512, "blockysize": 512}
    for name, stored, bands, layout in (
        ("8-bit RGB", to_srgb(np.clip(4 * scene[2::-1], 0, 1)), BANDS[2::-1], tiles),
        ("ten bands", counts[_NEAREST_OF_FIVE], [str(centre) for centre in DUAL], tiles),
        ("five bands in strips", counts, BANDS, {"blockysize": 1}),
        ("five bands, all glint", _all_glint(height, width), BANDS, tiles),
        ("five bands, all glint", _all_glint(*FRAME), BANDS, tiles),
    ):
        folder, (_, height, width) = bench.fresh(), stored.shape
        profile = {"dtype": stored.dtype, "compress": "deflate", "zlevel": 1, "predictor": 2} | grid | layout
        with rasterio.open(folder / "in.tif", "w", "GTiff", width, height, len(stored), **profile) as file:
            file.descriptions = bands
            file.write(stored)
        rival, run = in_turn(
            partial(program, rewrite, folder / "in.tif", folder / "copy.tif"),
            partial(command, "correct", folder / "in.tif", "-o", folder / "out.tif", "--overwrite"),
        )
        yield Row(f"`correct`, {width} x {height}, {name}", REWRITE, run.seconds, rival.seconds, run.megabytes)
