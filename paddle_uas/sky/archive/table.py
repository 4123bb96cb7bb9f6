"""The results as users read them: `cloud_cover.csv`, and lines of JSON with the same columns."""

import json
from pathlib import Path

from paddle_uas.sky.archive.output import TABLE
from paddle_uas.sky.archive.record import Record, Result, stamp_of
from paddle_uas.utils.table_files import append_csv, write_csv

COLUMNS = ("image", *Result._fields)


def write_table(record: Record, folder: Path) -> None:
    """Appends to the table where that gives the same as writing it afresh."""
    path = folder / TABLE
    last = record.published_up_to(stamp_of(str(path)))
    if last is None:
        write_csv(path, COLUMNS, record.rows())
    else:
        append_csv(path, record.rows(after=last))
    record.set_published(stamp_of(str(path)))


def json_line(image: str | None, result: Result, **more: object) -> str:
    return json.dumps({"image": image, **result._asdict(), **more})
