"""What a step must do, and what a route offers for it."""

from dataclasses import dataclass

import numpy as np

from qcircsim.linalg.matrices import bit_count, padded
from qcircsim.models.alphabet import symbol_bits
from qcircsim.support.arguments import Array
from qcircsim.synthesis.gates import Gate, measurements, resets


@dataclass(frozen=True)
class Instrument:
    """Kraus operators, laid out by the bits that a step measures.

    Operator j of symbol x has the index ``x + j * 2**symbol_bits``. The higher bits are hidden:
    nobody records them. Indices that no operator has hold zeros.
    """

    operators: Array
    symbol_bits: int

    @classmethod
    def from_kraus(cls, kraus: Array) -> "Instrument":
        """Lay out a tensor ``[x, j, new, old]``, with as few hidden bits as it needs."""
        size = kraus.shape[-1]
        stacks = [stack[stack.any(axis=(1, 2))] for stack in kraus]
        hidden_bits = bit_count(max(map(len, stacks)))
        if hidden_bits:
            independent = [_independent(stack) for stack in stacks]
            if (fewer := bit_count(max(map(len, independent)))) < hidden_bits:
                stacks, hidden_bits = independent, fewer
        bits = symbol_bits(len(kraus))
        operators = np.zeros((2**hidden_bits, 2**bits, size, size), kraus.dtype)
        for symbol, stack in enumerate(stacks):
            operators[: len(stack), symbol] = stack
        return cls(operators.reshape(-1, size, size), bits)

    @property
    def memory_dim(self) -> int:
        return self.operators.shape[-1]

    @property
    def memory(self) -> range:
        """The memory's qubits."""
        return range(bit_count(self.memory_dim))

    @property
    def bits(self) -> int:
        """The number of symbol bits and hidden bits."""
        return bit_count(len(self.operators))

    @property
    def outcome(self) -> range:
        """The qubits that hold those bits in a static step."""
        return range(len(self.memory), len(self.memory) + self.bits)

    @property
    def used(self) -> Array:
        """The indices that can occur."""
        return np.flatnonzero(self.operators.any(axis=(1, 2)))

    def on_all_levels(self) -> Array:
        """The operators on 2^m levels. The first acts as the identity on the unused ones."""
        levels = 2 ** len(self.memory)
        operators = padded(self.operators, (len(self.operators), levels, levels))
        unused = np.arange(self.memory_dim, levels)
        operators[self.used[0], unused, unused] = 1
        return operators

    def readout(self) -> list[Gate]:
        """The end of a static step: measure the symbol, and reset all outcome qubits."""
        return measurements(self.outcome[: self.symbol_bits]) + resets(self.outcome)


@dataclass(frozen=True)
class Construction:
    """Gates that act as W K W^dagger for each operator K, up to a phase.

    Attributes:
        route: The name of the method.
        gates: With the memory on the lowest qubits, and bits numbered as in the `Instrument`.
        gauge: The isometry W from the model's memory into the memory qubits.
        work: Qubits that the gates borrow in the zero state and give back so.
    """

    route: str
    gates: list[Gate]
    gauge: Array
    work: range = range(0)


def _independent(stack: Array) -> Array:
    """As few operators as give the same map."""
    if len(stack) < 2:
        return stack
    _, weights, rows = np.linalg.svd(stack.reshape(len(stack), -1), full_matrices=False)
    return (weights[:, None] * rows)[weights > 1e-13 * weights[0]].reshape(-1, *stack.shape[1:])
