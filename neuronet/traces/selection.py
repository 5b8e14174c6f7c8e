"""Choosing neurons. A neuron is its site and then its layer: (i, j, l) on a lattice, (i, l) on a graph."""

from typing import Any

import numpy as np

from neuronet import checks
from neuronet.checks import Array
from neuronet.errors import InputError


def choose_neurons(layers: int, shape: tuple[int, ...], neurons: Any = None, region: Any = None) -> Array:
    """One row of coordinates for each of `neurons`, then for every layer of the sites in `region`."""
    limits = (*shape, layers)
    chosen = [np.empty((0, len(limits)), np.int64)]
    if neurons is not None:
        listed = np.atleast_2d(checks.real_array("neurons", neurons))
        if listed.ndim != 2 or listed.shape[1] != len(limits) or listed.dtype.kind not in "iu":
            raise InputError(
                f"a neuron of this network is {len(limits)} whole numbers, its site and then its layer, "
                f"not {listed[:3].tolist()}"
            )
        if (outside := ((listed < 0) | (listed >= limits)).any(axis=1)).any():
            raise InputError(
                f"there is no neuron {tuple(listed[outside][0].tolist())}: "
                f"the sites have shape {shape}, and there are {layers} layers"
            )
        chosen.append(listed.astype(np.int64))
    if region is not None:
        slices = region if isinstance(region, tuple) else (region,)
        if len(slices) != len(shape) or not all(isinstance(part, slice) for part in slices):
            raise InputError(
                f"region must be {len(shape)} slices, such as numpy.s_[0:8, 0:8], not {region!r}"
            )
        ranges = [
            np.arange(length)[part] for length, part in zip(limits, (*slices, slice(None)), strict=True)
        ]
        if not all(map(len, ranges)):
            raise InputError(f"the region {region} holds no site of a network of shape {shape}")
        chosen.append(np.stack(np.meshgrid(*ranges, indexing="ij"), axis=-1).reshape(-1, len(limits)))
    return np.concatenate(chosen)


def columns_of(neurons: Array, shape: tuple[int, ...]) -> Array:
    return np.asarray(np.ravel_multi_index(tuple(neurons[:, :-1].T), shape))
