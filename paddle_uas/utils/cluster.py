"""Runs the work that `thread_map` would on a Dask cluster whose machines share the files."""

import logging
import os
import pickle
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice
from typing import Any

from paddle_uas.errors import UserError
from paddle_uas.utils.parallel import THREADS, Workers
from paddle_uas.version import VERSION

log = logging.getLogger(__name__)
_CONNECT_SECONDS = 10


class _WorkingDirectory:
    """A worker's. It is the caller's while that caller's tasks run, so that relative paths mean the same there."""

    def __init__(self) -> None:
        self._changed, self._tasks, self._folder, self._home = threading.Condition(), 0, "", ""

    @contextmanager
    def at(self, folder: str) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._tasks or self._folder == folder)
            if not self._tasks:
                self._folder, self._home = folder, os.getcwd()
                try:
                    os.chdir(folder)
                except OSError:
                    raise UserError(f"A worker cannot see {folder}. Run from a folder that they share.") from None
            self._tasks += 1
        try:
            yield
        finally:
            with self._changed:
                self._tasks -= 1
                if not self._tasks:
                    os.chdir(self._home)
                    self._changed.notify_all()


_working_directory = _WorkingDirectory()


@lru_cache(maxsize=1)
def _unpacked(work: bytes, _call: str) -> Callable[[Any], Any]:
    return pickle.loads(work)


def _task(version: str, folder: str, work: bytes, call: str, items: list[Any]) -> list[Any]:
    """What a worker runs. `call` names one `map`, whose `work` is unpacked once."""
    if version != VERSION:
        raise UserError(f"A worker has paddle-uas {VERSION}, and this machine {version}. Install the same on all.")
    with _working_directory.at(folder):
        return list(map(_unpacked(work, call), items))


class Cluster(Workers):
    """The work of a worker that dies is done again by another, so it must be safe to repeat."""

    remote = True

    def __init__(self, client: Any) -> None:
        self._client = client

    def map[Item, Result](
        self, work: Callable[[Item], Result], items: Iterable[Item], ahead: int = 2, batch: int = 1
    ) -> Iterator[Result]:
        import cloudpickle

        remaining, pending = iter(items), deque[Any]()
        if not (chunk := list(islice(remaining, batch))):
            return
        # As a task, and not scattered data, it outlives the worker that holds it.
        packed = self._client.submit(bytes, cloudpickle.dumps(work), pure=False)
        arguments = VERSION, os.getcwd(), packed, packed.key
        try:
            while chunk or pending:
                room = 4 * max(sum(self._client.nthreads().values()), 1) - len(pending)
                while chunk and room > 0:
                    pending.append(self._client.submit(_task, *arguments, chunk, pure=False))
                    chunk, room = list(islice(remaining, batch)), room - 1
                yield from pending[0].result()
                pending.popleft()
        finally:
            for future in pending:
                future.release()


@contextmanager
def workers_at(scheduler: str | None) -> Iterator[Workers]:
    """The cluster of the Dask scheduler at this address or, for None, this machine's cores."""
    if scheduler is None:
        yield THREADS
        return
    try:
        import distributed
    except ImportError:
        raise UserError('--scheduler needs Dask. In the paddle-uas folder, run: pip install ".[cluster]"') from None
    from concurrent.futures import CancelledError

    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {scheduler}, such as tcp://HOST:8786. ({error})") from None
    with client:
        if not client.nthreads():
            log.warning(f"The scheduler at {scheduler} has no workers yet. Waiting for one.")
        try:
            yield Cluster(client)
        except distributed.KilledWorker:
            raise UserError("Workers keep dying on one input. Give each more memory.") from None
        except (CancelledError, distributed.comm.CommClosedError):
            raise UserError(f"The scheduler at {scheduler} was lost. Finished files are kept.") from None
        except ModuleNotFoundError as error:
            raise UserError(f"{error}. Install paddle-uas on every worker and on the scheduler.") from None
