import csv
import json
from pathlib import Path

import pytest

from paddle_uas.utils.cores import usable_cores
from paddle_uas.utils.files import atomic, staged, write_json
from paddle_uas.utils.parallel import thread_map
from paddle_uas.utils.table_files import append_csv, unescape_cell, write_csv


def test_a_failed_write_keeps_the_old_file_and_leaves_no_other(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(tmp_path / "a") as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    with pytest.raises(OSError), staged(tmp_path, last="a") as scratch:
        (scratch / "a").write_text("half")
        raise OSError
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old"}


@pytest.mark.parametrize("name", ["=1+1.jpg", "+x", "-x", "@SUM(A1)", "'=x", 'a,"b"\n.jpg', "plain"])
def test_text_in_a_csv_stays_text(tmp_path, name):
    write_csv(tmp_path / "t.csv", ["name", "value"], [(name, -0.5)])
    with open(tmp_path / "t.csv", newline="") as file:
        cell, number = list(csv.reader(file))[1]
    assert cell[0] not in "=+-@"
    assert (unescape_cell(cell), number) == (name, "-0.5")


def test_json_is_strict(tmp_path):
    write_json(tmp_path / "t.json", {"a": [float("nan"), 1.5]})
    assert json.loads((tmp_path / "t.json").read_text()) == {"a": [None, 1.5]}


def test_a_container_quota_limits_the_cores(tmp_path):
    for name, text in (("limited", "50000 100000"), ("free", "max 100000")):
        (tmp_path / name).mkdir()
        (tmp_path / name / "cpu.max").write_text(text)
    assert usable_cores(tmp_path / "limited") == 1
    assert usable_cores(tmp_path / "free") == usable_cores(tmp_path / "absent")


def test_thread_map_keeps_order_and_does_not_run_far_ahead():
    taken = []
    results = thread_map(lambda x: x * x, (taken.append(i) or i for i in range(10**6)))
    assert [next(results) for _ in range(4)] == [0, 1, 4, 9]
    assert len(taken) <= 4 + 2 * usable_cores()


def test_appended_rows_are_escaped_like_the_first():
    write_csv(Path("a.csv"), ["name", "value"], [["a", 1]])
    append_csv(Path("a.csv"), [["=b", -2]])
    assert Path("a.csv").read_text().splitlines() == ["name,value", "a,1", "'=b,-2"]
