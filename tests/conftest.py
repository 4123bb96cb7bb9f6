import os
import sys
import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import rasterio

from paddle_uas.cli import main, process
from paddle_uas.errors import TRAINING_PACKAGES
from paddle_uas.simulation import generated

process.configure_paddle()  # before a test imports it, as a command does

NAMES = ["Blue", "Green", "Red", "Red edge", "NIR"]
GRID = {"crs": "EPSG:32631", "transform": rasterio.Affine(0.08, 0, 500_000, 0, -0.08, 5_000_000)}


class _SkipTraining:
    """The last finder on the import path: in a plain install, a test that imports a training package is skipped."""

    @staticmethod
    def find_spec(name, path=None, target=None):
        if name in {*TRAINING_PACKAGES, "scipy", "onnx"}:
            pytest.skip("needs the cpu or the gpu extra", allow_module_level=True)


if not find_spec("paddle"):
    sys.meta_path.append(_SkipTraining)


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def real_data():
    root = Path(os.environ.get("PADDLE_UAS_DATA", "/nonexistent"))
    if not (root / "sky/SWINySEG").is_dir():
        pytest.skip("needs the real data sets in PADDLE_UAS_DATA")
    return root


@pytest.fixture
def cli(capfd):
    """Runs a command, checks its exit status, and returns what it printed."""

    def run(*words, status=0):
        capfd.readouterr()
        result = main([str(word) for word in words])
        printed = capfd.readouterr()
        assert result == status, printed.err
        return printed

    return run


@pytest.fixture(scope="session")
def sky_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sky")
    generated.write_sky_folder(folder, 20, 64)
    return folder


@pytest.fixture(scope="session")
def tiny(sky_folder):
    """The options that make a sky config small. More `key=value` words may follow."""
    data = ["train_dataset={type: SkyFolder}", f"train_dataset.dataset_root={sky_folder}"]
    return ["--opts", "input_size=32", "batch_size=4", *data]


@pytest.fixture(scope="session")
def pond():
    """Observed and true reflectance, both exact in uint16."""
    return [
        np.rint(image * 32768) / np.float32(32768)
        for image in generated.drone_scene(np.random.default_rng(5), (700, 900))
    ]


@pytest.fixture(scope="session")
def frames(tmp_path_factory):
    folder = tmp_path_factory.mktemp("frames")
    for seed in range(3):
        scene = generated.drone_scene(np.random.default_rng(seed), (864, 1184), shadow=False, shore=seed == 2)
        generated.write_scene(folder / f"frame_{seed}.tif", scene[0])
    return folder


@pytest.fixture
def write_raster():
    def write(path, array, names=NAMES, mask=None, **profile):
        extras = {key: profile.pop(key) for key in ("scales", "offsets", "colorinterp") if key in profile}
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        count, height, width = array.shape
        with warnings.catch_warnings(), rasterio.Env(GDAL_TIFF_INTERNAL_MASK=True):
            warnings.simplefilter("ignore")
            with rasterio.open(path, "w", "GTiff", width, height, count, dtype=array.dtype, **GRID | profile) as file:
                for key, value in (extras | ({"descriptions": names} if names else {})).items():
                    setattr(file, key, value)
                file.write(array)
                if mask is not None:
                    file.write_mask(mask)
        return Path(path)

    return write
