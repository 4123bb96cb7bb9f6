"""`train` with the paper's recipe, and its loader alone."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from paddle_uas.benchmark import plain
from paddle_uas.benchmark.bench import Bench
from paddle_uas.benchmark.timing import Row, Run, command, per_call, program
from paddle_uas.utils.cores import usable_cores

_BATCH = 16


def plain_train(folder: str, steps: str) -> float:
    """Seconds an image."""
    import paddle
    from paddle.nn import functional as F

    network, paths = plain.ucloudnet(), sorted(Path(folder, "images").iterdir())
    optimizer = paddle.optimizer.Adam(1e-3, parameters=network.parameters(), weight_decay=1e-3)

    def work(step: int) -> None:
        batch = [paths[(_BATCH * step + i) % len(paths)] for i in range(_BATCH)]
        images = paddle.to_tensor(np.stack([plain.read(path) for path in batch]))
        masks = paddle.to_tensor(np.stack([plain.read(plain.mask_of(path), "L") for path in batch]))
        losses = [
            F.binary_cross_entropy_with_logits(out, F.interpolate(masks, out.shape[2:], mode="bilinear"))
            for out in network(images)
        ]
        (losses[0] + 0.4 * losses[1] + 0.2 * losses[2]).backward()
        optimizer.step()
        optimizer.clear_grad()

    return per_call(work, int(steps)) / _BATCH


def load_batches(workers: str, *options: str) -> float:
    """Seconds an image, once an epoch has filled the cache."""
    from paddle_uas.engine.batches import Batches
    from paddle_uas.engine.config import load_config
    from paddle_uas.engine.devices import Ranks, select_device
    from paddle_uas.engine.tasks import task_for

    select_device("cpu")
    dataset = task_for(load_config("ucloudnet_swinyseg", options)).dataset("train", augment=True)
    batches = Batches(dataset, _BATCH, 0, Ranks())
    stream = batches.stream(range(batches.per_epoch + 100), int(workers))
    return per_call(lambda _: next(stream), 100, batches.per_epoch) / _BATCH


def timed_training(bench: Bench, config: str, steps: int, *words: object) -> Run:
    """`train`, which reports the seconds a sample over `steps` steps, after as many to warm up."""
    folder = bench.fresh()
    flags = ["--iters", 2 * steps, "--log_iters", steps, "--device", "cpu", "--save_dir", folder]
    run = command("train", "-c", config, *flags, *words)
    rate = json.loads((folder / "history.jsonl").read_text().splitlines()[1])["train/samples_per_second"]
    return run._replace(reported=1 / rate)


def rows(bench: Bench) -> Iterator[Row]:
    each = program(plain_train, bench.sky, bench.scaled(4)).reported
    for ranks in range(1, min(usable_cores(), 2) + 1):
        words = "--nproc", ranks, "--opts", *bench.sky_options, "train_dataset.folds=500"
        run = timed_training(bench, "ucloudnet_swinyseg", bench.scaled(6), *words)
        work = f"`train --nproc {ranks}`, UCloudNet k=4, each image of 304²"
        yield Row(work, "plain eager process", run.reported, each, run.megabytes)
    for workers in (0, 2):
        run = program(load_batches, workers, *bench.sky_options)
        work = f"The loader alone, {workers} workers, each image"
        yield Row(work, "plain eager process", run.reported, each, run.megabytes)
