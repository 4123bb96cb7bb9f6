"""Sets finished segmentation runs side by side: a table, their PR curves and their loss curves."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from paddle_uas.engine.checkpoints import last_stage
from paddle_uas.engine.config import CONFIG_FILE, load_config
from paddle_uas.engine.evaluate import evaluate_weights, load_split
from paddle_uas.engine.journal import read_history
from paddle_uas.engine.tasks.segment import draw_pr_curves
from paddle_uas.engine.weights import weights_path
from paddle_uas.errors import UserError
from paddle_uas.utils.pictures import new_figure, render, write_png
from paddle_uas.utils.table_files import write_markdown_table

_COLUMNS = {"precision": "Precision", "recall": "Recall", "f_measure": "F", "error_rate": "Error rate"}


def _draw_losses(runs: Sequence[Path]) -> np.ndarray:
    """Each head's own loss, as a running mean over a twenty-fifth of the run."""
    figure = new_figure(6.5, 4.5)
    axes = figure.add_subplot(xlabel="Step", ylabel="Training loss", yscale="log")
    for colour, run in enumerate(runs):
        rows = [row for row in read_history(last_stage(run)) if "train/loss" in row]
        heads = [key for row in rows[:1] for key in row if key.startswith("train/loss_")]
        kernel = np.full(len(rows) // 25 + 1, 1 / (len(rows) // 25 + 1))
        for head, style in zip(heads, ("-", "--", ":"), strict=False):
            steps, losses = (np.convolve([row[key] for row in rows], kernel, "valid") for key in ("step", head))
            axes.plot(steps, losses, style, color=f"C{colour}", label=f"{run.name}, {head.removeprefix('train/loss_')}")
    axes.grid(alpha=0.3, which="both")
    axes.legend()
    return render(figure)


def compare(runs: Sequence[Path], folder: Path, device: str | None = None) -> str:
    """Scores each run's best weights on its own test data, writes the three files, and returns the table."""
    lines, curves = [], {}
    for run in runs:
        weights = weights_path(str(run.absolute()))
        config = load_config(weights.with_name(CONFIG_FILE))
        if config.task != "segment":
            raise UserError(f"{run} is not a segmentation run. To compare correction configs, use crossval.")
        dataset = load_split(config, None)
        report = evaluate_weights(config, weights, dataset, device)
        curves[run.name] = report.curves["pr_curve"]
        lines.append(
            [run.name, dataset.description, *(f"{report.metrics[f'{key}_per_image']:.3f}" for key in _COLUMNS)]
        )
    table = write_markdown_table(folder / "table.md", ["Run", "Data", *_COLUMNS.values()], lines)
    write_png(folder / "pr_curves.png", draw_pr_curves(curves))
    write_png(folder / "loss_curves.png", _draw_losses(runs))
    return table
