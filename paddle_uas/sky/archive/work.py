"""What is done for each frame, on any core. Nothing here writes a file."""

import hashlib
import os
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import cv2

from paddle_uas.errors import UserError
from paddle_uas.sky.api import Segmenter
from paddle_uas.sky.archive.discovery import Found
from paddle_uas.sky.archive.output import MASKS, OVERLAYS, printable
from paddle_uas.sky.archive.record import Result, Stamp, stamp_of
from paddle_uas.sky.io.formats import reading
from paddle_uas.sky.io.frame import Frame
from paddle_uas.sky.io.images import SeveralFrames, read_frame
from paddle_uas.sky.io.times import name_time

_ATTEMPTS = 3  # at reading a file that changes meanwhile


class Judged(NamedTuple):
    """A frame's result, and the content of its mask's and overlay's files, where they are wanted."""

    result: Result
    pictures: list[bytes]


class Outcome(NamedTuple):
    """What a path turned out to hold. `taken` is the time in the file or in its name.

    `judged` is None after an error, for a series of frames, and for content that the record has.
    """

    found: Found
    stamp: Stamp
    digest: bytes
    taken: str | None = None
    judged: Judged | None = None
    series: bool = False
    error: str = ""


def digest_of(path: str | bytes) -> bytes:
    if not stat.S_ISREG(os.stat(path).st_mode):  # opening a pipe would wait for ever
        raise UserError("this is not a regular file.")
    with open(path, "rb", buffering=0) as file:
        return hashlib.file_digest(file, "sha256").digest()[:16]


def judge(segmenter: Segmenter, frame: Frame, wanted: int = 0) -> Judged:
    found = segmenter(frame)
    pictures = []
    if wanted & MASKS:
        pictures.append(cv2.imencode(".png", found.mask)[1].tobytes())
    if wanted & OVERLAYS:
        pictures.append(cv2.imencode(".jpg", found.overlay()[..., ::-1])[1].tobytes())
    time = frame.time.isoformat() if frame.time else None
    result = Result(found.cloud_fraction, found.oktas, time, found.note, found.usable_fraction, found.confidence)
    return Judged(result, pictures)


def error_note(error: UserError, found: Found) -> str:
    """Names the file as the table does, so that the note still holds when the archive has moved."""
    message = str(error)
    return printable(found.name + (message.removeprefix(found.path) if found.path in message else f": {message}"))


def _examine(segmenter: Segmenter, wanted: int, found: Found, known: Mapping[bytes, str | None]) -> Outcome:
    path, stamp, digest = Path(found.path), stamp_of(found.path), b""
    try:
        with reading(path):
            digest = digest_of(found.path)
        if digest in known:
            return Outcome(found, stamp, digest, known[digest])
        judged = judge(segmenter, read_frame(path), wanted)
        return Outcome(found, stamp, digest, judged.result.time, judged)
    except SeveralFrames:
        return Outcome(found, stamp, digest, series=True)
    except UserError as error:
        taken = name_time(path.name)
        return Outcome(found, stamp, digest, taken.isoformat() if taken else None, error=error_note(error, found))


def examine(segmenter: Segmenter, wanted: int, found: Found, known: Mapping[bytes, str | None]) -> Outcome:
    """Segments a still image, unless its digest is among those `known`, which come with their times."""
    for _ in range(_ATTEMPTS):
        outcome = _examine(segmenter, wanted, found, known)
        if stamp_of(found.path) == outcome.stamp:
            return outcome
    return Outcome(found, outcome.stamp, b"", error=f"{printable(found.name)} is still being written.")
