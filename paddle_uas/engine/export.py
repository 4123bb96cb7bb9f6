"""Writes a network for Paddle Inference and ONNX Runtime, and proves that both give its values."""

import logging
import os
import sys
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import paddle

from paddle_uas.engine.checkpoints import CONFIG_FILE
from paddle_uas.engine.config import Config
from paddle_uas.engine.tasks import task_for
from paddle_uas.engine.weights import WEIGHTS_FILE, load_weights, write_arrays
from paddle_uas.errors import UserError
from paddle_uas.files import refuse_existing, staged
from paddle_uas.runtime import GraphFiles, Model, load_model
from paddle_uas.runtime.manifest import FILE_NAME
from paddle_uas.runtime.model import RUNTIMES, TOLERANCE, difference, probe

log = logging.getLogger(__name__)


@contextmanager
def _quiet() -> Iterator[None]:
    """paddle2onnx prints its progress from C++, and the tracer warns about Paddle's own code."""
    sys.stdout.flush()
    stdout = os.dup(1)
    try:
        with open(os.devnull, "w") as null, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            os.dup2(null.fileno(), 1)
            yield
            sys.stdout.flush()
    finally:
        os.dup2(stdout, 1)
        os.close(stdout)


def _write_graph(layer: paddle.nn.Layer, name: str, shape: tuple[int, int, int], folder: Path) -> GraphFiles:
    import paddle2onnx

    spec = paddle.static.InputSpec([-1, *shape], "float32", "input")
    paddle.jit.save(paddle.jit.to_static(layer, input_spec=[spec], full_graph=True), str(folder / name))
    (folder / f"{name}.pdiparams.info").unlink(missing_ok=True)
    graph = next(path for suffix in ("json", "pdmodel") if (path := folder / f"{name}.{suffix}").exists())
    params, onnx = folder / f"{name}.pdiparams", folder / f"{name}.onnx"
    # Left to its default, paddle2onnx 2 pip-installs an optimizer, and with it a NumPy that breaks OpenCV.
    options = {"optimize_tool": "None"} if graph.suffix == ".json" else {}
    paddle2onnx.export(str(graph), str(params), str(onnx), opset_version=13, verbose=False, **options)
    return GraphFiles(input_shape=shape, onnx=onnx.name, paddle_model=graph.name, paddle_params=params.name)


def verify(eager: Model, folder: Path, runtime: str) -> float:
    """The largest difference from the eager model, at two batch sizes and, where it is free, two input sizes."""
    exported, worst = load_model(folder, runtime), 0.0
    for name, files in eager.manifest.graphs.items():
        for batch in (probe(files), probe(files, 3, 96)):
            gap = difference(exported.graphs[name](batch), eager.graphs[name](batch))
            if gap > TOLERANCE:
                raise UserError(
                    f"Nothing was exported: in the {runtime} runtime the graph '{name}' differs from the eager model "
                    f"by {gap:.2g}, and the tolerance is {TOLERANCE}. It may get one of the operators wrong."
                )
            worst = max(worst, gap)
    return worst


def export(
    config: Config, weights: Path, folder: Path, overwrite: bool = False, runtimes: Collection[str] = RUNTIMES
) -> None:
    """The folder also gets the weights and the config, so that it can be fine-tuned or exported again."""
    task = task_for(config)
    paddle.set_device("cpu")
    network, traced = task.build(), task.build()  # tracing rewrites a layer, so the eager witness is a second copy
    for copy in (network, traced):
        load_weights(copy, weights)
        copy.eval()
    eager = task.eager(network)
    manifest = task.manifest(network)
    refuse_existing((folder / name for name in (FILE_NAME, WEIGHTS_FILE, CONFIG_FILE)), overwrite)
    with staged(folder, last=FILE_NAME) as scratch:
        for name, layer in task.graphs(traced).items():
            layer.eval()
            with _quiet():
                files = _write_graph(layer, name, manifest.graphs[name].input_shape, scratch)
            for key in ("onnx", "paddle_model", "paddle_params"):
                if key.partition("_")[0] not in runtimes:
                    (scratch / getattr(files, key)).unlink()
                    setattr(files, key, None)
            manifest.graphs[name] = files
        manifest.write(scratch / FILE_NAME)
        for runtime in runtimes:
            log.info(f"{runtime}: within {verify(eager, scratch, runtime):.1e} of the eager model")
        write_arrays(scratch / WEIGHTS_FILE, network.state_dict())
        config.write(scratch / CONFIG_FILE)
