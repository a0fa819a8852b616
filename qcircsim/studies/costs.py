"""The cost of a process's circuit at several memory sizes, beside stock Qiskit's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit.circuit.library import Isometry, UnitaryGate
from qiskit.exceptions import QiskitError
from qiskit.synthesis import qs_decomposition

from qcircsim.circuit.counting import Resources, resources
from qcircsim.devices.device import Backend
from qcircsim.linalg.matrices import complete_unitary
from qcircsim.models.model import Model
from qcircsim.models.quantization import as_quantum
from qcircsim.studies.summaries import simulator_of
from qcircsim.support import limits
from qcircsim.support.arguments import Array, choice
from qcircsim.support.progress import progress
from qcircsim.synthesis.instrument import Instrument
from qcircsim.synthesis.layout import Couplings

QISKIT_METHODS = {
    "Isometry": lambda isometry: Isometry(isometry, 0, 0),
    "UnitaryGate": lambda isometry: UnitaryGate(complete_unitary(isometry)),
    "qs_decomposition": lambda isometry: qs_decomposition(complete_unitary(isometry)),
}


@dataclass(frozen=True)
class Cost:
    """A row of `cost_table`. Qiskit's count is for a static step with all pairs coupled."""

    memory_dim: int
    resources: Resources
    qiskit_gates: int | None


def cost_table(
    process: Model,
    memory_dims: Iterable[int | None] = (None,),
    *,
    forms: Sequence[str] = ("static", "feed_forward"),
    backend: Backend | Couplings = None,
    effort: str = "default",
    classical: bool = False,
    qiskit: bool = False,
) -> list[Cost]:
    """One row for each distinct simulator and form. A size of None is the process itself."""
    simulators = dict.fromkeys(
        simulator_of(process, size, classical=classical) for size in memory_dims
    )
    rows = []
    with progress("Compiling", len(simulators) * len(forms)) as report:
        for simulator in map(as_quantum, simulators):
            stock = qiskit_gates(simulator) if qiskit else None
            for form in forms:
                counted = resources(simulator, form=form, backend=backend, effort=effort)
                rows.append(Cost(simulator.memory_dim, counted, stock))
                report(1)
    # A device without reset turns every form into the unrolled one.
    return list(dict.fromkeys(rows))


def step_isometry(model: Model) -> Array:
    """sum_y |y> K_y, with the memory on the low qubits: what a general compiler must be given."""
    operators = Instrument.from_kraus(as_quantum(model).kraus).on_all_levels()
    return operators.reshape(-1, operators.shape[-1]).astype(complex)


def qiskit_gates(model: Model, methods: Iterable[str] = QISKIT_METHODS) -> int | None:
    """The fewest CXs that Qiskit's methods give for the step, or None if they all refuse it."""
    isometry = step_isometry(model)
    limits.STEP_GATES.check("Stock Qiskit's circuit for this model", len(isometry) ** 2 / 2)
    counts = []
    for method in methods:
        circuit = QuantumCircuit(int(np.log2(len(isometry))))
        try:
            circuit.append(
                QISKIT_METHODS[choice("method", method, QISKIT_METHODS)](isometry), circuit.qubits
            )
            counts.append(cx_count(circuit))
        except QiskitError:
            continue
    return min(counts, default=None)


def cx_count(step: QuantumCircuit) -> int:
    """The CXs left after Qiskit's strongest optimization. The memory does not start in zero."""
    lowered = transpile(
        step,
        basis_gates=["cx", "u"],
        optimization_level=3,
        seed_transpiler=1,
        qubits_initially_zero=False,
    )
    return lowered.count_ops().get("cx", 0)
