"""A circuit that prepares a model's memory and then repeats its step."""

from qiskit import ClassicalRegister, QuantumCircuit

from qcircsim.circuit.device_compiler import as_device_step
from qcircsim.circuit.device_step import DeviceStep
from qcircsim.circuit.preparation import preparation
from qcircsim.devices.device import Backend, couplings_of, is_device
from qcircsim.models.model import Model
from qcircsim.support import limits
from qcircsim.support.arguments import integer
from qcircsim.support.errors import InputError
from qcircsim.synthesis.conversion import SYMBOLS, Repeater
from qcircsim.synthesis.gates import Gate, flattened, measurements, relabeled, width
from qcircsim.synthesis.layout import Couplings, Layout
from qcircsim.synthesis.step import CompiledStep, as_step


def build_circuit(
    model: Model | CompiledStep | DeviceStep,
    steps: int,
    *,
    form: str | None = None,
    backend: Backend | Couplings = None,
    effort: str = "default",
    measure: bool = True,
) -> QuantumCircuit:
    """The circuit that samples ``steps`` symbols of the model, from its initial state.

    Register ``symbols`` holds the index of step t's symbol in bits ``t*k .. t*k+k-1``, least
    significant first, where ``k = max(1, ceil(log2 d))``.

    Args:
        model: A model, or a step that is already compiled.
        steps: The number of symbols.
        form: As in `compile_step`; "static" by default. An "unrolled" circuit has the memory on
            its first qubits, then each step's outcome qubits in turn, and no reset.
        backend: A device, as in `compile_for_device`, for a circuit that it can run as it is. Or
            only couplings, as in `compile_step`.
        effort: As in `compile_step`.
        measure: If false, an unrolled circuit leaves the coherent state of Eq. 9 on its qubits.
    """
    steps = checked_steps(steps)
    if isinstance(model, DeviceStep) or is_device(backend):
        if not measure:
            raise InputError("backend must be only couplings for a circuit without measurements.")
        placed = as_device_step(model, backend, form, effort)
        return placed.circuit(placed.program(steps), steps)
    backend = couplings_of(backend)
    unrolled = (model.form if isinstance(model, CompiledStep) else form) == "unrolled"
    if not measure and not unrolled:
        raise InputError("form must be 'unrolled' for a circuit without measurements, but is not.")
    step = as_step(model, form, None if unrolled else backend, effort)
    check_size(step.gates, steps)
    if unrolled:
        layout, copies = Layout.of(backend), unrolled_width(step, steps)
        opening = preparation(step, range(copies, copies + len(step.memory)))
        circuit = unroll(step, opening, step.gates, steps, layout, measure=measure)
    else:
        layout, opening = step.layout, preparation(step)
        circuit = step.repeated(opening, step.gates, steps)
    metadata = step.metadata(steps, layout)
    # An unrolled circuit is no step that could be repeated, so there is none to point to.
    circuit.metadata = (
        metadata if unrolled else metadata.prepared_by(circuit, len(opening))
    ).as_json()
    return circuit


def checked_steps(steps: int) -> int:
    """Refuse an impossible length before any synthesis."""
    limits.OPERATIONS.check(f"A circuit of {steps} steps", 2 * integer("steps", steps))
    return int(steps)


def check_size(gates: list[Gate], steps: int) -> None:
    limits.OPERATIONS.check(f"A circuit of {steps:,} steps", steps * len(flattened(gates)))


def unrolled_width(step: CompiledStep, steps: int) -> int:
    return step.qubits + (steps - 1) * len(_outcome_qubits(step))


def unroll(
    step: CompiledStep,
    opening: list[Gate],
    gates: list[Gate],
    steps: int,
    layout: Layout,
    *,
    measure: bool = True,
) -> QuantumCircuit:
    """Give each copy of the step's ``gates`` fresh outcome qubits, and measure them all last."""
    memory, size = step.memory, len(_outcome_qubits(step))
    body = [gate for gate in gates if gate.name not in ("measure", "reset")]
    starts = range(len(memory), len(memory) + steps * size, size)
    work = range(starts.stop, unrolled_width(step, steps))
    whole = list(opening)
    for start in starts:
        whole += relabeled(body, [*memory, *range(start, start + size), *work])
    symbols = [start + bit for start in starts for bit in range(step.symbol_bits)]

    qubits = max(width(whole), work.stop)
    layout.require(qubits)
    circuit = QuantumCircuit(layout.register(qubits))
    whole = layout.routed(whole)
    if measure:
        circuit.add_register(ClassicalRegister(len(symbols), SYMBOLS))
        whole += measurements(symbols)
    Repeater(relabeled(whole, layout.physical(qubits)), circuit).append(circuit.clbits)
    return circuit


def _outcome_qubits(step: CompiledStep) -> range:
    return range(len(step.memory), step.qubits - len(step.work))
