"""Compiling for a device: choose couplings and qubits, protect the memory, and time every gate."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np
from qiskit import QuantumCircuit

from qcircsim.circuit.device_step import DeviceStep, RepeatedStep
from qcircsim.circuit.parking import parked
from qcircsim.circuit.preparation import preparation, with_cheaper_start
from qcircsim.circuit.walking import WalkingStep
from qcircsim.devices.device import Backend, Device
from qcircsim.devices.native import append_program, lowered
from qcircsim.devices.noise import ModelNoise
from qcircsim.devices.placement import place, suited_layout
from qcircsim.devices.schedule import scheduled
from qcircsim.exact.words import probabilities
from qcircsim.linalg.matrices import padded
from qcircsim.models.alphabet import Alphabet, symbol_bits
from qcircsim.models.minimization import reachable_part
from qcircsim.models.model import Model
from qcircsim.models.quantization import as_quantum
from qcircsim.models.quantum import QuantumModel
from qcircsim.support.arguments import Array, choice
from qcircsim.support.errors import InputError
from qcircsim.support.limits import Limit
from qcircsim.synthesis import routes
from qcircsim.synthesis.conversion import from_qiskit
from qcircsim.synthesis.fitting import EFFORTS
from qcircsim.synthesis.gates import Gate, bit_width, cz, flattened, qubits_of, relabeled, resets
from qcircsim.synthesis.instrument import Instrument
from qcircsim.synthesis.layout import Layout
from qcircsim.synthesis.step import (
    CompiledStep,
    checked_phases,
    compile_step,
    finished_step,
)

LEVELS = Limit("memory levels", 256, "Compress the model first.")
# Choices are judged on this many bits of output, which is ten binary symbols.
JUDGED_BITS = 10
# Up to this width, a choice is made by exact prediction and not by rule.
PREDICTED_QUBITS = 6


def compile_for_device(
    model: Model | CompiledStep,
    backend: Backend,
    *,
    form: str | None = None,
    effort: str = "default",
) -> DeviceStep:
    """The model's step on the device's best qubits, in its instructions, with every wait explicit.

    Without noise it is exact. The same calibration always gives the same result.

    Args:
        model: A model, or a step that was compiled on couplings which the device has.
        backend: As in `Device.of`.
        form: "static", "feed_forward" or "unrolled". The default is static. A device without reset
            falls back to unrolled.
        effort: As in `compile_step`.
    """
    device, effort = Device.of(backend), choice("effort", effort, EFFORTS)
    given = model if isinstance(model, CompiledStep) else None
    if given and form not in (None, given.form):
        raise InputError(f"form must be that of the compiled step, {given.form}, but is {form!r}.")
    source = model.model if isinstance(model, CompiledStep) else reachable_part(as_quantum(model))
    LEVELS.check("A circuit for a device", source.memory_dim)
    form = _available_form(given.form if given else form, device)
    if form == "unrolled":
        return WalkingStep.of(source, device, effort)

    candidates, steps = [], judged_steps(source.alphabet)
    for step in [given] if given else _candidate_steps(source, device, form, effort):
        step = replace(step, gates=_left_clean(step.gates, step), layout=step.layout.compact())
        opening = device_opening(preparation(with_cheaper_start(step), fit=effort != "low"), step)
        if found := place(opening + steps * step.gates, device, step.qubits, step.memory):
            candidates.append((found, step, opening))
    if not candidates:
        raise InputError(
            f"backend must have working qubits with the step's couplings, but {device.name} has "
            "none. Use a smaller memory, or pass the model and not a compiled step."
        )
    candidates.sort(key=lambda candidate: candidate[0].errors)
    options = (
        option
        for found, step, opening in candidates
        for option in _protections(step, opening, device, found.qubits)
    )
    if max(len(found.qubits) for found, _, _ in candidates) > PREDICTED_QUBITS:
        return _verified(next(options))
    ideal = probabilities(source, steps)
    # Rounding keeps the first of equals, whatever the round-off.
    best = min(options, key=lambda each: round(word_distance(ideal, each.noisy_words(steps)), 9))
    return _verified(best)


def as_device_step(
    model: Model | CompiledStep | DeviceStep, backend: Backend | None, form: str | None, effort: str
) -> DeviceStep:
    """Compile a model. A step that is already on a device is used as it is."""
    if not isinstance(model, DeviceStep):
        return compile_for_device(model, backend, form=form, effort=effort)
    device = model.device
    same = backend in (None, device, device.name, device.backend, device.sampler)
    if not same or form not in (None, model.form):
        raise InputError("form and backend must be those of the compiled step, but differ.")
    return model


def judged_steps(alphabet: Alphabet) -> int:
    return max(1, JUDGED_BITS // symbol_bits(len(alphabet)))


def word_distance(first: Array, second: Array) -> float:
    """The total variation between two tables of words. Either may have invalid codes too."""
    shape = max(first.shape, second.shape)
    return float(np.abs(padded(first, shape) - padded(second, shape)).sum() / 2)


def device_opening(gates: list[Gate], step: CompiledStep) -> list[Gate]:
    """A preparation whose measurements have a bit each, so that they can run at the same time."""
    bits = count()
    gates = [gate._replace(data=next(bits)) if gate.name == "measure" else gate for gate in gates]
    return _left_clean(gates, step)


def on_device(
    gates: list[Gate], step: CompiledStep, device: Device, qubits: tuple[int, ...], *, echo: bool
) -> list[Gate]:
    """The gates as the device runs them, with the step's qubit ``i`` on ``qubits[i]``."""
    native = lowered(relabeled(gates, qubits), device)
    echoed = qubits[: len(step.memory)] if echo and "x" in device.target else ()
    return scheduled(native, device, qubits, echoed)


def _available_form(form: str | None, device: Device) -> str:
    form = (
        "static" if form is None else choice("form", form, ("static", "feed_forward", "unrolled"))
    )
    if "static" not in device.forms:
        return "unrolled"
    return choice(f"form, on {device.name}, which has no if_else,", form, device.forms)


def _candidate_steps(
    model: QuantumModel, device: Device, form: str, effort: str
) -> Iterator[CompiledStep]:
    """Fits cost the same on a line as anywhere, but a structured step has a shape of its own."""
    instrument = Instrument.from_kraus(model.kraus)
    free = compile_step(model, form=form, effort="low")
    size = max(free.qubits, routes.generic_width(instrument, feed_forward=form == "feed_forward"))
    chain = [cz(*edge) for edge in Layout.line(size).edges_among(size)]
    layouts = [Layout()] if device.all_to_all else []
    if not layouts and place(chain, device, size, range(0)):
        layouts.append(Layout.line(size))
    if not device.all_to_all and (routes.has_structure(instrument, form) or not layouts):
        layouts += filter(None, [suited_layout(free.gates, device, size, free.memory)])
    for layout in dict.fromkeys(layouts):
        step = compile_step(
            model, form=form, backend=layout, effort=effort if layout == layouts[0] else "low"
        )
        yield step
        resets_memory = any(g.name == "reset" and g.qubits[0] in step.memory for g in step.gates)
        if form == "static" and resets_memory:
            # A reset lasts as long as dozens of gates, so a few more of those may be better.
            coherent = routes.cheapest(instrument, "unrolled", layout, EFFORTS[effort])
            yield finished_step(model, coherent, form, layout)


def _left_clean(gates: list[Gate], step: CompiledStep) -> list[Gate]:
    """Reset the qubits that swaps have passed through, so that their errors do not stay."""
    last = {qubit: gate.name for gate in flattened(gates) for qubit in gate.qubits}
    dirty = [q for q in qubits_of(gates) if q not in step.memory and last[q] != "reset"]
    return gates + resets(dirty)


def _verified(placed: RepeatedStep) -> RepeatedStep:
    """Read the device's instructions back as the model. Their branches have new global phases."""
    circuit = QuantumCircuit(placed.device.size, bit_width(placed.body))
    append_program(circuit, placed.body, placed.device)
    gates = relabeled(from_qiskit(circuit), {qubit: i for i, qubit in enumerate(placed.qubits)})
    phases = checked_phases(gates, placed.step.gauge, placed.model)
    return replace(placed, step=replace(placed.step, phases=phases))


def _protections(
    step: CompiledStep, opening: list[Gate], device: Device, qubits: tuple[int, ...]
) -> Iterator[RepeatedStep]:
    """The step with and without parking and an echo, the most promising first."""
    variants = [(step, opening)]
    if device.idle_rates.any():
        turned, entry = parked(step)
        variants.insert(0, (turned, opening + entry))
    # A calibration's noise has no memory, so an echo can only help against a user's own.
    undecided = device.echo is None and isinstance(device.noise, ModelNoise)
    for step, opening in variants:
        for echo in (False, True) if undecided else (bool(device.echo),):
            native = [on_device(g, step, device, qubits, echo=echo) for g in (opening, step.gates)]
            yield RepeatedStep(step.model, device, step, qubits, *native, echo=echo)
