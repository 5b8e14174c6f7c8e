"""Sampled frequencies against laws that are known exactly."""

import numpy as np
import pytest
from scipy import sparse, stats
from scipy.sparse.csgraph import maximum_flow
from scipy.special import logsumexp

import neuronet as nn
from tests.cases import RULES, TIMINGS, TINY, all_states, formula_energy, lattice, outputs

SAMPLES = 4000


def fit(net, run, law):
    """The p-value of the replicas' final states under `law`, with rare states pooled."""
    seen = np.bincount(nn.exact(net).index(run.labels), minlength=len(law))
    assert not seen[law == 0].any()
    order = np.argsort(law)
    pools = (np.cumsum(law[order]) * 40).astype(int).clip(max=39)
    seen, expected = np.bincount(pools, seen[order]), np.bincount(pools, law[order]) * seen.sum()
    return stats.chisquare(seen[expected > 0], expected[expected > 0]).pvalue


def boltzmann(net, temperature):
    logs = np.array([-formula_energy(net, state) / temperature for state in all_states(net)])
    return np.exp(logs - logsumexp(logs))


@pytest.mark.parametrize("timing", ["chromatic", "sequential", "poisson"])
@pytest.mark.parametrize("rule", ["gibbs", "metropolis", "other", "mostly-other"])
@pytest.mark.parametrize("kind", TINY)
def test_one_column_at_a_time_samples_boltzmanns_law(kind, rule, timing):
    net = TINY[kind]()
    run = nn.simulate(net, RULES[rule], TIMINGS[timing], 60, replicas=SAMPLES, seed=0)
    assert fit(net, run, boltzmann(net, 1.25)) > 1e-4


@pytest.mark.parametrize("clock", ["poisson", "periodic"])
def test_unequal_clocks_keep_their_rates_and_the_law(clock):
    net, rates = lattice(), np.array([[0.5, 1], [2, 3.5]])
    run = nn.simulate(net, nn.Gibbs(), nn.Asynchronous(0, clock, rates=rates), 40, replicas=SAMPLES, seed=0)
    assert run.updates.mean() == pytest.approx(40 * rates.sum(), rel=0.005)
    assert fit(net, run, boltzmann(net, 1)) > 1e-4


def test_a_poisson_clock_has_poissons_variance():
    updates = nn.simulate(lattice(), timing=nn.Asynchronous(), sweeps=3, replicas=SAMPLES, seed=0).updates
    assert (updates.mean(), updates.var()) == pytest.approx((12, 12), rel=0.06)


@pytest.mark.parametrize("kind", ["lattice", "dense", "ising"])
def test_synchronous_gibbs_has_another_law(kind):
    net, logs = TINY[kind](), []
    for state in all_states(net):
        V = outputs(net, state)
        u = (net.T @ V + net.I.ravel()).reshape(net.K, -1)
        logs.append(net.I.ravel() @ V / 1.25 + logsumexp(u / 1.25, axis=0).sum())
    run = nn.simulate(net, nn.Gibbs(1.25), nn.Synchronous(), 60, replicas=SAMPLES, seed=0)
    assert fit(net, run, np.exp(logs - logsumexp(logs))) > 1e-4
    assert fit(net, run, boltzmann(net, 1.25)) < 1e-6


def test_counters_hide_the_synchronous_fault_on_two_colours():
    net = lattice((2, 1, 2), 1.5, order=1)
    run = nn.simulate(net, nn.Gibbs(), nn.Synchronous(), 100, burn_in=50, replicas=SAMPLES, seed=0)
    np.testing.assert_allclose(run.counts.mean(axis=0) / 50, nn.exact(net).marginals, atol=0.01)
    assert abs(np.corrcoef(*run.labels[:, 0].T)[0, 1]) < 0.05


@pytest.mark.parametrize("timing", ["chromatic", "sequential", "poisson"])
@pytest.mark.parametrize(("beta", "agreement"), [(0.6, 0.676125), (1.2, 0.977272)])
def test_onsager(beta, agreement, timing):
    net = nn.Network.lattice(np.zeros((2, 64, 64)), beta, order=1, periodic=True)
    run = nn.simulate(net, nn.Gibbs(), TIMINGS[timing], 1500, initial="ml", history=True, seed=0)
    assert -run.history.energy[200:].mean() / (2 * 64**2 * beta) == pytest.approx(agreement, abs=1e-3)


def test_annealing_reaches_the_minimum_cut():
    net = lattice((2, 8, 8), 0.5, order=1)
    size, cost = net.columns, (net.I.max(axis=0) - net.I).reshape(2, -1)
    graph = np.zeros((size + 2, size + 2))
    graph[:size, :size] = net.T.toarray()[:size, :size]
    graph[size, :size], graph[:size, size + 1] = cost[1], cost[0]
    cut = maximum_flow(sparse.csr_array((graph * 64).astype(np.int32)), size, size + 1).flow_value / 64
    lowest = cut - net.I.max(axis=0).sum() - graph[:size, :size].sum() / 2
    run = nn.simulate(net, nn.Gibbs(nn.Geometric(1, 0.02, 3000)), sweeps=3000, replicas=8, seed=0)
    assert run.energy.min() == lowest


@pytest.mark.parametrize("rule", [nn.Gibbs, nn.Metropolis])
def test_a_constant_in_a_columns_biases_changes_nothing(rule):
    net = lattice((4, 9, 9))
    shifted = net.with_biases(net.I + 1e9 * np.random.default_rng(0).integers(-1, 2, net.shape))
    assert (nn.simulate(net, rule(), seed=0).labels == nn.simulate(shifted, rule(), seed=0).labels).all()


@pytest.mark.parametrize("temperature", [0, 1e-320, 1e-45, 1e-9, 1e9, 1e300])
@pytest.mark.parametrize("rule", [nn.Gibbs, nn.Metropolis])
def test_no_temperature_overflows(rule, temperature):
    I = np.broadcast_to(np.array([-np.inf, 0, 1000, -np.inf])[:, None, None], (4, 40, 40))
    run = nn.simulate(nn.Network.lattice(I, 0), rule(temperature), sweeps=80, seed=0)
    assert set(run.labels.ravel()) <= {1, 2}
    assert (run.labels == 2).mean() == pytest.approx(1 if temperature < 1 else 0.5, abs=0.04)


@pytest.mark.parametrize("timing", ["chromatic", "sequential", "poisson"])
@pytest.mark.parametrize("rule", [nn.WinnerTakesAll(), nn.Metropolis(0)])
def test_cold_runs_never_raise_the_energy(rule, timing):
    run = nn.simulate(lattice((5, 21, 23)), rule, TIMINGS[timing], 40, history=True, replicas=3, seed=0)
    assert (np.diff(run.history.energy) <= 0).all() and (run.energy < run.history.energy[:, 0]).all()


def test_proposing_the_other_spin_in_no_field_only_flips():
    net = nn.Network.ising(np.zeros((5, 5)))
    run = nn.simulate(net, nn.Metropolis(propose="other"), sweeps=3, initial=np.zeros(5))
    assert run.labels.tolist() == [1] * 5


@pytest.mark.parametrize("size", [3, 4, 5, 6, 11])
def test_default_annealing_solves_a_ring(size):
    J = -np.roll(np.eye(size), 1, axis=0)
    net = nn.Network.ising(J + J.T)
    run = nn.simulate(net, nn.annealing(net, 1000), sweeps=1000, replicas=50, seed=0)
    assert (net.cut(run.labels) == size // 2 * 2).all()


def test_gain_multiplies_T_alone():
    net = lattice((3, 9, 9), 0.25)
    run = nn.simulate(net, gain=3, seed=0)
    assert (run.labels == nn.simulate(lattice((3, 9, 9), 0.75), seed=0).labels).all()
    assert run.energy == net.energy(run.labels)
