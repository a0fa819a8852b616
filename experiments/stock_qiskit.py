"""The exact model as stock Qiskit compiles it for a device, and its exact noisy output.

The baseline is given every advantage that needs no compiler of ours: the best of Qiskit's three
syntheses in the best of several bases, the best of several seeds, a pure initial state for each
shot, and the faster readout.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit.circuit.library import StatePreparation
from qiskit.exceptions import QiskitError

import qcircsim as qs
from qcircsim.devices.contraction import BATCH, Contraction, Tensor
from qcircsim.devices.native import read_program
from qcircsim.devices.network import angles_of, network_of
from qcircsim.devices.schedule import scheduled
from qcircsim.devices.targets import EULER_BASES
from qcircsim.devices.transfer import NOTHING, recorded_bits
from qcircsim.studies.costs import QISKIT_METHODS, step_isometry
from qcircsim.support.arguments import Array
from qcircsim.synthesis.gates import Gate, qubits_of

LEVEL_3 = {"optimization_level": 3, "qubits_initially_zero": False}


def stock_words(
    bases: Iterable[qs.QuantumModel], device: qs.Device, steps: int, seeds: int
) -> Iterator[Array]:
    """For each seed of the transpiler, the law of a binary model's words on the device.

    ``bases`` is that model in several bases, of which Qiskit gets the one that suits it best.
    """
    options = ((model, step) for model in bases for step in _syntheses(model))
    model, step = min(options, key=lambda option: option[1].count_ops().get("cx", 0))
    circuit, outcome = QuantumCircuit(step.num_qubits, steps), step.num_qubits - 1
    for index in range(steps):
        circuit.compose(step, inplace=True)
        circuit.measure(outcome, index)
        circuit.reset(outcome)
    for seed in range(seeds):
        compiled = transpile(circuit, device.backend, seed_transpiler=seed, **LEVEL_3)
        body = _timed(compiled, device)
        memory = compiled.layout.initial_index_layout(filter_ancillas=True)[:outcome]
        start = _initial_state(model, device, memory, qubits_of(body))
        yield recorded_bits(body, device, steps, start).reshape((2,) * steps).T


def _syntheses(model: qs.QuantumModel) -> Iterator[QuantumCircuit]:
    isometry = step_isometry(model)
    for method in QISKIT_METHODS.values():
        circuit = QuantumCircuit(len(isometry).bit_length() - 1)
        try:
            circuit.append(method(isometry), circuit.qubits)
            yield transpile(circuit, basis_gates=["cx", "u"], seed_transpiler=1, **LEVEL_3)
        except QiskitError:
            continue


def _initial_state(
    model: qs.QuantumModel, device: qs.Device, memory: list[int], active: list[int]
) -> Tensor:
    """The mixture of the noisy preparations of the initial state's eigenvectors."""
    wires, mixture = (*active, BATCH), 0
    for weight, state in zip(*model.ensemble(), strict=True):
        # Routed backwards, the state ends on the memory's qubits, whatever the swaps were.
        undo = StatePreparation(state, normalize=True).definition.decompose(reps=4).inverse()
        routed = transpile(
            undo, device.backend, initial_layout=memory, seed_transpiler=1, **LEVEL_3
        )
        basis = [*sorted(EULER_BASES[device.euler_basis]), device.entangler]
        program = _timed(
            transpile(routed.inverse(), basis_gates=basis, optimization_level=1), device
        )
        run = Contraction(network_of(program, device, (), active))
        mixture += weight * run(angles_of(program), NOTHING).arranged(wires)
    return Tensor(np.asarray(mixture), wires)


def _timed(circuit: QuantumCircuit, device: qs.Device) -> list[Gate]:
    program = [
        gate._replace(name=device.variant(gate.name, *gate.qubits))
        if gate.name in ("measure", "reset")
        else gate
        for gate in read_program(circuit, device, circuit.clbits)
    ]
    return scheduled(program, device, qubits_of(program))
