"""TIFF directories, read and written entry by entry, so that tags such as EXIF pass through unchanged."""

import struct
from collections.abc import Collection, Sequence
from typing import BinaryIO, NamedTuple

import numpy as np

BYTE, SHORT, LONG, LONG8 = 1, 3, 4, 16
XMP, EXIF, GPS, _INTEROPERABILITY = 700, 34665, 34853, 40965
# type: bytes in each of its numbers, and numbers in each of its values (TIFF 6.0, section 2, and BigTIFF)
_TYPES = {1: (1, 1), 2: (1, 1), 3: (2, 1), 4: (4, 1), 5: (4, 2), 6: (1, 1), 7: (1, 1), 8: (2, 1), 9: (4, 1)}
_TYPES |= {10: (4, 2), 11: (4, 1), 12: (8, 1), 13: (4, 1), 16: (8, 1), 17: (8, 1), 18: (8, 1)}
_MAX_ENTRIES, _MAX_BYTES = 1000, 16 << 20


class Entry(NamedTuple):
    """`data` is little-endian."""

    type: int
    data: bytes


Directory = dict[int, "Entry | Directory"]
"""Entries by their tag. EXIF and GPS tags are directories of their own."""


def numbers(type_: int, *values: int) -> Entry:
    return Entry(type_, np.array(values, f"<u{_TYPES[type_][0]}").tobytes())


def read_directory(file: BinaryIO, tags: Collection[int] | None = None) -> Directory:
    """The first directory of a TIFF file or an EXIF block, or just those `tags`. Damaged entries are left out."""
    head = file.read(16).ljust(16, b"\0")
    order = ">" if head[:2] == b"MM" else "<"
    big = struct.unpack_from(f"{order}H", head, 2)[0] == 43
    word, length = (f"{order}Q", f"{order}Q") if big else (f"{order}I", f"{order}H")
    record = struct.Struct(f"{order}HHQ8s" if big else f"{order}HHI4s")
    end = file.seek(0, 2)

    def take(offset: int, size: int) -> bytes:
        if offset + size > end or size > _MAX_BYTES:
            return b""
        file.seek(offset)
        return file.read(size)

    def directory(offset: int, wanted: Collection[int] | None, depth: int) -> Directory:
        if not (counted := take(offset, struct.calcsize(length))):
            return {}
        records = take(offset + len(counted), record.size * min(struct.unpack(length, counted)[0], _MAX_ENTRIES))
        entries: Directory = {}
        for tag, type_, count, value in record.iter_unpack(records):
            if type_ not in _TYPES or (wanted is not None and tag not in wanted):
                continue
            width, parts = _TYPES[type_]
            size = width * parts * count
            data = value[:size] if size <= len(value) else take(struct.unpack(word, value)[0], size)
            values = np.frombuffer(data, f"{order}u{width}")
            if not data:
                continue
            if tag not in (EXIF, GPS, _INTEROPERABILITY):
                entries[tag] = Entry(type_, values.astype(f"<u{width}").tobytes())
            elif depth < 2 and (inner := directory(int(values[0]), None, depth + 1)):
                entries[tag] = inner
        return entries

    return directory(struct.unpack_from(word, head, 8 if big else 4)[0], tags, 0)


def _pack(directory: Directory, start: int, big: bool, last: bool) -> bytes:
    """The directory and then its long values, to be written at `start`. Unless it is the `last`, the next follows."""
    word, length, record = ("<Q", "<Q", "<HHQ8s") if big else ("<I", "<H", "<HHI4s")
    room = struct.calcsize(word)
    end = start + struct.calcsize(length) + len(directory) * struct.calcsize(record) + room
    records, values = bytearray(struct.pack(length, len(directory))), bytearray()
    for tag, entry in sorted(directory.items()):
        here = struct.pack(word, end + len(values))
        if isinstance(entry, dict):
            records += struct.pack(record, tag, LONG8 if big else LONG, 1, here)
            values += _pack(entry, end + len(values), big, last=True)
            continue
        width, parts = _TYPES[entry.type]
        inline = len(entry.data) <= room
        records += struct.pack(
            record, tag, entry.type, len(entry.data) // width // parts, entry.data if inline else here
        )
        if not inline:
            values += entry.data + bytes(len(entry.data) % 2)
    return bytes(records + struct.pack(word, 0 if last else end + len(values)) + values)


def pack_header(directories: Sequence[Directory], big: bool, preamble: bytes = b"") -> bytes:
    """The start of a little-endian TIFF file: its signature, the `preamble`, and all its directories."""
    preamble += bytes(len(preamble) % 2)
    first = (16 if big else 8) + len(preamble)
    header = (
        struct.pack("<2sHHHQ", b"II", 43, 8, 0, first) if big else struct.pack("<2sHI", b"II", 42, first)
    ) + preamble
    for index, directory in enumerate(directories, 1):
        header += _pack(directory, len(header), big, last=index == len(directories))
    return header
