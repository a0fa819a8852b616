"""From a circuit back to what it does."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Clbit

from qcircsim.linalg.matrices import column_span, dagger, padded, psd_factor
from qcircsim.models.alphabet import Alphabet, with_invalid_codes
from qcircsim.models.quantum import QuantumModel
from qcircsim.support import limits
from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError
from qcircsim.synthesis.conversion import SYMBOLS, from_qiskit
from qcircsim.synthesis.gates import Gate, flattened, qubits_of, relabeled, resets
from qcircsim.synthesis.metadata import Metadata
from qcircsim.synthesis.simulation import follow

RECORD_BITS = 62


@dataclass(frozen=True)
class Program:
    """Parts of a circuit on its active qubits only, with the symbols' bits numbered first."""

    parts: list[list[Gate]]
    qubits: int
    symbol_bits: int

    @classmethod
    def of(cls, circuit: QuantumCircuit, cut: int = 0, memory: Sequence[int] = ()) -> "Program":
        """Cut before instruction ``cut``. The ``memory`` qubits become the lowest."""
        order, symbol_bits = bit_order(circuit)
        bits = {bit: index for index, bit in enumerate(order)}
        if len(bits) > RECORD_BITS:
            raise InputError(f"circuit must use at most {RECORD_BITS} bits, but uses {len(bits)}.")
        parts = [from_qiskit(circuit, part, bits) for part in (slice(cut), slice(cut, None))]
        used = qubits_of(gate for part in parts for gate in part)
        qubits = {qubit: index for index, qubit in enumerate(dict.fromkeys([*memory, *used]))}
        limits.QUBITS.check("The circuit", len(qubits))
        return cls([relabeled(part, qubits) for part in parts], len(qubits), symbol_bits)

    @property
    def ground_state(self) -> Array:
        return np.eye(2**self.qubits, 1)


def bit_order(circuit: QuantumCircuit) -> tuple[list[Clbit], int]:
    """The bits that the circuit uses, and how many of the first ones are its symbols."""
    measured = [bit for instruction in circuit.data for bit in instruction.clbits]
    if not measured:
        raise InputError("circuit must measure its symbols, but has no measurement.")
    named = [register for register in circuit.cregs if register.name == SYMBOLS]
    symbols = list(named[0] if named else circuit.clbits)
    return list(dict.fromkeys([*symbols, *measured])), len(symbols)


def read_step(circuit: QuantumCircuit) -> QuantumModel:
    """The model that one step realises when it is repeated, on its reachable subspace.

    For a step of ours, from `compile_step` or ``build_circuit(model, 1)``, the gauge and the
    phases are undone, so that the operators are the compiled model's.

    Any other circuit starts with all qubits in zero, and keeps them all from step to step. Its
    symbol is the value of its register ``symbols``, or else of all its bits.
    """
    check_circuit(circuit)
    metadata = Metadata.of(circuit)
    if metadata is None:
        program = Program.of(circuit)
        limits.ALPHABET.check("The step", 2**program.symbol_bits)
        start = program.ground_state
        alphabet: Alphabet = tuple(range(2**program.symbol_bits))
        return realised_model(program.parts[1], start, start, alphabet)

    program = Program.of(circuit, metadata.step_begins(circuit), metadata.memory)
    preparation, step = program.parts
    gauge = padded(metadata.gauge, (2**program.qubits, metadata.gauge.shape[1]))
    if metadata.initial is None:
        start = follow(preparation, program.ground_state, 0, mix=True).amplitudes[:, :, 0]
    else:
        start = gauge @ psd_factor(metadata.initial)
    return realised_model(step, gauge, start, metadata.alphabet, metadata.phases)


def realised_model(
    step: list[Gate], basis: Array, start: Array, alphabet: Alphabet, phases: Array | None = None
) -> QuantumModel:
    """The model of the gates, from the mixture of ``start``'s columns.

    Its first levels are ``basis``. More are added if the gates leave their span.
    """
    codes = with_invalid_codes(alphabet)
    # A qubit that begins with a reset carries nothing from the step before.
    first_gates = {qubit: gate for gate in reversed(flattened(step)) for qubit in gate.qubits}
    step = step + resets(qubit for qubit, gate in first_gates.items() if gate.name == "reset")

    def outside(vectors: Array) -> Array:
        for _ in range(2):
            vectors = vectors - basis @ (dagger(basis) @ vectors)
        return (
            column_span(vectors, tolerance=1e-9)
            if np.abs(vectors).max() > 1e-11
            else vectors[:, :0]
        )

    frontier = basis = np.hstack([basis, outside(start)])
    while frontier.size:
        limits.MEMORY.check("The step", basis.shape[1])
        frontier = outside(follow(step, frontier, 0).amplitudes.reshape(len(basis), -1))
        basis = np.hstack([basis, frontier])

    outcomes = follow(step, basis, len(codes) - 1)
    operators = dagger(basis) @ outcomes.amplitudes.swapaxes(0, 1)
    stacks = [
        operators[(outcomes.records == code) & (np.abs(operators).max(axis=(1, 2)) > 1e-10)]
        for code in range(len(codes))
    ]
    if not any(map(len, stacks[len(alphabet) :])):
        stacks, codes = stacks[: len(alphabet)], alphabet
    shape = (max(map(len, stacks)), basis.shape[1], basis.shape[1])
    kraus = np.array([padded(stack, shape) for stack in stacks])
    if phases is not None:
        kraus *= np.exp(-1j * padded(phases, (len(codes),)))[:, None, None, None]
    factor = dagger(basis) @ start
    return QuantumModel(kraus, factor @ dagger(factor), codes)


def check_circuit(circuit: object) -> None:
    if not isinstance(circuit, QuantumCircuit):
        raise InputError(f"circuit must be a QuantumCircuit, but is a {type(circuit).__name__}.")
