"""Sampling a compiled step on Qiskit Aer."""

import math
from collections.abc import Sequence
from itertools import groupby, takewhile
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import CircuitInstruction, Instruction, Qubit
from qiskit_aer import AerSimulator

from qcircsim.circuit.build import unroll
from qcircsim.circuit.decoding import bits_of
from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError
from qcircsim.synthesis.conversion import Repeater
from qcircsim.synthesis.gates import Gate, conditional, measurements, relabeled, resets, width
from qcircsim.synthesis.simulation import NON_UNITARY, apply_gates
from qcircsim.synthesis.step import CompiledStep

MAX_FUSED_QUBITS = 10
OVERHEAD_QUBITS = 5
MAX_GROUP = 3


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


def repeated_steps(step: CompiledStep, gates: list[Gate], steps: int) -> QuantumCircuit:
    """The step's ``gates``, repeated in the way that Aer runs fastest.

    On a few qubits, Aer's time goes to the overhead of each instruction. So consecutive steps get
    outcome qubits of their own, which are then measured in one instruction and reset in another.
    """
    if step.form == "unrolled":
        return unroll(step, [], gates, steps, step.layout)
    memory, outcome = step.memory, range(len(step.memory), step.qubits)
    body = list(takewhile(lambda gate: gate.name not in NON_UNITARY, gates))
    readout = measurements(outcome[: step.symbol_bits]) + resets(outcome)
    group = min((OVERHEAD_QUBITS - len(memory)) // max(len(outcome), 1), MAX_GROUP)
    if group < 1 or [gate[:2] for gate in gates[len(body) :]] != [gate[:2] for gate in readout]:
        return step.repeated([], gates, steps)

    starts = range(len(memory), len(memory) + group * len(outcome), len(outcome))
    circuit = QuantumCircuit(starts.stop, steps * step.symbol_bits)
    copies = [
        Repeater(relabeled(body, [*memory, *range(at, at + len(outcome))]), circuit)
        for at in starts
    ]
    read = [circuit.qubits[at + bit] for at in starts for bit in range(step.symbol_bits)]
    reset = _reset_all(circuit.qubits[len(memory) :])
    for first in range(0, circuit.num_clbits, len(read)):
        bits = circuit.clbits[first : first + len(read)]
        for copy in copies[: len(bits) // step.symbol_bits]:
            copy.append()
        measure = Instruction("measure", len(bits), len(bits), [])
        circuit._append(CircuitInstruction(measure, read[: len(bits)], bits))
        circuit._append(reset)
    return circuit


def preceded(opening: list[Gate], body: QuantumCircuit) -> QuantumCircuit:
    circuit = body.copy_empty_like()
    Repeater(opening, circuit).append()
    return circuit.compose(body, copy=False)


def sample_bits(
    simulator: AerSimulator,
    circuit: QuantumCircuit,
    shots: int,
    chain: int,
    seed: int,
) -> Array:
    """The bits of the circuit's first register, as a row for each shot.

    Each of Aer's own shots runs ``chain`` of ours in a row, with all qubits reset in between.
    """
    bits = circuit.cregs[0].size
    if chain > 1:
        single, circuit = circuit, QuantumCircuit(circuit.num_qubits, chain * bits)
        for first in range(0, circuit.num_clbits, bits):
            circuit.compose(single, clbits=range(first, first + bits), inplace=True, copy=False)
            circuit._append(_reset_all(circuit.qubits))
    rows = run_bits(simulator, circuit, chain * bits, -(-shots // chain), seed)
    return rows.reshape(-1, bits)[:shots]


def job_seed(rng: np.random.Generator) -> int:
    """Aer seeds shot i with seed + i, so nearby seeds would share nearly all of their shots."""
    return int(rng.integers(2**62))


def run_bits(
    simulator: AerSimulator,
    circuit: QuantumCircuit,
    bits: int,
    shots: int,
    seed: int,
    **options: Any,
) -> Array:
    """The circuit's first ``bits`` bits, as a row for each shot."""
    # Aer drops qubits that no measurement depends on, and then fails on the branches that use them.
    options |= {"shots": shots, "seed_simulator": seed, "memory": True, "enable_truncation": False}
    result = simulator.run(circuit, **options).result()
    if not result.success:
        raise InputError(f"Aer could not run the circuit: {result.status}")
    return bits_of([int(shot, 16) for shot in result.results[0].data.memory], bits)


def chain_length(step: CompiledStep, circuit: QuantumCircuit, shots: int) -> int:
    """Starting a shot costs Aer about as much as loading an instruction. This balances the two."""
    if step.form not in ("static", "unitary"):
        return 1
    return max(1, math.isqrt(shots // len(circuit.data)))


def _reset_all(qubits: Sequence[Qubit]) -> CircuitInstruction:
    return CircuitInstruction(Instruction("reset", len(qubits), 0, []), qubits)
