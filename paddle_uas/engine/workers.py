"""Makes batches in forked processes.

Paddle's DataLoader passes arrays through /dev/shm, of which a Docker container has 64 MB. These go through an
anonymous shared mapping, which is not counted there.
"""

import mmap
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import wait
from typing import Any

import numpy as np

from paddle_uas.errors import UserError

Arrays = dict[str, np.ndarray]
Layout = dict[str, tuple[tuple[int, ...], np.dtype]]
_worker: dict[str, Any] = {}  # filled only in a worker process
_HELD = {signal.SIGINT, signal.SIGTERM}  # from a worker's fork until it has dropped its parent's handlers


def _layout(arrays: Arrays) -> Layout:
    return {key: (array.shape, array.dtype) for key, array in arrays.items()}


def _shared_like(arrays: Arrays) -> Arrays:
    return {
        key: np.ndarray(array.shape, array.dtype, mmap.mmap(-1, max(array.nbytes, 1))) for key, array in arrays.items()
    }


def _start_worker(make: Callable[[int], Arrays], slots: list[Arrays]) -> None:
    def exit_with_parent() -> None:
        wait([parent.sentinel])
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # Paddle's handler would print a C++ trace, or hang
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _HELD)
    parent: Any = multiprocessing.parent_process()
    threading.Thread(target=exit_with_parent, daemon=True).start()
    _worker.update(make=make, slots=slots)


def _fill(step: int, slot: int) -> Arrays | None:
    """A batch of other shapes than the slot's is returned, and so goes through a pipe."""
    arrays, shared = _worker["make"](step), _worker["slots"][slot]
    if _layout(arrays) != _layout(shared):
        return arrays
    for key, array in arrays.items():
        shared[key][...] = array
    return None


def in_workers(make: Callable[[int], Arrays], steps: range, workers: int) -> Generator[Arrays, None, None]:
    """`make(step)` for each step, in order. A result's memory is reused once the next is asked for."""
    if not steps:
        return
    first = make(steps[0])
    slots = [_shared_like(first) for _ in range(2 * workers + 1)]
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start_worker, (make, slots))
    pending: deque[tuple[Future[Arrays | None], int]] = deque()
    later = iter(steps[1:])

    def order(slot: int) -> None:
        if (step := next(later, None)) is not None:
            pending.append((pool.submit(_fill, step, slot), slot))

    try:
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _HELD)
        try:
            for slot in range(len(slots)):
                order(slot)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        yield first
        while pending:
            result, slot = pending.popleft()
            yield result.result() or slots[slot]
            order(slot)
    except BrokenProcessPool:
        raise UserError("A loader process was killed, most likely for lack of memory. Lower --num_workers.") from None
    finally:
        pool.shutdown(cancel_futures=True)
