"""Long-run distributions of Markov chains, given as column-stochastic matrices."""

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components

from qcircsim.support.arguments import Array


def closed_classes(matrix: Array) -> list[Array]:
    """The sets of states that the chain cannot leave, each as sorted indices."""
    graph = scipy.sparse.coo_array(matrix > 0)
    count, component = connected_components(graph, connection="strong")
    leaky = component[graph.col[component[graph.row] != component[graph.col]]]
    classes = [np.flatnonzero(component == each) for each in np.setdiff1d(range(count), leaky)]
    return sorted(classes, key=lambda states: states[0])


def reachable_states(matrix: Array, start: Array) -> Array:
    """The sorted indices of the states that the chain can visit from the distribution ``start``."""
    source = len(matrix)
    graph = np.zeros((source + 1, source + 1), bool)
    graph[:source, :source], graph[source, :source] = matrix.T > 0, start > 0
    order = breadth_first_order(scipy.sparse.csr_array(graph), source, return_predecessors=False)
    return np.sort(order[1:])


def long_run_distribution(matrix: Array, start: Array) -> Array:
    """The time average of the chain's distributions, from ``start``."""
    classes = closed_classes(matrix)
    weights = _absorption(matrix, start, classes) if len(classes) > 1 else [1.0]
    distribution = np.zeros(len(matrix))
    for states, weight in zip(classes, weights, strict=True):
        distribution[states] = weight * _stationary(matrix[np.ix_(states, states)])
    return distribution


def _absorption(matrix: Array, start: Array, classes: list[Array]) -> Array:
    """The probability of ending in each class: its share of a chain that then starts again."""
    restarting = matrix.copy()
    restarting[:, np.concatenate(classes)] = start[:, None]
    (visited,) = closed_classes(restarting)
    visits = np.zeros(len(matrix))
    visits[visited] = _stationary(restarting[np.ix_(visited, visited)])
    weights = np.array([visits[states].sum() for states in classes])
    return weights / weights.sum()


def _stationary(matrix: Array) -> Array:
    """Grassmann-Taksar-Heyman elimination. It never subtracts, so rare transitions stay exact."""
    flow = matrix.T.copy()
    exits = np.ones(len(flow))
    for state in range(len(flow) - 1, 0, -1):
        exits[state] = max(flow[state, :state].sum(), np.finfo(float).tiny)
        sources = np.flatnonzero(flow[:state, state])
        rows = slice(state) if 2 * len(sources) > state else sources
        flow[rows, :state] += np.outer(flow[rows, state], flow[state, :state] / exits[state])
    weights = np.ones(len(flow))
    for state in range(1, len(flow)):
        weights[state] = weights[:state] @ flow[:state, state] / exits[state]
        weights[: state + 1] /= weights[: state + 1].sum()
    return weights
