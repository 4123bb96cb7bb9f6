"""Process-wide settings. Only a command makes them: the Python functions leave their caller's process alone."""

import os
import warnings
from contextlib import suppress
from itertools import takewhile


def _choose_blas_kernels() -> None:
    """Paddle's MKL falls back to slow generic kernels on AMD processors unless it is told their instruction set."""
    with suppress(OSError), open("/proc/cpuinfo") as file:
        words = set(" ".join(takewhile(str.strip, file)).split())  # the first core's
        if {"AuthenticAMD", "avx2", "fma"} <= words:
            avx512 = {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"} <= words
            os.environ.setdefault("MKL_DEBUG_CPU_TYPE", "7" if avx512 else "5")


def configure_paddle() -> None:
    """Makes Paddle quiet, exact and fast, should the command come to import it."""
    _choose_blas_kernels()
    os.environ.setdefault("GLOG_minloglevel", "2")
    os.environ.setdefault("NVIDIA_TF32_OVERRIDE", "0")  # TF32 would put fp32 results outside the export's tolerance
    warnings.filterwarnings(
        "ignore", message=r"No ccache found|When training, we now always track|\s*Non compatible API"
    )
    warnings.filterwarnings("ignore", "invalid escape sequence", SyntaxWarning)  # PaddleSeg's


def start_engine() -> None:
    """Imports Paddle, or says how to install it, and sets the process up for training or scoring."""
    from paddle_uas.runtime.paddle_setup import import_paddle
    from paddle_uas.utils.parallel import claim_process

    import_paddle()
    claim_process()
