"""Ideal `run` against the loops that people write by hand, from the model to decoded shots."""

from functools import partial
from itertools import product

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit.circuit.library import Isometry, UnitaryGate
from qiskit_aer import AerSimulator

import qcircsim as qs
from experiments.benchmarks.harness import Table, side_by_side
from qcircsim.linalg.matrices import complete_unitary
from qcircsim.studies.costs import step_isometry
from qcircsim.support.arguments import Array
from qcircsim.synthesis import routes


def by_hand(model: qs.QuantumModel, steps: int, shots: int, *, synthesize: bool) -> Array:
    """The loop gets the easier job: one pure initial state, and the fastest decoding we know."""
    isometry, simulator = step_isometry(model), AerSimulator()
    gate = Isometry(isometry, 0, 0) if synthesize else UnitaryGate(complete_unitary(isometry))
    circuit, outcome = QuantumCircuit(gate.num_qubits, steps), gate.num_qubits - 1
    for step in range(steps):
        circuit.append(gate, circuit.qubits)
        circuit.measure(outcome, step)
        circuit.reset(outcome)
    if synthesize:
        circuit = transpile(circuit, simulator)
    memory = simulator.run(circuit, shots=shots, memory=True).result().results[0].data.memory
    packed = b"".join(int(shot, 16).to_bytes(-(-steps // 8), "little") for shot in memory)
    rows = np.frombuffer(packed, np.uint8).reshape(shots, -1)
    return np.unpackbits(rows, axis=1, count=steps, bitorder="little")


def from_nothing(model: qs.QuantumModel, steps: int, shots: int, form: str) -> None:
    routes.forget()
    qs.run(model, steps, shots=shots, form=form)


def unrolled(quick: bool) -> None:
    header = ["D", "Shots", "Unrolled form", "`UnitaryGate` loop", "Ratio"]
    table = Table("Ideal Aer over 10 steps, in seconds, once the step is compiled", header)
    for size, shots in [(2, 20)] if quick else product((2, 4, 8), (1000, 10_000, 100_000)):
        model = qs.processes.random_quantum(size, seed=1618 + size)
        qs.compile_step(model, form="unrolled")
        ours, loop = side_by_side(
            partial(qs.run, model, 10, shots=shots, form="unrolled"),
            partial(by_hand, model, 10, shots, synthesize=False),
            rounds=3,
        )
        table.add(size, f"{shots:,}", ours, loop, loop / ours)


def main(*, quick: bool) -> None:
    models = {
        "renewal(8)": qs.quantize(qs.processes.renewal(8)),
        "renewal(32) at D = 8": qs.compress(
            qs.quantize(qs.processes.renewal(32)), 8, method="spectral"
        ),
        "random, D = 8": qs.processes.random_quantum(8, seed=808),
    }
    table = Table(
        "Ideal Aer, in seconds, with synthesis included",
        [
            "Model",
            "Shots x steps",
            "`run`",
            "`Isometry` loop",
            "Ratio",
            "Unitary form",
            "`UnitaryGate` loop",
            "Ratio",
        ],
    )
    for name, model in models.items():
        for shots, steps in [(20, 2)] if quick else [(1000, 100), (10_000, 20)]:
            from_nothing(model, 1, 1, "static")
            job = model, steps, shots
            compiled, isometry = side_by_side(
                partial(from_nothing, *job, "static"),
                partial(by_hand, *job, synthesize=True),
                rounds=1 if quick else 3,
            )
            unitary, loop = side_by_side(
                partial(from_nothing, *job, "unitary"),
                partial(by_hand, *job, synthesize=False),
                rounds=1 if quick else 9,
            )
            size = f"{shots:,} x {steps}"
            table.add(
                name, size, compiled, isometry, isometry / compiled, unitary, loop, loop / unitary
            )
    unrolled(quick)
