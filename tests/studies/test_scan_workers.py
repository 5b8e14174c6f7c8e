"""Real processes: local workers, a Dask scheduler on loopback, and kills."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

import neuronet
from neuronet import InputError
from neuronet.studies.scan import read_scan

ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(neuronet.__file__).parents[1])}
GRID = {"delay": [0.0, 0.5, 1.0, 2.0], "temperature": [0.5, 1.0, 2.0]}


def simulation(kill_once=None):
    """The worker that first reaches the middle of the grid is killed, if `kill_once` names a file."""
    network = neuronet.Network.lattice(np.random.default_rng(0).normal(size=(3, 8, 8)))

    def run(point, seed):
        if kill_once and point == {"delay": 1.0, "temperature": 0.5} and not kill_once.exists():
            kill_once.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        rule, timing = neuronet.Gibbs(point["temperature"]), neuronet.Asynchronous(point["delay"])
        return {"energy": neuronet.simulate(network, rule, timing, 20, seed=seed).energy}

    return run


@pytest.fixture(scope="module")
def plain_loop():
    run = simulation()
    return [
        [
            [run({"delay": d, "temperature": t}, seed)["energy"] for seed in range(4)]
            for t in GRID["temperature"]
        ]
        for d in GRID["delay"]
    ]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_one_process_and_two_agree_with_a_loop_though_a_worker_is_killed(plain_loop, tmp_path):
    for workers, marker in ((1, None), (2, tmp_path / "killed")):
        table = neuronet.scan(simulation(marker), GRID, seeds=4, seed=0, workers=workers)
        assert table["energy"].tolist() == plain_loop
    assert marker.exists()


def test_a_run_that_always_kills_its_worker_fails_alone():
    def run(point, seed):
        return os._exit(1) if point["n"] == 20 else int(os.environ["NUMBA_NUM_THREADS"])

    table = neuronet.scan(run, {"n": range(40)}, workers=2)
    assert list(table.errors) == [20] and "worker died" in table.errors[20]
    assert np.delete(table["value"], 20).tolist() == [1] * 39


UNGUARDED_SCRIPT = """
import os, time, neuronet
print("started")
scale = {"by": 3, "names": {"a", "b", "c"}}
def slow(point, seed):
    while point["n"] >= 10 and not os.path.exists("go"):
        time.sleep(0.02)
    return {"y": scale["by"] * point["n"], "late": os.path.exists("go")}
neuronet.scan(slow, {"n": range(20)}, out="t.h5", workers=2)
"""


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_script_leaves_no_workers_and_goes_on(tmp_path, stop):
    (tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    start = {"args": [sys.executable, "script.py"], "cwd": tmp_path, "env": ENVIRONMENT}
    with subprocess.Popen(**start, stderr=subprocess.DEVNULL) as first:
        try:
            wait_until(
                lambda: (tmp_path / "t.h5").exists() and read_scan(tmp_path / "t.h5").counts["done"] > 2
            )
            workers = psutil.Process(first.pid).children()
        finally:
            first.send_signal(stop)

    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(has_ended, workers)))
    with (tmp_path / "t.h5.journal").open("a") as journal:
        journal.write('[[19, {"y": 1')
    kept = read_scan(tmp_path / "t.h5").status == 1
    (tmp_path / "go").touch()
    assert subprocess.check_output(**start, text=True) == "started\n"
    table = read_scan(tmp_path / "t.h5")
    assert table["y"].ravel().tolist() == list(range(0, 60, 3))
    assert kept.sum() > 2 and (table["late"] == ~kept).all()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler's address, and its two workers. They run in a folder of their own."""
    folder, processes = tmp_path_factory.mktemp("cluster"), []

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", "scheduler.json"]
        processes.append(subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny")
        from distributed import Client

        with Client(scheduler_file=folder / "scheduler.json", timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
        yield json.loads((folder / "scheduler.json").read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_dask_workers_need_none_of_the_users_files(cluster, tmp_path, monkeypatch):
    (tmp_path / "my_own_module.py").write_text(
        "from neuronet.kernels.threads import thread_count\n"
        "def run(point, seed): return {'y': 2 * point['n'], 'threads': thread_count()}"
    )
    monkeypatch.syspath_prepend(tmp_path)
    table = neuronet.scan(__import__("my_own_module").run, {"n": range(3)}, scheduler=cluster[0])
    assert (table["y"].ravel().tolist(), table["threads"].max()) == ([0, 2, 4], 1)

    from neuronet.studies.scan.study import Study

    neuronet.save_network(neuronet.Network.lattice(np.zeros((2, 4, 4))), tmp_path / "net.npz")
    (tmp_path / "s.toml").write_text('seed = 5\n[network]\nfile = "net.npz"')
    study, network = Study(tmp_path / "s.toml"), neuronet.load_network(tmp_path / "net.npz")
    (tmp_path / "net.npz").unlink()
    assert neuronet.scan(study, scheduler=cluster[0])["energy"] == neuronet.simulate(network, seed=5).energy


def test_dask_agrees_with_a_loop_though_a_worker_is_killed(cluster, plain_loop, tmp_path):
    address, workers = cluster
    for marker in (None, tmp_path / "killed"):
        table = neuronet.scan(simulation(marker), GRID, seeds=4, seed=0, scheduler=address)
        assert table["energy"].tolist() == plain_loop
    assert -signal.SIGKILL in [worker.poll() for worker in workers]


def test_a_scheduler_that_is_not_there_costs_no_table(tmp_path, monkeypatch):
    monkeypatch.setattr("neuronet.studies.scan.cluster._CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(InputError, match="cannot reach"):
            neuronet.scan(lambda *_: 1, {}, scheduler=address, out=tmp_path / "t.h5")
    assert not list(tmp_path.iterdir())
