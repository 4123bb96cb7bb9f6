"""`segment` on one new frame in a large archive, and `camera` on a small and a large one."""

import itertools
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from paddle_uas.benchmark.bench import Bench
from paddle_uas.benchmark.parts.frames import MEGAPIXEL, fisheye
from paddle_uas.benchmark.timing import Row, Run, command, in_turn, program


def stat_all(folder: str) -> None:
    """The least that finding a new frame takes."""
    for path in Path(folder).rglob("*.jpg"):
        path.stat()


def median_frame(folder: str) -> None:
    """What a script would draw a camera's mask from: the median of at most 200 frames, evenly spread."""
    from PIL import Image

    paths = sorted(Path(folder).iterdir())
    np.median([np.asarray(Image.open(path)) for path in paths[:: -(-len(paths) // 200)]], axis=0)


def _one_new_frame(bench: Bench) -> Row:
    import cv2

    archive, output, count = bench.fresh(), bench.fresh(), bench.scaled(50_000)
    jpeg = cv2.imencode(".jpg", fisheye(54, 64))[1].tobytes()

    def add(number: int) -> None:
        path = archive / f"{number // 1000:03}" / f"{number:06}.jpg"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(jpeg + str(number).encode())  # a frame is known by its content
        os.utime(path, (60 * number,) * 2)

    for number in range(count):
        add(number)
    words, numbers = ("segment", archive, "-o", output, "--no-masks"), itertools.count(count)
    command(*words)

    def next_frame() -> Run:
        add(next(numbers))
        return command(*words)

    rival, run = in_turn(partial(program, stat_all, archive), next_frame)
    work = f"`segment --no-masks`, one new frame in a folder of {count}"
    return Row(work, "listing the folder", run.seconds, rival.seconds, run.megabytes)


def rows(bench: Bench) -> Iterator[Row]:
    import cv2

    yield _one_new_frame(bench)
    folder, frame = bench.fresh(), fisheye(*MEGAPIXEL)
    for turn in range(4):
        cv2.imwrite(str(folder / f"{turn}.jpg"), frame[:: 1 - turn % 2 * 2, :: 1 - turn // 2 * 2])
    for count in (max(bench.scaled(30), 12), max(bench.scaled(3000), 24)):
        frames = bench.copies(sorted(folder.iterdir()), count)
        rival, run = in_turn(
            partial(program, median_frame, frames),
            partial(command, "camera", frames, "-o", bench.fresh() / "camera.yml", "--overwrite"),
        )
        yield Row(f"`camera`, {count} frames of 1 Mpx", "their median", run.seconds, rival.seconds, run.megabytes)
