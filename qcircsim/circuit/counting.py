"""What a step costs, counted from its circuit."""

from collections import Counter
from dataclasses import dataclass, replace

from qcircsim.circuit.device_compiler import as_device_step
from qcircsim.circuit.device_step import DeviceStep
from qcircsim.circuit.preparation import initial_ensemble, preparation, pure_preparation
from qcircsim.devices.device import Backend, couplings_of, is_device
from qcircsim.models.model import Model
from qcircsim.support.errors import InputError
from qcircsim.support.text import ShownAsText
from qcircsim.synthesis.conversion import from_qiskit
from qcircsim.synthesis.gates import Gate, flattened, paths, two_qubit_count
from qcircsim.synthesis.layout import Couplings, Layout
from qcircsim.synthesis.step import CompiledStep, as_step
from qcircsim.synthesis.templates import generic_bound

# Building a larger mixed-state preparation only to count it would take many seconds.
MAX_COUNTED_LEVELS = 128
COUNTED_STATES = 4


@dataclass(frozen=True)
class Resources(ShownAsText):
    """The cost of one step. Gates and depth are those of the worst executed path.

    Attributes:
        form: The circuit's form.
        route: How the gates were found.
        qubits: In an unrolled circuit, every further step adds ``qubits_per_step``.
        depth: Layers of gates, measurements and resets.
        total_two_qubit_gates: Over all branches, whether or not they run.
        preparation_gates: Two-qubit gates for a pure initial state, as `run` prepares it.
        mixed_preparation_gates: Two-qubit gates for the whole initial state, as `build_circuit`
            prepares it. It is None for a mixed state on more than 128 levels.
        generic_bound: The fewest two-qubit gates of a static step for a generic complex model of
            this size. Feed-forward and special structure can go below it.
        seconds: The duration of a repeated step, on a device that reports durations. There both
            preparation counts are those of the whole initial state.
    """

    form: str
    route: str
    qubits: int
    two_qubit_gates: int
    depth: int
    one_qubit_gates: int
    measurements: int
    resets: int
    total_two_qubit_gates: int
    qubits_per_step: int
    preparation_gates: int
    mixed_preparation_gates: int | None
    generic_bound: int
    seconds: float | None = None

    def __str__(self) -> str:
        return (
            f"{self.qubits} qubits, {self.two_qubit_gates} two-qubit gates and depth {self.depth} "
            f"per step ({self.form}, {self.route}); {self.preparation_gates} to prepare"
        )


def resources(
    model: Model | CompiledStep | DeviceStep,
    *,
    form: str | None = None,
    backend: Backend | Couplings = None,
    effort: str = "default",
) -> Resources:
    """The cost of the step that `build_circuit` repeats, given the same arguments."""
    if isinstance(model, DeviceStep) or is_device(backend):
        return _on_device(as_device_step(model, backend, form, effort))
    step = as_step(model, form, couplings_of(backend), effort)
    if step.form == "unitary":
        raise InputError("form must be one that has gates to count, but is 'unitary'.")
    gates = from_qiskit(step.circuit)
    unrolled = step.form == "unrolled"
    resets = sum(gate.name == "reset" for gate in gates)
    if unrolled:
        gates = [gate for gate in gates if gate.name != "reset"]
    executed = paths(gates)
    counts = Counter(gate.name for gate in flattened(gates))

    weights, states = initial_ensemble(step)
    pure = max(two_qubit_count(pure_preparation(step, state)) for state in states[:COUNTED_STATES])
    whole = None
    if len(weights) == 1 or len(step.gauge) <= MAX_COUNTED_LEVELS:
        copies = range(step.qubits, step.qubits + len(step.memory)) if unrolled else None
        whole = two_qubit_count(preparation(step, copies))
    return Resources(
        form=step.form,
        route=step.route,
        qubits=step.qubits,
        two_qubit_gates=two_qubit_count(gates),
        depth=max(map(_depth, paths(_with_waits(gates)))),
        one_qubit_gates=max(sum(gate.name == "unitary" for gate in path) for path in executed),
        measurements=counts["measure"],
        resets=counts["reset"],
        total_two_qubit_gates=counts["cx"] + counts["cz"],
        qubits_per_step=resets * unrolled,
        preparation_gates=pure,
        mixed_preparation_gates=whole,
        generic_bound=generic_bound(
            step.model.memory_dim, int(step.model.kraus.any(axis=(2, 3)).sum())
        ),
    )


def _on_device(placed: DeviceStep) -> Resources:
    counted, (opening, gates) = resources(replace(placed.step, layout=Layout())), placed.gate_counts
    return replace(
        counted,
        route=counted.route + ", tuned" * placed.tuned,
        two_qubit_gates=gates,
        total_two_qubit_gates=counted.total_two_qubit_gates + gates - counted.two_qubit_gates,
        preparation_gates=opening,
        mixed_preparation_gates=opening,
        seconds=placed.seconds,
    )


def _with_waits(gates: list[Gate]) -> list[Gate]:
    """Mark that a branch cannot begin before the measurements that decide it."""
    wait = Gate("wait", ())
    return [each for gate in gates for each in ([wait, gate] if gate.name == "if" else [gate])]


def _depth(path: list[Gate]) -> int:
    reached: Counter[int] = Counter()
    measured = floor = 0
    for gate in path:
        if gate.name == "wait":
            floor = measured
            continue
        layer = 1 + max(floor, *(reached[qubit] for qubit in gate.qubits))
        for qubit in gate.qubits:
            reached[qubit] = layer
        measured = max(measured, layer) if gate.name == "measure" else measured
    return max(reached.values())
