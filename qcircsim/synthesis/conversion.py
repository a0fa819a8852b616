"""Between lists of gates and Qiskit circuits."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any

from qiskit.circuit import CircuitInstruction, Clbit, IfElseOp, Measure, QuantumCircuit, Reset
from qiskit.circuit.classical import expr
from qiskit.circuit.library import CXGate, CZGate, UGate, UnitaryGate
from qiskit.exceptions import QiskitError
from qiskit.quantum_info import Operator
from qiskit.synthesis import OneQubitEulerDecomposer

from qcircsim.support.errors import InputError
from qcircsim.synthesis.gates import Gate, conditional, kind_of, qubits_of

SYMBOLS = "symbols"
FIXED = {"cx": CXGate(), "cz": CZGate(), "reset": Reset(), "measure": Measure()}
IGNORED = {"barrier", "delay", "global_phase"}


def _standard_operation(gate: Gate) -> Any:
    if gate.name != "unitary":
        return FIXED[gate.name]
    if len(gate.qubits) == 1:
        return UGate(*OneQubitEulerDecomposer("U").angles(gate.data.astype(complex)))
    return UnitaryGate(gate.data, check_input=False)


class Repeater:
    """Gates that are converted once, and can then be appended many times onto different bits."""

    def __init__(
        self,
        gates: Sequence[Gate],
        circuit: QuantumCircuit,
        operation: Callable[[Gate], Any] = _standard_operation,
    ) -> None:
        self._circuit, self._operation = circuit, operation
        self._converted = [(gate, self._instruction(gate)) for gate in gates]

    def append(self, bits: Sequence[Clbit] = ()) -> None:
        # `_append` is Qiskit's documented fast path for instructions that are known to be valid.
        for gate, instruction in self._converted:
            if kind_of(gate.name) == "measure":
                self._circuit._append(instruction.replace(clbits=(bits[gate.data],)))
            elif gate.name == "if":
                self._circuit._append(self._if(gate.data.condition, instruction, bits))
            else:
                self._circuit._append(instruction)

    def _instruction(self, gate: Gate) -> Any:
        if gate.name == "if":
            body = QuantumCircuit([self._circuit.qubits[qubit] for qubit in qubits_of([gate])])
            for each in gate.data.gates:
                body._append(self._instruction(each))
            return body
        qubits = [self._circuit.qubits[qubit] for qubit in gate.qubits]
        return CircuitInstruction(self._operation(gate), qubits)

    @staticmethod
    def _if(condition: Mapping[int, int], body: QuantumCircuit, bits: Sequence[Clbit]) -> Any:
        tests = [(bits[bit], bool(value)) for bit, value in condition.items()]
        terms = [expr.lift(bit) if value else expr.logic_not(bit) for bit, value in tests]
        body = body.copy()
        body.add_bits([bit for bit, _ in tests])
        operation = IfElseOp(tests[0] if len(tests) == 1 else reduce(expr.logic_and, terms), body)
        return CircuitInstruction(operation, body.qubits, body.clbits)


def from_qiskit(
    circuit: QuantumCircuit, part: slice = slice(None), bits: Mapping[Clbit, int] | None = None
) -> list[Gate]:
    """The gates of any circuit of unitaries, measurements, resets and ``if_test``.

    ``part`` selects instructions, and ``bits`` renumbers the classical bits.
    """
    if circuit.num_parameters:
        names = ", ".join(parameter.name for parameter in circuit.parameters[:3])
        raise InputError(f"circuit must have all parameters bound, but has free ones: {names}.")
    numbers = [bits.get(bit, -1) for bit in circuit.clbits] if bits else range(circuit.num_clbits)
    return _read(circuit, range(circuit.num_qubits), numbers, part)


def _read(
    circuit: QuantumCircuit, qubits: Sequence[int], clbits: Sequence[int], part: slice = slice(None)
) -> list[Gate]:
    qubit_index = dict(zip(circuit.qubits, qubits, strict=True))
    bit_index = dict(zip(circuit.clbits, clbits, strict=True))
    gates: list[Gate] = []
    for instruction in circuit.data[part]:
        name = kind_of(instruction.name)
        on = tuple(qubit_index[qubit] for qubit in instruction.qubits)
        into = [bit_index[bit] for bit in instruction.clbits]
        if name in IGNORED:
            continue
        if name in FIXED:
            gates.append(Gate(name, on, into[0] if into else None))
        elif name == "if_else":
            gates += _read_if(instruction.operation, on, into, bit_index)
        elif (matrix := _matrix(instruction)) is not None:
            gates.append(Gate("unitary", on, matrix))
        elif (definition := getattr(instruction.operation, "definition", None)) is not None:
            gates += _read(definition, on, into)
        else:
            raise InputError(
                f"circuit must hold only gates, measure, reset and if_test, but holds {name!r}."
            )
    return gates


def _matrix(instruction: Any) -> Any:
    if instruction.is_standard_gate():
        return instruction.matrix
    if instruction.clbits or len(instruction.qubits) > 12:
        return None
    try:
        return Operator(instruction.operation).data
    except QiskitError:
        return None


def _read_if(
    operation: IfElseOp,
    qubits: Sequence[int],
    clbits: Sequence[int],
    bit_index: Mapping[Clbit, int],
) -> list[Gate]:
    """Flat branches. An ``else`` becomes one for each bit that can be the first to differ."""
    tests = [(bit_index[bit], value) for bit, value in required_bits(operation.condition)]
    cases = [(tests, operation.blocks[0])]
    for block in operation.blocks[1:]:
        cases += [([*tests[:i], (bit, 1 - value)], block) for i, (bit, value) in enumerate(tests)]
    gates: list[Gate] = []
    for required, block in cases:
        body: list[Gate] = []
        for gate in _read(block, qubits, clbits):
            if gate.name in ("measure", "reset"):
                raise InputError(f"circuit must not {gate.name} inside if_test, but does.")
            if gate.name != "if":
                body.append(gate)
                continue
            gates += _branch(required, body)
            gates += _branch([*required, *gate.data.condition.items()], gate.data.gates)
            body = []
        gates += _branch(required, body)
    return gates


def _branch(tests: list[tuple[int, int]], gates: list[Gate]) -> list[Gate]:
    contradictory = len(dict(tests)) < len(set(tests))
    return [] if contradictory else conditional(dict(tests), gates)


def required_bits(condition: Any) -> list[tuple[Clbit, int]]:
    """A condition as the values that it requires of single bits."""
    match condition:
        case (Clbit() as bit, value):
            return [(bit, int(value))]
        case (register, value):
            return [(bit, value >> place & 1) for place, bit in enumerate(register)]
        case expr.Var(var=Clbit() as bit):
            return [(bit, 1)]
        case expr.Unary(op=expr.Unary.Op.LOGIC_NOT, operand=expr.Var(var=Clbit() as bit)):
            return [(bit, 0)]
        case expr.Binary(op=expr.Binary.Op.LOGIC_AND):
            return required_bits(condition.left) + required_bits(condition.right)
        case expr.Binary(op=expr.Binary.Op.EQUAL, left=expr.Var(), right=expr.Value()):
            return required_bits((condition.left.var, condition.right.value))
    raise InputError(
        f"An if_test must compare bits or a register with constants, joined by 'and': {condition}."
    )
