"""From a model to the shots of its circuit."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from qiskit import QuantumCircuit
from qiskit_aer import AerSimulator

from qcircsim.circuit import build
from qcircsim.circuit.decoding import labels_of
from qcircsim.circuit.device_compiler import as_device_step
from qcircsim.circuit.device_step import DeviceStep
from qcircsim.circuit.preparation import initial_ensemble, pure_preparation
from qcircsim.devices.backends import get_backend
from qcircsim.devices.device import Backend, is_device
from qcircsim.execution import aer
from qcircsim.execution.plans import check_request, plan_run, recorded_seed
from qcircsim.execution.results import Provenance, RunResult
from qcircsim.execution.submissions import Submission
from qcircsim.models.model import Model
from qcircsim.support import limits
from qcircsim.support.arguments import Array, Seed, generator, integer
from qcircsim.support.errors import InputError
from qcircsim.support.progress import progress
from qcircsim.support.tasks import Client, as_finished
from qcircsim.synthesis.gates import Gate
from qcircsim.synthesis.step import CompiledStep, as_step

# Batches keep the progress bar moving and Ctrl-C prompt. This is about a second of work.
BATCH_WORK = 2**27


def run(
    model: Model | CompiledStep | DeviceStep,
    steps: int,
    *,
    shots: int = 1024,
    form: str | None = None,
    backend: Backend | None = None,
    seed: Seed = None,
    effort: str = "default",
    batch_size: int | None = None,
    client: Client = None,
) -> RunResult:
    """Compile the model, and sample its circuit with real measurements and resets.

    Args:
        model: A model, or a step that is already compiled.
        steps: The symbols per shot.
        shots: The number of independent sequences.
        form: As in `compile_step`, or on a device as in `compile_for_device`.
        backend: Ideal Aer by default. Otherwise any ``BackendV2`` or ``SamplerV2``, or a name as in
            `get_backend`. A fake backend is simulated with its noise. On a physical device this
            spends device time without asking, and is `submit` followed by ``collect``.
        seed: In a simulation the same seed and ``batch_size`` give the same shots, and others
            independent ones.
        effort: As in `compile_step`.
        batch_size: The most shots in one job.
        client: A Dask client, whose workers then share the batches of an ideal simulation.
    """
    steps, shots = check_request(steps, shots)
    batch_size = None if batch_size is None else integer("batch_size", batch_size)
    seed = recorded_seed(seed)
    if isinstance(model, DeviceStep) or is_device(backend):
        if client is not None:
            raise InputError("client must go with ideal Aer, since a device runs its own jobs.")
        placed = as_device_step(model, backend, form, effort)
        plan = plan_run(placed, steps, shots=shots, seed=seed, batch_size=batch_size)
        # A simulation can be repeated for free, so nothing of it is kept.
        with TemporaryDirectory() if placed.device.simulated else nullcontext() as folder:
            return replace(Submission.of(plan, folder=folder).collect(), step=placed)
    if backend is not None and not isinstance(backend, Backend):
        raise InputError(f"backend must be a BackendV2, a SamplerV2 or a name, but is {backend!r}.")
    simulator = backend if isinstance(backend, AerSimulator) else get_backend("aer")
    step = as_step(model, form, None, effort)
    sequences = _ideal_shots(step, steps, shots, simulator, generator(seed), batch_size, client)
    provenance = Provenance.now(simulator.name, step.form, shots, seed)
    return RunResult(sequences, step.model, (provenance,), step)


def _ideal_shots(
    step: CompiledStep,
    steps: int,
    shots: int,
    simulator: AerSimulator,
    rng: np.random.Generator,
    batch_size: int | None,
    client: Client,
) -> Array:
    """Each shot starts from a pure state of the initial ensemble, which is cheap to prepare."""
    # An ideal simulator has no places, so only the step's own qubits are simulated.
    step = replace(step, layout=step.layout.compact())
    qubits = build.unrolled_width(step, steps) if step.form == "unrolled" else step.qubits
    limits.QUBITS.check(f"The {step.form} circuit", qubits)
    gates = aer.fused(step.gates)
    build.check_size(gates, steps)
    batch_size = batch_size or _default_batch(step, gates, steps)

    body = aer.repeated_steps(step, gates, steps)
    weights, states = initial_ensemble(step)

    def batches() -> Iterator[_Batch]:
        first = 0
        for state, count in zip(states, rng.multinomial(shots, weights), strict=True):
            if count == 0:
                continue
            circuit = aer.preceded(aer.fused(pure_preparation(step, state)), body)
            for done in range(0, count, batch_size):
                size = int(min(batch_size, count - done))
                chain = aer.chain_length(step, circuit, size)
                yield _Batch(first, circuit, size, chain, aer.job_seed(rng))
                first += size

    parts = {}
    with progress("Running on Aer", shots) as report:
        for batch, rows in as_finished(partial(_sampled, simulator), batches(), client):
            parts[batch.first_shot] = rows
            report(batch.shots)
    bits = np.concatenate([parts[first] for first in sorted(parts)])[rng.permutation(shots)]
    return labels_of(bits, step.model.alphabet)


class _Batch(NamedTuple):
    first_shot: int
    circuit: QuantumCircuit
    shots: int
    chain: int
    seed: int


def _sampled(simulator: AerSimulator, batch: _Batch) -> Array:
    return aer.sample_bits(simulator, *batch[1:])


def _default_batch(step: CompiledStep, gates: list[Gate], steps: int) -> int:
    if step.form == "unrolled":
        return 2**20  # One simulation serves all shots.
    work = sum(64 + 2 ** (step.qubits + len(gate.qubits)) // 8 for gate in gates)
    return max(64, BATCH_WORK // (steps * work + 1024))
