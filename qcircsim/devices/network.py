"""A noisy program as a chain of real linear maps, in the Pauli basis.

A wire is a qubit, whose four entries are tr(P rho) for P = I, X, Y, Z, or a classical bit, whose
two entries are its values. Bit ``b`` is the wire ``~b``. A wire exists only while it matters, so a
circuit that leaves its qubits behind can be long.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np
from qiskit.quantum_info import PTM

from qcircsim.devices.device import STANDARD_GATES, Device
from qcircsim.support.arguments import Array
from qcircsim.synthesis.gates import Gate, flattened, kind_of, qubits_of

GROUND = np.array([1.0, 0, 0, 1])
TRACE = np.array([1.0, 0, 0, 0])
PROJECTORS = np.array([np.outer([1, 0, 0, sign], [1, 0, 0, sign]) / 2 for sign in (1, -1)])
# The turns that a gate is made of, in order: the axis, and which parameter is the angle.
TURNS = {
    "rx": ((0, 0),),
    "ry": ((1, 0),),
    "rz": ((2, 0),),
    "p": ((2, 0),),
    "u": ((2, 2), (1, 0), (2, 1)),
    "u3": ((2, 2), (1, 0), (2, 1)),
}


class Turn(NamedTuple):
    """A rotation about axis 0, 1 or 2, by the entry ``angle`` of `angles_of` the program."""

    axis: int
    angle: int


class Node(NamedTuple):
    """``matrix`` times the Kronecker product of ``chains``, wherever ``condition`` holds.

    The first wire of ``reads`` and of ``writes`` is the most significant.
    """

    matrix: Array
    reads: tuple[int, ...]
    writes: tuple[int, ...]
    chains: tuple[int, ...] = ()
    condition: Mapping[int, int] = {}


@dataclass
class Network:
    """The nodes, and the runs of one-qubit maps that are multiplied out before they are applied."""

    nodes: list[Node] = field(default_factory=list)
    chains: list[list[Array | Turn]] = field(default_factory=list)


def angles_of(program: Sequence[Gate]) -> Array:
    """The parameters of the one-qubit rotations, in order."""
    return np.array([a for gate in flattened(program) if gate.name in TURNS for a in gate.data])


def with_angles(program: Sequence[Gate], angles: Iterable[float]) -> list[Gate]:
    """The inverse of `angles_of`."""
    supply = iter(angles)

    def turned(gate: Gate) -> Gate:
        if gate.name == "if":
            return gate._replace(data=gate.data._replace(gates=list(map(turned, gate.data.gates))))
        if gate.name in TURNS:
            return gate._replace(data=tuple(float(next(supply)) for _ in gate.data))
        return gate

    return list(map(turned, program))


def network_of(
    program: Sequence[Gate], device: Device, inputs: Collection[int], outputs: Collection[int]
) -> Network:
    """The map from the wires ``inputs`` to the wires ``outputs``. Other qubits start in zero."""
    program = _with_early_endings(with_angles(program, count()))
    builder = _Builder(device, inputs)
    last_use = {wire: index for index, gate in enumerate(program) for wire in _wires(gate)}
    for index, gate in enumerate(program):
        builder.add(gate)
        for wire in _wires(gate):
            if last_use[wire] == index and wire not in outputs:
                builder.discard(wire)
    for wire in {*inputs} - {*outputs}:
        builder.discard(wire)
    builder.settle(outputs)
    return builder.network


class _Builder:
    """Takes gates whose angles are replaced by their indices."""

    def __init__(self, device: Device, inputs: Iterable[int]) -> None:
        self.network, self._device = Network(), device
        self._live = set(inputs)
        self._pending: dict[int, list[Array | Turn]] = {}
        self._condition: dict[int, int] = {}

    def add(self, gate: Gate) -> None:
        if gate.name == "if":
            self._branch(gate)
            return
        error, kind = self._device.error_map(gate), kind_of(gate.name)
        if len(gate.qubits) == 2:
            self._apply(error @ _ideal_map(gate.name, gate.data), gate.qubits[::-1])
            return
        (qubit,) = gate.qubits
        if kind == "reset":
            self.discard(qubit)
        chain = self._pending.setdefault(qubit, [])
        if gate.name in TURNS:
            chain += [Turn(axis, int(gate.data[at])) for axis, at in TURNS[gate.name]]
        elif kind not in ("measure", "reset", "delay"):
            chain.append(_ideal_map(gate.name, gate.data))
        chain.append(error)
        if kind == "measure":
            self.discard(~gate.data)
            confusion = self._device.noise.confusion(gate.name, qubit)
            reported = np.einsum("tr,tab->arb", confusion, PROJECTORS)
            self._apply(reported.reshape(8, 4), (qubit,), (~gate.data,))

    def discard(self, wire: int) -> None:
        self._pending.pop(wire, None)
        if wire in self._live:
            self._live.remove(wire)
            total = TRACE if wire >= 0 else np.ones(2)
            self.network.nodes.append(Node(total[None], (wire,), ()))

    def settle(self, wires: Iterable[int]) -> None:
        """Make the wires exist, with nothing left pending on them."""
        for wire in wires:
            self._create(wire)
            if self._pending.get(wire):
                self._apply(np.eye(4), (wire,))

    def _branch(self, gate: Gate) -> None:
        self.settle(_wires(gate))
        self._condition = {~bit: value for bit, value in gate.data.condition.items()}
        for each in gate.data.gates:
            self.add(each)
        self.settle(_wires(gate))
        self._condition = {}

    def _create(self, wire: int) -> None:
        if wire not in self._live:
            self._live.add(wire)
            zero = GROUND if wire >= 0 else np.array([1.0, 0])
            self.network.nodes.append(Node(zero[:, None], (), (wire,)))

    def _apply(self, matrix: Array, qubits: tuple[int, ...], bits: tuple[int, ...] = ()) -> None:
        chains = self.network.chains
        for qubit in qubits:
            self._create(qubit)
            chains.append(self._pending.pop(qubit, []))
        indices = tuple(range(len(chains) - len(qubits), len(chains)))
        self.network.nodes.append(Node(matrix, qubits, qubits + bits, indices, self._condition))
        self._live.update(bits)


@lru_cache(maxsize=256)
def _ideal_map(name: str, parameters: tuple[float, ...]) -> Array:
    return PTM(STANDARD_GATES[name].base_class(*parameters)).data.real


def _wires(gate: Gate) -> list[int]:
    if gate.name == "if":
        return [*qubits_of([gate]), *(~bit for bit in gate.data.condition)]
    return [*gate.qubits, ~gate.data] if kind_of(gate.name) == "measure" else [*gate.qubits]


def _with_early_endings(program: Sequence[Gate]) -> list[Gate]:
    """Move what a qubit does alone at its end up to its last shared gate, so that it can go."""
    uses = Counter(wire for gate in program for wire in _wires(gate))
    last_shared: dict[int, int] = {}
    for index, gate in enumerate(program):
        if len(gate.qubits) != 1 or any(uses[wire] > 1 for wire in _wires(gate)[1:]):
            last_shared |= dict.fromkeys(_wires(gate), index)

    def position(index: int) -> int:
        return min(index, max(last_shared.get(wire, -1) for wire in _wires(program[index])))

    return [program[index] for index in sorted(range(len(program)), key=position)]
