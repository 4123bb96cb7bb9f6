"""How soon `segment --watch` answers, beside a hook that starts `segment` for each frame."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from paddle_uas.benchmark.bench import Bench
from paddle_uas.benchmark.parts.frames import MEGAPIXEL, fisheye
from paddle_uas.benchmark.timing import Row, command, in_turn, program
from paddle_uas.errors import UserError

_PAUSE = 0.3  # seconds between an answer and the next frame


def watch_delay(frames: str, folder: str) -> float:
    """The median seconds from a frame's arrival in `folder` to its line. The first, with the start-up, is left out."""
    words = [sys.executable, "-m", "paddle_uas", "segment", folder, "--watch"]
    delays = []
    with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
        try:
            for frame in sorted(Path(frames).iterdir()):
                time.sleep(_PAUSE)
                start = time.perf_counter()
                os.replace(frame, Path(folder, frame.name))
                if not process.stdout or not process.stdout.readline():
                    raise UserError("segment --watch ended early.")
                delays.append(time.perf_counter() - start)
        finally:
            process.terminate()
    return statistics.median(delays[1:])


def rows(bench: Bench) -> Iterator[Row]:
    import cv2

    frames, frame = bench.fresh(), fisheye(*MEGAPIXEL)
    for index in range(bench.scaled(20)):
        cv2.imwrite(str(frames / f"{index:03}.jpg"), np.roll(frame, index, 1))
    (hook,) = in_turn(lambda: command("segment", frames / "000.jpg"))
    run = program(watch_delay, frames, bench.fresh())
    work = "`segment --watch`, each frame of 1 Mpx, from its arrival to its line"
    yield Row(work, "`segment` started for the frame", run.reported, hook.seconds, run.megabytes)
