"""Networks, rules and timings that many tests share, and a slow reference to hold them to."""

import itertools
import os
import signal

import numpy as np

import neuronet as nn


def dyadic(random, shape, scale=64):
    """Small multiples of 1/64, so that every sum is exact and ties are real."""
    return random.integers(-scale, scale + 1, shape) / 64


def dense_network(seed=0, layers=3, columns=4, symmetric=True):
    random = np.random.default_rng(seed)
    T = dyadic(random, (layers * columns,) * 2, 32) * np.kron(np.ones((layers, layers)), 1 - np.eye(columns))
    return nn.Network(T + T.T if symmetric else 2 * T, dyadic(random, (layers, columns)))


def spin_glass(seed=0, size=6, density=1.0):
    random = np.random.default_rng(seed)
    J = np.triu(dyadic(random, (size, size), 32) * (random.random((size, size)) < density), 1)
    return nn.Network.ising(J + J.T, dyadic(random, size, 16))


def lattice(shape=(3, 2, 2), beta=0.625, seed=0, **options):
    return nn.Network.lattice(dyadic(np.random.default_rng(seed), shape), beta, **options)


def clamped():
    I = lattice().I.copy()
    I[0, 0, 0] = I[2, 0, 1] = I[1:, 1, 1] = -np.inf
    return nn.Network.lattice(I, 0.5)


def directed_ring(size):
    copy = np.roll(np.eye(size), -1, axis=1)
    return nn.Network(np.kron(np.eye(2), copy), np.zeros((2, size)))


TINY = {
    "lattice": lattice,
    "periodic": lambda: lattice((2, 3, 3), 0.25, order=1, periodic=True),
    "clamped": clamped,
    "dense": dense_network,
    "ising": spin_glass,
    "penalty": lambda: lattice((2, 1, 3), order=1).with_penalty(1.5),
}
RULES = {
    "wta": nn.WinnerTakesAll(),
    "gibbs": nn.Gibbs(1.25),
    "metropolis": nn.Metropolis(1.25),
    "other": nn.Metropolis(1.25, propose="other"),
    "mostly-other": nn.Metropolis(1.25, propose="mostly-other"),
}
TIMINGS = {
    "synchronous": nn.Synchronous(),
    "fraction": nn.Synchronous(0.5),
    "chromatic": nn.Chromatic(),
    "sequential": nn.Sequential(),
    "poisson": nn.Asynchronous(),
    "delayed": nn.Asynchronous(1.5),
    "jittered": nn.Asynchronous(0.25, "periodic", 0.5),
    "periodic": nn.Asynchronous(2.25, "periodic"),
}


def outputs(net, labels):
    return np.eye(net.K)[np.ravel(labels)].T.ravel()


def formula_energy(net, labels):
    V = outputs(net, labels)
    return -V @ net.T.toarray() @ V / 2 - net.I.ravel()[V > 0].sum()


def all_states(net):
    return np.array(list(itertools.product(range(net.K), repeat=net.columns))).reshape(-1, *net.shape)


def winners(net, labels):
    """Each column's choice under winner-takes-all, from T and I themselves."""
    labels = np.ravel(labels)
    u = (net.T @ outputs(net, labels) + net.I.ravel()).reshape(net.K, -1)
    return np.where(u[labels, np.arange(net.columns)] == u.max(axis=0), labels, u.argmax(axis=0))


def reference_sweep(net, labels, phases):
    for phase in np.unique(phases):
        labels = np.where(phases == phase, winners(net, labels), np.ravel(labels))
    return labels


class Tape:
    """A user's own recorder."""

    def __init__(self, every=1, events=True):
        self.every, self.events, self.batches, self.ended = every, events, [], []

    def start(self, setup):
        pass

    def record(self, batch):
        self.batches.append((batch.time, batch.labels.copy(), batch.events))

    def finish(self, run):
        self.ended.append(run)
        self.time, self.labels, self.log = (np.concatenate(part) for part in zip(*self.batches, strict=True))


class CtrlC:
    every, events = 1, False

    def __init__(self, when):
        self.when = when

    def start(self, setup):
        pass

    def record(self, batch):
        if self.when in batch.time:
            os.kill(os.getpid(), signal.SIGINT)

    def finish(self, run):
        pass


def assert_same_run(a, b):
    for name in ("labels", "energy", "sweeps", "updates", "changes", "stop_reason", "counts", "best_energy"):
        np.testing.assert_array_equal(getattr(a, name), getattr(b, name), name)
    assert a.state.in_flight.tolist() == b.state.in_flight.tolist()
