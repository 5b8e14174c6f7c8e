"""Firing counters: at the end of each sweep after the burn-in, every neuron that is on counts one."""

import numpy as np

from neuronet.checks import Array
from neuronet.dynamics.cycles import Replay
from neuronet.dynamics.setup import Setup
from neuronet.dynamics.state import State
from neuronet.kernels.frames import count_firings
from neuronet.kernels.threads import in_parallel, shares
from neuronet.network.biases import one_hot


def counter_type(setup: Setup) -> np.dtype[np.unsignedinteger]:
    """The narrowest that holds a whole run's count. Bytes would save little, and cost a compilation."""
    return np.min_scalar_type(max(256, setup.end - (setup.burn_in or 0)))


def prepare_counters(setup: Setup, state: State) -> None:
    if setup.burn_in is None:
        return
    if not state.counters.size:
        state.counters = np.zeros(
            (len(state.labels), setup.network.K, setup.network.columns), counter_type(setup)
        )
        state.counted_until = np.full(len(state.labels), setup.burn_in)
    state.counters = state.counters.astype(counter_type(setup), copy=False)


def add_frames(frames: Array, first: int, stops: Array, counters: Array) -> None:
    work = (len(frames) - first + 8) * counters.size / 40
    in_parallel(
        lambda columns: count_firings(frames, first, stops, columns.start, columns.stop, counters),
        shares(frames.shape[2], work),
    )


def credit_stopped(setup: Setup, state: State) -> None:
    """Count, for the replicas that have stopped, the sweeps that they would have run by now."""
    if not state.counters.size:
        return
    for replica in np.flatnonzero((state.period > 0) & (state.counted_until < state.time)).tolist():
        counters, period = state.counters[replica], int(state.period[replica])
        since = int(state.counted_until[replica])
        laps, rest = divmod(state.time - since, period)
        if period == 1:
            counters += one_hot(state.labels[replica], len(counters)) * counters.dtype.type(laps)
            continue
        replay = Replay.from_stop(setup, state, replica)
        replay.skip((since - replay.time) % period)
        for length, weight in ((rest, laps + 1), ((period - rest) * (laps > 0), laps)):
            part = np.zeros_like(counters)[None]
            for frames in replay.frames(length):
                add_frames(frames, 0, np.array([len(frames)]), part)
            counters += part[0] * counters.dtype.type(weight * (length > 0))
    state.counted_until[state.period > 0] = np.maximum(state.counted_until[state.period > 0], state.time)
