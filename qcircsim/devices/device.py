"""One view of every kind of backend: what it can do, how long that takes and how well it goes."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import permutations
from typing import Any, TypeAlias

import numpy as np
from qiskit.circuit import Delay, Instruction
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.primitives import BaseSamplerV2
from qiskit.providers import BackendV2
from qiskit.quantum_info import PTM
from qiskit.transpiler import Target
from qiskit_aer import AerSimulator
from qiskit_aer.noise import QuantumError

from qcircsim.devices import backends
from qcircsim.devices.noise import (
    Noise,
    coherence_times,
    properties_of,
    tick_seconds,
)
from qcircsim.devices.targets import gate_set, target_and_noise
from qcircsim.support.arguments import Array, number
from qcircsim.support.errors import InputError
from qcircsim.synthesis.gates import Gate, kind_of

STANDARD_GATES = get_standard_gate_name_mapping()
# No target reports how long a measured bit takes to reach a branch, so this is an assumption.
BRANCH_LATENCY = 600e-9


@dataclass(frozen=True, eq=False)
class Device:
    """A backend or sampler, with the choices that go into compiling for it. See `Device.of`."""

    name: str
    simulated: bool
    fast_readout: bool
    echo: bool | None
    branch_latency: float
    backend: BackendV2 | None = field(repr=False)
    sampler: BaseSamplerV2 | None = field(repr=False)
    target: Target = field(repr=False)
    noise: Noise = field(repr=False)
    _errors: dict[Any, tuple[QuantumError | None, Array]] = field(default_factory=dict, repr=False)

    @classmethod
    def of(
        cls,
        backend: "Backend",
        *,
        fast_readout: bool | None = None,
        echo: bool | None = None,
        branch_latency: float | None = None,
    ) -> "Device":
        """Every ``backend=`` argument goes through this. Call it yourself to change a choice.

        Args:
            backend: A ``BackendV2``, a ``SamplerV2``, or a name as in `get_backend`.
            fast_readout: Whether to use instructions such as ``measure_2`` and ``reset_2``. The
                default is yes, except on Aer and on samplers of fake backends, which lack them.
            echo: Whether the waiting memory gets two X pulses. The default is yes on a physical
                device, whose T2 is measured with an echo, and otherwise where they lower the error.
            branch_latency: The seconds from the end of a measurement until a branch can use it.
                The default is 600 ns.
        """
        device = backend if isinstance(backend, Device) else cls._with_defaults(backend)
        if branch_latency is not None:
            branch_latency = number("branch_latency", branch_latency, 0, 1)
        choices = {"fast_readout": fast_readout, "echo": echo, "branch_latency": branch_latency}
        changes: dict[str, Any] = {key: each for key, each in choices.items() if each is not None}
        return replace(device, **changes) if changes else device

    @classmethod
    def _with_defaults(cls, backend: "Backend") -> "Device":
        given = backends.get_backend(backend) if isinstance(backend, str) else backend
        if not isinstance(given, BackendV2 | BaseSamplerV2):
            raise InputError(f"backend must be a BackendV2 or a SamplerV2, but is {given!r}.")
        sampler = given if isinstance(given, BaseSamplerV2) else None
        inner = given if sampler is None else backends.backend_of(sampler)
        simulated = backends.is_simulator(given if inner is None else inner)
        target, noise = target_and_noise(inner, sampler)
        return cls(
            name=type(given).__name__ if inner is None else inner.name,
            simulated=simulated,
            fast_readout=not (simulated and (sampler or isinstance(inner, AerSimulator))),
            echo=None if simulated else True,
            branch_latency=BRANCH_LATENCY,
            backend=inner,
            sampler=sampler,
            target=target,
            noise=noise,
        )

    @property
    def size(self) -> int:
        return self.target.num_qubits

    @property
    def tick(self) -> float:
        """The seconds in one unit of `ticks`."""
        return tick_seconds(self.target)

    @property
    def forms(self) -> tuple[str, ...]:
        """The forms that it can run, the default first."""
        if "reset" not in self.target:
            return ("unrolled",)
        return ("static", *["feed_forward"] * ("if_else" in self.target), "unrolled")

    @cached_property
    def euler_basis(self) -> str:
        return gate_set(set(self.target.operation_names), self.noise)[0]

    @cached_property
    def entangler(self) -> str:
        return gate_set(set(self.target.operation_names), self.noise)[1]

    @cached_property
    def all_to_all(self) -> bool:
        return len(set(map(frozenset, self.pairs))) == math.comb(self.size, 2)

    @cached_property
    def pairs(self) -> frozenset[tuple[int, int]]:
        """Where the entangler works, by direction. A calibration marks a dead pair by error 1."""
        listed = self.target[self.entangler]
        listed = permutations(range(self.size), 2) if None in listed else listed
        return frozenset(pair for pair in listed if self.error_rate(self.entangler, pair) < 1)

    @cached_property
    def idle_rates(self) -> Array:
        """For each qubit, the chance per tick of an error while it waits."""
        t1, t2 = np.transpose([coherence_times(self.target, qubit) for qubit in range(self.size)])
        return self.tick * (1 / (4 * t1) + 1 / (2 * t2))

    def variant(self, kind: str, qubit: int) -> str:
        """The qubit's best "measure" or "reset", counting its error and the memory's wait."""
        names = [
            name
            for name in self._variants[kind]
            if self.target.instruction_supported(name, (qubit,))
        ]
        return min(
            names,
            key=lambda name: (
                self.error_rate(name, (qubit,))
                + self._memory_idle_rate * self.ticks(Gate(name, (qubit,)))
            ),
            default=kind,
        )

    def error_rate(self, name: str, qubits: tuple[int, ...]) -> float:
        """The calibrated error. An instruction that is missing on those qubits has error 1."""
        if name in self.target and not self.target.instruction_supported(name, qubits):
            return 1.0
        return getattr(properties_of(self.target, name, qubits), "error", None) or 0.0

    def ticks(self, gate: Gate) -> int:
        if gate.name == "delay":
            return gate.data[0]
        seconds = getattr(properties_of(self.target, gate.name, gate.qubits), "duration", None)
        return round((seconds or 0) / self.tick)

    def operation(self, gate: Gate) -> Instruction:
        """The Qiskit instruction of one of the device's own gates."""
        if gate.name == "delay":
            return Delay(gate.data[0], "dt" if self.target.dt else "ns")
        if gate.name not in STANDARD_GATES:
            return self.target.operation_from_name(gate.name)
        standard = STANDARD_GATES[gate.name]
        return standard.base_class(*gate.data) if standard.params else standard

    def error(self, gate: Gate) -> QuantumError | None:
        """The noise of one of the device's own gates. It does not depend on the angles."""
        return self._noise_of(gate)[0]

    def error_map(self, gate: Gate) -> Array:
        """The same noise as a Pauli transfer matrix."""
        return self._noise_of(gate)[1]

    def _noise_of(self, gate: Gate) -> tuple[QuantumError | None, Array]:
        key = gate.name, gate.qubits, gate.name == "delay" and gate.data
        if key not in self._errors:
            error = self.noise.error(self.operation(gate), gate.qubits)
            matrix = np.eye(4 ** len(gate.qubits)) if error is None else PTM(error).data.real
            self._errors[key] = error, matrix
        return self._errors[key]

    @cached_property
    def _variants(self) -> dict[str, list[str]]:
        names = sorted(self.target.operation_names) if self.fast_readout else ["measure", "reset"]
        return {kind: [n for n in names if kind_of(n) == kind] for kind in ("measure", "reset")}

    @cached_property
    def _memory_idle_rate(self) -> float:
        return 3 * float(np.median(self.idle_rates))


Backend: TypeAlias = Device | BackendV2 | BaseSamplerV2 | str


def is_device(backend: object) -> bool:
    """Whether ``backend`` is more than a list of couplings or an ideal simulator."""
    ideal = backends.is_ideal_aer(backend) or (isinstance(backend, str) and backend == "aer")
    return isinstance(backend, Backend) and not ideal


def couplings_of(backend: Any) -> Any:
    """Of something that is no device. An ideal simulator couples all pairs."""
    return None if isinstance(backend, Backend) else backend
