"""On-line training beside JAX, which runs each epoch as one compiled scan; and batched prediction.

Needs the `bench` extra. Both sides start from the same weights and see the same patterns in the same order.
"""

import jax
import numpy as np
from timing import median_seconds

from neuronet import MLP

PATTERNS, EPOCHS, RATE = 100_000, 5, 0.01


def jax_logits(parameters, x):
    hidden_weights, hidden_biases, output_weights, output_biases = parameters
    return jax.nn.sigmoid(x @ hidden_weights + hidden_biases) @ output_weights + output_biases


def jax_loss(parameters, x, label):
    logits = jax_logits(parameters, x)
    return -(jax.nn.log_softmax(logits) * jax.nn.one_hot(label, len(logits))).sum()


@jax.jit
def jax_epoch(parameters, X, y):
    def learn(now, pattern):
        return jax.tree.map(
            lambda value, slope: value - RATE * slope, now, jax.grad(jax_loss)(now, *pattern)
        ), ()

    return jax.lax.scan(learn, parameters, (X, y))[0]


def benchmark(layers: tuple[int, int, int]) -> None:
    random = np.random.default_rng(0)
    X = random.standard_normal((PATTERNS, layers[0]), np.float32)
    y = (X @ random.standard_normal((layers[0], layers[-1]))).argmax(1)
    trained = {}

    def train_here() -> None:
        trained["neuronet"] = MLP(layers, seed=0)
        trained["neuronet"].train(X, y, EPOCHS, RATE, seed=0)

    def train_in_jax() -> None:
        start, shuffler = MLP(layers, seed=0), np.random.default_rng(0)
        parameters = [start.weights[0].T, start.biases[0], start.weights[1].T, start.biases[1]]
        for _ in range(EPOCHS):
            order = shuffler.permutation(PATTERNS)
            parameters = jax_epoch(parameters, X.take(order, axis=0), y.take(order))
        trained["jax"] = jax.block_until_ready(parameters)

    ours, theirs = (PATTERNS * EPOCHS / 1e6 / s for s in median_seconds(train_here, train_in_jax))
    (predicting,) = median_seconds(lambda: trained["neuronet"].predict(X))
    outputs = trained["neuronet"].predict(X), jax_logits(trained["jax"], X)
    accuracy = " and ".join(f"{(scores.argmax(1) == y).mean():.2%}" for scores in outputs)
    print(
        f"{'-'.join(map(str, layers))}: trains {ours:.2f} M patterns/s, JAX {theirs:.2f}: "
        f"{ours / theirs:.1f}x; accuracy {accuracy}; predicts {PATTERNS / 1e6 / predicting:.0f} M patterns/s"
    )


if __name__ == "__main__":
    benchmark((9, 10, 10))
    benchmark((60, 64, 12))
