"""Sampling a compiled step on Qiskit Aer."""

from itertools import groupby

import numpy as np
from qiskit import QuantumCircuit
from qiskit_aer import AerSimulator

from qcircsim.circuit.decoding import pack
from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError
from qcircsim.synthesis.gates import Gate, conditional, width
from qcircsim.synthesis.simulation import NON_UNITARY, apply_gates

MAX_FUSED_QUBITS = 10


def ideal_simulator(backend: object) -> AerSimulator:
    """The user's own simulator, or the default one."""
    if backend is None:
        return AerSimulator(method="statevector")
    # Noise would silently miss the fused matrices.
    if not isinstance(backend, AerSimulator) or backend.options.noise_model or backend.coupling_map:
        raise InputError(
            f"backend must be an ideal AerSimulator, but is {backend!r}. To use another, run the "
            "result of build_circuit there and decode its bits."
        )
    return backend


def fused(gates: list[Gate]) -> list[Gate]:
    """Multiply out each run of gates, where one matrix is faster to simulate than they are."""
    result: list[Gate] = []
    for unitary, group in groupby(gates, lambda gate: gate.name not in NON_UNITARY):
        run = list(group)
        qubits = width(run)
        if not unitary:
            for gate in run:
                branch = gate.name == "if"
                result += (
                    conditional(gate.data.condition, fused(gate.data.gates)) if branch else [gate]
                )
        elif len(run) > max(1, 2**qubits / 8) and qubits <= MAX_FUSED_QUBITS:
            result.append(
                Gate("unitary", tuple(range(qubits)), apply_gates(run, np.eye(2**qubits)))
            )
        else:
            result += run
    return result


def sample_bits(
    simulator: AerSimulator, circuit: QuantumCircuit, shots: int, rng: np.random.Generator
) -> Array:
    """The packed bits of the circuit's first register, for each shot."""
    # Aer seeds shot i with seed + i, so nearby seeds would share nearly all of their shots.
    seed = int(rng.integers(2**62))
    result = simulator.run(circuit, shots=shots, memory=True, seed_simulator=seed).result()
    if not result.success:
        raise InputError(f"Aer could not run the circuit: {result.status}")
    return pack([int(shot, 16) for shot in result.results[0].data.memory], circuit.cregs[0].size)
