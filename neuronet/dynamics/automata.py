"""Learning automata: one a column, which learn where the relaxation network should start."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.dynamics.recording import RowRecorder
from neuronet.dynamics.rows import row_writer
from neuronet.dynamics.rules import WinnerTakesAll
from neuronet.dynamics.run import Run
from neuronet.dynamics.simulate import simulate
from neuronet.dynamics.terminal import progress_bar
from neuronet.errors import Interrupted
from neuronet.network.network import Network


@dataclass(frozen=True, eq=False)
class Learning:
    """`run` is the relaxation that ended lowest. `energies` and `rewards` go by round; `sweeps` is in all."""

    run: Run
    probabilities: Array
    energies: Array
    rewards: Array
    sweeps: int
    seed: int

    @property
    def labels(self) -> Array:
        return self.run.labels

    @property
    def energy(self) -> float:
        return float(self.run.energy)


def sample(probabilities: Array, random: np.random.Generator) -> Array:
    """One label a column; never one of probability 0."""
    threshold = random.random(probabilities.shape[1:], np.float32) * probabilities.sum(axis=0)
    labels, total = np.zeros(threshold.shape, np.uint8), np.zeros_like(threshold)
    for layer in probabilities[:-1]:
        total += layer
        labels += total <= threshold
    return labels


@dataclass(frozen=True)
class Automata:
    """Each round draws a start from p, relaxes it to V, and moves p by `rate * reward * (V - p)`.

    The reward is 1 if the energy fell against the round before, and `setback` if not. `exploration`, which
    the paper does not have, is the share of each start that is drawn uniformly, whatever p says. It fades
    over the last third of the rounds.
    """

    rounds: int = 50
    rate: float = 0.05
    setback: float = 0.25
    exploration: float = 0.0

    def __post_init__(self) -> None:
        checks.whole("rounds", self.rounds, 1)
        checks.number("rate", self.rate, 0, 1)
        checks.number("setback", self.setback, 0, 1)
        checks.number("exploration", self.exploration, 0, 1)

    def run(
        self,
        network: Network,
        *,
        seed: int | None = None,
        record: RowRecorder | None = None,
        progress: bool = True,
        relax: Callable[..., Run] = simulate,
        **options: Any,
    ) -> Learning:
        """`relax` is `simulate` or a machine's `run`, and gets the `options`, such as `timing`."""
        seed = checks.seed_or_new(seed)
        random = np.random.default_rng(seed)
        allowed = -np.inf < network.I
        uniform = allowed / allowed.sum(axis=0, dtype=np.float32)
        probabilities = uniform.copy()
        options = {"rule": WinnerTakesAll(), "progress": False} | options
        energies, rewards, sweeps, best = list[float](), list[float](), 0, None
        interrupted = False
        rows = row_writer(record, network, {"method": "automata", **asdict(self)}, seed)
        with rows as write, progress_bar("rounds", self.rounds, progress) as show:
            try:
                for done in range(1, self.rounds + 1):
                    blind = self.exploration * min(1, 3 * (1 - done / self.rounds))
                    start = sample(probabilities + blind * (uniform - probabilities), random)
                    run = relax(network, initial=start, seed=int(random.integers(2**53)), **options)
                    rewards.append(1.0 if not energies or run.energy < energies[-1] else self.setback)
                    energies.append(run.energy)
                    sweeps += run.sweeps
                    probabilities += np.float32(self.rate * rewards[-1]) * (run.V - probabilities)
                    best = run if best is None or run.energy < best.energy else best
                    if record and write and (done % record.every == 0 or done in (1, self.rounds)):
                        write(
                            {"states/time": sweeps, "states/labels": run.labels, "states/energy": run.energy}
                            | {"automata/round": done, "automata/probabilities": probabilities}
                            | {"automata/reward": rewards[-1], "automata/energy": run.energy}
                        )
                    show(done)
            except KeyboardInterrupt:
                if best is None:
                    raise
                interrupted = True
            assert best is not None
            if write:
                reason = "interrupted" if interrupted else "sweeps"
                write(
                    {"result/labels": best.labels, "result/energy": best.energy, "result/stop_reason": reason}
                )
        learning = Learning(best, probabilities, np.array(energies), np.array(rewards), sweeps, seed)
        if interrupted:
            raise Interrupted(learning, f"interrupted after {len(energies)} rounds")
        return learning
