"""The architecture's rules."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import paddle_uas

ROOT = Path(paddle_uas.__file__).parent
ORDER = ["cli", "benchmark", "engine", "losses", "models", "datasets", "sky", "drone", "runtime"]
TRAINING_ONLY = {"paddle", "paddleseg", "paddle2onnx", "visualdl", "sklearn"}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def rank(name):
    return ORDER.index(name) if name in ORDER else len(ORDER)


def test_imports_point_down_the_layers():
    faults = []
    for path in ROOT.rglob("*.py"):
        layer = path.relative_to(ROOT).parts[0]
        if layer in ("__init__.py", "__main__.py"):
            continue
        for parts in imports(path):
            target = parts[1] if len(parts) > 1 else ""
            if parts[0] == "paddle_uas" and (rank(target) < rank(layer) or {layer, target} == {"sky", "drone"}):
                faults.append((path, parts))
            if parts[0] in TRAINING_ONLY and rank(layer) >= rank("sky") and path.name != "paddle_setup.py":
                faults.append((path, parts))
    assert faults == []


@pytest.mark.parametrize(
    ("call", "unwanted"),
    [
        ("segment(numpy.full((50, 50, 3), 99, 'uint8')).mask", {"paddle", "rasterio", "matplotlib"}),
        ("correct(numpy.full((5, 50, 50), 0.03))", {"paddle", "skimage", "matplotlib"}),
    ],
)
def test_shipped_models_run_without_the_heavy_imports(call, unwanted):
    code = f"import sys, numpy, paddle_uas; paddle_uas.{call}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "onnxruntime" in loaded
    assert not unwanted & set(loaded)
