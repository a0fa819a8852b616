"""Measuring the memory's state, and so its entropy, on a device."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
from qiskit import ClassicalRegister, QuantumCircuit
from qiskit.primitives import BitArray
from scipy.special import entr

from qcircsim.circuit.build import checked_steps
from qcircsim.circuit.device_step import DeviceStep
from qcircsim.devices.job_limits import check_limits
from qcircsim.devices.native import append_program, lowered
from qcircsim.devices.schedule import scheduled
from qcircsim.devices.transfer import density_of
from qcircsim.linalg.matrices import dagger
from qcircsim.metrics.estimate import Estimate
from qcircsim.support import limits
from qcircsim.support.arguments import Array, Seed, generator
from qcircsim.support.errors import InputError
from qcircsim.synthesis.gates import H, S, measurements, single

MEMORY = "memory"
# What turns the eigenstates of X, Y and Z into 0 and 1.
BASES = (H, H @ dagger(S), np.eye(2))
RESAMPLES = 200


@dataclass(frozen=True)
class MemoryEstimate:
    """The memory qubits' density matrix, in the circuit's gauge, and its entropy in bits."""

    state: Array = field(repr=False)
    entropy: Estimate


@dataclass(frozen=True, eq=False)
class MemoryTomography:
    """The result of `memory_tomography`. Run ``circuits``, and pass the results to `estimate`."""

    circuits: list[QuantumCircuit] = field(repr=False)
    confusions: list[Array] = field(repr=False)

    def estimate(self, results: Iterable[Any], *, seed: Seed = 0) -> MemoryEstimate:
        """Invert the calibrated readout errors and the measurements, and take the nearest state.

        ``results`` is a sampler's result for ``circuits``, or their counts in order. The entropy's
        standard error is from resampling the counts.
        """
        counts = np.array([_histogram(each, len(self.confusions)) for each in results])
        if len(counts) != len(self.circuits):
            raise InputError(
                f"results must be those of all {len(self.circuits)} circuits, not {len(counts)}."
            )
        shots = counts.sum(axis=1, keepdims=True)
        state, entropy = self._reconstructed(counts / shots)
        draws = generator(seed).multinomial(shots[:, 0], counts / shots, (RESAMPLES, len(counts)))
        spread = np.std([self._reconstructed(draw / shots)[1] for draw in draws], ddof=1)
        return MemoryEstimate(state, Estimate(entropy, float(spread)))

    def _reconstructed(self, frequencies: Array) -> tuple[Array, float]:
        # Row P gives tr(P rho) from the chances of (basis, outcome).
        dual = np.concatenate([np.full((1, 3, 2), 1 / 3), np.eye(3)[:, :, None] * [1, -1]])
        qubits = len(self.confusions)
        table = frequencies.reshape((3,) * qubits + (2,) * qubits)
        for left, confusion in zip(range(qubits, 0, -1), reversed(self.confusions), strict=True):
            table = np.tensordot(table, dual @ np.linalg.pinv(confusion).T, ([0, left], [1, 2]))
        values, vectors = np.linalg.eigh(density_of(table.ravel()))
        # The nearest distribution lowers all values alike, and cuts them off at zero.
        shift = np.max((np.cumsum(values[::-1]) - 1) / np.arange(1, len(values) + 1))
        values = np.maximum(values - shift, 0)
        return (vectors * values) @ dagger(vectors), float(entr(values).sum() / np.log(2))


def memory_tomography(step: DeviceStep, steps: int) -> MemoryTomography:
    """The 3^m circuits that run ``steps`` steps and then measure the m memory qubits in X, Y or Z.

    The symbols are ignored, so the state is the average over them. After enough steps that is the
    stationary state of `noisy_model`.
    """
    if not isinstance(step, DeviceStep) or not step.step.memory:
        raise InputError("step must be from compile_for_device and have a memory, but is not.")
    limits.NOISY_LEVELS.check("Tomography", len(step.step.gauge))
    device, program = step.device, step.program(checked_steps(steps))
    memory, base = program.memory, step.circuit(program, steps)
    # The circuits go into one job, and the limit on broadcasts is per job.
    check_limits(program.gates, device, copies=3 ** len(memory))
    base.add_register(ClassicalRegister(len(memory), MEMORY))
    readout = lowered(measurements(memory, base.num_clbits - len(memory)), device)
    circuits = []
    for bases in product(BASES, repeat=len(memory)):
        turns = lowered(list(map(single, bases, reversed(memory))), device)
        circuits.append(base.copy())
        append_program(circuits[-1], scheduled(turns, device, memory) + readout, device)
    confusions = [device.noise.confusion(gate.name, gate.qubits[0]) for gate in readout]
    return MemoryTomography(circuits, confusions)


def _histogram(result: Any, qubits: int) -> Array:
    data = getattr(getattr(result, "data", None), MEMORY, result)
    counts = data.get_counts() if isinstance(data, BitArray) else data
    histogram = np.zeros(2**qubits, np.int64)
    for shot, count in counts.items() if isinstance(counts, Mapping) else ():
        # Registers are printed last first, and the memory's is the last.
        bits = str(shot).partition(" ")[0]
        if len(bits) != qubits or bits.strip("01"):
            raise InputError(f"results must have {qubits} memory bits first, but hold {shot!r}.")
        histogram[int(bits, 2)] += count
    if not histogram.any():
        raise InputError(f"results must hold shots of each circuit, not a {type(result).__name__}.")
    return histogram
