"""Live readers, kills, Ctrl-C and full disks."""

import signal
import subprocess
import sys
import time
import tracemalloc

import h5py
import numpy as np
import pytest

import neuronet as nn
from tests.cases import TIMINGS, CtrlC, assert_same_run, dense_network, lattice

SWEEPS = 12_000


def job(path):
    record = nn.Trace(path, 7, True, neurons=[(3, 4, 1)], neurons_every=3)
    rule = nn.Gibbs(nn.Geometric(1, 0.3, SWEEPS))
    return nn.simulate(
        lattice((3, 48, 48)), rule, nn.Asynchronous(1.5), SWEEPS, burn_in=5, target=-1, seed=0, record=record
    )


def launch(path, prelude=""):
    script = f"import sys; from tests.traces.test_survival import job; {prelude}; job(sys.argv[1])"
    return subprocess.Popen(
        [sys.executable, "-c", script.replace("; ;", ";"), path], stderr=subprocess.PIPE, text=True
    )


def wait_for(path):
    deadline = time.monotonic() + 120
    while not path.exists() and time.monotonic() < deadline:
        time.sleep(0.005)


def datasets(path):
    with h5py.File(path) as file:
        groups = [group for group in ("states", "events", "neurons", "result") if group in file]
        return {f"{group}/{name}": item[()] for group in groups for name, item in file[group].items()}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    path = tmp_path_factory.mktemp("whole") / "whole.h5"
    return job(path), datasets(path)


def assert_resumes(path, run, expected):
    assert_same_run(nn.resume(path, out := path.with_name("resumed.h5")), run)
    np.testing.assert_equal(datasets(out), expected)


@pytest.mark.parametrize("pause", [0.0, 0.5, 1.1])
def test_a_kill_leaves_a_true_prefix_that_resumes(tmp_path, whole, pause):
    with launch(path := tmp_path / "killed.h5") as writer:
        wait_for(path)
        time.sleep(pause)
        writer.kill()
    nn.recover(path, recovered := tmp_path / "recovered.h5")
    for name, values in datasets(recovered).items():
        np.testing.assert_array_equal(
            values, whole[1][name][: len(values)] if np.ndim(values) else whole[1][name]
        )
    assert_resumes(recovered if pause else path, *whole)


def test_a_live_reader_gets_the_result_however_the_file_is_packed(tmp_path):
    # HDF5 packs small datasets into blocks of 2 kB, and these axes leave every share of one free.
    sizes = range(8, 520, 16)
    script = f"""
import numpy as np, neuronet as nn
from tests.cases import Tape
class Pause(Tape):
    def record(self, batch):
        super().record(batch)
        if 1 in batch.time:
            input("open\\n")
for size in {sizes}:
    net, trace = nn.Network.lattice(np.zeros((2, 8, size))), nn.Trace(f"{tmp_path}/{{size}}.h5")
    print(nn.simulate(net, sweeps=20, record=[trace, Pause()]).energy)
"""
    with subprocess.Popen(
        [sys.executable, "-uc", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as writer:
        for size in sizes:
            assert writer.stdout.readline() == "open\n"
            with nn.read_trace(tmp_path / f"{size}.h5") as trace:
                assert trace.status == "live"
                print(file=writer.stdin, flush=True)
                energy = float(writer.stdout.readline())
                assert trace.status == "live"
                trace.refresh()
                assert (trace.status, trace.result["energy"]) == ("finished", energy)


def test_a_live_reader_follows_a_job_through_its_stages(tmp_path):
    job = nn.Trace(tmp_path / "job.h5")
    with job.stages():
        first = nn.simulate(lattice((2, 3, 3)), sweeps=4, record=job)
        trace = nn.read_trace(job.path)
        assert (trace.status, trace.result, trace.network.K) == ("live", None, 2)
        held = trace.labels
        nn.simulate(lattice((3, 4, 4)), sweeps=5, record=job)
        trace.refresh()
        assert (trace.status, trace.network.K) == ("live", 3) and (held[-1] == first.labels).all()
        last = nn.simulate(lattice((4, 5, 5)), sweeps=6, record=job)
    with trace:
        assert trace.status == "live"
        trace.refresh()
        assert (trace.status, len(trace.stages), trace.result["energy"]) == ("finished", 3, last.energy)


def test_a_live_trace_can_be_read_but_not_taken(tmp_path, whole):
    with launch(path := tmp_path / "live.h5") as writer:
        wait_for(path)
        writer.send_signal(signal.SIGSTOP)
        try:
            trace = nn.read_trace(path)
            assert trace.status == "live"
            for take in (
                lambda: nn.simulate(lattice(), record=nn.Trace(path, force=True)),
                lambda: nn.recover(path, tmp_path / "a.h5"),
                lambda: nn.resume(path, tmp_path / "a.h5"),
            ):
                with pytest.raises(nn.TraceError, match="still going"):
                    take()
        finally:
            writer.send_signal(signal.SIGCONT)
        seen = set()
        while trace.status == "live":
            trace.refresh()
            seen.add(rows := len(trace.labels))
            assert (trace.labels[-1] == whole[1]["states/labels"][rows - 1]).all()
        held, other = trace.rows("events/time"), nn.read_trace(path)
        assert (other.events()["time"] == whole[1]["events/time"]).all()
        assert (held[:] == whole[1]["events/time"][: len(held)]).all()
        trace.close()
        other.close()
    assert len(seen) > 2 and writer.returncode == 0


def test_a_full_disk_leaves_a_trace_that_opens_and_resumes(tmp_path, whole):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4_000_000,) * 2)"
    with launch(path := tmp_path / "full.h5", limit) as writer:
        message = writer.communicate()[1]
    assert "File too large. It keeps the run up to sweep" in message and writer.returncode == 1
    assert len(datasets(path)["states/time"]) >= 1
    assert_resumes(path, *whole)


@pytest.mark.parametrize("when", [0, 3, 12, 40])
@pytest.mark.parametrize("rule", [nn.WinnerTakesAll(), nn.Metropolis(0.5, "other")], ids=repr)
@pytest.mark.parametrize("timing", ["synchronous", "sequential", "delayed", "periodic"])
def test_an_interrupted_run_resumes_bit_for_bit(tmp_path, monkeypatch, timing, rule, when):
    monkeypatch.setattr("neuronet.dynamics.loop._MOST_LOGGED_UPDATES", 1)

    def run(name, *more):
        trace = nn.Trace(tmp_path / name, 6, True, neurons=[(0, 1)], neurons_every=9)
        return nn.simulate(
            dense_network(3, 3, 9, False),
            rule,
            TIMINGS[timing],
            40,
            burn_in=2,
            replicas=4,
            seed=0,
            record=[trace, *more],
        )

    expected = run("whole.h5")
    with pytest.raises(nn.Interrupted):
        run("cut.h5", CtrlC(min(when, expected.sweeps.max())))
    assert_resumes(tmp_path / "cut.h5", expected, datasets(tmp_path / "whole.h5"))


def test_memory_does_not_grow_with_the_sweeps(tmp_path):
    peaks = []
    for sweeps in (1, 300, 3000):
        tracemalloc.start()
        nn.simulate(
            lattice((3, 64, 64), 1.0), sweeps=sweeps, record=nn.Trace(tmp_path / f"{sweeps}.h5", 1, True)
        )
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 12e6
