"""Writing circuits as OpenQASM 3 or QPY."""

from pathlib import Path

from qiskit import QuantumCircuit, qasm3, qpy
from qiskit.circuit import CircuitInstruction, IfElseOp

from qcircsim.io.files import FilePath, atomic_write
from qcircsim.support.errors import InputError
from qcircsim.synthesis.conversion import required_bits
from qcircsim.synthesis.gates import kind_of
from qcircsim.synthesis.reading import check_circuit

SUFFIXES = (".qasm", ".qasm3", ".qpy")


def export(circuit: QuantumCircuit, path: FilePath) -> None:
    """Write the circuit atomically: as QPY if the name ends in .qpy, or as OpenQASM 3 for .qasm."""
    check_circuit(circuit)
    check_suffix(path)
    with atomic_write(path) as file:
        if Path(path).suffix.lower() == ".qpy":
            qpy.dump(circuit, file)
        else:
            file.write(to_qasm(circuit).encode())


def check_suffix(path: FilePath) -> None:
    if Path(path).suffix.lower() not in SUFFIXES:
        raise InputError(f"The circuit's file must end in .qasm or .qpy, but is {path}.")


def to_qasm(circuit: QuantumCircuit) -> str:
    """OpenQASM 3 that Qiskit can load again, with every digit of every angle."""
    plain = circuit.copy_empty_like()
    for instruction in circuit.data:
        if instruction.name == "unitary":
            raise InputError(
                "circuit must be made of gates for OpenQASM, but holds a matrix. "
                "Use QPY, or a form other than 'unitary'."
            )
        if kind_of(instruction.name) != instruction.name:
            raise InputError(
                f"circuit must be in standard instructions for OpenQASM, but holds "
                f"{instruction.name}. Use QPY, or Device.of(backend, fast_readout=False)."
            )
        simple = instruction.name != "if_else" or isinstance(instruction.operation.condition, tuple)
        plain._append(
            instruction if simple or len(instruction.operation.blocks) > 1 else _nested(instruction)
        )
    # Otherwise angles within 1e-9 of a fraction of pi are rounded to it.
    return qasm3.dumps(plain, disable_constants=True)


def _nested(instruction: CircuitInstruction) -> CircuitInstruction:
    """One ``if`` per bit of a condition, because Qiskit's importers cannot read ``&&``."""
    (body,) = instruction.operation.blocks
    for bit, value in reversed(required_bits(instruction.operation.condition)):
        operation = IfElseOp((bit, bool(value)), body)
        body = body.copy_empty_like()
        body.append(operation, body.qubits, body.clbits)
    return instruction.replace(operation=operation)
