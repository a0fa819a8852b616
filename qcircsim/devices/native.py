"""Gates in a device's own instructions.

A native gate is a `Gate` with the instruction's name, and its parameters as ``data``. A delay's
parameter is its length in ticks.
"""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import CircuitInstruction, Clbit
from qiskit.circuit.library import CZGate
from qiskit.synthesis import OneQubitEulerDecomposer, TwoQubitBasisDecomposer

from qcircsim.devices.device import STANDARD_GATES, Device
from qcircsim.support.errors import InputError
from qcircsim.synthesis.conversion import Repeater, required_bits
from qcircsim.synthesis.gates import (
    Branch,
    Gate,
    H,
    conditional,
    cz,
    kind_of,
    merged,
    relabeled,
    single,
)


def lowered(gates: Sequence[Gate], device: Device) -> list[Gate]:
    """The same operation in the device's instructions, exactly. The qubits must be coupled."""
    euler = OneQubitEulerDecomposer(device.euler_basis)

    def native(gate: Gate) -> list[Gate]:
        if gate.name == "if":
            return conditional(gate.data.condition, [n for g in gate.data.gates for n in native(g)])
        if gate.name == "unitary":
            turns = euler(gate.data.astype(complex), atol=1e-12).data
            return [Gate(each.name, gate.qubits, tuple(each.params)) for each in turns]
        if gate.name in ("measure", "reset"):
            return [gate._replace(name=device.variant(gate.name, gate.qubits[0]))]
        return [gate]

    return [each for gate in merged(_with_entangler(gates, device)) for each in native(gate)]


def append_program(circuit: QuantumCircuit, program: Sequence[Gate], device: Device) -> None:
    """Append native gates. A device without delays is left to wait by itself."""
    gates = program if "delay" in device.target else _without_delays(program)
    Repeater(gates, circuit, device.operation).append(circuit.clbits)


def read_program(circuit: QuantumCircuit, device: Device, bits: Sequence[Clbit]) -> list[Gate]:
    """The native gates of a circuit that the device can run, with ``bits`` numbered in order."""
    if circuit.num_parameters:
        raise InputError("circuit must have all parameters bound, but has free ones.")
    qubits = {qubit: index for index, qubit in enumerate(circuit.qubits)}
    numbers = {bit: index for index, bit in enumerate(bits)}
    program = []
    for instruction in circuit.data:
        on = tuple(qubits[qubit] for qubit in instruction.qubits)
        if instruction.name != "if_else":
            program += _read(instruction, on, [numbers[bit] for bit in instruction.clbits], device)
            continue
        condition = {
            numbers[b]: value for b, value in required_bits(instruction.operation.condition)
        }
        for otherwise, block in enumerate(instruction.operation.blocks):
            if otherwise and len(condition) > 1:
                raise InputError(
                    "circuit must test a single bit where it has an else, but does not."
                )
            values = {bit: value ^ otherwise for bit, value in condition.items()}
            program += conditional(values, _read_block(block, on, device))
    return program


def _read_block(block: QuantumCircuit, qubits: Sequence[int], device: Device) -> list[Gate]:
    places = dict(zip(block.qubits, qubits, strict=True))
    gates = []
    for each in block.data:
        if each.is_control_flow() or kind_of(each.name) in ("measure", "reset"):
            raise InputError(f"circuit must hold only gates inside if_test, but has {each.name!r}.")
        gates += _read(each, tuple(places[qubit] for qubit in each.qubits), [], device)
    return gates


def _read(
    instruction: CircuitInstruction, qubits: tuple[int, ...], bits: list[int], device: Device
) -> list[Gate]:
    name = instruction.name
    if name == "barrier":
        return [Gate(name, qubits)]
    if name == "delay":
        seconds = {"dt": device.tick, "s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "ps": 1e-12}
        length = instruction.params[0] * seconds[instruction.operation.unit]
        return [Gate(name, qubits, (round(length / device.tick),))]
    known = name in STANDARD_GATES or kind_of(name) in ("measure", "reset")
    if not known or not device.target.instruction_supported(name, qubits):
        raise InputError(
            f"circuit must be in the instructions of {device.name}, but has {name!r} on qubits "
            f"{list(qubits)}. Transpile it first."
        )
    return [Gate(name, qubits, bits[0] if bits else tuple(map(float, instruction.params)))]


def _with_entangler(gates: Iterable[Gate], device: Device) -> list[Gate]:
    """Write each CX and CZ with the device's two-qubit gate, in a direction that it has."""
    result = []
    for gate in gates:
        if gate.name == "if":
            body = _with_entangler(gate.data.gates, device)
            result.append(gate._replace(data=Branch(gate.data.condition, body)))
        elif gate.name in ("cx", "cz"):
            pair = gate.qubits if gate.qubits in device.pairs else gate.qubits[::-1]
            turn = [single(H, gate.qubits[1])] * (gate.name == "cx")
            result += [*turn, *relabeled(_cz_from(device.entangler), pair), *turn]
        else:
            result.append(gate)
    return result


@cache
def _cz_from(entangler: str) -> list[Gate]:
    if entangler == "cz":
        return [cz(0, 1)._replace(data=())]
    if entangler == "cx":
        return [single(H, 1), Gate("cx", (0, 1), ()), single(H, 1)]
    angles = (np.pi / 2,) * len(STANDARD_GATES[entangler].params)
    circuit = TwoQubitBasisDecomposer(STANDARD_GATES[entangler].base_class(*angles))(CZGate())
    return [
        Gate(entangler, (0, 1), angles)
        if len(each.qubits) == 2
        else single(each.matrix, circuit.find_bit(each.qubits[0]).index)
        for each in circuit.data
    ]


def _without_delays(program: Sequence[Gate]) -> list[Gate]:
    return [
        each
        for gate in program
        if gate.name != "delay"
        for each in (
            conditional(gate.data.condition, _without_delays(gate.data.gates))
            if gate.name == "if"
            else [gate]
        )
    ]
