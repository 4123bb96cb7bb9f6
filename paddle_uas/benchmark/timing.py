"""Runs a command or a function in a process of its own, and makes a row of the table from it."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

from paddle_uas.errors import UserError

HEADER = "| Work | Baseline | Seconds | Baseline seconds | Times as fast | Peak MB |\n|---|---|---|---|---|---|"
_ENOUGH, _MOST_ROUNDS = 8, 9
# A child's peak memory starts at that of the process it was forked from, so a bare interpreter starts and times it.
_STOPWATCH = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(bool(status))
"""
_CALL = "import sys; from {} import {} as work; print('reported', work(*sys.argv[1:]) or 0)"


class Run(NamedTuple):
    """A whole process's wall time and peak memory, and the number that its function returned, or 0."""

    seconds: float
    megabytes: float
    reported: float


class Row(NamedTuple):
    work: str
    baseline: str
    seconds: float
    baseline_seconds: float
    megabytes: float

    def __str__(self) -> str:
        figures = f"{self.seconds:.3g} | {self.baseline_seconds:.3g} | {self.baseline_seconds / self.seconds:.3g}"
        return f"| {self.work} | {self.baseline} | {figures} | {self.megabytes:.0f} |"


def python(*arguments: object) -> Run:
    words = [sys.executable, "-c", _STOPWATCH, sys.executable, *map(str, arguments)]
    stock = {key: value for key, value in os.environ.items() if key != "MKL_DEBUG_CPU_TYPE"}
    done = subprocess.run(words, capture_output=True, text=True, env=stock)
    if done.returncode:
        raise UserError(f"python {' '.join(words[4:])} failed:\n{done.stderr[-2000:]}")
    *before, last = done.stdout.splitlines()
    seconds, megabytes = map(float, last.split())
    reported = [float(line.split()[1]) for line in before if line.startswith("reported ")]
    return Run(seconds, megabytes, reported[-1] if reported else 0)


def command(*arguments: object) -> Run:
    """`paddle-uas ARGUMENT...`"""
    return python("-m", "paddle_uas", *arguments)


def program(function: Callable[..., float | None], *arguments: object) -> Run:
    """Calls a module's function with the arguments as strings.

    Start-up counts, so the module must import heavy libraries inside its functions.
    """
    return python("-c", _CALL.format(function.__module__, function.__name__), *arguments)


def in_turn(*works: Callable[[], Run]) -> list[Run]:
    """The median run of each. Short ones are noisy, so they take turns, an odd number of times, for some seconds."""
    rounds = [[work() for work in works]]
    seconds = statistics.fmean(run.seconds for run in rounds[0])
    rounds += [[work() for work in works] for _ in range(min(int(_ENOUGH / seconds) // 2 * 2, _MOST_ROUNDS - 1))]
    return [statistics.median_low(runs) for runs in zip(*rounds, strict=True)]


def per_call(work: Callable[[int], object], count: int, warm_up: int = 1) -> float:
    """The mean seconds of `work(index)`, after `warm_up` calls that are not timed."""
    for index in range(warm_up):
        work(index)
    start = time.perf_counter()
    for index in range(count):
        work(index + warm_up)
    return (time.perf_counter() - start) / count
