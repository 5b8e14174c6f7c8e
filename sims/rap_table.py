"""What the table sigmoid does to an MLP trained on the ring."""

import numpy as np

from neuronet import MLP, RingMachine

LAYERS, PATTERNS, RATE, SEEDS = (9, 10, 10), 5000, 0.05, 3


def effects(machine: RingMachine, seed: int) -> tuple[float, float, float]:
    """The largest difference from the plain MLP's weights, and the test errors of both."""
    random = np.random.default_rng(seed)
    centres, y = random.normal(size=(LAYERS[-1], LAYERS[0])), random.integers(LAYERS[-1], size=5 * PATTERNS)
    X = random.normal(centres[y])
    plain, ringed = MLP(LAYERS, seed), MLP(LAYERS, seed)
    plain.train(X[:PATTERNS], y[:PATTERNS], rate=RATE, seed=seed)
    machine.train(ringed, X[:PATTERNS], y[:PATTERNS], rate=RATE, seed=seed)
    difference = max(abs(a - b).max() for a, b in zip(plain.weights, ringed.weights, strict=True))
    errors = [(mlp.predict(X[PATTERNS:]).argmax(1) != y[PATTERNS:]).mean() for mlp in (ringed, plain)]
    return difference, *errors


if __name__ == "__main__":
    rap = RingMachine(nodes=2)
    tables = {f"{entries} entries": rap.replace(table_entries=entries) for entries in (4096, 256, 32, 8)}
    for name, machine in ({"exact": rap.replace(sigmoid="exact")} | tables).items():
        difference, ringed, plain = np.mean([effects(machine, seed) for seed in range(SEEDS)], axis=0)
        print(f"{name:12} weights differ by {difference:.1e}; test error {ringed:.2%} (plain {plain:.2%})")
