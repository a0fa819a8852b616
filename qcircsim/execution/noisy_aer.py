"""Sampling a device's circuit on Aer, gate by gate, on its active qubits only."""

from collections.abc import Sequence

from qiskit import QuantumCircuit
from qiskit.circuit import Instruction, Measure, Reset
from qiskit.circuit.library import IGate
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel

from qcircsim.devices.device import Device
from qcircsim.execution.aer import run_bits
from qcircsim.support.arguments import Array
from qcircsim.synthesis.conversion import Repeater
from qcircsim.synthesis.gates import Gate, bit_width, flattened, kind_of, qubits_of, relabeled

# Only an unrolled circuit is wider, and that is a matrix product state by its nature.
MAX_VECTOR_QUBITS = 12


def sample_program(
    program: Sequence[Gate], device: Device, bits: int, shots: int, seed: int
) -> Array:
    """The first ``bits`` bits of each shot. A user's own simulator keeps its options."""
    circuit, noise = compact(program, device)
    simulator = device.backend if isinstance(device.backend, AerSimulator) else AerSimulator()
    method = simulator.options.method
    if method in (None, "automatic"):
        # Left to itself Aer takes density matrices, which are several times slower here.
        wide = circuit.num_qubits > MAX_VECTOR_QUBITS
        method = "matrix_product_state" if wide else "statevector"
    options = {"method": method, "noise_model": noise, "shot_branching_enable": False}
    return run_bits(simulator, circuit, bits, shots, seed, **options)


def compact(program: Sequence[Gate], device: Device) -> tuple[QuantumCircuit, NoiseModel]:
    """The program with its qubits numbered from 0, and a noise model for just those."""
    active = qubits_of(program)
    gates = relabeled(program, {qubit: index for index, qubit in enumerate(active)})
    noise = NoiseModel()
    # Aer's own idle noise misses the delays inside a branch. So each wait is a labelled identity.
    for gate in {(_label(gate), gate.qubits): gate for gate in flattened(gates)}.values():
        physical = gate._replace(qubits=tuple(active[qubit] for qubit in gate.qubits))
        if (error := device.error(physical)) is not None:
            noise.add_quantum_error(error, _label(gate), gate.qubits, warnings=False)
        if kind_of(gate.name) == "measure":
            confusion = device.noise.confusion(gate.name, physical.qubits[0])
            noise.add_readout_error(confusion, gate.qubits, warnings=False)

    def operation(gate: Gate) -> Instruction:
        if gate.name == "delay":
            return IGate(label=_label(gate))
        readout = {"measure": Measure, "reset": Reset}.get(kind_of(gate.name))
        return readout() if readout else device.operation(gate)

    circuit = QuantumCircuit(len(active), bit_width(program))
    Repeater(gates, circuit, operation).append(circuit.clbits)
    return circuit, noise


def _label(gate: Gate) -> str:
    return f"wait {gate.data[0]}" if gate.name == "delay" else kind_of(gate.name)
