"""Sending one circuit to each kind of backend, and finding its jobs again."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from qiskit import QuantumCircuit
from qiskit.primitives import BackendSamplerV2, StatevectorSampler
from qiskit_aer.primitives import SamplerV2 as AerSampler

from qcircsim.circuit.decoding import bits_of
from qcircsim.devices import backends
from qcircsim.devices.device import Device
from qcircsim.devices.native import read_program
from qcircsim.execution.noisy_aer import sample_program
from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError
from qcircsim.synthesis.conversion import SYMBOLS


class Provider(ABC):
    """Runs ``circuit`` on a device. A job is known by its id, and before that by its tag."""

    def __init__(self, device: Device, circuit: QuantumCircuit) -> None:
        self._device, self._circuit = device, circuit
        self._bits = circuit.cregs[0].size

    @staticmethod
    def of(device: Device, circuit: QuantumCircuit) -> "Provider":
        if device.simulated:
            return _Simulation(device, circuit)
        return (_IBM if backends.is_ibm_device(device.backend) else _Remote)(device, circuit)

    @abstractmethod
    def send(self, shots: int, tag: str) -> str:
        """Submit a job, and return its id."""

    @abstractmethod
    def status(self, job_id: str) -> str:
        """One of "DONE", "ERROR" and "CANCELLED", or anything else while it is under way."""

    @abstractmethod
    def bits(self, job_id: str, shots: int, seed: int) -> Array:
        """Wait for the job, and return a row of its symbols' bits for each shot."""

    def find(self, tag: str) -> list[str] | None:
        """The ids of the jobs with that tag, or None if the provider cannot tell."""
        return None

    def account(self, tag: str) -> str:
        """What tells accounts apart without revealing them. Each one sees only its own jobs."""
        return ""

    def describe(self, error: Exception) -> str:
        """An error of the provider's client, fit to be shown and stored."""
        return f"{type(error).__name__}: {error}"


class _Simulation(Provider):
    """A job is simulated from its seed when its bits are asked for, so it cannot be lost."""

    def send(self, shots: int, tag: str) -> str:
        return tag

    def status(self, job_id: str) -> str:
        return "DONE"

    def find(self, tag: str) -> list[str]:
        return [tag]

    def bits(self, job_id: str, shots: int, seed: int) -> Array:
        sampler = self._device.sampler
        if sampler is None or isinstance(sampler, AerSampler):
            program = read_program(self._circuit, self._device, self._circuit.clbits)
            return sample_program(program, self._device, self._bits, shots, seed)
        # A sampler with a fixed seed would give every job the same shots.
        if isinstance(sampler, StatevectorSampler):
            return _sampled_bits(StatevectorSampler(seed=seed).run([self._narrow()], shots=shots))
        options = sampler.options
        options = options if isinstance(sampler, BackendSamplerV2) else options.simulator
        with _temporarily(options, "seed_simulator", seed):
            return _sampled_bits(sampler.run([self._circuit], shots=shots))

    def _narrow(self) -> QuantumCircuit:
        """The circuit without its idle qubits."""
        used = {qubit for each in self._circuit.data for qubit in each.qubits}
        narrow = QuantumCircuit(
            [q for q in self._circuit.qubits if q in used], *self._circuit.cregs
        )
        for each in self._circuit.data:
            narrow.append(each)
        return narrow


class _Remote(Provider):
    """Any other backend or sampler. Its jobs outlive the process if it has ``retrieve_job``."""

    def __init__(self, device: Device, circuit: QuantumCircuit) -> None:
        super().__init__(device, circuit)
        self._jobs: dict[str, Any] = {}

    def send(self, shots: int, tag: str) -> str:
        job = self._submit(shots, tag)
        self._jobs[job.job_id()] = job
        return job.job_id()

    def status(self, job_id: str) -> str:
        status = self._job(job_id).status()
        return getattr(status, "name", status)

    def bits(self, job_id: str, shots: int, seed: int) -> Array:
        job = self._job(job_id)
        if self._is_sampled:
            return _sampled_bits(job)
        # Registers are printed last first, and the symbols are the first.
        return bits_of([int(shot.split()[-1], 2) for shot in job.result().get_memory()], self._bits)

    @property
    def _is_sampled(self) -> bool:
        return self._device.sampler is not None

    def _submit(self, shots: int, tag: str) -> Any:
        runner: Any = self._device.sampler or self._device.backend
        if self._is_sampled:
            return runner.run([self._circuit], shots=shots)
        return runner.run(self._circuit, shots=shots, memory=True)

    def _retrieve(self, job_id: str) -> Any:
        retrieve = getattr(self._device.backend, "retrieve_job", None)
        if retrieve is None or self._is_sampled:
            raise InputError(f"{self._device.name} cannot find job {job_id} again by its id.")
        return retrieve(job_id)

    def _job(self, job_id: str) -> Any:
        if job_id not in self._jobs:
            self._jobs[job_id] = self._retrieve(job_id)
        return self._jobs[job_id]


class _IBM(_Remote):
    def find(self, tag: str) -> list[str]:
        jobs = self._service.jobs(job_tags=[tag], limit=None, instance=self._instance)
        return [job.job_id() for job in jobs]

    def account(self, tag: str) -> str:
        return hashlib.sha256(f"{tag} {self._instance}".encode()).hexdigest()[:16]

    def describe(self, error: Exception) -> str:
        text, account = super().describe(error), self._service.active_account() or {}
        for secret in filter(None, (account.get("token"), account.get("instance"), self._instance)):
            text = text.replace(secret, "[hidden]")
        return text

    @property
    def _is_sampled(self) -> bool:
        return True

    @property
    def _instance(self) -> str | None:
        backend: Any = self._device.backend
        return backend._instance

    @property
    def _service(self) -> Any:
        backend: Any = self._device.backend
        return backend.service

    def _submit(self, shots: int, tag: str) -> Any:
        sampler = self._device.sampler or backends.ibm_runtime().SamplerV2(self._device.backend)
        environment = sampler.options.environment
        # The gauge is of no use to the provider, and would reveal the model.
        circuit = self._circuit.copy()
        circuit.metadata = {}
        with _temporarily(environment, "job_tags", [*(environment.job_tags or []), tag]):
            return sampler.run([circuit], shots=shots)

    def _retrieve(self, job_id: str) -> Any:
        return self._service.job(job_id)


def _sampled_bits(job: Any) -> Array:
    array = job.result()[0].data[SYMBOLS]
    return array.to_bool_array("little").reshape(-1, array.num_bits)


@contextmanager
def _temporarily(options: object, name: str, value: object) -> Iterator[None]:
    """Set an option of the user's own sampler, and leave the sampler as it was."""
    before = getattr(options, name)
    setattr(options, name, value)
    try:
        yield
    finally:
        setattr(options, name, before)
