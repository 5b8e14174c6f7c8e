import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import softmax

from neuronet import InputError, Network, Sequential, Synchronous, WinnerTakesAll, mean_field, simulate

I = np.random.default_rng(0).standard_normal((3, 7, 41))


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("periodic", [False, True])
def test_it_ends_where_the_outputs_are_the_softmax_of_their_potentials(order, periodic):
    lattice = Network.lattice(I, 0.3, order, periodic)
    for net in (lattice, Network(lattice.T, I)):
        result = mean_field(net, 1.5, 500, gain=0.9, tolerance=1e-6)
        potentials = 0.9 * (lattice.T @ result.V.ravel()).reshape(I.shape) + I
        assert result.stop_reason == "fixed_point"
        np.testing.assert_allclose(result.V, softmax(potentials / 1.5, axis=0), atol=1e-5)


def test_a_uniform_lattice_has_the_curie_weiss_magnetisation():
    net = Network.lattice(np.zeros((2, 6, 6)), 0.7, order=1, periodic=True)
    V = mean_field(net, initial=np.ones((6, 6), int), tolerance=1e-7).V
    np.testing.assert_allclose(V[1] - V[0], brentq(lambda m: np.tanh(1.4 * m) - m, 0.1, 1), atol=1e-5)


@pytest.mark.parametrize("timing", [None, Synchronous()])
def test_at_temperature_zero_it_is_winner_takes_all(timing):
    net = Network.lattice(np.where(I < -2, -np.inf, I), 0.6)
    run = simulate(net, WinnerTakesAll(), timing, 2, initial="ml")
    np.testing.assert_array_equal(mean_field(net, 0, 2, timing=timing, initial="ml").V, run.V)


def test_other_timings_are_refused():
    with pytest.raises(InputError, match="Chromatic.. or Synchronous"):
        mean_field(Network.lattice(I), timing=Sequential())
