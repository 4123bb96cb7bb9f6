"""Threaded work with bounded memory, and the allocator setting that makes array work fast."""

import ctypes
import platform
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from paddle_uas.cores import usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_map(work: Callable[[Item], Result], items: Iterable[Item], ahead: int = 2) -> Iterator[Result]:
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


def reuse_freed_memory() -> None:
    """Tells glibc to keep freed arrays' pages. Faulting them in afresh costs more than most array operations."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_threshold, 1 << 30)
        libc.mallopt(trim_threshold, (1 << 31) - 1)
