"""Running a `Network` forwards, and backwards for the gradient by its angles."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from qcircsim.devices.network import Network, Node, Turn
from qcircsim.support import limits
from qcircsim.support.arguments import Array

# The generators of rotations about X, Y and Z, on the Pauli basis.
GENERATORS = np.zeros((3, 4, 4))
GENERATORS[range(3), [3, 1, 2], [2, 3, 1]] = 1
GENERATORS -= GENERATORS.swapaxes(1, 2)
BATCH = 2**62


class Tensor(NamedTuple):
    """An array with a wire for each axis. The wire `BATCH` is for states that run side by side."""

    array: Array
    wires: tuple[int, ...]

    def arranged(self, wires: Sequence[int]) -> Array:
        return self.array.transpose([self.wires.index(wire) for wire in wires])


class Contraction:
    """A network, laid out so that all of its one-qubit chains are multiplied out at once."""

    def __init__(self, network: Network) -> None:
        self._nodes = network.nodes
        # Each chain becomes F_0, then (turn, F_i) pairs. Spare turns have the index -1 and angle 0.
        depth = max((sum(isinstance(m, Turn) for m in each) for each in network.chains), default=0)
        self._fixed = np.tile(np.eye(4), (depth + 1, len(network.chains), 1, 1))
        self._turns = np.full((depth, len(network.chains), 2), -1)
        for column, chain in enumerate(network.chains):
            level = 0
            for factor in chain:
                if isinstance(factor, Turn):
                    self._turns[level, column] = factor
                    level += 1
                else:
                    self._fixed[level, column] = factor @ self._fixed[level, column]
        self._generators = GENERATORS[self._turns[..., 0]]

    def __call__(self, angles: Array, state: Tensor) -> Tensor:
        chains = self._products(angles)[1][-1]
        for node in self._nodes:
            state, _ = _applied(node, node.matrix @ _kronecker(node, chains), state)
        return state

    def with_pullback(
        self, angles: Array, state: Tensor
    ) -> tuple[Tensor, Callable[[Tensor], Array]]:
        """The result, and the map from a gradient by it to the gradient by the angles."""
        rotations, products = self._products(angles)
        chains, tape = products[-1], []
        for node in self._nodes:
            matrix = node.matrix @ _kronecker(node, chains)
            state, before = _applied(node, matrix, state)
            tape.append((node, matrix, before, state.wires))

        def pullback(slope: Tensor) -> Array:
            by_chain = np.zeros_like(chains)
            for node, matrix, before, wires in reversed(tape):
                after = _cases(node, slope.arranged(wires), len(matrix))
                taken = _case_index(node)
                if node.chains:
                    inputs = _cases(node, before.array, matrix.shape[1])[taken]
                    _split(node, node.matrix.T @ (after[taken] @ inputs.T), chains, by_chain)
                earlier = _multiplied(matrix.T, after, taken)
                slope = Tensor(earlier.reshape(before.array.shape), before.wires)
            gradient = np.zeros(len(angles) + 1)
            for level in reversed(range(len(rotations))):
                by_chain = self._fixed[level + 1].swapaxes(1, 2) @ by_chain
                moved = self._generators[level] @ rotations[level] @ products[level]
                gradient[self._turns[level, :, 1]] = np.sum(by_chain * moved, axis=(1, 2))
                by_chain = rotations[level].swapaxes(1, 2) @ by_chain
            return gradient[:-1]

        return state, pullback

    def _products(self, angles: Array) -> tuple[Array, list[Array]]:
        """The turns' matrices, and each chain's product up to every level."""
        turn = np.append(angles, 0)[self._turns[..., 1], None, None]
        squares = self._generators @ self._generators
        rotations = np.eye(4) + np.sin(turn) * self._generators + (1 - np.cos(turn)) * squares
        products = [self._fixed[0]]
        for fixed, rotation in zip(self._fixed[1:], rotations, strict=True):
            products.append(fixed @ rotation @ products[-1])
        return rotations, products


def _applied(node: Node, matrix: Array, state: Tensor) -> tuple[Tensor, Tensor]:
    """The state after the node, and before it with its axes in the order that was used."""
    front = (*node.condition, *node.reads)
    rest = tuple(wire for wire in state.wires if wire not in front)
    before = np.ascontiguousarray(state.arranged(front + rest))
    limits.TENSOR.check("The noisy simulation", before.size * len(matrix) / matrix.shape[1])
    after = _multiplied(matrix, _cases(node, before, matrix.shape[1]), _case_index(node))
    wires = (*node.condition, *node.writes)
    shape = (*(4 if wire >= 0 else 2 for wire in wires), *before.shape[len(front) :])
    return Tensor(after.reshape(shape), wires + rest), Tensor(before, front + rest)


def _cases(node: Node, array: Array, rows: int) -> Array:
    return array.reshape(2 ** len(node.condition), rows, -1)


def _case_index(node: Node) -> int:
    return sum(value << place for place, value in enumerate(reversed([*node.condition.values()])))


def _multiplied(matrix: Array, cases: Array, taken: int) -> Array:
    if len(cases) == 1:
        return matrix @ cases[0]
    result = cases.copy()
    result[taken] = matrix @ cases[taken]
    return result


def _kronecker(node: Node, chains: Array) -> Array:
    if len(node.chains) < 2:
        return chains[node.chains[0]] if node.chains else np.eye(node.matrix.shape[1])
    first, second = node.chains
    return (chains[first][:, None, :, None] * chains[second][:, None]).reshape(16, 16)


def _split(node: Node, slope: Array, chains: Array, by_chain: Array) -> None:
    """From the gradient by the node's Kronecker product to those by its factors."""
    if len(node.chains) == 1:
        by_chain[node.chains[0]] = slope
        return
    first, second = node.chains
    pairs = slope.reshape(4, 4, 4, 4).swapaxes(1, 2).reshape(16, 16)
    by_chain[first].flat = pairs @ chains[second].ravel()
    by_chain[second].flat = chains[first].ravel() @ pairs
