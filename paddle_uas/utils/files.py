"""Writes that never leave a half-written file under its final name."""

import glob
import itertools
import json
import math
import os
import shutil
import socket
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from paddle_uas.errors import UserError

PathLike = str | os.PathLike[str]
_serial = itertools.count()


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _mark() -> str:
    return f".{socket.gethostname()}.{os.getpid()}.partial"


def hidden_name(path: Path) -> Path:
    return path.with_name(f".{path.name[:50]}.{next(_serial)}{_mark()}")


def _is_running(pid: int) -> bool:
    if sys.platform == "win32":  # there, os.kill would end the process
        import ctypes

        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        kernel.OpenProcess.restype = ctypes.c_void_p
        synchronize, access_denied, timed_out = 0x100000, 5, 0x102
        if not (handle := kernel.OpenProcess(synchronize, False, pid)):
            return ctypes.get_last_error() == access_denied
        running = kernel.WaitForSingleObject(ctypes.c_void_p(handle), 0) == timed_out
        kernel.CloseHandle(ctypes.c_void_p(handle))
        return running
    try:
        os.kill(pid, 0)
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True


def remove_abandoned(folder: Path) -> None:
    """Deletes the partial files of killed processes of this machine. They can be gigabytes, and are hidden."""
    for path in folder.glob(f".*.{glob.escape(socket.gethostname())}.*.partial"):
        with suppress(OSError, ValueError, OverflowError):
            if not _is_running(int(path.name.split(".")[-2])):
                _remove(path)


@contextmanager
def without_abandoned(folders: Collection[Path]) -> Iterator[None]:
    """`remove_abandoned` before the work, for earlier runs, and after it, for workers that were killed meanwhile."""
    for folder in folders:
        remove_abandoned(folder)
    yield
    for folder in folders:
        remove_abandoned(folder)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yields a hidden name to write a file or a new folder under, and renames it to `path` on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = hidden_name(path)
    try:
        yield partial
        os.replace(partial, path)
    except BaseException:
        _remove(partial)
        raise


def cannot_write(path: Path, error: OSError) -> UserError:
    hint = " If another program has it open, close it there." if isinstance(error, PermissionError) else ""
    return UserError(f"Cannot write {path}: {error.strerror or error}.{hint if path.is_file() else ''}")


@contextmanager
def replace_together(paths: Sequence[Path], stale: Iterable[Path] = ()) -> Iterator[dict[Path, Path]]:
    """Yields a hidden name for each of `paths`. On success all replace the old files and the `stale` go, or none do.

    The first path is the first to go and the last to come, so where it exists the others are its own.
    """
    partial = {path: hidden_name(path) for path in paths}
    old, moves, path = {}, [], paths[0]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        old = {file: hidden_name(file) for file in dict.fromkeys([*paths, *stale]) if os.path.lexists(file)}
        for source, target in [*old.items(), *((partial[file], file) for file in reversed(paths))]:
            path = source if source in old else target
            os.replace(source, target)
            moves.append((source, target))
    except BaseException as error:
        for source, target in reversed(moves):
            os.replace(target, source)
        for file in partial.values():
            with suppress(OSError):
                file.unlink()
        if isinstance(error, OSError) and error.errno:
            raise cannot_write(path, error) from None
        raise
    for file in old.values():
        _remove(file)


@contextmanager
def staged(folder: Path, last: str) -> Iterator[Path]:
    """Yields a scratch folder whose files move into `folder` once all are written.

    The file named `last` describes the others, so it goes first and comes back at the end.
    """
    scratch = folder / f".staged{_mark()}"
    remove_abandoned(folder)
    _remove(scratch)
    scratch.mkdir(parents=True)
    try:
        yield scratch
        (folder / last).unlink(missing_ok=True)
        for file in sorted(scratch.rglob("*"), key=lambda file: file.name == last):
            if file.is_file():
                target = folder / file.relative_to(scratch)
                target.parent.mkdir(parents=True, exist_ok=True)
                os.replace(file, target)
    finally:
        _remove(scratch)


def visible_files(folder: Path) -> list[Path]:
    """Every file below `folder`, sorted, without hidden files and folders such as `._x.jpg`."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX", "@eaDir"))]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(found)


def write_bytes(path: Path, content: bytes) -> None:
    with atomic(path) as partial:
        partial.write_bytes(content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode("utf-8"))


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def write_json(path: Path, content: Any) -> None:
    """Strict JSON: a figure that is undefined becomes null."""
    write_text(path, json.dumps(_finite(content), indent=2) + "\n")
