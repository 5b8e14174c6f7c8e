import math

import numpy as np
import pytest
from scipy import signal, stats

import neuronet as nn
from neuronet import metrics
from tests.cases import lattice, spin_glass


@pytest.mark.parametrize("successes", [0, 3, 20])
def test_success_has_wilsons_interval(successes):
    interval = stats.binomtest(successes, 20).proportion_ci(method="wilson")
    assert metrics.success_probability(successes, 20) == pytest.approx((successes / 20, *interval))


def test_cost_to_solution():
    assert metrics.time_to_solution(3, 0.9) == pytest.approx(6)
    assert metrics.joules_to_solution(3, 1) == 3 and metrics.time_to_solution(3, 0) == math.inf


def test_distances_and_their_floors():
    law = nn.exact(nn.Network.ising(np.zeros((2, 2))))
    samples = np.array([[0, 0], [0, 0], [0, 1], [1, 0]] * 250)
    kl, variation = metrics.kl_divergence(samples, law), metrics.total_variation(samples, law)
    assert (kl.value, variation.value) == pytest.approx((math.log(2) / 2, 0.25))
    # Chi-squared with three degrees of freedom, and the mean of a folded normal.
    assert kl.floor == pytest.approx(3 / 2000, rel=0.15)
    assert variation.floor == pytest.approx(2 * math.sqrt(2 * 0.1875 / 1000 / math.pi), rel=0.1)


def test_two_spins_correlate_as_tanh():
    net = nn.Network.ising([[0, 0.5], [0.5, 0]])
    samples = nn.simulate(net, replicas=20_000, sweeps=10, seed=0).labels
    assert metrics.neighbour_correlation(samples, net) == pytest.approx(np.corrcoef(samples.T)[0, 1])
    assert metrics.neighbour_correlation(samples, net) == pytest.approx(math.tanh(0.5), abs=0.02)


@pytest.mark.parametrize("memory", [-0.5, 0, 0.9])
def test_the_autocorrelation_time_of_an_autoregression(memory):
    series = signal.lfilter([1], [1, -memory], np.random.default_rng(0).standard_normal((4, 100_000)))
    expected = (1 + memory) / (1 - memory)
    assert metrics.autocorrelation_time(series) == pytest.approx(expected, rel=0.06)
    assert metrics.effective_samples_per_second(series, 1e-3) == pytest.approx(1000 / expected, rel=0.06)


def test_a_comparison_gives_equal_time_and_finds_the_synchronous_fault():
    net = lattice((2, 2, 2), 1.0, order=1)
    machines = {"analog": "analog", "together": nn.DigitalMachine(phases="synchronous")}
    found = nn.compare(net, machines, nn.Gibbs(), 2e-3, seeds=4, seed=0)
    assert [run.costs.seconds[0] for run in found.runs.values()] == pytest.approx([2e-3] * 2, rel=1e-4)
    analog, together = found.metrics.values()
    assert analog["total_variation"].value < 0.08 < 0.12 < together["total_variation"].low
    assert abs(together["neighbour_correlation"].value) < 0.02 < analog["neighbour_correlation"].low
    assert "total variation floor" in str(found)


def test_by_default_a_comparison_anneals_to_the_exact_minimum():
    found = nn.compare(net := spin_glass(0, 14), seeds=100, seed=0)
    assert (found.target, found.target_source) == (nn.exact(net).ground_energy, "exact")
    assert all(machine["success_probability"].low > 0.5 for machine in found.metrics.values())
