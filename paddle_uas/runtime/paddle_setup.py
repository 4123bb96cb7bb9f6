"""Imports Paddle, quietly and tuned for the CPU, and checks that it can drive the GPU."""

import os
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from paddle_uas.errors import UserError

INSTALL_HINT = (
    'In the paddle-uas folder, with Python 3.10 to 3.12, run: pip install ".[cpu]"  (or ".[gpu]" for an NVIDIA card).'
)


def _choose_blas_kernels() -> None:
    """Paddle's MKL falls back to slow generic kernels on AMD processors unless it is told their instruction set."""
    with suppress(OSError):
        words = set(Path("/proc/cpuinfo").read_text().split())
        if {"AuthenticAMD", "avx2", "fma"} <= words:
            avx512 = {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"} <= words
            os.environ.setdefault("MKL_DEBUG_CPU_TYPE", "7" if avx512 else "5")


@cache
def import_paddle() -> Any:
    _choose_blas_kernels()
    os.environ.setdefault("GLOG_minloglevel", "2")
    os.environ.setdefault("NVIDIA_TF32_OVERRIDE", "0")  # TF32 would put fp32 results outside the export's tolerance
    warnings.filterwarnings(
        "ignore", message=r"No ccache found|When training, we now always track|\s*Non compatible API"
    )
    warnings.filterwarnings("ignore", "invalid escape sequence", SyntaxWarning)  # PaddleSeg's, on Python 3.12
    try:
        import paddle
    except ModuleNotFoundError as error:
        raise UserError(f"This needs PaddlePaddle, and '{error.name}' is not installed. {INSTALL_HINT}") from None
    return paddle


def has_gpu() -> bool:
    paddle = import_paddle()
    return bool(paddle.is_compiled_with_cuda() and paddle.device.cuda.device_count())


def gpu_hint(capability: tuple[int, int]) -> str:
    """Which Paddle build holds code for a card of this compute capability."""
    if capability < (8, 9):
        return 'Install the CUDA 11.8 build with: pip install ".[gpu]"  It needs CUDA 11.8 and cuDNN 8.'
    return (
        "Install paddlepaddle-gpu 3.2 for CUDA 12.6 or later from https://www.paddlepaddle.org.cn/en/install/quick, "
        "with paddle2onnx==2.1.0."
    )


def check_gpu() -> None:
    """Runs one convolution on the card, since a build without code for it imports and lists it all the same."""
    paddle = import_paddle()
    capability = paddle.device.cuda.get_device_capability()
    try:
        ones = paddle.ones([1, 1, 3, 3]).cuda()
        fault = "" if float(paddle.nn.functional.conv2d(ones + ones, ones).sum()) == 18 else "it gave a wrong result"
    except (OSError, RuntimeError, ValueError) as error:
        fault = " ".join(str(error).split())[:200]
    if fault:
        raise UserError(
            f"Paddle {paddle.__version__} cannot run on this GPU (compute capability {capability[0]}.{capability[1]}): "
            f"{fault}\n{gpu_hint(capability)} To use the CPU, set CUDA_VISIBLE_DEVICES to nothing."
        )
