"""The one reader of users' CSV tables, as spreadsheets save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from paddle_uas.errors import UserError
from paddle_uas.utils.table_files import unescape_cell

MAX_BYTES = 100 << 20
_DELIMITERS = ",;\t|"
_TITLE_LINES = 50  # how far down the header may be
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?")

Column = str | Sequence[str]
"""A column's name, or its accepted names with the best first."""


def _names(column: Column) -> Sequence[str]:
    return [column] if isinstance(column, str) else column


def _key(name: str) -> str:
    """A column's name without case, punctuation or a unit in brackets: 'Cloud cover (%)' is 'cloud_cover'."""
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", unicodedata.normalize("NFKC", name)).casefold()


def _matches(header: Sequence[str], column: Column) -> list[int]:
    keys = [_key(name) for name in header]
    for wanted in map(_key, _names(column)):
        if wanted in keys:
            return [index for index, key in enumerate(keys) if key == wanted]
    return []


def parse_number(text: str) -> float | None:
    """A number with a decimal point or a decimal comma, or None. Thousands are never taken to be grouped."""
    text = unicodedata.normalize("NFKC", text).strip().replace("\N{MINUS SIGN}", "-")
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    """Every row has one cell for each name in `header`, without the spaces round it."""

    path: Path
    header: list[str]
    rows: list[Row]

    def has(self, column: Column) -> bool:
        return bool(_matches(self.header, column))

    def index(self, column: Column) -> int:
        found = _matches(self.header, column)
        if len(found) != 1:
            raise UserError(f"{self.path} has {'more than one' if found else 'no'} column '{_names(column)[0]}'.")
        return found[0]

    def texts(self, column: Column) -> list[str]:
        index = self.index(column)
        return [row.cells[index] for row in self.rows]

    def numbers(self, column: Column) -> list[float | None]:
        """None for an empty cell. Any other text that is not a number is refused, with its line."""
        index = self.index(column)
        values = [parse_number(row.cells[index]) for row in self.rows]
        for row, value in zip(self.rows, values, strict=True):
            if value is None and row.cells[index]:
                raise UserError(
                    f"{self.path}, line {row.line}: '{row.cells[index]}' in the column '{self.header[index]}' "
                    "is not a plain number."
                )
        return values


def _rows(text: str, delimiter: str, lines: int | None = None) -> list[Row]:
    """The rows that hold anything. With `lines`, only those that start within so many lines."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 1
    for cells in reader:
        if any(cell.strip() for cell in cells):
            rows.append(Row(line, [unescape_cell(cell.strip()) for cell in cells]))
        line = reader.line_num + 1
        if lines and line > lines:
            break
    return rows


def _find_header(path: Path, text: str, required: Sequence[Column]) -> tuple[Row, str]:
    """The first row that names the required columns, and the delimiter with which it does."""
    found = [
        (row, delimiter)
        for delimiter in _DELIMITERS
        for row in _rows(text, delimiter, _TITLE_LINES)
        if all(_matches(row.cells, column) for column in required)
    ]
    if not found:
        names = " and ".join(f"'{_names(column)[0]}'" for column in required)
        raise UserError(f"{path} needs a header row that names {names}.")
    return min(found, key=lambda candidate: (candidate[0].line, -len(candidate[0].cells)))


def read_table(path: Path, required: Sequence[Column]) -> Table:
    """A UTF-8 table with commas, semicolons, tabs or bars, whose header names the `required` columns.

    Titles above the header, empty rows, empty unnamed columns and repeats of the header are left out.
    """
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is larger than {MAX_BYTES >> 20} MB, the limit for a table.")
    try:
        text = path.read_bytes().decode("utf-8-sig")
        header, delimiter = _find_header(path, text, required)
        rows = [row for row in _rows(text, delimiter) if row.line > header.line and row.cells != header.cells]
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. In a spreadsheet, save it as 'CSV UTF-8'.") from None
    except csv.Error as error:
        raise UserError(f"{path} is not a CSV file: {error}.") from None
    width = len(header.cells)
    for row in rows:
        if any(row.cells[width:]):
            raise UserError(
                f"{path}, line {row.line}: there are more cells than the header's {width}. "
                f"Put quotes round a value that holds {delimiter!r}."
            )
        row.cells.extend([""] * (width - len(row.cells)))
    kept = [index for index in range(width) if header.cells[index] or any(row.cells[index] for row in rows)]
    return Table(path, [header.cells[i] for i in kept], [Row(row.line, [row.cells[i] for i in kept]) for row in rows])
