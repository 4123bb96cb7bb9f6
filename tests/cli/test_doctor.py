import pytest

from paddle_uas.utils import machine


def test_doctor_trains_and_exports(cli):
    pytest.importorskip("paddle")
    printed = cli("doctor", "--device", "cpu").out
    assert "ok: 2 steps and a validation on the CPU" in printed
    assert "give the eager model's values" in printed
    assert printed.endswith("Nothing to mend.\n")


def test_doctor_says_what_to_mend_and_goes_on(cli, monkeypatch):
    monkeypatch.setattr(machine, "versions", lambda: {"onnxruntime": "1.20.0", "onnxruntime-gpu": "1.20.0"})
    printed = cli("doctor", status=2).out
    assert "pip uninstall onnxruntime onnxruntime-gpu" in printed
    assert "ok: runs in ONNX Runtime" in printed
    assert "needed only to train and export" in printed


def test_a_containers_memory_limit_counts(tmp_path):
    (tmp_path / "memory.max").write_text("1048576\n")
    assert machine.usable_memory(tmp_path) == 1 << 20
