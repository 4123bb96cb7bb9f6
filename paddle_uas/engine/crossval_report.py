"""The tables and plots of a cross-validation."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from paddle_uas.engine.crossval import FoldResult
from paddle_uas.utils.pictures import new_figure, render, write_png
from paddle_uas.utils.table_files import write_csv, write_markdown_table

Results = Mapping[str, Sequence[FoldResult]]


def _panels(metrics: Sequence[str], draw: Callable[[Any, str], list[Any]]) -> np.ndarray:
    """One panel a metric, and one legend, from the handles that `draw` returns."""
    rows = -(-len(metrics) // 3)
    figure = new_figure(13, 3 * rows + 0.5)
    for index, metric in enumerate(metrics, 1):
        axes = figure.add_subplot(rows, 3, index, title=metric)
        axes.grid(alpha=0.3)
        handles = draw(axes, metric)
    figure.legend(handles=handles, loc="outside upper center", ncols=len(handles))
    return render(figure)


def write_report(results: Results, folder: Path) -> str:
    """Writes table.md, table.csv, boxplots.png and curves.png, and returns the Markdown table."""
    first = next(iter(results.values()))
    metrics = list(first[0]["test"])
    columns = {name: [fold["test"] for fold in folds] for name, folds in results.items()}
    columns |= {name: [fold["baselines"][name] for fold in first] for name in first[0]["baselines"]}
    cells = {
        (metric, name): (float(np.mean(values)), float(np.std(values, ddof=1)))
        for metric in metrics
        for name, folds in columns.items()
        for values in [[fold[metric] for fold in folds]]
    }
    write_csv(folder / "table.csv", ("metric", "column", "mean", "std"), (key + value for key, value in cells.items()))
    lines = [[metric, *("{:.3g} ({:.2g})".format(*cells[metric, name]) for name in columns)] for metric in metrics]
    table = write_markdown_table(folder / "table.md", ["Metric", *columns], lines)

    def boxes(axes: Any, metric: str) -> list[Any]:
        handles = []
        for offset, part, colour in ((-0.18, "train", "lightsteelblue"), (0.18, "test", "sandybrown")):
            values = [[fold[part][metric] for fold in folds] for folds in results.values()]
            style = {"patch_artist": True, "boxprops": {"facecolor": colour}, "medianprops": {"color": "black"}}
            handles.append(
                axes.boxplot(values, positions=np.arange(len(values)) + offset, widths=0.3, **style)["boxes"][0]
            )
            handles[-1].set_label(part)
        axes.set_xticks(range(len(results)), list(results), rotation=20)
        return handles

    def curves(axes: Any, metric: str) -> list[Any]:
        axes.set_xlabel("epoch (mean of the held-out folds)")
        for name, folds in results.items():
            tracks = [np.array([(row["epoch"], row[metric]) for row in fold["curves"]]).T for fold in folds]
            epochs = tracks[0][0]
            axes.plot(epochs, np.mean([np.interp(epochs, *track) for track in tracks], axis=0), ".-", label=name)
        return list(axes.lines)

    write_png(folder / "boxplots.png", _panels(metrics, boxes))
    write_png(folder / "curves.png", _panels(metrics, curves))
    return table
