"""A training step of each default model, with its fine-tuning config on generated data."""

from collections.abc import Iterator

import numpy as np

from paddle_uas.benchmark.bench import Bench
from paddle_uas.benchmark.timing import Row, per_call, program


def train_step(kernels: str, steps: str, config: str, folder: str) -> float:
    """Seconds a step, its batch included, as the command runs it or on Paddle's "stock" kernels and settings."""
    from paddle_uas.cli import process

    if kernels != "stock":
        process.configure_paddle()
        process.start_engine()
    from paddle_uas.engine.config import load_config
    from paddle_uas.engine.train import Trainer
    from paddle_uas.models import layers

    layers.FAST_CPU_KERNELS = kernels != "stock"
    trainer = Trainer(load_config(config, [f"train_dataset.dataset_root={folder}"]), "cpu")
    batches = trainer.batches.stream(range(int(steps) + 1), 0)
    return per_call(lambda _: trainer.step(next(batches)), int(steps))


def rows(bench: Bench) -> Iterator[Row]:
    from paddle_uas.simulation.generated import drone_scene, write_scene

    frames = bench.fresh()
    for seed in range(2):
        scene = drone_scene(np.random.default_rng(seed), (864, 1184), shadow=False, shore=bool(seed))
        write_scene(frames / f"{seed}.tif", scene[0])
    for model, folder in ("skynet", bench.sky), ("corrector", frames):
        run, rival = (
            program(train_step, kernels, bench.scaled(10), f"{model}_finetune", folder) for kernels in ("ours", "stock")
        )
        work = f"`train -c {model}_finetune`, each step"
        yield Row(work, "the same on Paddle's stock kernels", run.reported, rival.reported, run.megabytes)
