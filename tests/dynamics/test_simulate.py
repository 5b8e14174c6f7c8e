"""Arguments, schedules, Ctrl-C and memory."""

import io
import os
import pickle
import signal
import threading
import time
import tracemalloc

import numpy as np
import pytest

import neuronet as nn
from neuronet.dynamics.terminal import progress_bar
from tests.cases import CtrlC, Tape, assert_same_run, clamped, lattice


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sweeps": -1}, "sweeps must be a whole number"),
        ({"sweeps": 2.5}, "2.5"),
        ({"rule": "gibbs"}, "rule must be a Rule"),
        ({"rule": nn.Gibbs}, "rule must be a Rule"),
        ({"timing": "analog"}, "timing must be a Timing"),
        ({"rule": nn.Gibbs([1, 2])}, "temperature has 2 values.* 100"),
        ({"rule": nn.Gibbs(lambda sweep: 1 - sweep)}, "temperature schedule.* -1"),
        ({"gain": np.nan}, "gain"),
        ({"gain": 1e40}, "gain of 1e"),
        ({"burn_in": 100}, "burn_in .100. must be below sweeps"),
        ({"replicas": 0}, "replicas"),
        ({"replicas": 2**31 - 1}, "needs about .* GB"),
        ({"seed": -1}, "seed"),
        ({"initial": "best"}, "'random', 'ml'"),
        ({"initial": np.zeros((3, 3))}, "shape"),
        ({"initial": np.zeros((5, 2, 2))}, "replicas is None"),
        ({"initial": np.full((2, 2), 3)}, "from 0 to 2"),
        ({"initial": np.full((2, 2), 0.5)}, "whole"),
        ({"initial": np.zeros((2, 2))}, r"column \[0, 0\] label 0"),
        ({"record": "run.h5"}, "Trace"),
        ({"timing": nn.Asynchronous(rates=np.ones(3))}, "rates must have shape"),
        ({"timing": nn.Asynchronous(np.ones((3, 3)))}, "delay must"),
    ],
)
def test_bad_arguments_are_named(options, cause):
    with pytest.raises(nn.InputError, match=cause):
        nn.simulate(clamped(), **options)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: nn.Gibbs(-1), "temperature"),
        (lambda: nn.Gibbs([1, np.nan]), "NaN"),
        (lambda: nn.Metropolis(propose="any"), "'all', 'other'"),
        (lambda: nn.Synchronous(0), "fraction"),
        (lambda: nn.Asynchronous(-1), "delay"),
        (lambda: nn.Asynchronous(-np.ones((2, 2))), "negative"),
        (lambda: nn.Asynchronous(jitter=0.1), "periodic"),
        (lambda: nn.Geometric(1, 0, 10), "above 0"),
    ],
)
def test_bad_parts_are_named(make, cause):
    with pytest.raises(nn.InputError, match=cause):
        make()


def test_schedules():
    sweeps = np.arange(6)
    assert nn.Linear(0, 3, 4)(sweeps).tolist() == [0, 1, 2, 3, 3, 3]
    np.testing.assert_allclose(nn.Geometric(8, 1, 4)(sweeps), [8, 4, 2, 1, 1, 1])
    assert nn.Logarithmic()(np.array([0, 1, 3, 300, 301])).tolist() == [2, 1, 2 / 3, 1.5, 0.75]


def test_a_schedule_goes_on_in_a_continued_run():
    net, cooling = lattice((3, 9, 9)), nn.Geometric(3, 0.3, 40)
    whole = nn.simulate(net, nn.Gibbs(cooling), sweeps=40, burn_in=30, seed=0)
    first = nn.simulate(net, nn.Gibbs(cooling), sweeps=25, seed=0)
    for rest in (cooling, cooling(np.arange(40)), cooling(np.arange(25, 40))):
        assert_same_run(nn.simulate(net, nn.Gibbs(rest), sweeps=15, burn_in=30, initial=first), whole)
    with pytest.raises(nn.InputError, match="sweep 5 is past"):
        nn.simulate(net, sweeps=15, burn_in=5, initial=first)


def test_counters_widen_as_a_run_goes_on():
    net = nn.Network.lattice(np.array([0, -np.inf]).reshape(2, 1, 1) * np.ones((1, 40)))
    run = nn.simulate(net, sweeps=70_000, initial=nn.simulate(net, sweeps=200, burn_in=0))
    assert (run.counts[0] == 70_200).all()


def test_a_drawn_seed_is_reported_and_a_run_travels_between_processes():
    net = lattice((3, 9, 9))
    run = nn.simulate(net)
    assert run.seed != nn.simulate(net).seed
    assert_same_run(pickle.loads(pickle.dumps(run)), nn.simulate(net, seed=run.seed))


@pytest.mark.parametrize("timing", [nn.Chromatic(), nn.Asynchronous(0.5)], ids=repr)
def test_ctrl_c_gives_the_state_so_far(timing):
    net, tape = lattice((3, 64, 64)), Tape(every=10**6, events=False)
    nn.simulate(net, timing=timing, sweeps=70_000 if isinstance(timing, nn.Chromatic) else 1, burn_in=0)
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(nn.Interrupted) as caught:
        nn.simulate(net, timing=timing, sweeps=10**9, burn_in=0, seed=0, record=tape)
    run = caught.value.run
    assert run.stop_reason == "interrupted" and tape.ended == [run]
    whole = nn.simulate(net, timing=timing, sweeps=run.sweeps + 5, burn_in=0, seed=0)
    assert_same_run(nn.simulate(net, sweeps=5, initial=run), whole)


def test_a_failing_recorder_still_lets_the_others_close():
    class Broken(Tape):
        def record(self, batch):
            super().record(batch)
            raise ZeroDivisionError

    tape = Tape()
    with pytest.raises(ZeroDivisionError):
        nn.simulate(lattice(), record=[tape, Broken()])
    assert tape.ended == [None]


@pytest.mark.parametrize("terminal", [False, True])
def test_progress_shows_on_a_terminal_only(monkeypatch, terminal):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr("sys.stderr", screen)
    monkeypatch.setenv("TERM", "xterm")
    with progress_bar("sweeps", 2) as show:
        time.sleep(0.55)
        show(1)
    assert ("sweeps" in screen.getvalue()) == terminal


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_large_run_keeps_one_copy_of_I(dtype):
    I = np.random.default_rng(0).random((6, 2048, 2048), dtype)
    nn.simulate(nn.Network.lattice(I[:, :8, :8]), sweeps=300, burn_in=0)
    tracemalloc.start()
    assert nn.simulate(nn.Network.lattice(I), sweeps=260, burn_in=0).mpm.shape == (2048, 2048)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2.2 * 4 * I.size


def test_a_continued_run_keeps_its_gain_and_does_not_reheat():
    net, cooling = lattice((3, 9, 9)), [3, 2, 1, 0.5]
    whole = nn.simulate(net, nn.Gibbs(cooling + [0.5] * 4), sweeps=8, gain=nn.Linear(0, 2, 8), seed=0)
    first = nn.simulate(net, nn.Gibbs(cooling), sweeps=4, gain=nn.Linear(0, 2, 8), seed=0)
    assert_same_run(nn.simulate(net, sweeps=4, initial=first), whole)


def test_a_clamp_acts_on_a_continued_run_under_another_timing():
    first = nn.simulate(lattice(), nn.Gibbs(9), nn.Asynchronous(2), replicas=9, seed=0)
    probe = nn.Probe([(1, 1, 0)])
    nn.simulate(clamped(), timing=nn.Chromatic(), sweeps=2, initial=first, record=probe)
    assert probe.V.all()


def test_a_delay_longer_than_the_run_costs_nothing():
    run = nn.simulate(lattice(), nn.WinnerTakesAll(), nn.Asynchronous(1e10, "periodic"), 20, seed=0)
    assert run.stop_reason == "sweeps" and len(run.state.in_flight) == run.changes > 0


@pytest.mark.parametrize("scale", [1e-40, 1e39])
def test_biases_past_float32_are_refused(scale):
    with pytest.raises(nn.InputError, match="rescale"):
        nn.simulate(nn.Network(np.zeros((2, 2)), [[0], [scale]]), nn.Gibbs(scale))


def test_an_array_schedule_outlasts_several_pieces():
    net, rule = lattice((3, 9, 9)), nn.Gibbs(np.linspace(3, 0.1, 40))
    with pytest.raises(nn.Interrupted) as caught:
        nn.simulate(net, rule, sweeps=40, seed=0, record=CtrlC(0))
    run = caught.value.run
    for sweeps in (3, 7, 30):
        run = nn.simulate(net, sweeps=sweeps, initial=run)
    assert_same_run(run, nn.simulate(net, rule, sweeps=40, seed=0))


def test_a_resumed_run_does_not_guess_the_rest_of_its_schedule(tmp_path):
    net, rule = lattice((3, 9, 9)), nn.Gibbs(nn.Linear(3, 0.1, 40))
    nn.simulate(net, rule, sweeps=20, seed=0, record=nn.Trace(tmp_path / "a.h5"))
    run = nn.resume(tmp_path / "a.h5", tmp_path / "b.h5")
    with pytest.raises(nn.InputError, match="give rule and gain again"):
        nn.simulate(net, initial=run)
    assert_same_run(nn.simulate(net, rule, sweeps=20, initial=run), nn.simulate(net, rule, sweeps=40, seed=0))


def test_counters_start_afresh_on_request():
    first = nn.simulate(lattice(), sweeps=30, burn_in=10, history=True)
    second = nn.simulate(lattice(), sweeps=20, burn_in=35, initial=first)
    assert (second.counts.sum(axis=0) == 15).all() and len(second.history.time) == 51


def test_no_fixed_point_is_claimed_before_a_schedule_ends():
    net = lattice((3, 4, 4), 0)
    run = nn.simulate(net, nn.WinnerTakesAll(), sweeps=10, gain=nn.Linear(0, 1, 15))
    assert run.stop_reason == "sweeps"
    settled = nn.simulate(net, initial=run)
    assert (settled.stop_reason, settled.sweeps) == ("fixed_point", 15)
    assert_same_run(nn.simulate(net, sweeps=0, initial=settled), settled)


def test_a_continuation_of_no_sweeps_takes_a_new_seed_and_history():
    net = lattice()
    first = nn.simulate(net, sweeps=3, seed=1, history=True)
    reseeded = nn.simulate(net, sweeps=0, initial=first, seed=2)
    direct = nn.simulate(net, sweeps=4, initial=first, seed=2)
    assert reseeded.seed == 2
    assert (nn.simulate(net, sweeps=4, initial=reseeded).labels == direct.labels).all()
    assert nn.simulate(net, sweeps=0, initial=first, history=False).history is None
