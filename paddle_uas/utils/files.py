"""Writes that never leave a half-written file under its final name."""

import csv
import errno
import glob
import itertools
import json
import math
import os
import shutil
import socket
import stat
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from paddle_uas.errors import UserError

PathLike = str | os.PathLike[str]
_serial = itertools.count()
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _mark() -> str:
    return f".{socket.gethostname()}.{os.getpid()}.partial"


def _hidden_name(path: Path) -> Path:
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
    partial = _hidden_name(path)
    try:
        yield partial
        os.replace(partial, path)
    except BaseException:
        _remove(partial)
        raise


def _cannot_write(path: Path, error: OSError) -> UserError:
    hint = " If another program has it open, close it there." if isinstance(error, PermissionError) else ""
    return UserError(f"Cannot write {path}: {error.strerror or error}.{hint if path.is_file() else ''}")


@contextmanager
def replace_together(paths: Sequence[Path], stale: Iterable[Path] = ()) -> Iterator[dict[Path, Path]]:
    """Yields a hidden name for each of `paths`. On success all replace the old files and the `stale` go, or none do.

    The first path is the first to go and the last to come, so where it exists the others are its own.
    """
    partial = {path: _hidden_name(path) for path in paths}
    old, moves, path = {}, [], paths[0]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        old = {file: _hidden_name(file) for file in dict.fromkeys([*paths, *stale]) if os.path.lexists(file)}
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
            raise _cannot_write(path, error) from None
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


def refuse_existing(paths: Iterable[Path], overwrite: bool) -> None:
    for path in paths:
        if path.exists() and not overwrite:
            raise UserError(f"{path} exists. Choose another output, or add --overwrite to replace it.")


def file_ids(paths: Iterable[Path]) -> set[tuple[int, int]]:
    """What identifies each of these files that exists, under whatever name or link."""
    found = set()
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            found.add((status.st_dev, status.st_ino or hash(os.path.realpath(path))))  # some shares have no inodes
    return found


def protect_inputs(outputs: Iterable[Path], inputs: Collection[tuple[int, int]]) -> None:
    """`inputs` come from `file_ids`."""
    for path in outputs:
        if any(identity in inputs for identity in file_ids([path])):
            raise UserError(f"{path} is an input, and an input is never replaced. Choose another output.")


def check_folder(folder: Path) -> None:
    """Refuses a folder that cannot be made or written in, with the system's reason. It makes nothing."""
    try:
        existing = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
        probe = _hidden_name(existing / "probe")
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise UserError(f"Cannot write in {folder}: {error.strerror}.") from None


def check_outputs(paths: Sequence[Path], overwrite: bool, inputs: Collection[tuple[int, int]] = ()) -> None:
    """Finds out before the work that these files may be written, and that any old ones can be replaced."""
    protect_inputs(paths, inputs)
    for path in filter(os.path.lexists, paths):
        try:
            with suppress(FileNotFoundError):  # a link to nothing
                if stat.S_ISDIR(path.stat().st_mode):
                    raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
                refuse_existing([path], overwrite)
                os.replace(path, path)  # changes nothing, but fails on Windows while a program has the file open
                if not os.access(path, os.W_OK):
                    raise PermissionError(errno.EACCES, "it is read-only")
        except OSError as error:
            raise _cannot_write(path, error) from None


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


def _write_rows(path: Path, mode: str, rows: Iterable[Sequence[object]]) -> None:
    with path.open(mode, newline="", encoding="utf-8", errors="backslashreplace") as file:
        csv.writer(file).writerows(
            [f"'{v}" if isinstance(v, str) and v.startswith(_FORMULA_STARTS) else v for v in row] for row in rows
        )


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A CSV in which text that a spreadsheet would run as a formula gets a leading apostrophe."""
    with atomic(path) as partial:
        _write_rows(partial, "w", itertools.chain([header], rows))


def append_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """Adds rows to what `write_csv` wrote. This is not atomic: a kill can leave the last row cut short."""
    _write_rows(path, "a", rows)


def write_markdown_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Returns the table as well, for printing."""
    table = "".join(f"| {' | '.join(cells)} |\n" for cells in (header, ["---"] * len(header), *rows))
    write_text(path, table)
    return table


def unescape_cell(text: str) -> str:
    """Undoes the apostrophe that `write_csv` adds."""
    return text[1:] if text.startswith("'") and text[1:].startswith(_FORMULA_STARTS) else text
