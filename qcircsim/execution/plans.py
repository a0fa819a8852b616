"""A run on a device, checked and cut into jobs, before anything is sent."""

from dataclasses import dataclass, field

import numpy as np
from qiskit import QuantumCircuit

from qcircsim.circuit.build import checked_steps
from qcircsim.circuit.device_step import DeviceStep
from qcircsim.devices.job_limits import shot_seconds, shots_per_job
from qcircsim.execution.aer import job_seed
from qcircsim.execution.results import Provenance
from qcircsim.support import limits
from qcircsim.support.arguments import Seed, generator, integer
from qcircsim.support.text import ShownAsText
from qcircsim.synthesis.gates import flattened, qubits_of

# A few seconds of simulation, which keeps the progress bar moving and Ctrl-C prompt.
SIMULATED_GATES_PER_JOB = 2**24
# A job's result is downloaded in one piece.
BITS_PER_JOB = 2**28
JOBS = limits.Limit("jobs", 1000, "Use fewer shots or larger batches, or sample the noisy model.")


@dataclass(frozen=True, eq=False)
class Plan(ShownAsText):
    """The result of `plan_run`.

    Attributes:
        circuit: What every job runs, so each job alone is a fair sample.
        jobs: The shots of each job.
        seconds: The device time of all shots, without the provider's overhead per job.
    """

    step: DeviceStep = field(repr=False)
    steps: int
    circuit: QuantumCircuit = field(repr=False)
    jobs: tuple[int, ...]
    seconds: float
    provenance: Provenance

    def __str__(self) -> str:
        jobs = "1 job" if len(self.jobs) == 1 else f"{len(self.jobs):,} jobs"
        cost = "would take" if self.provenance.simulated else "takes"
        return (
            f"{sum(self.jobs):,} shots of {self.steps:,} steps in {jobs}, {self.step.form} form, "
            f"on {len(self.provenance.qubits)} qubits of {self.provenance.backend}: {cost} "
            f"about {self.seconds:,.1f} s of device time"
        )


def plan_run(
    step: DeviceStep,
    steps: int,
    *,
    shots: int = 1024,
    seed: Seed = None,
    batch_size: int | None = None,
) -> Plan:
    """Build the circuit, check the device's limits, and share the shots evenly among jobs."""
    steps, shots = check_request(steps, shots)
    device, program = step.device, step.program(steps)
    circuit = step.circuit(program, steps)
    seconds = shot_seconds(program.gates, device)
    largest = min(shots_per_job(seconds, device), max(1, BITS_PER_JOB // circuit.num_clbits))
    if batch_size is not None:
        largest = min(largest, integer("batch_size", batch_size))
    elif device.simulated and device.sampler is None:
        largest = min(largest, max(64, SIMULATED_GATES_PER_JOB // len(flattened(program.gates))))
    count = -(-shots // largest)
    JOBS.check(f"A run of {shots:,} shots", count)
    provenance = Provenance.now(
        device.name,
        step.form,
        shots,
        recorded_seed(seed),
        simulated=device.simulated,
        tuned=step.tuned,
        qubits=tuple(qubits_of(program.gates)),
        memory_qubits=tuple(program.memory),
    )
    jobs = tuple(shots // count + (index < shots % count) for index in range(count))
    return Plan(step, steps, circuit, jobs, shots * seconds, provenance)


def check_request(steps: int, shots: int) -> tuple[int, int]:
    """Refuse an impossible size before any synthesis."""
    steps, shots = checked_steps(steps), integer("shots", shots)
    limits.SYMBOLS.check(f"A run of {shots:,} shots of {steps:,} steps", shots * steps)
    return steps, shots


def recorded_seed(seed: Seed) -> int:
    """An integer that repeats the run, even if none was given."""
    if seed is None or isinstance(seed, np.random.Generator):
        return job_seed(generator(seed))
    return integer("seed", seed, minimum=0)
