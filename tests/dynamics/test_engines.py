"""The engines against a plain reference, against each other, and across threads and processes."""

import hashlib
import os
import subprocess
import sys

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import neuronet as nn
from tests.cases import (
    RULES,
    TIMINGS,
    Tape,
    assert_same_run,
    dense_network,
    lattice,
    reference_sweep,
    spin_glass,
)


@st.composite
def lattices(draw):
    periodic = draw(st.booleans())
    rows, cols = (
        draw(st.integers(1 + 2 * periodic, 7)),
        draw(st.sampled_from([1, 2, 3, 4, 5, 63, 64, 65, 66])),
    )
    shape = (draw(st.sampled_from([1, 2, 3, 7])), rows, max(cols, 1 + 2 * periodic))
    beta = draw(st.sampled_from([-0.5, 0.25, 1.0]))
    return lattice(shape, beta, draw(st.integers(0, 9)), order=draw(st.integers(1, 2)), periodic=periodic)


def follows_the_reference(net, timing):
    tape = Tape()
    nn.simulate(net, nn.WinnerTakesAll(), timing, 3, record=tape, seed=0)
    phases = timing.phases(net)
    for before, after in zip(tape.labels, tape.labels[1:], strict=False):
        assert (reference_sweep(net, before, phases) == after.ravel()).all()
    np.testing.assert_allclose(
        (tape.log["time"] - 1e-9) % 1, (phases[tape.log["column"]] + 1.0) / (phases.max() + 1) - 1e-9
    )


@settings(max_examples=80, deadline=None, derandomize=True)
@given(lattices(), st.sampled_from(["synchronous", "chromatic", "sequential"]))
def test_lattices_follow_the_reference(net, timing):
    follows_the_reference(net, TIMINGS[timing])
    receivers, senders = net.sources.nonzero()
    assert (net.colours[receivers] != net.colours[senders]).all()


@pytest.mark.parametrize("timing", ["synchronous", "chromatic", "sequential"])
@pytest.mark.parametrize(
    "net", [dense_network(1, 4, 37, symmetric=False), spin_glass(1, 150, 0.03)], ids=repr
)
def test_graphs_follow_the_reference(net, timing):
    follows_the_reference(net, TIMINGS[timing])


@settings(max_examples=80, deadline=None, derandomize=True)
@given(
    lattices(),
    st.sampled_from(list(RULES)),
    st.sampled_from([name for name in TIMINGS if name != "chromatic"]),
)
def test_a_lattice_and_its_matrix_take_the_same_path(net, rule, timing):
    runs = (
        nn.simulate(n, RULES[rule], TIMINGS[timing], 6, burn_in=2, seed=0)
        for n in (net, nn.Network(net.T, net.I))
    )
    assert_same_run(*runs)


@pytest.mark.parametrize("timing", TIMINGS)
def test_an_ising_network_and_its_matrix_take_the_same_path(timing):
    net = spin_glass(2, 70, 0.1)
    assert_same_run(
        *(nn.simulate(n, timing=TIMINGS[timing], seed=0) for n in (net, nn.Network(net.T, net.I)))
    )


def test_255_layers():
    follows_the_reference(lattice((255, 3, 5), 2.0), nn.Chromatic())
    I = np.zeros((255, 30, 70))
    assert len(np.unique(nn.simulate(nn.Network.lattice(I, 0), sweeps=1, initial="ml", seed=0).labels)) == 255


def test_equal_delays_a_connection_equal_one_delay():
    net = lattice((3, 5, 6))
    timings = nn.Asynchronous(1.3), nn.Asynchronous(net.sources * 1.3)
    assert_same_run(*(nn.simulate(net, timing=timing, replicas=2, seed=0) for timing in timings))


def test_a_delay_of_a_whole_period_is_the_synchronous_map():
    net, together = lattice((3, 9, 9), 1.0), nn.Asynchronous(1.0, "periodic", offsets=np.zeros(81))
    analog, digital = (nn.simulate(net, timing=timing, seed=0) for timing in (together, nn.Synchronous()))
    assert (analog.labels == digital.labels).all()


@pytest.mark.parametrize(
    "timing",
    [
        *(TIMINGS[name] for name in ("sequential", "poisson", "delayed", "jittered", "periodic")),
        nn.Asynchronous(np.random.default_rng(0).uniform(0, 4, (144, 144))),
    ],
)
@pytest.mark.parametrize("net", [lattice((3, 12, 12), 0.125), spin_glass(0, 144, 0.03)], ids=str)
@pytest.mark.parametrize(("ticks", "replicas"), [(10, None), (10, 3), (400, 3)])
def test_sweeps_that_run_in_pieces_are_the_same(monkeypatch, timing, net, ticks, replicas):
    options = {"timing": timing, "sweeps": 12, "replicas": replicas, "seed": 0}
    whole = nn.simulate(net, record=(together := Tape()), **options)
    monkeypatch.setattr("neuronet.dynamics.engines.events._TICKS_AT_ONCE", ticks)
    assert_same_run(nn.simulate(net, record=(apart := Tape()), **options), whole)
    assert apart.log.tolist() == together.log.tolist() and (apart.labels == together.labels).all()


@pytest.mark.parametrize("timing", ["synchronous", "fraction", "chromatic"])
@pytest.mark.parametrize(("order", "periodic"), [(1, False), (1, True), (2, False), (2, True)])
def test_bands_of_rows_equal_the_whole_lattice(monkeypatch, timing, order, periodic):
    net, runs = lattice((6, 301, 257), order=order, periodic=periodic), []
    for threads in (1, 2, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        runs.append(nn.simulate(net, timing=TIMINGS[timing], sweeps=40, burn_in=3, seed=0))
    assert_same_run(runs[0], runs[1])
    assert_same_run(runs[0], runs[2])


def digest():
    runs = [
        nn.simulate(net, timing=timing, sweeps=20, replicas=replicas, seed=2**100)
        for net, replicas in ((lattice((6, 256, 256)), None), (spin_glass(0, 300, 0.05), 15))
        for timing in (nn.Chromatic(), nn.Asynchronous(0.5))
    ]
    return hashlib.sha256(
        b"".join(run.labels.tobytes() + np.array(run.energy).tobytes() for run in runs)
    ).hexdigest()


@pytest.mark.parametrize("threads", ["1", "2"])
def test_a_seed_gives_the_same_bytes_in_another_process(threads):
    script = "from tests.dynamics.test_engines import digest; print(digest())"
    expected, environment = digest(), os.environ | {"NUMBA_NUM_THREADS": threads}
    assert (
        subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).strip()
        == expected
    )


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_simulate():
    expected = digest()
    if (child := os.fork()) == 0:
        os._exit(digest() != expected)
    assert os.waitpid(child, 0)[1] == 0
