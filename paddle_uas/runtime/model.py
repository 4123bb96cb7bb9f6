"""Loads an exported model into ONNX Runtime or Paddle Inference."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from paddle_uas.errors import UserError, unknown
from paddle_uas.runtime.graph import Graph, probe
from paddle_uas.runtime.manifest import FILE_NAME, GraphFiles, Manifest
from paddle_uas.runtime.zoo import locate, shipped
from paddle_uas.utils.files import PathLike

RUNTIMES = ("onnx", "paddle")


@dataclass(frozen=True)
class Model:
    """Named graphs. On a CPU each call uses one core: callers spread their work over threads."""

    manifest: Manifest
    graphs: Mapping[str, Graph]
    digest: str = ""
    """Identifies the weights, whichever runtime holds them."""
    source: tuple[PathLike, str | None] | None = None
    """The arguments of `load_model`, by which another machine gets the same model."""

    def __reduce__(self) -> tuple[Any, ...]:
        return (_load_again, (*self.source, self.digest)) if self.source else (Model, (self.manifest, self.graphs))


def _load_again(name: PathLike, runtime: str | None, digest: str) -> Model:
    model = load_model(name, runtime)
    if model.digest != digest:
        raise UserError(f"A worker has other weights for the model {name}. Give every machine the same.")
    return model


def _load_graph(folder: Path, files: GraphFiles, runtime: str | None) -> Graph:
    runtime = runtime or ("onnx" if files.onnx else "paddle")
    names = [files.onnx] if runtime == "onnx" else [files.paddle_model, files.paddle_params]
    paths = [folder / name for name in names if name]
    if len(paths) < len(names):
        raise UserError(
            f"{folder} holds no graph for the {runtime} runtime. "
            "`paddle-uas export --model NAME --save_dir DIR` writes a shipped model for both runtimes."
        )
    try:
        if runtime == "onnx":
            from paddle_uas.runtime.onnx_backend import OnnxGraph

            return OnnxGraph(paths[0], lambda: probe(files))
        from paddle_uas.runtime.paddle_backend import PaddleGraph

        return PaddleGraph(paths[0], paths[1], probe(files))
    except (UserError, ImportError):
        raise
    except Exception as error:  # each runtime has its own family of errors
        reason = " ".join(str(error).split())[:300]
        raise UserError(f"Cannot load {paths[0]}; export the model again. ({reason})") from None


def weights_digest(folder: Path, manifest: Manifest) -> str:
    """The SHA-256 of an export's graphs. A `segment` folder records it, and `replaces` lists it."""
    paths = (folder / str(files.onnx or files.paddle_params) for files in manifest.graphs.values())
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths if path.exists())).hexdigest()


def load_model(model: PathLike, runtime: str | None = None, kinds: Collection[str] | None = None) -> Model:
    """A shipped model or an export, in ONNX Runtime unless `runtime` is "paddle" or it has no ONNX file."""
    if runtime not in (None, *RUNTIMES):
        raise unknown("runtime", runtime, RUNTIMES)
    folder = locate(model).absolute()
    stamp = (folder / FILE_NAME).stat()
    loaded = _load(folder, runtime, (stamp.st_ino, stamp.st_mtime_ns))
    if kinds is not None and loaded.manifest.kind not in kinds:
        raise UserError(f"{model} is a {loaded.manifest.kind}, but this job needs a {' or a '.join(kinds)}.")
    return loaded


@lru_cache(maxsize=4)
def _load(folder: Path, runtime: str | None, _stamp: tuple[int, int]) -> Model:
    """Cached, for callers that pass one image at a time, until the folder is exported to again."""
    is_shipped = folder in shipped().values()
    manifest = Manifest.read(folder, check_types=not is_shipped)
    graphs = {name: _load_graph(folder, files, runtime) for name, files in manifest.graphs.items()}
    return Model(manifest, graphs, weights_digest(folder, manifest), (folder.name if is_shipped else folder, runtime))
