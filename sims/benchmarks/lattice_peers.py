"""Chromatic Gibbs on an eight-neighbour lattice, in tuned JAX and in THRML."""

import equinox
import jax
import jax.numpy as jnp
import numpy as np
import thrml
from thrml import models

QUARTERS = ((0, 0), (1, 1), (0, 1), (1, 0))
AROUND = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]


class Chain:
    """Holds the labels as four quarter lattices, and advances them a compiled block of sweeps at a time."""

    block: int

    def __init__(self, net):
        self.net, self.key = net, jax.random.key(0)
        start = net.I.argmax(axis=0).astype(np.uint8)
        self.quarters = [jnp.asarray(start[y::2, x::2]) for y, x in QUARTERS]

    def run(self, blocks):
        for _ in range(blocks):
            self.key, key = jax.random.split(self.key)
            self.quarters = jax.block_until_ready(self.advance(self.arrays, self.quarters, key))

    def labels(self):
        labels = np.empty(self.net.shape, np.uint8)
        for (y, x), quarter in zip(QUARTERS, self.quarters, strict=True):
            labels[y::2, x::2] = quarter
        return labels


class TunedJax(Chain):
    """One uniform number a column, layers unrolled, and every block of sweeps a single scan."""

    def __init__(self, net):
        super().__init__(net)
        self.block = 12 * 2**20 // net.columns
        self.arrays = [jnp.asarray(net.I[:, y::2, x::2]) for y, x in QUARTERS]
        side = net.shape[0] // 2

        def neighbours(quarters, y, x):
            quarter = quarters[QUARTERS.index((y % 2, x % 2))]
            top, left = 1 + y // 2, 1 + x // 2
            return jnp.pad(quarter, 1, constant_values=net.K)[top : top + side, left : left + side]

        def sweep(biases, quarters, key):
            quarters, chances = list(quarters), jax.random.uniform(key, (4, side, side))
            for index, (y, x) in enumerate(QUARTERS):
                seen = [neighbours(quarters, y + down, x + right) for down, right in AROUND]
                total, totals = 0.0, []
                for layer in range(net.K):
                    agreeing = sum((labels == layer).astype(jnp.float32) for labels in seen)
                    total = total + jnp.exp(biases[index][layer] + net.beta * agreeing)
                    totals.append(total)
                quarters[index] = sum(
                    (part < chances[index] * total).astype(jnp.uint8) for part in totals[:-1]
                )
            return quarters, None

        self.advance = jax.jit(
            lambda biases, quarters, key: jax.lax.scan(
                lambda state, key: sweep(biases, state, key), quarters, jax.random.split(key, self.block)
            )[0]
        )


class Thrml(Chain):
    """With its factor for square tables, and the program's arrays passed as arguments."""

    def __init__(self, net):
        super().__init__(net)
        self.block = 3 * 2**20 // net.columns
        nodes = np.array([thrml.CategoricalNode() for _ in range(net.columns)], object)
        blocks = [thrml.Block(list(nodes.reshape(net.shape)[y::2, x::2].ravel())) for y, x in QUARTERS]
        first, second = net.sources.nonzero()
        ends = [thrml.Block(list(nodes[end[first < second]])) for end in (first, second)]
        tables = jnp.broadcast_to(net.beta * jnp.eye(net.K), (len(ends[0]), net.K, net.K))
        factors = [
            models.CategoricalEBMFactor([thrml.Block(list(nodes))], jnp.asarray(net.I.reshape(net.K, -1).T)),
            models.SquareCategoricalEBMFactor(ends, tables),
        ]
        samplers = [models.CategoricalGibbsConditional(net.K)] * 4
        program = thrml.FactorSamplingProgram(thrml.BlockGibbsSpec(blocks, []), samplers, factors, [])
        arrays, rest = equinox.partition(program, equinox.is_array)
        self.arrays, structure = jax.tree.flatten(arrays)

        def advance(leaves, quarters, key):
            whole = equinox.combine(jax.tree.unflatten(structure, leaves), rest)
            flat, schedule = (
                [quarter.ravel() for quarter in quarters],
                thrml.SamplingSchedule(self.block, 1, 1),
            )
            samples = thrml.sample_states(key, whole, schedule, flat, [], blocks)
            return [sample[0].reshape(quarters[0].shape) for sample in samples]

        self.advance = jax.jit(advance)
