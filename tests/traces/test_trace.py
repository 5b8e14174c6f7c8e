"""What a trace holds, and who can read it."""

import csv
import io
import shutil
import subprocess

import h5py
import numpy as np
import pytest
import xarray
from vcdvcd import VCDVCD

import neuronet as nn
from neuronet.traces.export import write_csv, write_vcd
from tests.cases import TIMINGS, TINY, assert_same_run, lattice, outputs


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.h5"


@pytest.mark.parametrize("replicas", [None, 3])
@pytest.mark.parametrize("timing", TIMINGS)
@pytest.mark.parametrize("kind", ["lattice", "dense", "ising"])
def test_events_replay_the_states_in_h5py_alone(path, kind, timing, replicas):
    net, options = TINY[kind](), {"timing": TIMINGS[timing], "sweeps": 23, "replicas": replicas, "seed": 1}
    run = nn.simulate(net, burn_in=3, record=nn.Trace(path, 5, True), **options)
    assert_same_run(run, nn.simulate(net, burn_in=3, **options))
    with h5py.File(path) as file:
        times, labels = file["states/time"][:], file["states/labels"][:]
        assert times.tolist() == [0, 5, 10, 15, 20, 23] and (labels[-1] == run.labels).all()
        assert (file["states/energy"][:] == net.energy(labels)).all()
        assert (file["states/changes"][:].sum(axis=0) == run.changes).all()
        assert (file["result/counts"][()] == run.counts).all()
        events = {name: file["events"][name][:] for name in ("time", "column", "new")}
        flat = events["column"] + (file["events/replica"][:] * net.columns if replicas else 0)
    for time, row in zip(times, labels, strict=True):
        state = labels[0].ravel().copy()
        for event in np.flatnonzero(events["time"] <= time):
            state[flat[event]] = events["new"][event]
        assert (state == row.ravel()).all()
    with nn.read_trace(path) as trace:
        assert trace.network.same_as(net) and trace.status == "finished" and trace.seed == 1
        assert (trace.state_at(12) == nn.simulate(net, **options | {"sweeps": 12}).labels).all()
    assert [file.name for file in path.parent.iterdir()] == ["run.h5"]


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("kind", ["lattice", "ising", "penalty"])
def test_a_trace_opens_in_xarray_with_named_axes(path, kind, compress):
    net = TINY[kind]()
    trace = nn.Trace(path, 2, True, region=(slice(1),) * len(net.shape), compress=compress)
    timing = nn.Asynchronous(net.sources * 0.5, rates=np.ones(net.shape))
    options = {"replicas": 2, "burn_in": 1, "target": 0, "gain": nn.Linear(0, 1, 3), "seed": 2**100}
    run = nn.simulate(net, nn.WinnerTakesAll(), timing, 9, record=trace, **options)
    with xarray.open_datatree(path) as tree:
        assert not [axis for node in tree.subtree for axis in node.dims if "phony" in axis]
        sites = {"lattice": ("row", "col"), "ising": ("column",), "penalty": ("site0", "site1", "site2")}[
            kind
        ]
        assert tree["states/labels"].dims == ("time", "replica", *sites)
        assert (tree.load()["states/labels"][-1] == run.labels).all()
        assert tree["events/time"].size == run.changes.sum() and tree.attrs["seed"] == str(2**100)
    if shutil.which("h5dump"):
        assert "stop_reason" in subprocess.check_output(["h5dump", path], text=True)


def test_a_limit_cycle_is_stored(path):
    run = nn.simulate(
        lattice((3, 9, 9), 2), nn.WinnerTakesAll(), nn.Synchronous(), seed=0, record=nn.Trace(path, 50)
    )
    with nn.read_trace(path) as trace:
        assert trace.time.tolist() == [0, run.sweeps] and trace.result["stop_reason"] == "limit_cycle"
        assert (trace.result["cycle_columns"] == run.limit_cycle.columns).all()


@pytest.mark.parametrize("events", [False, True])
def test_spikes_of_a_hand_counted_blinker(path, events):
    # Two spins that swap on every tick; the slight cooling keeps the run from stopping.
    net, rule = nn.Network.ising([[0, 1], [1, 0]]), nn.Gibbs(1e-9)
    nn.simulate(net, rule, nn.Synchronous(), 5, initial=[0, 1], record=nn.Trace(path, events=events))
    with nn.read_trace(path) as trace:
        assert trace.spikes((0, 1)).tolist() == [1, 3, 5] and trace.spikes((0, 0)).tolist() == [2, 4]
        assert trace.intervals((0, 0)).tolist() == [[0, 1], [2, 3], [4, 5]]
        assert trace.spike_rates().tolist() == [[0.4, 0.6], [0.6, 0.4]]
        assert trace.occupancy().tolist() == [[0.6, 0.4], [0.4, 0.6]]
        assert trace.occupancy(0.5, 2.5)[0, 0] == 0.5
        assert trace.state_at(1.5).tolist() == [1, 0]
        assert trace.labels[::-2, 0].tolist() == [1, 1, 1] and np.shape(trace.labels) == (6, 2)
        with pytest.raises(nn.InputError, match="no neuron"):
            trace.spikes((2, 0))


def test_a_trace_without_events_says_so(path):
    nn.simulate(lattice(), record=nn.Trace(path, 10))
    with nn.read_trace(path) as trace, pytest.raises(nn.TraceError, match="events=True"):
        trace.state_at(5)


@pytest.mark.parametrize("delay", [0, 0.4, 2.6])
def test_probes_see_delayed_outputs(path, delay, monkeypatch):
    monkeypatch.setattr("neuronet.dynamics.loop._MOST_LOGGED_UPDATES", 50)
    net, neurons, probe = lattice((3, 3, 4)), [(1, 2, 0), (0, 0, 2)], nn.Probe([(1, 2, 0), (0, 0, 2)])
    memory = nn.Recording(4, events=True)
    record = [nn.Trace(path, 4, True, neurons=neurons), probe, memory]
    nn.simulate(net, timing=nn.Asynchronous(delay), sweeps=15, gain=2, seed=0, record=record)
    with nn.read_trace(path) as trace:
        assert (memory.labels == trace.labels[:]).all() and memory.log.tolist() == trace.events().tolist()
        for index, (i, j, layer) in enumerate(neurons):
            times, V, potential = trace.probed((i, j, layer))
            assert (potential == probe.potential[:, index]).all() and times.tolist() == list(range(16))
            for time in range(16):
                seen = 2 * net.T @ outputs(net, trace.state_at(max(0, time - delay))) + net.I.ravel()
                assert potential[time] == seen.reshape(3, 3, 4)[layer, i, j]
                assert V[time] == (trace.state_at(time)[i, j] == layer)


def test_an_independent_reader_parses_the_vcd(path):
    record = nn.Trace(path, events=True, region=np.s_[:1, 1:])
    nn.simulate(lattice(), timing=nn.Asynchronous(0.3), sweeps=40, seed=0, record=record)
    with nn.read_trace(path) as trace:
        write_vcd(trace, text := io.StringIO())
        waves = VCDVCD(vcd_string=text.getvalue())
        onsets = [time for time, value in waves["network.column_0_1.V2"].tv if value == "1" and time]
        assert len(onsets) > 2 and onsets == np.round(trace.spikes((0, 1, 2)) * 1e6).tolist()
        assert float(waves["network.column_0_1.u2"][7_000_000]) == trace.probed((0, 1, 2))[2][7]
        assert (waves.timescale["magnitude"], waves.timescale["unit"]) == (1, "ps")


def test_csv_has_a_line_an_observation(path):
    run = nn.simulate(lattice(), sweeps=4, replicas=2, seed=0, record=nn.Trace(path, neurons=[(1, 0, 2)]))
    tables = {}
    with nn.read_trace(path) as trace:
        for table in ("states", "labels", "events", "neurons"):
            write_csv(trace, text := io.StringIO(), table)
            tables[table] = list(csv.DictReader(text.getvalue().splitlines()))
    assert (tables["states"][-1]["replica"], float(tables["states"][-1]["energy"])) == ("1", run.energy[1])
    assert [int(line["labels"]) for line in tables["labels"][-8:]] == run.labels.ravel().tolist()
    assert len(tables["events"]) == run.changes.sum()
    last = tables["neurons"][-1]
    assert (last["row"], last["col"], last["layer"]) == ("1", "0", "2")
    assert float(last["potential"]) == lattice().potentials(run.labels[1])[2, 1, 0]


def test_stages_automata_and_mean_field(path):
    trace, net = nn.Trace(path), lattice((3, 5, 5))
    with trace.stages():
        first = nn.simulate(lattice(), sweeps=3, record=trace)
        learning = nn.Automata(4).run(net, record=trace)
        field = nn.mean_field(net, record=trace)
    with xarray.open_datatree(path) as tree:
        assert (tree["stages/0/result/labels"] == first.labels).all()
        assert (tree["stages/1/automata/probabilities"][-1] == learning.probabilities).all()
        assert (tree["states/V"][-1] == field.V).all() and tree["states/V"].dims == (
            "time",
            "layer",
            "row",
            "col",
        )
    with nn.read_trace(path) as stored:
        assert [stage.settings["method"] for stage in stored.stages] == ["simulate", "automata", "mean-field"]
    assert [file.name for file in path.parent.iterdir()] == ["run.h5"]


def test_a_file_is_replaced_only_by_force_and_only_by_a_run_that_starts(path):
    path.write_text("precious")
    with pytest.raises(nn.TraceError, match="exists.*--force"):
        nn.simulate(lattice(), record=nn.Trace(path))
    with pytest.raises(nn.InputError, match="no neuron"):
        nn.simulate(lattice(), record=nn.Trace(path, neurons=[(9, 9, 9)], force=True))
    with pytest.raises(nn.InputError, match="no neuron"):
        nn.simulate(lattice(), record=[nn.Trace(path, force=True), nn.Probe([(9, 9, 9)])])
    assert path.read_text() == "precious"
    nn.simulate(lattice(), record=nn.Trace(path, force=True))
    assert h5py.is_hdf5(path)


def test_files_that_are_no_good_trace_are_named(path):
    def refused(cause):
        with pytest.raises(nn.TraceError, match=cause), nn.read_trace(path) as trace:
            trace.labels[:]

    refused("no trace")
    path.write_text("text")
    refused("not an HDF5 file")
    h5py.File(path, "w").close()
    refused("not a neuronet trace")
    nn.simulate(lattice((3, 20, 20)), record=nn.Trace(path, force=True))
    whole = path.read_bytes()
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 2
        chunks = file["states/labels"].id
        last_chunk = chunks.get_chunk_info(chunks.get_num_chunks() - 1).byte_offset
    refused("version 2, newer")
    path.write_bytes(whole[: len(whole) // 2])
    refused("truncated")
    path.write_bytes(whole[:last_chunk] + b"\x07" + whole[last_chunk + 1 :])
    refused("damaged")
