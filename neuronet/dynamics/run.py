"""The one kind of result."""

from functools import cached_property
from typing import Any

import numpy as np

from neuronet.checks import Array
from neuronet.dynamics import cycles
from neuronet.dynamics.history import History
from neuronet.dynamics.setup import Setup
from neuronet.dynamics.state import State
from neuronet.network.biases import first_largest, one_hot


class Run:
    """What `simulate` returns. With replicas, each result has a leading axis, or is a list."""

    def __init__(
        self, setup: Setup, state: State, interrupted: bool = False, history: History | None = None
    ) -> None:
        self.setup, self.state, self.interrupted, self.history = setup, state, interrupted, history
        self.network, self.seed, self.replicas = setup.network, setup.seed, setup.replicas
        self.labels: Array = setup.shaped(state.labels.copy(), columns=True)
        self.energy: Any = setup.shaped(setup.network.energies(state.labels))

    @property
    def V(self) -> Array:
        return one_hot(self.labels, self.network.K, axis=int(self.replicas is not None))

    @property
    def sweeps(self) -> Any:
        """The time at which the run stopped, counted from the start of the first run that it continues."""
        return self.setup.shaped(self.state.now[:, 0].copy())

    @property
    def updates(self) -> Any:
        return self.setup.shaped(self.state.now[:, 1].copy())

    @property
    def changes(self) -> Any:
        """How many updates gave a column a new winner."""
        return self.setup.shaped(self.state.now[:, 2].copy())

    @property
    def stop_reason(self) -> Any:
        """One of "fixed_point", "limit_cycle", "sweeps" and "interrupted"."""
        reasons = np.array(["interrupted" if self.interrupted else "sweeps", "fixed_point", "limit_cycle"])
        return self.setup.shaped(reasons[np.minimum(self.state.period, 2)])

    @cached_property
    def limit_cycle(self) -> Any:
        found = [
            cycles.limit_cycle(self.setup, self.state, replica) for replica in range(len(self.state.labels))
        ]
        return found[0] if self.replicas is None else found

    @cached_property
    def unsettled(self) -> Array:
        """A mask of the columns that winner-takes-all would change."""
        labels = self.state.labels
        mask: Array = self.setup.shaped(
            self.setup.engine.preferred(self.setup.final_gain, labels) != labels, columns=True
        )
        return mask

    @property
    def counters(self) -> Array:
        """`counts` without the copy: (replica, layer, column), in the narrowest type."""
        limit, counters = self.setup.hardware.counter_limit, self.state.counters
        return counters if limit is None else counters.clip(max=min(limit, np.iinfo(counters.dtype).max))

    @property
    def counts(self) -> Any:
        """The firing counters, in the shape of I; None without `burn_in`."""
        if not self.state.counters.size:
            return None
        counters = self.counters
        return self.setup.shaped(
            counters.astype(np.int32 if counters.itemsize < 4 else np.int64), columns=True
        )

    @cached_property
    def mpm(self) -> Any:
        """Each column's most active label, the lowest in a tie; None without `burn_in`."""
        if not self.state.counters.size:
            return None
        return self.setup.shaped(first_largest(self.counters, axis=1), columns=True)

    @property
    def best_labels(self) -> Any:
        """The lowest state seen at the start or the end of a sweep; None without `target`."""
        return (
            None
            if self.setup.target is None
            else self.setup.shaped(self.state.best_labels.copy(), columns=True)
        )

    @property
    def best_energy(self) -> Any:
        return None if self.setup.target is None else self.setup.shaped(self.state.best_energy.copy())

    @property
    def target_time(self) -> Any:
        """When the energy was first at or below the target, NaN if never; None without `target`."""
        if self.setup.target is None:
            return None
        time = self.state.at_target[:, 0]
        return self.setup.shaped(np.where(time < 0, np.nan, time))

    @cached_property
    def costs(self) -> Any:
        """What the run took on its machine; None without one."""
        price = self.setup.hardware.price
        return price(self) if price else None

    def __repr__(self) -> str:
        if self.replicas is not None:
            return f"<Run: {self.replicas} replicas, lowest energy {self.energy.min():.6g}, seed {self.seed}>"
        return f"<Run: {self.sweeps} sweeps ({self.stop_reason}), energy {self.energy:.6g}, seed {self.seed}>"
