"""A measurement as a tree of yes-or-no questions, each diagonal in the basis that it is asked in.

A question then costs O(D), and only the chosen answer's matrix is applied. With two operators
that halves the work of a step, and with n it takes log n products in place of n.
"""

import heapq
from typing import Any, NamedTuple

import numpy as np

from qcircsim.linalg.matrices import dagger
from qcircsim.support.arguments import Array

ROUND_OFF = 2e-15


class DecisionTree(NamedTuple):
    """Node n has the edges 2n and 2n + 1. Node 0 is the root, to which each last edge returns.

    Attributes:
        basis: Its columns are the root's basis.
        chances: For each node, the probability of its first edge in each basis state.
        matrices: For each edge, the map to the basis of the next node.
        targets: For each edge, the next node.
        outcomes: For each last edge, the number of the operator that the path has applied.
    """

    basis: Array
    chances: Array
    matrices: Array
    targets: Array
    outcomes: Array


def decision_tree(operators: Array) -> DecisionTree:
    """For two or more Kraus operators. Heavy ones get short paths, as in Huffman's code."""
    count, size, _ = operators.shape
    heap: list[tuple[float, int, int, Any]] = [
        (np.linalg.norm(operator) ** 2, index, 1, index) for index, operator in enumerate(operators)
    ]
    heapq.heapify(heap)
    for serial in range(count, 2 * count - 1):
        light, heavy = heapq.heappop(heap), heapq.heappop(heap)
        heapq.heappush(heap, (light[0] + heavy[0], serial, light[2] + heavy[2], (light, heavy)))

    chances, matrices = (
        np.empty((count - 1, size)),
        np.empty((2 * count - 2, size, size), operators.dtype),
    )
    targets, outcomes = np.zeros((2, 2 * count - 2), np.int64)
    pending = [(heap[0], operators[_leaves(heap[0])].reshape(-1, size), -1)]
    for node, ((*_, children), stack, entry) in enumerate(pending):
        halves = np.split(stack, [children[0][2] * size])
        chances[node], basis = np.linalg.eigh(dagger(halves[0]) @ halves[0])
        if node == 0:
            root = basis
        else:
            matrices[entry], targets[entry] = dagger(basis) @ matrices[entry], node
        for edge, (child, half) in enumerate(zip(children, halves, strict=True), 2 * node):
            if child[2] == 1:
                matrices[edge], outcomes[edge] = dagger(root) @ half @ basis, child[3]
            else:
                rest, matrices[edge] = np.linalg.qr(half @ basis)
                pending.append((child, rest, edge))
    # A forbidden answer must never be given, so round-off is removed at both ends.
    chances = np.where(abs(chances - chances.round()) < ROUND_OFF, chances.round(), chances)
    return DecisionTree(root, chances, matrices, targets, outcomes)


def _leaves(tree: Any) -> list[int]:
    leaves, stack = [], [tree]
    while stack:
        *_, count, content = stack.pop()
        if count == 1:
            leaves.append(content)
        else:
            stack += reversed(content)
    return leaves
