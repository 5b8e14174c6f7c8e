import numpy as np
import pytest

from neuronet import Automata, Network, WinnerTakesAll, simulate
from neuronet.dynamics.automata import sample

NET = Network.lattice(0.3 * np.random.default_rng(0).standard_normal((3, 24, 24)), 0.6)


def test_the_probabilities_follow_equation_20():
    runs = []

    def relax(*arguments, **options):
        runs.append(simulate(*arguments, **options))
        return runs[-1]

    learning = Automata(rounds=12, rate=0.1, setback=0.3).run(NET, relax=relax, seed=0)
    p, before = np.full(NET.I.shape, 1 / 3), np.inf
    for run in runs:
        step, before = 0.1 * (1 if run.energy < before else 0.3), run.energy
        p = np.where(run.V, p + step * (1 - p), p * (1 - step))
    np.testing.assert_allclose(learning.probabilities, p, atol=1e-6)
    assert learning.energy == min(run.energy for run in runs)
    assert set(learning.rewards) == {1, 0.3}


def test_starts_are_drawn_from_the_probabilities():
    p = np.broadcast_to(np.array([[0.2], [0], [0.8], [0]], np.float32), (4, 50_000))
    shares = np.bincount(sample(p, np.random.default_rng(0)), minlength=4) / 50_000
    assert shares.tolist() == pytest.approx([0.2, 0, 0.8, 0], rel=0.03)


def test_learning_beats_restarts_and_exploration_keeps_it_moving():
    restarts = simulate(NET, WinnerTakesAll(), replicas=60, seed=0).energy.min()
    greedy, exploring = (Automata(60, 1, 1, share).run(NET, seed=0) for share in (0, 0.4))
    assert len(set(greedy.energies)) == 1
    assert exploring.energy < restarts
