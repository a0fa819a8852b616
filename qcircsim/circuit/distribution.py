"""The exact output distribution of a whole circuit."""

import numpy as np
from qiskit import QuantumCircuit

from qcircsim.devices.device import Backend, Device
from qcircsim.devices.native import read_program
from qcircsim.devices.schedule import scheduled
from qcircsim.devices.transfer import recorded_bits
from qcircsim.models.alphabet import symbol_bits
from qcircsim.support import limits
from qcircsim.support.arguments import Array, integer
from qcircsim.support.errors import InputError
from qcircsim.synthesis.gates import Gate, flattened
from qcircsim.synthesis.metadata import Metadata
from qcircsim.synthesis.reading import Program, bit_order, check_circuit
from qcircsim.synthesis.simulation import follow


def circuit_probabilities(
    circuit: QuantumCircuit, *, symbols: int | None = None, backend: Backend | None = None
) -> Array:
    """The probability of each word, computed from the gates and laid out like `probabilities`.

    ``symbols`` is the alphabet's size. Our circuits know it, unless they went through OpenQASM;
    otherwise each bit is taken for a symbol. If the circuit can emit a code outside the alphabet,
    every axis has room for all codes.

    With a ``backend``, the circuit must be in its instructions, and suffers its noise. Waits that
    the circuit leaves implicit count too.
    """
    check_circuit(circuit)
    if symbols is None:
        metadata = Metadata.of(circuit)
        symbols = len(metadata.alphabet) if metadata else 2
    bits = symbol_bits(integer("symbols", symbols))
    order, recorded = bit_order(circuit)
    steps, extra = divmod(recorded, bits)
    if extra:
        raise InputError(f"circuit must record {bits} bits per step, but has {recorded} in all.")
    limits.WORDS.check(f"Listing the words of {steps} steps", 2**recorded)
    if backend is None:
        table = _ideal_law(Program.of(circuit))
    else:
        device = Device.of(backend)
        native = scheduled(read_program(circuit, device, order), device, ())
        table = recorded_bits(native, device, recorded)
    table = table.reshape((2**bits,) * steps).T
    valid = table[(slice(symbols),) * steps]
    return np.ascontiguousarray(valid if table.sum() - valid.sum() < 1e-12 else table)


def _ideal_law(program: Program) -> Array:
    gates, final = _split_final_measurements(program.parts[1], program.symbol_bits)
    kept = 2**program.symbol_bits - 1 - sum(1 << bit for bit in final)
    outcomes = follow(gates, program.ground_state, kept, mix=True)
    levels = np.arange(2**program.qubits)
    records = sum(((levels >> qubit & 1) << bit for bit, qubit in final.items()), 0 * levels)
    return np.bincount(
        (records[:, None] | outcomes.records).ravel(),
        np.abs(outcomes.amplitudes.ravel()) ** 2,
        2**program.symbol_bits,
    )


def _split_final_measurements(
    gates: list[Gate], recorded: int
) -> tuple[list[Gate], dict[int, int]]:
    """Take out the measurements that nothing follows, as bit -> qubit. They need no branching."""
    earlier: list[Gate] = []
    final: dict[int, int] = {}
    busy_qubits: set[int] = set()
    busy_bits: set[int] = set()
    for gate in reversed(gates):
        last = gate.name in ("measure", "reset") and gate.qubits[0] not in busy_qubits
        if last and gate.name == "reset" and gate.qubits[0] not in final.values():
            continue
        if last and gate.name == "measure" and gate.data not in busy_bits:
            if gate.data < recorded:
                final.setdefault(gate.data, gate.qubits[0])
            continue
        earlier.append(gate)
        busy_qubits.update(qubit for each in flattened([gate]) for qubit in each.qubits)
        if gate.name in ("measure", "if"):
            busy_bits.update(gate.data.condition if gate.name == "if" else [gate.data])
    return earlier[::-1], final
