import numpy as np
import pytest

import neuronet as nn
from tests.cases import TIMINGS, Tape, dense_network, directed_ring, lattice, reference_sweep, winners

WTA = nn.WinnerTakesAll()


@pytest.mark.parametrize("size", [2, 3, 5, 16, 100, 700])
def test_a_directed_ring_has_its_length_as_period(size):
    run = nn.simulate(directed_ring(size), WTA, nn.Synchronous(), 10**9, initial=np.arange(size) == 0)
    cycle = run.limit_cycle
    assert (run.stop_reason, cycle.period, cycle.transient) == ("limit_cycle", size, 0)
    assert cycle.columns.all() and run.sweeps <= (2 if size == 2 else 3 * size + 2)


@pytest.mark.parametrize("timing", ["synchronous", "sequential"])
def test_cycles_and_counters_match_a_list_of_all_states(timing):
    periods = set()
    for seed in range(40):
        net, timing_ = dense_network(seed, 3, 9, symmetric=False), TIMINGS[timing]
        path = [nn.simulate(net, sweeps=0, seed=seed).labels]
        for _ in range(300):
            path.append(reference_sweep(net, path[-1], timing_.phases(net)))
        path = np.array(path)
        repeat = next(t for t in range(1, 300) if (path[:t] == path[t]).all(axis=1).any())
        transient = (path == path[repeat]).all(axis=1).argmax()
        period = repeat - transient
        periods.add(period)
        run = nn.simulate(net, WTA, timing_, 300, burn_in=seed * 7, seed=seed)
        assert (run.labels == path[run.sweeps]).all()
        assert run.sweeps == repeat if period <= 2 else run.sweeps <= 3 * repeat + 2
        assert (run.counts == np.eye(3)[path[seed * 7 + 1 :]].sum(axis=0).T).all()
        if period == 1:
            assert run.stop_reason == "fixed_point" and run.limit_cycle is None
        else:
            assert (run.limit_cycle.transient, run.limit_cycle.period) == (transient, period)
            assert (run.limit_cycle.columns == (np.ptp(path[transient:], axis=0) > 0)).all()
        # Another map takes over from where the cycle would be by then.
        assert (nn.simulate(net, nn.Gibbs(), sweeps=0, initial=run).labels == path[300]).all()
    assert len(periods) >= 4


def test_symmetric_synchronous_runs_end_with_period_one_or_two():
    run = nn.simulate(lattice((3, 6, 6), 0.5), WTA, nn.Synchronous(), 500, replicas=200, seed=0)
    assert set(run.stop_reason) == {"fixed_point", "limit_cycle"}
    assert {cycle.period for cycle in run.limit_cycle if cycle} == {2}


@pytest.mark.parametrize("timing", [nn.Asynchronous(), nn.Asynchronous(3), nn.Synchronous(0.1)], ids=repr)
def test_random_clocks_claim_only_true_fixed_points(timing):
    net = lattice((3, 3, 3))
    run = nn.simulate(net, WTA, timing, 3000, replicas=300, seed=0)
    assert set(run.stop_reason) == {"fixed_point"}
    assert all((winners(net, labels) == labels.ravel()).all() for labels in run.labels)


def test_random_clocks_report_no_cycle():
    chase = nn.Network(np.kron(np.eye(2), [[0, 1], [-1, 0]]), np.zeros((2, 2)))
    run = nn.simulate(chase, WTA, nn.Asynchronous(), 200, seed=0)
    assert (run.stop_reason, run.limit_cycle, run.unsettled.sum()) == ("sweeps", None, 1)


def test_a_cycle_includes_the_changes_in_flight():
    # Each of two columns copies what the other held three ticks ago.
    timing, tape = nn.Asynchronous(2.5, "periodic", offsets=np.zeros(2)), Tape()
    run = nn.simulate(directed_ring(2), WTA, timing, 100, initial=[0, 1], burn_in=4, record=tape)
    assert tape.labels[:8, 0].tolist() == [0, 1, 1, 1, 0, 0, 0, 1]
    assert (run.limit_cycle.period, run.limit_cycle.transient) == (6, 1)  # the start has nothing in flight
    assert (run.counts == 48).all()


def test_nothing_is_claimed_while_noise_or_a_schedule_acts():
    net = lattice((3, 4, 4))
    assert nn.simulate(net, WTA, sweeps=90, gain=nn.Linear(1, 1.001, 90), seed=0).sweeps == 90
    assert nn.simulate(net, nn.Gibbs(1e-9), sweeps=90, seed=0).stop_reason == "sweeps"
    assert nn.simulate(net, nn.Metropolis(0), sweeps=90, seed=0).stop_reason == "sweeps"
    quenched = nn.simulate(net, nn.Gibbs([1.0] * 40 + [0.0] * 50), sweeps=90, seed=0)
    assert quenched.stop_reason == "fixed_point" and 40 < quenched.sweeps < 60


def test_a_new_stimulus_wakes_a_settled_run():
    net = lattice((2, 4, 4))
    settled = nn.simulate(net, WTA, sweeps=50, seed=0)
    pushed = nn.simulate(
        net.with_biases(net.I + np.array([0, 100])[:, None, None]), sweeps=50, initial=settled
    )
    assert pushed.labels.all() and (pushed.stop_reason, pushed.sweeps) == ("fixed_point", 52)
