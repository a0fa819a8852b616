"""From a model to the shots of its circuit."""

from dataclasses import dataclass, field, replace

import numpy as np
from qiskit_aer import AerSimulator

from qcircsim.circuit import build
from qcircsim.circuit.decoding import labels_of
from qcircsim.circuit.preparation import initial_ensemble, pure_preparation
from qcircsim.execution import aer
from qcircsim.models.model import Model
from qcircsim.support import limits
from qcircsim.support.arguments import Array, Seed, generator, integer
from qcircsim.support.progress import progress
from qcircsim.synthesis.gates import Gate
from qcircsim.synthesis.step import CompiledStep, as_step

# Batches keep the progress bar moving and Ctrl-C prompt. This is about a second of work.
BATCH_WORK = 2**27


@dataclass(frozen=True, eq=False)
class RunResult:
    """The outcome of `run`.

    Attributes:
        sequences: The labels, with shape ``(shots, steps)``.
        form: The form of the circuit that ran.
        backend: The name of what ran it.
        step: The compiled step, with the model that it realises.
    """

    sequences: Array = field(repr=False)
    form: str
    backend: str
    step: CompiledStep = field(repr=False)

    def __str__(self) -> str:
        shots, steps = self.sequences.shape
        return f"{shots:,} shots of {steps:,} steps, {self.form} form, on {self.backend}"


def run(
    model: Model | CompiledStep,
    steps: int,
    *,
    shots: int = 1024,
    form: str | None = None,
    backend: AerSimulator | None = None,
    seed: Seed = None,
    effort: str = "default",
    batch_size: int | None = None,
) -> RunResult:
    """Compile the model, and sample its circuit on Aer with real measurements and resets.

    Each shot starts from a pure state drawn from the initial state's ensemble, which is much
    cheaper to prepare than the mixture. The compiled gates are multiplied out where that is faster.

    Args:
        model: A model, or a step that is already compiled.
        steps: The symbols per shot.
        shots: The number of independent sequences.
        form: As in `compile_step`; "static" by default.
        backend: An ideal ``AerSimulator`` with options of your own.
        seed: The same seed and ``batch_size`` give the same shots, and others independent ones.
        effort: As in `compile_step`.
        batch_size: The most shots in one job.
    """
    steps, shots = check_request(steps, shots)
    batch_size = None if batch_size is None else integer("batch_size", batch_size)
    simulator, rng = aer.ideal_simulator(backend), generator(seed)
    step = as_step(model, form, None, effort)
    # An ideal simulator has no places, so only the step's own qubits are simulated.
    step = replace(step, layout=step.layout.compact())
    qubits = build.unrolled_width(step, steps) if step.form == "unrolled" else step.qubits
    limits.QUBITS.check(f"The {step.form} circuit", qubits)
    gates = aer.fused(step.gates)
    build.check_size(gates, steps)
    batch_size = batch_size or _default_batch(step, gates, steps)

    body = aer.repeated_steps(step, gates, steps)
    weights, states = initial_ensemble(step)
    batches = []
    with progress("Running on Aer", shots) as report:
        for state, count in zip(states, rng.multinomial(shots, weights), strict=True):
            if count == 0:
                continue
            circuit = aer.preceded(aer.fused(pure_preparation(step, state)), body)
            for done in range(0, count, batch_size):
                size = int(min(batch_size, count - done))
                chain = aer.chain_length(step, circuit, size)
                batches.append(aer.sample_bits(simulator, circuit, size, chain, rng))
                report(size)
    bits = np.concatenate(batches)[rng.permutation(shots)]
    return RunResult(labels_of(bits, step.model.alphabet), step.form, simulator.name, step)


def check_request(steps: int, shots: int) -> tuple[int, int]:
    """Refuse an impossible size before any synthesis."""
    steps, shots = build.checked_steps(steps), integer("shots", shots)
    limits.SYMBOLS.check(f"A run of {shots:,} shots of {steps:,} steps", shots * steps)
    return steps, shots


def _default_batch(step: CompiledStep, gates: list[Gate], steps: int) -> int:
    if step.form == "unrolled":
        return 2**20  # One simulation serves all shots.
    work = sum(64 + 2 ** (step.qubits + len(gate.qubits)) // 8 for gate in gates)
    return max(64, BATCH_WORK // (steps * work + 1024))
