"""A first segmentation with no training data, on a coarse grid.

What tells textures apart varies across the image but little between nearby windows, so the window statistics
are projected on their slowest directions. Those are cut into too many clusters, which are merged in pairs.
"""

import numpy as np
from scipy import linalg, ndimage

from neuronet.checks import Array
from neuronet.kernels.texture import halve
from neuronet.texture.features import Statistics
from neuronet.texture.multigrid import enlarged

_MOST_TRIES = 12
_MOST_POINTS = 128 * 128
# Windows this many grid points apart hardly overlap.
_LAG = 3
# What a link between two clusters costs, in nats for each point of a class's side. Evidence grows as a
# region's area and its boundary as its side, so this keeps the two in proportion. Stripes need a low cost
# and islands a high one, so the tries take these in turn.
_BOUNDARY_COSTS = (0.4, 1.0, 0.07, 0.2)
# The tries are judged alike at every scale of region: in nats a point, for each factor e of boundary.
_LENGTH_COST = 1.4
# A cluster's covariance leans on the pooled one by this many points, and this share of its own.
_PRIOR_POINTS, _PRIOR_SHARE = 30, 0.2
# Of the Student's t that models a cluster: heavy tails forgive windows that straddle a boundary.
_DEGREES_OF_FREEDOM = 30


def clustered_labels(levels: Array, classes: int, random: np.random.Generator) -> Array:
    """Labels for every pixel, with each of the classes in use."""
    depth = 3 if levels.size >= 32 * 32 * classes else 2
    maps = Statistics(levels, depth).maps[-1]
    while maps[..., 0].size > max(_MOST_POINTS, 256 * classes):
        maps = np.dstack([halve(plane.copy()) for plane in np.moveaxis(maps, 2, 0)])
    points = _slow_directions(maps.astype(np.float64), min(max(6, classes + 2), 32))
    costs = np.resize(_BOUNDARY_COSTS, min(_MOST_TRIES, 1 + 96 // classes))
    tries = [_cluster(points, classes, cost, random) for cost in costs]
    best = min(tries, key=lambda labels: _cost(points, labels))
    return enlarged(best.astype(np.uint8), levels.shape)


def _slow_directions(maps: Array, count: int) -> Array:
    """(rows, cols, count), scaled so that a texture varies by about 1 within itself."""
    maps = maps - maps.mean((0, 1))
    lagged = (maps[_LAG:] - maps[:-_LAG], maps[:, _LAG:] - maps[:, :-_LAG])
    steps, flat = np.concatenate([_rows(part) for part in lagged]), _rows(maps)
    within = steps.T @ steps / (2 * len(steps))
    within += np.diag(0.02 * within.diagonal() + 1e-8)
    directions = linalg.eigh(flat.T @ flat / len(flat), within)[1]
    return np.asarray(maps @ directions[:, : -count - 1 : -1])


def _rows(points: Array) -> Array:
    return points.reshape(-1, points.shape[2])


def _cluster(points: Array, classes: int, boundary_cost: float, random: np.random.Generator) -> Array:
    smooth = ndimage.gaussian_filter(points[..., : classes + 1], 1, axes=(0, 1))
    labels = _k_means(_rows(smooth), classes + min(2 * classes, 20), random).reshape(points.shape[:2])
    while (count := labels.max() + 1) < classes:
        # Too few distinct points: halve the largest cluster.
        members = np.flatnonzero(labels == np.bincount(labels.ravel()).argmax())
        labels.flat[members[: len(members) // 2]] = count
    labels = _refined(points, labels, classes, 2)
    while labels.max() >= classes:
        merged = _merged(points, labels, boundary_cost * np.sqrt(labels.size / classes))
        labels = _refined(points, merged, classes, 1)
    return _refined(points, labels, classes, 3)


def _k_means(X: Array, count: int, random: np.random.Generator) -> Array:
    """Lloyd's algorithm from a k-means++ start; scikit-learn's takes longer to import than this to run."""
    centres = X[[random.integers(len(X))]]
    nearest = np.full(len(X), np.inf)
    for _ in range(count - 1):
        nearest = np.minimum(nearest, ((X - centres[-1]) ** 2).sum(1) + 1e-12)
        centres = np.vstack([centres, X[random.choice(len(X), p=nearest / nearest.sum())]])
    for _ in range(12):
        labels = _renumbered((X @ centres.T - (centres**2).sum(1) / 2).argmax(1))
        centres = np.array([X[labels == k].mean(0) for k in range(labels.max() + 1)])
    return labels


def _renumbered(labels: Array) -> Array:
    return np.asarray((np.cumsum(np.bincount(labels.ravel()) > 0) - 1)[labels])


def _moments(points: Array, labels: Array) -> tuple[Array, Array, Array, Array]:
    """Each cluster's size, mean and scatter matrix, and the pooled covariance."""
    members = [points[labels == k] for k in range(labels.max() + 1)]
    means = np.array([X.mean(0) for X in members])
    scatters = np.array([(X - mean).T @ (X - mean) for X, mean in zip(members, means, strict=True)])
    pooled = scatters.sum(0) / labels.size + 0.01 * np.eye(points.shape[2])
    return np.array([len(X) for X in members]), means, scatters, pooled


def _covariances(sizes: Array, scatters: Array, pooled: Array) -> Array:
    sizes = sizes[:, None, None]
    prior = _PRIOR_POINTS + _PRIOR_SHARE * sizes
    return np.asarray((scatters + prior * pooled) / (sizes + prior))


def _log_likelihoods(points: Array, labels: Array) -> Array:
    sizes, means, scatters, pooled = _moments(points, labels)
    found = np.empty((len(sizes), labels.size))
    for k, root in enumerate(np.linalg.inv(np.linalg.cholesky(_covariances(sizes, scatters, pooled)))):
        white = (_rows(points) - means[k]) @ root.T
        tails = np.log1p(np.einsum("ij,ij->i", white, white) / _DEGREES_OF_FREEDOM)
        found[k] = np.log(root.diagonal()).sum() - (_DEGREES_OF_FREEDOM + len(root)) / 2 * tails
    return found.reshape(-1, *labels.shape)


def _refined(points: Array, labels: Array, fewest: int, rounds: int) -> Array:
    """Move each point to the cluster that suits its surroundings, as long as `fewest` clusters remain."""
    for _ in range(rounds):
        fit = _log_likelihoods(points, labels)
        votes = ndimage.gaussian_filter(np.maximum(fit - fit.max(0), -8), 1.2, axes=(1, 2))
        if (moved := _renumbered(votes.argmax(0))).max() + 1 >= fewest:
            labels = moved
    return labels


def _links(labels: Array) -> Array:
    """For each pair of clusters, how many links join them."""
    count = labels.max() + 1
    pairs = [(labels[1:] * count + labels[:-1]).ravel(), (labels[:, 1:] * count + labels[:, :-1]).ravel()]
    links = np.bincount(np.concatenate(pairs), minlength=count**2).reshape(count, count)
    return np.triu(links + links.T, 1)


def _merged(points: Array, labels: Array, link_cost: float) -> Array:
    """Join the two clusters whose union raises the cost least."""
    sizes, means, scatters, pooled = _moments(points, labels)

    def spread(sizes: Array, scatters: Array) -> Array:
        return np.asarray(sizes / 2 * np.linalg.slogdet(_covariances(sizes, scatters, pooled))[1])

    a, b = np.triu_indices(len(sizes), 1)
    gaps, both, alone = means[a] - means[b], sizes[a] + sizes[b], spread(sizes, scatters)
    between = np.einsum("p,pi,pj->pij", sizes[a] * sizes[b] / both, gaps, gaps)
    rise = spread(both, scatters[a] + scatters[b] + between) - alone[a] - alone[b]
    best = np.argmin(rise - link_cost * _links(labels)[a, b])
    return _renumbered(np.where(labels == b[best], a[best], labels))


def _cost(points: Array, labels: Array) -> float:
    fit = np.take_along_axis(_log_likelihoods(points, labels), labels[None], 0).mean()
    return float(_LENGTH_COST * np.log(_links(labels).sum()) - fit)
