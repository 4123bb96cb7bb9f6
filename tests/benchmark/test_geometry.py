from pathlib import Path

import cv2
import numpy as np
import pytest
import rasterio

from paddle_uas.benchmark.geometry import band_offsets
from paddle_uas.simulation.generated import write_scene
from paddle_uas.simulation.noise import fractal

GROUND = 0.08 * np.exp(0.4 * fractal(np.random.default_rng(0), (400, 600), 24, 4, 0.8))


def test_a_band_that_was_moved_by_a_known_distance():
    moved = cv2.warpAffine(GROUND, np.array([[1, 0, 1.2], [0, 1, -0.5]]), (600, 400), borderMode=cv2.BORDER_REFLECT)
    offsets = band_offsets(np.stack([GROUND, moved, np.full_like(GROUND, 0.1)]), 0)
    assert offsets == pytest.approx([1.3] * 12, abs=0.15)


def test_a_capture_that_lies_half_a_metre_off(cli):
    for name, left in ("a", 0), ("b", 200):
        write_scene(Path(f"out/{name}.tif"), np.stack([GROUND[:, left : left + 400]] * 5))
    with rasterio.open("out/b.tif", "r+") as file:
        file.transform = rasterio.Affine.translation(200 * 0.08 + 0.3, 0.4) @ file.transform
    bands, captures = cli("geometry", "out").out.splitlines()
    assert "median 0.00" in bands
    assert "median 0.50" in captures
    assert "holds no stacks" in cli("geometry", "nowhere", status=2).err
