"""What holds for every rule, under every timing, on every kind of network."""

import numpy as np
import pytest

import neuronet as nn
from tests.cases import RULES, TIMINGS, TINY, Tape, assert_same_run, formula_energy, winners


@pytest.fixture(params=TINY, scope="module")
def net(request):
    return TINY[request.param]()


@pytest.fixture(params=RULES)
def rule(request):
    return RULES[request.param]


@pytest.fixture(params=TIMINGS)
def timing(request):
    return TIMINGS[request.param]


def test_a_result_agrees_with_itself(net, rule, timing):
    run = nn.simulate(net, rule, timing, 30, burn_in=10, history=True, target=0.0, seed=1)
    assert run.labels.shape == net.shape
    assert (run.V.argmax(axis=0) == run.labels).all() and (run.V.sum(axis=0) == 1).all()
    assert run.energy == formula_energy(net, run.labels) == run.history.energy[-1]
    assert (run.counts.sum(axis=0) == 20).all() and (run.counts[np.isinf(net.I)] == 0).all()
    assert (run.mpm == run.counts.argmax(axis=0)).all()
    assert run.history.time.tolist() == list(range(run.sweeps + 1))
    assert run.history.changes.sum() == run.changes
    assert run.best_energy == run.history.energy.min() == net.energy(run.best_labels)
    there = np.flatnonzero(run.history.energy <= 0)
    np.testing.assert_equal(run.target_time, there[0] if len(there) else np.nan)
    assert (run.unsettled.ravel() == (winners(net, run.labels) != run.labels.ravel())).all()
    if run.stop_reason == "fixed_point":
        assert not run.unsettled.any() and not len(run.state.in_flight)
    if rule is not RULES["wta"]:
        assert (run.stop_reason, run.sweeps) == ("sweeps", 30)


@pytest.mark.parametrize("cut", [1, 13])
def test_two_halves_equal_the_whole(net, rule, timing, cut):
    options = {"replicas": 5, "target": 0.0, "history": True, "seed": 2}
    whole = nn.simulate(net, rule, timing, 30, burn_in=0, **options)
    first = nn.simulate(net, rule, timing, cut, burn_in=0, **options)
    for _ in range(2):  # continuing a run leaves it as it was
        second = nn.simulate(net, sweeps=30 - cut, initial=first, history=True)
        assert_same_run(second, whole)
        np.testing.assert_array_equal(second.history.energy, whole.history.energy)


def test_a_replica_does_not_depend_on_the_others(net, rule, timing):
    one, few, many = (
        nn.simulate(net, rule, timing, 20, burn_in=5, replicas=n, seed=3) for n in (None, 3, 40)
    )
    for name in ("labels", "energy", "sweeps", "changes", "counts", "stop_reason"):
        np.testing.assert_array_equal(getattr(few, name), getattr(many, name)[:3])
        np.testing.assert_array_equal(getattr(one, name), getattr(many, name)[0])
    assert len(set(many.changes)) > 1


def test_recording_changes_nothing_and_events_replay_the_states(net, rule, timing):
    tape, options = Tape(every=3), {"replicas": 4, "seed": 4}
    run = nn.simulate(net, rule, timing, 20, record=tape, **options)
    assert_same_run(run, nn.simulate(net, rule, timing, 20, **options))
    assert tape.ended == [run] and (tape.labels[-1] == run.labels).all()
    assert (np.diff(tape.log["time"]) >= 0).all() and len(tape.log) == run.changes.sum()
    state, events = tape.labels[0].reshape(4, -1).copy(), list(tape.log)
    for time, labels in zip(tape.time, tape.labels, strict=True):
        while events and events[0]["time"] <= time:
            event = events.pop(0)
            assert state[event["replica"], event["column"]] == event["old"] != event["new"]
            state[event["replica"], event["column"]] = event["new"]
        assert (state == labels.reshape(4, -1)).all()


def test_zero_sweeps_return_the_start(net, rule, timing):
    start = net.I.argmax(axis=0)
    run = nn.simulate(net, rule, timing, 0, initial=start)
    assert (run.labels == start).all() and (run.sweeps, run.stop_reason) == (0, "sweeps")
    nn.simulate(net, rule, timing, 3, initial=start)
    assert (start == net.I.argmax(axis=0)).all()
    assert (nn.simulate(net, rule, timing, 0, initial="ml").labels == start).all()
