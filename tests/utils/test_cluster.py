"""`--scheduler` on a cluster of two worker processes on loopback."""

import os
import signal
import sys
from pathlib import Path

import numpy as np
import pytest

from paddle_uas import UserError
from paddle_uas.simulation import generated
from paddle_uas.simulation.flights import Survey, drifting_clouds
from paddle_uas.utils import cluster

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def local_cluster(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("elsewhere"))  # so that relative paths mean nothing to the workers
        options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard": False}}
        started = distributed.LocalCluster(n_workers=2, threads_per_worker=1, memory_limit=0, **options)
    with started:
        yield started


@pytest.fixture
def address(local_cluster):
    local_cluster.wait_for_workers(2)
    return local_cluster.scheduler_address


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and ".sqlite" not in path.name)
    return {path.relative_to(folder): path.read_bytes() for path in files}


def write_rasters(folder):
    for seed in range(4):
        generated.write_scene(folder / f"{seed}.tif", generated.drone_scene(np.random.default_rng(seed), (192, 256))[0])


def write_frames(folder):
    generated.write_sky_folder(Path("sky"), 40, 64)
    Path("sky/images").rename(folder)
    (folder / "broken.jpg").write_bytes(b"no picture")


SURVEY = Survey(6, (192, 256), drifting_clouds)
RUNS = {
    "segment": (write_frames, ["segment", "--overlays"], 1),
    "correct": (write_rasters, ["correct", "--layers"], 0),
    "correct captures": (SURVEY.write_captures, ["correct"], 0),
    "calibrate": (SURVEY.write_captures, ["calibrate"], 0),
    "flight of photos": (SURVEY.write_photos, ["flight"], 0),
    "flight of captures": (SURVEY.write_captures, ["flight", "--mosaic", "--elevation", 20], 0),
}


@pytest.mark.parametrize("name", RUNS)
def test_the_outputs_equal_a_local_run_s(cli, local_cluster, address, name):
    write, (command, *options), status = RUNS[name]
    Path("inputs").mkdir()
    write(Path("inputs"))
    cli(command, "inputs", "-o", "here", *options, status=status)
    tasks = local_cluster.scheduler.n_tasks
    cli(command, "inputs", "-o", "there", *options, "--scheduler", address, status=status)
    assert local_cluster.scheduler.n_tasks > tasks + 2
    here, there = contents("here"), contents("there")
    assert len(here) > 5
    assert [str(path) for path in here | there if here.get(path) != there.get(path)] == []


def test_a_worker_that_is_killed_after_writing_loses_nothing(cli, local_cluster, address):
    def sabotage():
        from paddle_uas.drone import correction

        write = correction.to_files

        def write_and_die(*arguments):
            result = write(*arguments)
            if not os.path.exists("killed"):
                open("killed", "w").close()
                os.kill(os.getpid(), signal.SIGKILL)
            correction.to_files = write
            return result

        correction.to_files = write_and_die

    write_rasters(Path("inputs"))
    cli("correct", "inputs", "-o", "here")
    with distributed.Client(address, set_as_default=False) as client:
        client.run(sabotage)
    cli("correct", "inputs", "-o", "there", "--scheduler", address)
    assert Path("killed").exists()
    assert contents("there") == contents("here")
    assert "exists" in cli("correct", "inputs", "-o", "there", "--scheduler", address, status=2).err


def test_both_workers_share_the_items_and_the_order_holds(address):
    def work(item):
        import time

        time.sleep(0.02)
        return item, os.getpid()

    with cluster.workers_at(address) as workers:
        items, processes = zip(*workers.map(work, range(61), batch=2), strict=True)
    assert items == tuple(range(61))
    assert len(set(processes) - {os.getpid()}) == 2


def test_a_worker_of_another_version_is_refused(address, monkeypatch):
    monkeypatch.setattr(cluster, "VERSION", "0.1")
    with pytest.raises(UserError, match="Install the same"), cluster.workers_at(address) as workers:
        list(workers.map(abs, [1]))


def test_what_cannot_be_spread_and_a_missing_extra_are_named(cli, sky_folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    flag = "--scheduler", "tcp://127.0.0.1:1"
    assert "[cluster]" in cli("segment", sky_folder, "-o", "clouds", *flag, status=2).err
    assert "no --watch" in cli("segment", sky_folder, "--watch", *flag, status=2).err
    assert "Give a folder" in cli("correct", "a.tif", "-o", "b.tif", *flag, status=2).err
    assert not Path("clouds").exists()
