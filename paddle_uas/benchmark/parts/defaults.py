"""A training step of each default model, with its fine-tuning config on generated data."""

from collections.abc import Iterator

import numpy as np

from paddle_uas.benchmark.bench import Bench
from paddle_uas.benchmark.parts.train import timed_training
from paddle_uas.benchmark.timing import Row, per_call, program


def stock_step(steps: str, config: str, folder: str) -> float:
    """Seconds a sample, its making included, on Paddle's stock kernels and settings."""
    from paddle_uas.engine.config import load_config
    from paddle_uas.engine.train import Trainer
    from paddle_uas.models import layers

    layers.FAST_CPU_KERNELS = False
    settings = load_config(config, [f"train_dataset.dataset_root={folder}"])
    trainer = Trainer(settings, "cpu")
    batches = trainer.batches.stream(range(2 * int(steps)), 0)
    return per_call(lambda _: trainer.step(next(batches)), int(steps), int(steps)) / settings.batch_size


def rows(bench: Bench) -> Iterator[Row]:
    from paddle_uas.simulation.generated import drone_scene, write_scene

    frames = bench.fresh()
    for seed in range(2):
        scene = drone_scene(np.random.default_rng(seed), (864, 1184), shadow=False, shore=bool(seed))
        write_scene(frames / f"{seed}.tif", scene[0])
    for model, folder in ("skynet", bench.sky), ("corrector", frames):
        config, steps = f"{model}_finetune", bench.scaled(10)
        run = timed_training(bench, config, steps, "--opts", f"train_dataset.dataset_root={folder}")
        rival, work = program(stock_step, steps, config, folder), f"`train -c {config}`, each sample"
        yield Row(work, "the same on Paddle's stock kernels", run.reported, rival.reported, run.megabytes)
