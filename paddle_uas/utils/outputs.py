"""Checks, before the work, that outputs can be written and would replace nothing that must stay."""

import errno
import os
import stat
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from paddle_uas.errors import UserError
from paddle_uas.utils.files import cannot_write, hidden_name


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
        probe = hidden_name(existing / "probe")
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
            raise cannot_write(path, error) from None
