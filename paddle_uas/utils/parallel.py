"""Threaded work with bounded memory, and the process settings that suit it."""

import ctypes
import platform
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import cv2

from paddle_uas.utils.cores import usable_cores


def thread_map[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], ahead: int = 2
) -> Generator[Result, None, None]:
    """`map` on every core, in order, with at most `ahead` results a core waiting.

    `items` is advanced in the caller's thread, so it may read from a file that is not thread-safe.
    """
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(usable_cores())
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > ahead * usable_cores():
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


class Workers:
    """This machine's cores. `utils.cluster` has the same for other machines, which are `remote`."""

    remote = False

    def map[Item, Result](
        self, work: Callable[[Item], Result], items: Iterable[Item], ahead: int = 2, batch: int = 1
    ) -> Iterator[Result]:
        """As `thread_map`. A remote worker gets `batch` items at a time, and a copy of `work` that no one else sees."""
        return thread_map(work, items, ahead)


THREADS = Workers()


def claim_process(largest_kept: int = 1 << 30) -> None:
    """Process-wide settings for a command. The Python functions leave their caller's process alone.

    An array of more than `largest_kept` bytes goes back to the system when it is freed.
    """
    cv2.setNumThreads(1)  # work is already spread over the cores, and OpenCV's own threads would fight it
    if platform.libc_ver()[0] == "glibc":
        # Keep the pages of freed arrays: faulting them in afresh costs more than most operations on them.
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_threshold, largest_kept)
        libc.mallopt(trim_threshold, (1 << 31) - 1)
