import itertools

import dimod
import numpy as np
import pytest
from scipy import sparse

import neuronet as nn
from tests.cases import TINY, all_states, formula_energy, lattice, outputs, spin_glass


@pytest.mark.parametrize("kind", TINY)
def test_energy_potentials_and_enumeration_follow_the_formulas(kind):
    net = TINY[kind]()
    states, law = all_states(net), nn.exact(net, 2.0)
    energies = np.array([formula_energy(net, state) for state in states])
    shares = np.exp(-energies / 2)
    assert (law.states == states).all() and (law.index(states) == np.arange(len(states))).all()
    assert (net.energy(states) == energies).all() and law.ground_energy == energies.min()
    assert (law.ground_states == states[energies == energies.min()]).all()
    np.testing.assert_allclose(law.probabilities, shares / shares.sum())
    np.testing.assert_allclose(law.log_partition, np.log(shares.sum()))
    np.testing.assert_allclose(law.marginals.ravel(), law.probabilities @ [outputs(net, s) for s in states])
    assert (net.potentials(states[7]).ravel() == net.T @ outputs(net, states[7]) + net.I.ravel()).all()


@pytest.mark.parametrize(("order", "periodic"), list(itertools.product((1, 2), (False, True))))
def test_a_lattices_T_joins_neighbours_in_one_layer(order, periodic):
    net = lattice((2, 3, 5), 0.5, order=order, periodic=periodic)
    neurons = list(np.ndindex(2, 3, 5))
    for (a, first), (b, second) in itertools.product(enumerate(neurons), repeat=2):
        layer, *steps = abs(np.subtract(first, second))
        steps = np.minimum(steps, np.array([3, 5]) - steps) if periodic else np.array(steps)
        assert net.T[a, b] == 0.5 * (layer == 0 and (steps.sum() if order == 1 else steps.max()) == 1)
    state = np.random.default_rng(0).integers(0, 2, (3, 5))
    assert net.energy(state) == formula_energy(net, state)


def test_ising_energy_and_cut():
    net = spin_glass()
    J, states = net.J.toarray(), all_states(net)
    spins = 2 * states - 1
    assert (net.energy(states) == -np.einsum("si,ij,sj->s", spins, J, spins) / 2 - spins @ net.h).all()
    assert (net.T.toarray() == np.kron([[1, -1], [-1, 1]], J)).all()
    assert net.cut(states[11]) == -J[np.ix_(spins[11] > 0, spins[11] < 0)].sum()


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_a_dimod_model_keeps_its_energies(vartype):
    bqm = dimod.BQM({"c": 1, "a": -2, 7: 0.5}, {("c", "a"): 3, ("a", 7): -1.5}, 4.25, vartype)
    net = nn.Network.from_bqm(bqm)
    values = all_states(net) * 2 - 1 if vartype == "SPIN" else all_states(net)
    np.testing.assert_allclose(net.energy(all_states(net)), bqm.energies((values, list(net.variables))))


def test_the_penalty_form_adds_the_penalty():
    net = lattice((3, 1, 2))
    loose = net.with_penalty(5)
    for state in all_states(loose):
        V = state.ravel()
        expected = -V @ net.T @ V / 2 - net.I.ravel() @ V + 2.5 * ((state.sum(axis=0) - 1) ** 2).sum()
        assert loose.energy(state) == expected - 2.5 * net.columns
    assert (loose.decode(nn.exact(loose).ground_states[0]).labels == nn.exact(net).ground_states[0]).all()
    decoded = loose.decode([[[0, 1]], [[0, 1]], [[0, 0]]])
    assert [part.tolist() for part in decoded] == [[[-1, -1]], [[True, False]], [[False, True]]]


def test_a_bipartite_graph_gets_two_phases():
    path = np.zeros((4, 4))
    path[[0, 2, 3], [2, 3, 1]] = 1
    assert nn.Network.ising(path + path.T).colours.max() == 1


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: nn.Network.lattice(np.zeros((4, 4))), "K, rows, cols"),
        (lambda: nn.Network.lattice(np.zeros((256, 2, 2))), "at most 255"),
        (lambda: nn.Network.lattice(np.zeros((2, 0, 2))), "at least one column"),
        (lambda: nn.Network.lattice(np.zeros((2, 2, 9)), periodic=True), "at least 3 rows"),
        (lambda: nn.Network.lattice(np.zeros((2, 2, 2)), order=3), "order must be one of 1, 2"),
        (lambda: nn.Network.lattice(np.zeros((2, 2, 2)), np.nan), "beta"),
        (lambda: nn.Network.lattice([[[0, np.nan]]]), r"NaN at \[0, 0, 1\]"),
        (lambda: nn.Network.lattice([[[0, np.inf]]]), r"\+inf"),
        (lambda: nn.Network.lattice([[[0, -np.inf]]]), r"column \[0, 1\] has no allowed label"),
        (lambda: nn.Network.lattice([[["a"]]]), "real numbers"),
        (lambda: nn.Network(np.zeros((3, 3)), np.zeros((2, 2))), r"shape \(4, 4\)"),
        (
            lambda: nn.Network(sparse.eye_array(4, k=2), np.zeros((2, 2))),
            r"T\[0, 2\] joins neurons of the same",
        ),
        (lambda: nn.Network(np.full((4, 4), np.nan), np.zeros((2, 2))), "T has NaN"),
        (lambda: nn.Network.ising([[0, 1], [0, 0]]), "symmetric"),
        (lambda: nn.Network.ising(np.eye(2)), "zero diagonal"),
        (lambda: nn.Network.ising([[0, 1e-40], [1e-40, 0]]), "rescale"),
        (lambda: nn.Network.ising(np.zeros((2, 2)), [1, 2, 3]), "h must have 2 values"),
        (lambda: nn.exact(lattice((2, 5, 5))), "at most"),
    ],
)
def test_bad_networks_are_named(make, cause):
    with pytest.raises(nn.InputError, match=cause):
        make()


def test_a_network_and_the_callers_arrays_leave_each_other_alone():
    I, T = np.ones((2, 2)), sparse.coo_array(([1.0, 1.0, 0.0], ([0, 0, 1], [1, 1, 0])), (4, 4))
    net = nn.Network(T, I)
    I[:], T.data[:] = 5, 9
    assert net.energy([0, 0]) == -3 and T.nnz == 3


def test_a_borrowed_I_that_changes_is_noticed():
    I = np.zeros((2, 2048, 2049))
    net = nn.Network.lattice(I)
    I[1, 7, :128] = 16
    with pytest.raises(nn.InputError, match="I was changed"):
        nn.simulate(net)
