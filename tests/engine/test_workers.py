import os
import signal
from pathlib import Path

import numpy as np
import paddle
import pytest

from paddle_uas.engine import workers
from paddle_uas.engine.workers import in_workers
from paddle_uas.errors import UserError


def test_batches_come_in_order_whatever_their_shapes_and_a_tensor_keeps_its_values():
    def make(step):
        return {"image": np.full((2, 3 if step % 7 else 4), step, np.float32)}

    tensors = [paddle.to_tensor(arrays["image"]) for arrays in in_workers(make, range(3, 40), 2)]
    assert [tensor.tolist() for tensor in tensors] == [make(step)["image"].tolist() for step in range(3, 40)]


def test_workers_put_no_batch_in_dev_shm():
    """A Docker container has 64 MB there."""

    def used():
        lines = [line.split() for line in Path("/proc/self/maps").read_text().splitlines() if "/dev/shm" in line]
        return sum(int(end, 16) - int(start, 16) for start, end in (line[0].split("-") for line in lines))

    batches = in_workers(lambda step: {"image": np.full(1 << 20, step, np.float32)}, range(12), 2)
    assert max(used() for _ in batches) < 1 << 20


def test_a_workers_error_and_its_death_are_explained():
    def make(step, fault):
        if step == 4 and fault == "killed":
            os.kill(os.getpid(), signal.SIGKILL)
        if step == 4:
            raise UserError(fault)
        return {"image": np.zeros(1)}

    for fault in ("a mask is missing", "killed"):
        with pytest.raises(UserError, match=fault):
            list(in_workers(lambda step, fault=fault: make(step, fault), range(9), 2))


def test_a_worker_that_is_stopped_as_it_starts_does_not_run_its_parents_handler(monkeypatch):
    """Paddle's handler can hang there."""
    start = workers._start_worker
    monkeypatch.setattr(workers, "_start_worker", lambda *given: os.kill(os.getpid(), signal.SIGTERM) or start(*given))
    before = signal.signal(signal.SIGTERM, lambda *_: Path("handled").touch())
    try:
        with pytest.raises(UserError, match="killed"):
            list(in_workers(lambda step: {"image": np.zeros(1)}, range(9), 2))
    finally:
        signal.signal(signal.SIGTERM, before)
    assert not Path("handled").exists()
