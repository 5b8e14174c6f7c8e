"""The state in which a run begins."""

from typing import Any

import numpy as np

from neuronet.checks import Array
from neuronet.dynamics import cycles
from neuronet.dynamics.run import Run
from neuronet.dynamics.setup import Setup
from neuronet.dynamics.state import State
from neuronet.errors import InputError
from neuronet.kernels.random import draw_labels
from neuronet.network.biases import first_largest
from neuronet.network.network import Network


def starting_state(setup: Setup, initial: Any) -> State:
    chip = setup.hardware.chip
    if isinstance(initial, Run):
        return _continued(setup, initial)
    labels = starting_labels(chip, initial, setup.keys, setup.replicas)
    refuse_forbidden(chip, labels)
    return State.starting(labels)


def starting_labels(network: Network, initial: Any, keys: Array, replicas: int | None) -> Array:
    """(replica, column), from "random", "ml" or an array."""
    labels = np.empty((len(keys), network.columns), np.uint8)
    biases = network.biases.unchecked
    if not isinstance(initial, str | None):
        given = network.check_labels("initial", getattr(initial, "labels", initial))
        if given.shape not in (network.shape, (replicas, *network.shape)):
            raise InputError(
                f"initial must have shape {network.shape}, or one such start for each replica; "
                f"it has shape {given.shape}, and replicas is {replicas}"
            )
        labels[:] = given.reshape(-1, network.columns)
    elif initial == "ml":
        labels[:] = first_largest(biases).ravel()
    elif initial == "random":
        allowed = (biases if network.biases.forbids else biases[:, :0]) > -np.inf
        draw_labels(keys, network.K, np.ascontiguousarray(allowed).reshape(network.K, -1), labels)
    else:
        raise InputError(
            f"initial must be 'random', 'ml', an array of labels or an earlier run, not {initial!r}"
        )
    return labels


def refuse_forbidden(network: Network, labels: Array) -> None:
    if not network.biases.forbids:
        return
    states = labels.reshape(-1, *network.shape)
    for layer, biases in enumerate(network.biases.unchecked):
        if (used := (states == layer) & (biases == -np.inf)).any():
            column = np.argwhere(used)[0, 1:].tolist()
            raise InputError(f"initial gives column {column} label {layer}, which I = -inf forbids")


def _continued(setup: Setup, earlier: Run) -> State:
    before = earlier.setup
    if before.network.biases.shape != setup.network.biases.shape:
        raise InputError(
            f"the initial run's I has shape {before.network.biases.shape}, "
            f"and this network's {setup.network.biases.shape}"
        )
    state = earlier.state.copy()
    if state.calm_since >= 0 and not setup.carries_on(before):
        cycles.wake(before, state)
    if setup.burn_in != before.burn_in:
        state.counters = np.empty(0)
    elif state.counters.size and before.hardware.counter_limit is not None:
        state.counters = earlier.counters
    if not setup.timing.longest_delay:
        state.in_flight = state.in_flight[:0]
    chip = setup.hardware.chip
    if chip.biases.forbids:
        # A new clamp acts at once.
        biases = chip.biases.unchecked.reshape(chip.K, -1)
        clamped = np.take_along_axis(biases, state.labels, axis=0) == -np.inf
        state.labels = np.where(clamped, first_largest(biases), state.labels)
        state.in_flight = state.in_flight.compress(
            ~clamped[state.in_flight["replica"], state.in_flight["column"]]
        )
    if setup.target is None or setup.target != before.target or not setup.network.same_as(before.network):
        state.best_energy = np.empty(0)
    return state
