"""One compiled step of a model: the unit that circuits repeat."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from qiskit import ClassicalRegister, QuantumCircuit
from qiskit.circuit import Clbit

from qcircsim.linalg.matrices import bit_count
from qcircsim.models.alphabet import symbol_bits
from qcircsim.models.minimization import reachable_part
from qcircsim.models.model import Model
from qcircsim.models.quantization import as_quantum
from qcircsim.models.quantum import QuantumModel
from qcircsim.support.arguments import Array, choice
from qcircsim.support.errors import ConvergenceError, InputError
from qcircsim.synthesis import routes
from qcircsim.synthesis.conversion import SYMBOLS, Repeater, from_qiskit
from qcircsim.synthesis.fitting import EFFORTS
from qcircsim.synthesis.gates import Gate, bit_width, merged, relabeled, resets, width
from qcircsim.synthesis.instrument import Construction, Instrument
from qcircsim.synthesis.layout import Couplings, Layout
from qcircsim.synthesis.metadata import Metadata
from qcircsim.synthesis.multiplexers import diagonal
from qcircsim.synthesis.verification import TOLERANCE, compare

FORMS = ("static", "feed_forward", "unrolled", "unitary")


@dataclass(frozen=True, eq=False)
class CompiledStep:
    """Gates that apply exp(i phases[x]) W K[x] W^dagger to the memory qubits, and measure x.

    Attributes:
        model: What the step realises: the compiled model, on the levels that it can reach.
        form: One of "static", "feed_forward", "unrolled" and "unitary".
        route: How the gates were found.
        gauge: The isometry W, from the model's memory into the memory qubits.
        phases: The phase that each symbol's operator gains.
    """

    model: QuantumModel
    form: str
    route: str
    gauge: Array = field(repr=False)
    phases: Array = field(repr=False)
    gates: list[Gate] = field(repr=False)
    layout: Layout = field(repr=False)
    work: range = field(repr=False)

    @property
    def memory(self) -> range:
        """The memory's qubits, before any layout."""
        return range(bit_count(len(self.gauge)))

    @property
    def qubits(self) -> int:
        return max(width(self.gates), len(self.memory))

    @property
    def symbol_bits(self) -> int:
        return symbol_bits(len(self.model.alphabet))

    @cached_property
    def circuit(self) -> QuantumCircuit:
        """The step alone, without state preparation. `read_step` turns it back into a model."""
        circuit = self.repeated([], self.gates, 1)
        circuit.metadata = self.metadata(1, self.layout, initial=self.model.initial).as_json()
        return circuit

    def repeated(self, preparation: list[Gate], gates: list[Gate], steps: int) -> QuantumCircuit:
        """A circuit of ``preparation`` and then ``steps`` copies of ``gates``, on the layout."""
        physical = self.layout.physical(self.qubits)
        symbols = ClassicalRegister(steps * self.symbol_bits, SYMBOLS)
        circuit = QuantumCircuit(self.layout.register(self.qubits), symbols)
        hidden: list[Clbit] = []
        measured = {gate.data for gate in gates if gate.name == "measure"}
        if len(measured) > self.symbol_bits:
            circuit.add_register(ClassicalRegister(len(measured) - self.symbol_bits, "hidden"))
            hidden = list(circuit.cregs[1])
        Repeater(relabeled(preparation, physical), circuit).append(symbols)
        step = Repeater(relabeled(gates, physical), circuit)
        for first in range(0, symbols.size, self.symbol_bits):
            step.append([*symbols[first : first + self.symbol_bits], *hidden])
        return circuit

    def metadata(self, steps: int, layout: Layout, *, initial: Array | None = None) -> Metadata:
        memory = list(layout.physical(len(self.memory)))
        return Metadata(self.model.alphabet, steps, memory, self.gauge, self.phases, initial)


def compile_step(
    model: Model, *, form: str = "static", backend: Couplings = None, effort: str = "default"
) -> CompiledStep:
    """The step with the fewest two-qubit gates that can be found, checked against the model.

    The same model always gives the same step, and is synthesised only once.

    Args:
        model: An HMM is minimized and quantized first.
        form: "static" uses gates, measure and reset. "feed_forward" adds flat ``if_test``, and
            needs about half the gates. "unrolled" is static with its phases corrected, for use on
            fresh qubits. "unitary" skips synthesis.
        backend: A Qiskit backend, a ``CouplingMap`` or a list of pairs of qubits. Two-qubit gates
            then act only on those pairs. The default couples all pairs. To use a backend's
            calibration and instructions too, see `compile_for_device`.
        effort: "low" uses only closed forms. "default" also fits circuits of up to about 500 gates.
            "high" searches several times longer, and fits up to about 1,000.
    """
    form, effort = choice("form", form, FORMS), choice("effort", effort, EFFORTS)
    layout = Layout.of(backend)
    if layout.edges is not None and form in ("unrolled", "unitary"):
        raise InputError(
            f"form must be static or feed_forward for a step on a coupling map, but is {form!r}."
        )
    model = reachable_part(as_quantum(model))
    instrument = Instrument.from_kraus(model.kraus)
    if form == "unitary":
        return finished_step(model, routes.single_matrix(instrument), form, layout)
    construction = routes.cheapest(instrument, form, layout, EFFORTS[effort])
    if form == "unrolled":
        construction = _without_phases(construction, instrument)
    return finished_step(model, construction, form, layout)


def as_step(
    model: Model | CompiledStep, form: str | None, backend: Couplings, effort: str
) -> CompiledStep:
    """Compile a model. A step that is already compiled is used as it is."""
    if not isinstance(model, CompiledStep):
        return compile_step(
            model, form="static" if form is None else form, backend=backend, effort=effort
        )
    if form not in (None, model.form) or (
        backend is not None and Layout.of(backend) != model.layout
    ):
        raise InputError("form and backend must be those of the compiled step, but differ.")
    return model


def finished_step(
    model: QuantumModel, construction: Construction, form: str, layout: Layout
) -> CompiledStep:
    """The step, once its Qiskit circuit has been read back and found to be the model."""
    # Work qubits end in zero. Resetting them anyway keeps their errors from the next step.
    gates = construction.gates + resets(() if form == "unrolled" else construction.work)
    circuit = QuantumCircuit(
        max(width(gates), bit_count(len(construction.gauge))), bit_width(gates)
    )
    Repeater(gates, circuit).append(circuit.clbits)
    phases = checked_phases(from_qiskit(circuit), construction.gauge, model)
    route, gauge, work = construction.route, construction.gauge.copy(), construction.work
    return CompiledStep(model, form, route, gauge, phases, gates, layout, work)


def checked_phases(gates: list[Gate], gauge: Array, model: QuantumModel) -> Array:
    """The phase that the gates give each symbol's operator, if they are the model's step."""
    error, phases = compare(gates, gauge, Instrument.from_kraus(model.kraus))
    if error > 2 * TOLERANCE:
        raise ConvergenceError(f"The step's circuit differs from the model by {error:.1e}.")
    return phases[: len(model.alphabet)]


def _without_phases(construction: Construction, instrument: Instrument) -> Construction:
    """Undo the symbols' phases on their qubits, so that unmeasured steps give Eq. 9."""
    phases = compare(construction.gates, construction.gauge, instrument).phases
    body = [gate for gate in construction.gates if gate.name not in ("measure", "reset")]
    body += diagonal(-phases, instrument.outcome[: instrument.symbol_bits])
    return replace(construction, gates=merged(body) + instrument.readout())
