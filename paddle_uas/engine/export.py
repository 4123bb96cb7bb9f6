"""Writes a network for Paddle Inference and ONNX Runtime, and proves that both give its values."""

import logging
import re
import subprocess
import sys
import warnings
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np
import paddle

from paddle_uas.engine.compat.deploy import GRAPH_NAME, ClassOutput, OutputOp, deploy_section
from paddle_uas.engine.compat.pooling import fix_pooling
from paddle_uas.engine.config import CONFIG_FILE, Config
from paddle_uas.engine.migrations import for_weights
from paddle_uas.engine.tasks import task_for
from paddle_uas.engine.weights import WEIGHTS_FILE, load_weights, write_arrays
from paddle_uas.errors import UserError
from paddle_uas.runtime import GraphFiles, Manifest, Model, load_model
from paddle_uas.runtime.graph import TOLERANCE, difference, probe
from paddle_uas.runtime.manifest import FILE_NAME, Kind
from paddle_uas.runtime.model import RUNTIMES, weights_digest
from paddle_uas.runtime.paddle_backend import PaddleGraph
from paddle_uas.runtime.zoo import locate
from paddle_uas.utils.files import PathLike, staged
from paddle_uas.utils.outputs import refuse_existing

log = logging.getLogger(__name__)


# Left to its default, paddle2onnx 2 pip-installs an optimizer, and with it a NumPy that breaks OpenCV.
_TO_ONNX = """
import sys, paddle2onnx
options = {"optimize_tool": "None"} if sys.argv[1].endswith(".json") else {}
paddle2onnx.export(*sys.argv[1:], opset_version=13, verbose=False, **options)
"""


def _convert(graph: Path, params: Path, onnx: Path) -> None:
    """In a process of its own, since paddle2onnx aborts on an operator that it does not know."""
    command = [sys.executable, "-c", _TO_ONNX, graph.name, params.name, onnx.name]
    result = subprocess.run(command, cwd=graph.parent, capture_output=True, text=True, errors="replace")
    if result.returncode:
        causes = re.findall(r"^(?:\[ERROR\]\S* ?|\w+Error: )(.*)", result.stdout + result.stderr, re.MULTILINE)
        raise UserError(
            f"Nothing was exported: paddle2onnx failed. {''.join(causes[:1])} --runtime paddle exports without it."
        )


def _write_graph(
    layer: paddle.nn.Layer, name: str, shape: tuple[int, int, int], folder: Path, runtimes: Collection[str]
) -> GraphFiles:
    layer.eval()
    fix_pooling(layer, shape)
    spec = paddle.static.InputSpec([-1, *shape], "float32", "input")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracer warns about Paddle's own code
        paddle.jit.save(paddle.jit.to_static(layer, input_spec=[spec], full_graph=True), str(folder / name))
    (folder / f"{name}.pdiparams.info").unlink(missing_ok=True)
    graph = next(path for suffix in ("json", "pdmodel") if (path := folder / f"{name}.{suffix}").exists())
    files, params = GraphFiles(input_shape=shape), folder / f"{name}.pdiparams"
    if "onnx" in runtimes:
        files.onnx = f"{name}.onnx"
        _convert(graph, params, folder / files.onnx)
    if "paddle" in runtimes:
        files.paddle_model, files.paddle_params = graph.name, params.name
    else:
        graph.unlink()
        params.unlink()
    return files


def _write_class_graph(layer: paddle.nn.Layer, output_op: OutputOp, eager: Model, folder: Path) -> GraphFiles:
    source = eager.manifest.graphs["model"]
    files = _write_graph(ClassOutput(layer, output_op), GRAPH_NAME, source.input_shape, folder, ["paddle"])
    batch = probe(source)
    expected = ClassOutput(paddle.nn.Identity(), output_op)(paddle.to_tensor(eager.graphs["model"](batch))).numpy()
    result = PaddleGraph(folder / str(files.paddle_model), folder / str(files.paddle_params), batch)(batch)
    if (np.abs(result - expected) > TOLERANCE).mean() > TOLERANCE:  # a pixel on the threshold may flip
        raise UserError(f"Nothing was exported: the graph with {output_op} differs from the eager model.")
    return files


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


def _lineage(folders: Iterable[Path], kind: Kind) -> list[str]:
    """The digests of the models of this kind in `folders`, each after the digests that it replaced."""
    digests = []
    for folder in folders:
        manifest = Manifest.read(folder)
        if manifest.kind == kind:
            digests += [*(manifest.replaces or ()), weights_digest(folder, manifest)]
    return list(dict.fromkeys(digests))


def export(
    config: Config,
    weights: Path,
    folder: Path,
    overwrite: bool = False,
    runtimes: Collection[str] = RUNTIMES,
    replaces: Collection[PathLike] | None = None,
    output_op: OutputOp | None = None,
) -> None:
    """The folder also gets the weights and the config, so that it can be fine-tuned or exported again.

    The export takes over the results of the models in `replaces`: by default, of the one that it overwrites.
    `output_op` adds a graph with the output of PaddleSeg's exports, and the `Deploy` section then names that one.
    """
    task = task_for(for_weights(config, weights))
    paddle.set_device("cpu")
    if output_op and (task.kind != "cloud_segmenter" or "paddle" not in runtimes):
        raise UserError("--output_op is for a cloud segmenter that is exported for Paddle Inference.")

    def loaded() -> paddle.nn.Layer:
        copy = task.build()
        load_weights(copy, weights)
        copy.eval()
        return copy

    network, traced = loaded(), loaded()  # tracing rewrites a layer, so the eager witness is a second copy
    eager = task.eager(network)
    manifest = task.manifest(network)
    refuse_existing((folder / name for name in (FILE_NAME, WEIGHTS_FILE, CONFIG_FILE)), overwrite)
    earlier = []
    if replaces is not None:
        earlier = _lineage(map(locate, replaces), manifest.kind)
    else:
        with suppress(OSError, UserError):  # no model is there, or a broken one
            earlier = _lineage([folder], manifest.kind)
    with staged(folder, last=FILE_NAME) as scratch:
        for name, layer in task.whole_graphs(traced).items():
            manifest.graphs[name] = _write_graph(layer, name, manifest.graphs[name].input_shape, scratch, runtimes)
        if manifest.kind == "cloud_segmenter":
            files = manifest.graphs["model"]
            if output_op:
                files = _write_class_graph(task.whole_graphs(loaded())["model"], output_op, eager, scratch)
            manifest.Deploy = deploy_section(manifest, files, output_op)
        own = weights_digest(scratch, manifest)
        manifest.replaces = [digest for digest in earlier if digest != own] or None
        manifest.write(scratch / FILE_NAME)
        for runtime in runtimes:
            log.info(f"{runtime}: within {verify(eager, scratch, runtime):.1e} of the eager model")
        write_arrays(scratch / WEIGHTS_FILE, network.state_dict())
        task.config.write(scratch / CONFIG_FILE)
