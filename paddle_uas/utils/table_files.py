"""Writes tables, in which text stays text."""

import csv
import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path

from paddle_uas.utils.files import atomic, write_text

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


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
