"""A light list of gates, in which circuits are assembled before Qiskit sees them.

Qubit 0 is the least significant bit of a matrix index. Global phases are not tracked.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from qcircsim.support.arguments import Array

X = np.array([[0, 1], [1, 0]], complex)
Y = np.array([[0, -1j], [1j, 0]])
Z = np.diag([1.0 + 0j, -1])
H = (X + Z) / np.sqrt(2)
S = np.diag([1, 1j])
PAULIS = {"x": X, "y": Y, "z": Z}


class Gate(NamedTuple):
    """An instruction.

    ``data`` is the matrix of a "unitary", the bit of a "measure", or the `Branch` of an "if".
    "cx", "cz" and "reset" have none.
    """

    name: str
    qubits: tuple[int, ...]
    data: Any = None


class Branch(NamedTuple):
    """Gates that run only if each bit in ``condition`` has its value."""

    condition: Mapping[int, int]
    gates: list[Gate]


@cache
def kind_of(name: str) -> str:
    """A device's variants, such as ``measure_2``, are of the kind "measure" or "reset"."""
    return re.sub(r"^(measure|reset)_\d+$", r"\1", name)


def single(matrix: Array, qubit: int) -> Gate:
    return Gate("unitary", (qubit,), matrix)


def layer(matrix: Array, qubits: Iterable[int]) -> list[Gate]:
    return [single(matrix, qubit) for qubit in qubits]


def rotation(axis: str, angle: float, qubit: int) -> Gate:
    """exp(-i angle P / 2) for the Pauli matrix P of ``axis``."""
    return single(np.cos(angle / 2) * np.eye(2) - 1j * np.sin(angle / 2) * PAULIS[axis], qubit)


def cx(control: int, target: int) -> Gate:
    return Gate("cx", (control, target))


def cz(first: int, second: int) -> Gate:
    return Gate("cz", (first, second))


def resets(qubits: Iterable[int]) -> list[Gate]:
    return [Gate("reset", (qubit,)) for qubit in qubits]


def measurements(qubits: Iterable[int], first_bit: int = 0) -> list[Gate]:
    return [Gate("measure", (qubit,), bit) for bit, qubit in enumerate(qubits, first_bit)]


def conditional(condition: Mapping[int, int], gates: list[Gate]) -> list[Gate]:
    """``gates`` behind a flat ``if``, unless there are none or the condition is empty."""
    return [Gate("if", (), Branch(condition, gates))] if condition and gates else gates


def inverse(gates: Sequence[Gate]) -> list[Gate]:
    return [
        gate._replace(data=gate.data.conj().T) if gate.name == "unitary" else gate
        for gate in reversed(gates)
    ]


def relabeled(gates: Iterable[Gate], qubits: Sequence[int] | Mapping[int, int]) -> list[Gate]:
    """The same gates with qubit ``q`` replaced by ``qubits[q]``."""
    return [
        gate._replace(data=Branch(gate.data.condition, relabeled(gate.data.gates, qubits)))
        if gate.name == "if"
        else gate._replace(qubits=tuple(qubits[qubit] for qubit in gate.qubits))
        for gate in gates
    ]


def flattened(gates: Iterable[Gate]) -> list[Gate]:
    """Every gate, those inside branches included."""
    return [each for gate in gates for each in (gate.data.gates if gate.name == "if" else [gate])]


def qubits_of(gates: Iterable[Gate]) -> list[int]:
    return sorted({qubit for gate in flattened(gates) for qubit in gate.qubits})


def width(gates: Iterable[Gate]) -> int:
    return 1 + max(qubits_of(gates), default=-1)


def bit_width(gates: Iterable[Gate]) -> int:
    return 1 + max((gate.data for gate in gates if kind_of(gate.name) == "measure"), default=-1)


def with_bits(gates: Iterable[Gate], bits: Sequence[int]) -> list[Gate]:
    """The same gates with classical bit ``b`` replaced by ``bits[b]``."""

    def renumbered(gate: Gate) -> Gate:
        if gate.name == "if":
            condition = {bits[bit]: value for bit, value in gate.data.condition.items()}
            return gate._replace(data=Branch(condition, gate.data.gates))
        return gate._replace(data=bits[gate.data]) if kind_of(gate.name) == "measure" else gate

    return list(map(renumbered, gates))


def with_cases(gates: Iterable[Gate]) -> Iterator[Gate | list[Branch]]:
    """The gates, with each run of branches that exclude each other as one list of all cases."""
    bits: list[int] = []
    bodies: dict[tuple[int, ...], list[Gate]] = {}
    for gate in [*gates, None]:
        condition = gate.data.condition if gate and gate.name == "if" else {}
        values = tuple(condition[bit] for bit in sorted(condition))
        if bodies and (sorted(condition) != bits or values in bodies):
            cases = product((0, 1), repeat=len(bits))
            yield [Branch(dict(zip(bits, c, strict=True)), bodies.get(c, [])) for c in cases]
            bodies = {}
        if gate and condition:
            bits, bodies[values] = sorted(condition), gate.data.gates
        elif gate:
            yield gate


def paths(gates: Sequence[Gate]) -> list[list[Gate]]:
    """The gates that run, for each way in which the branches can go."""
    routes: list[tuple[dict[int, int], list[Gate]]] = [({}, [])]
    for gate in gates:
        if gate.name != "if":
            for _, executed in routes:
                executed.append(gate)
            continue
        condition = gate.data.condition
        for bit in condition:
            routes = [
                ({**bits, bit: value}, executed if bit in bits else executed.copy())
                for bits, executed in routes
                for value in ([bits[bit]] if bit in bits else [0, 1])
            ]
        for bits, executed in routes:
            if condition.items() <= bits.items():
                executed += gate.data.gates
    return [executed for _, executed in routes]


def two_qubit_count(gates: Sequence[Gate]) -> int:
    """The number of two-qubit gates on the worst executed path."""
    return max(
        sum(len(gate.qubits) == 2 and gate.name != "unitary" for gate in path)
        for path in paths(gates)
    )


def merged(gates: Iterable[Gate]) -> list[Gate]:
    """The same circuit, with each run of one-qubit gates as one gate, or none if it is trivial."""
    result: list[Gate] = []
    waiting: dict[int, Array] = {}

    def flush(qubits: Iterable[int]) -> None:
        for qubit in sorted(waiting.keys() & qubits):
            (a, b), (c, d) = matrix = waiting.pop(qubit)
            if abs(b) + abs(c) + abs(a - d) > 1e-14:
                result.append(single(matrix, qubit))

    for gate in gates:
        if gate.name == "unitary" and len(gate.qubits) == 1:
            (qubit,) = gate.qubits
            waiting[qubit] = gate.data @ waiting[qubit] if qubit in waiting else gate.data
        elif gate.name == "if":
            flush(waiting)
            result += conditional(gate.data.condition, merged(gate.data.gates))
        else:
            flush(waiting if gate.name == "measure" else gate.qubits)
            result.append(gate)
    flush(waiting)
    return result
