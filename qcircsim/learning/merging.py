"""Merging and splitting the states of an HMM, which takes EM out of its local optima."""

import numpy as np

from qcircsim.learning.learner import Parameters
from qcircsim.support.arguments import Array

# States are compared by their words of two symbols. The farther one is put in this many groups.
SYMBOL_GROUPS = 16


def alike_pairs(edges: Array) -> Array:
    """Pairs of states, by how little a merge should lose, given the expected uses of each edge.

    Nothing is lost if the two have the same future, or the same past.
    """
    first, second = np.triu_indices(edges.shape[1], 1)
    losses = np.minimum(_future_gaps(edges), _future_gaps(edges.swapaxes(1, 2)))
    return np.column_stack([first, second])[np.argsort(losses[first, second], kind="stable")]


def merged(counts: Parameters, kept: int, dropped: int) -> Parameters:
    """The uses of edges and starts, with one state taken into another."""
    edges, starts = (array.copy() for array in counts)
    edges[:, kept] += edges[:, dropped]
    edges[:, :, kept] += edges[:, :, dropped]
    starts[kept] += starts[dropped]
    return np.delete(np.delete(edges, dropped, 1), dropped, 2), np.delete(starts, dropped)


def split(counts: Parameters, rng: np.random.Generator) -> Parameters:
    """The uses of edges and starts, with those of a busy state shared with a new one."""
    edges, starts = counts
    visits = np.sqrt(edges.sum(axis=(0, 1)))
    busy = rng.choice(len(visits), p=visits / visits.sum())

    def shared(array: Array, axis: int) -> Array:
        rows = np.moveaxis(array, axis, 0).copy()
        new = rows[busy] * rng.uniform(0.05, 0.95, rows[busy].shape)
        rows[busy] -= new
        return np.moveaxis(np.concatenate([rows, new[None]]), 0, axis)

    return shared(shared(edges, 1), 2), shared(starts, 0)


def _future_gaps(edges: Array) -> Array:
    """The squared Hellinger distances of the states' next two symbols, weighted by their visits."""
    visits = edges.sum(axis=(0, 1)) + 1e-12
    tensor = edges / visits
    groups = np.zeros((SYMBOL_GROUPS, len(visits)))
    np.add.at(groups, np.arange(len(edges)) % SYMBOL_GROUPS, tensor.sum(axis=1))
    roots = np.sqrt(groups @ tensor).reshape(-1, len(visits))
    return (1 - roots.T @ roots) / np.add.outer(1 / visits, 1 / visits)
