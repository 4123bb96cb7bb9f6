"""Fine-tuning the default corrector, from a user's folder to a corrected raster."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from paddle_uas import UserError, correct
from paddle_uas.datasets.simulated_scenes import SimulatedScenes
from paddle_uas.drone.io.srgb import to_srgb
from paddle_uas.engine.weights import read_arrays, weights_path
from paddle_uas.runtime import load_model
from paddle_uas.simulation.generated import drone_scene

SMALL = ["input_size=32", "batch_size=2", "iters=2", "train_dataset.held_out=3", "train_dataset.dataset_root=mine"]


@pytest.fixture
def photo():
    return to_srgb(drone_scene(np.random.default_rng(1), (200, 260))[1][2::-1]).transpose(1, 2, 0)


def test_frames_without_blue_and_photos_of_land_fine_tune_the_networks_that_are_named(cli, write_raster, pond, photo):
    write_raster("mine/pond.tif", pond[1][1:], ["Green", "Red", "Red edge", "NIR"])
    Path("mine/land").mkdir()
    Image.fromarray(photo).save("mine/land/field.jpg")
    cli(
        "train", "-c", "corrector_finetune", "--save_dir", "run", "--opts", *SMALL, "task_settings.thresholds.water=0.6"
    )
    before, after = (read_arrays(weights_path(name)) for name in ("corrector", "run"))
    changed = {name.partition(".")[0] for name in before if not np.array_equal(before[name], after[name])}
    assert changed == {"light", "glint"}

    cli("export", "--model_path", "run", "--save_dir", "model", "--runtime", "onnx")
    assert load_model("model").manifest.thresholds["water"] == 0.6
    assert (correct(pond[0][1:], bands="green,red,rededge,nir", model="model").quality == 3).any()
    cli("val", "--model", "model", "--json", "val.json")
    report = json.loads(Path("val.json").read_text())
    assert report["metrics"]["total_error"] < report["baselines"]["input"]["total_error"]


def test_a_photo_outside_the_land_folder_is_refused_by_name(cli, photo):
    Path("mine").mkdir()
    Image.fromarray(photo).save("mine/field.jpg")
    assert "field.jpg has no nir band" in cli("train", "-c", "corrector_finetune", "--opts", *SMALL, status=2).err


def test_photos_of_land_are_trained_on_beside_multispectral_frames(write_raster, pond, photo):
    write_raster("mine/pond.tif", pond[1])
    Path("mine/land/park").mkdir(parents=True)
    for path in ("mine/land/park/lawn.jpg", "mine/pond_preview.jpg"):
        Image.fromarray(photo).save(path)
    scenes = SimulatedScenes("train", 32, "mine", land_weights={"park": 1e9, "farms": 0})
    assert scenes._lands.texture(np.random.default_rng(0)).name.startswith("park/lawn.jpg")
    with pytest.raises(UserError, match=r"'parks'\. Did you mean 'park'"):
        SimulatedScenes("train", 32, "mine", land_weights={"parks": 1})
