"""Which memory size and circuit form work best on a device, found without a shot."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from qcircsim.circuit.build import build_circuit
from qcircsim.circuit.device_compiler import compile_for_device, judged_steps, word_distance
from qcircsim.circuit.device_step import DeviceStep, RepeatedStep
from qcircsim.devices.device import Backend, Device
from qcircsim.exact.words import probabilities
from qcircsim.models.model import Model
from qcircsim.models.quantization import as_quantum
from qcircsim.studies import tuning
from qcircsim.studies.summaries import simulator_of
from qcircsim.support import limits
from qcircsim.support.arguments import Array, choice, integer
from qcircsim.support.errors import InputError
from qcircsim.support.progress import progress
from qcircsim.support.text import ShownAsText
from qcircsim.synthesis.fitting import EFFORTS
from qcircsim.synthesis.gates import qubits_of
from qcircsim.synthesis.reading import read_step

DEFAULT_SIZES = (1, 2, 4, 8, 16)


@dataclass(frozen=True)
class Candidate:
    """One circuit of a `DeviceSweep`. Its errors are total variations over words.

    Attributes:
        seconds: The duration of a repeated step, if the device reports durations.
        compression: From the process to the circuit without noise.
        noise: From the circuit without noise to the circuit with it.
        total: From the process to the noisy circuit. It is at most the sum of those two, and after
            tuning they largely cancel.
        step: Pass it to `run`, `build_circuit` or `noisy_model`.
    """

    memory_dim: int
    form: str
    tuned: bool
    qubits: int
    two_qubit_gates: int
    seconds: float | None
    compression: float
    noise: float
    total: float
    step: DeviceStep = field(repr=False, compare=False)

    def __str__(self) -> str:
        name = f"memory {self.memory_dim}, {self.form}{', tuned' * self.tuned}"
        return f"{name}: total variation {self.total:.3f}"


@dataclass(frozen=True)
class DeviceSweep(ShownAsText):
    """The result of `device_sweep`.

    Attributes:
        steps: The length of the words on which the errors are measured.
        skipped: Why any size and form is missing.
    """

    backend: str
    steps: int
    candidates: tuple[Candidate, ...]
    skipped: tuple[str, ...]

    @property
    def recommended(self) -> Candidate:
        """The candidate with the least error and, among equals, the first."""
        return min(self.candidates, key=lambda candidate: round(candidate.total, 9))

    def __str__(self) -> str:
        return f"On {self.backend}, over {self.steps} symbols, the best is {self.recommended}"


def device_sweep(
    process: Model,
    backend: Backend,
    memory_dims: Iterable[int | Model] | None = None,
    *,
    forms: Iterable[str] | None = None,
    steps: int | None = None,
    tune: bool = True,
    effort: str = "default",
) -> DeviceSweep:
    """The exact error on the device of each memory size and form, with and without tuning.

    Args:
        process: What the device should sample.
        backend: As in `Device.of`.
        memory_dims: The default is 1, 2, 4, 8 and 16, as far as the process needs them. In place
            of a size, give a smaller model of your own, with the same alphabet.
        forms: The default is all that the device can run.
        steps: The length of the words. The default is 10 bits' worth, so 10 binary symbols.
        tune: Whether to add a tuned copy of each repeated step of up to about 8 levels.
        effort: As in `compile_step`.
    """
    device, exact = Device.of(backend), as_quantum(process)
    choice("effort", effort, EFFORTS)
    chosen = device.forms if forms is None else forms
    forms = [choice(f"Each form, on {device.name},", form, device.forms) for form in chosen]
    steps = judged_steps(exact.alphabet) if steps is None else integer("steps", steps)
    asked = DEFAULT_SIZES if memory_dims is None else tuple(memory_dims)
    simulators = {_size(each, exact): each for each in asked}
    sizes = sorted(simulators)
    if any(isinstance(each, Model) and each not in simulators.values() for each in asked):
        raise InputError("memory_dims must have one model of each size, but has several.")
    if not sizes or not forms:
        raise InputError("memory_dims and forms must each hold a value, but one is empty.")
    tuning.check_words(exact.alphabet, steps)
    wanted = probabilities(exact, steps)

    def measured(size: int, form: str) -> Iterator[Candidate]:
        limits.NOISY_LEVELS.check("A prediction", size)
        given = simulators[size]
        simulators[size] = small = given if isinstance(given, Model) else simulator_of(exact, size)
        step = compile_for_device(small, device, form=form, effort=effort)
        yield _candidate(size, step, wanted, probabilities(step.model, steps))
        if tune and isinstance(step, RepeatedStep) and tuning.is_quick(step):
            step = tuning.tune(step, exact, steps=steps)
            ideal = probabilities(read_step(build_circuit(step, 1)), steps)
            yield _candidate(size, step, wanted, ideal)

    candidates: list[Candidate] = []
    skipped = []
    with progress(f"Predicting {device.name}:", len(sizes) * len(forms)) as report:
        for size in sizes:
            for form in forms:
                report(detail=f"memory {size}, {form}")
                try:
                    candidates.extend(measured(size, form))
                except InputError as error:
                    skipped.append(f"memory {size}, {form}: {error}")
                report(1)
    if not candidates:
        raise InputError(f"No circuit can be predicted on {device.name}. At {skipped[0]}")
    return DeviceSweep(device.name, steps, tuple(candidates), tuple(skipped))


def _size(entry: int | Model, exact: Model) -> int:
    if not isinstance(entry, Model):
        return min(integer("Each memory size", entry), exact.memory_dim)
    if entry.alphabet != exact.alphabet:
        raise InputError(f"Each model must have the alphabet {exact.alphabet}, but one has not.")
    return entry.memory_dim


def _candidate(size: int, step: DeviceStep, wanted: Array, ideal: Array) -> Candidate:
    noisy = step.noisy_words(wanted.ndim)
    return Candidate(
        memory_dim=size,
        form=step.form,
        tuned=step.tuned,
        qubits=len(qubits_of(step.program(wanted.ndim).gates)),
        two_qubit_gates=step.gate_counts[1],
        seconds=step.seconds,
        compression=word_distance(wanted, ideal),
        noise=word_distance(ideal, noisy),
        total=word_distance(wanted, noisy),
        step=step,
    )
