"""The shipped models still give the published figures on the real data."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest

from paddle_uas import segment
from paddle_uas.datasets.swinyseg import split_names


def figures(cli, config, *words):
    cli("val", "-c", config, "--json", "val.json", *words)
    return json.loads(Path("val.json").read_text())


def test_ucloudnet_reaches_the_paper_in_val_and_in_segment(cli, real_data):
    report = figures(cli, "ucloudnet_k4_cpu", "--model_path", "ucloudnet_k4")
    assert (report["split"], report["samples"]) == ("SWINySEG published, test part", 1354)
    assert report["metrics"]["f_measure_per_image"] >= 0.925
    assert report["metrics"]["error_rate_per_image"] <= 0.065

    root, names = real_data / "sky/SWINySEG", split_names("published")[1]
    cli("export", "--model", "ucloudnet_k4", "--save_dir", "model")
    cli(
        "segment",
        *(root / f"images/{name}.jpg" for name in names),
        "-o",
        "out",
        "--model",
        "model",
        "--runtime",
        "paddle",
    )
    rows = []
    for name in names:
        mask, truth = (
            cv2.imread(str(folder / f"{name}.png"), 0) > 127 for folder in (Path("out/masks"), root / "GTmaps")
        )
        rows.append(((mask != truth).mean(), (mask & truth).sum() / truth.sum() if truth.any() else 1))
    expected = report["metrics"]["error_rate_per_image"], report["metrics"]["recall_per_image"]
    assert tuple(np.mean(rows, axis=0)) == pytest.approx(expected, abs=1e-4)


def test_skynet_on_another_camera_in_val_and_in_segment(cli, real_data):
    report = figures(cli, "skynet_wsiseg", "--model", "skynet")
    assert report["samples"] == 60
    assert report["metrics"]["error_rate_per_image"] <= 0.08
    errors = []
    for path in sorted((real_data / "sky/WSISEG/images").iterdir())[20:]:
        truth = cv2.imread(str(path.parents[1] / "annotation" / path.name), 0)
        errors.append(((segment(path).mask > 0) != (truth == 255))[truth > 0].mean())
    assert np.mean(errors) == pytest.approx(report["metrics"]["error_rate_per_image"], abs=1e-4)


@pytest.mark.xfail(strict=True, reason="the shipped weights get 7.4 % wrong")
def test_skynet_is_within_seven_percent_on_another_camera(cli, real_data):
    assert figures(cli, "skynet_wsiseg", "--model", "skynet")["metrics"]["error_rate_per_image"] <= 0.07


def test_the_unet_reaches_the_paper_and_beats_both_baselines(cli, real_data):
    report = figures(
        cli, "unet_correction", "--model", "unet_correction", "--opts", "test_dataset.dataset_root=data/uas/test"
    )
    assert report["metrics"]["rmse"] <= 0.031
    assert report["metrics"]["ssim"] >= 0.886
    for baseline in report["baselines"].values():
        assert report["metrics"]["rmse"] < baseline["rmse"]
        assert report["metrics"]["ssim"] > baseline["ssim"]
