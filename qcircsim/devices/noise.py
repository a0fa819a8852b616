"""The error that each instruction suffers: from a calibration, or from an Aer noise model."""

import math
from abc import ABC, abstractmethod
from functools import reduce
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Delay, Instruction
from qiskit.quantum_info import Kraus
from qiskit.transpiler import Target
from qiskit_aer.noise import NoiseModel, QuantumError, pauli_error, thermal_relaxation_error
from qiskit_aer.noise.device import basic_device_gate_errors

from qcircsim.support.arguments import Array
from qcircsim.synthesis.gates import kind_of


class Noise(ABC):
    """An error follows its instruction, except that it precedes a measurement, as in Aer."""

    @abstractmethod
    def error(self, operation: Instruction, qubits: tuple[int, ...]) -> QuantumError | None: ...

    @abstractmethod
    def confusion(self, name: str, qubit: int) -> Array:
        """P(reported bit | true bit) of a measurement, indexed ``[true, reported]``."""


class CalibratedNoise(Noise):
    """Depolarizing and thermal errors that match the calibration, as Aer derives them.

    They are derived one instruction at a time, since a whole device's take seconds. A target has
    one error for each measurement. IBM's ``properties`` tell how it divides between 0 and 1.
    """

    def __init__(self, target: Target, properties: Any = None) -> None:
        self._target, self._properties = target, properties

    def error(self, operation: Instruction, qubits: tuple[int, ...]) -> QuantumError | None:
        if isinstance(operation, Delay):
            t1, t2 = coherence_times(self._target, qubits[0])
            seconds = operation.duration * tick_seconds(self._target)
            return None if math.isinf(t2) else thermal_relaxation_error(t1, t2, seconds)
        name, properties = operation.name, properties_of(self._target, operation.name, qubits)
        if properties is None or kind_of(name) == "measure":
            return None
        if kind_of(name) == "reset":
            chance = properties.error
            return pauli_error([("X", chance), ("I", 1 - chance)]) if chance else None
        known = self._target.qubit_properties
        alone = Target(num_qubits=self._target.num_qubits, qubit_properties=known)
        alone.add_instruction(self._target.operation_from_name(name), {qubits: properties}, name)
        errors = basic_device_gate_errors(target=alone, thermal_relaxation=bool(known))
        return errors[0][2] if errors else None

    def confusion(self, name: str, qubit: int) -> Array:
        chance = getattr(properties_of(self._target, name, (qubit,)), "error", None) or 0
        known = self._properties.qubit_property(qubit) if self._properties else {}
        up, down = (known.get(key, [0])[0] for key in ("prob_meas1_prep0", "prob_meas0_prep1"))
        shares = np.array([up, down]) / (up + down) if up + down else np.full(2, 0.5)
        up, down = np.minimum(2 * chance * shares, 1)
        return np.array([[1 - up, up], [down, 1 - down]])


class ModelNoise(Noise):
    """A user's own Aer noise model. Aer has no public way to look into one."""

    def __init__(self, model: NoiseModel) -> None:
        self.model = model

    def error(self, operation: Instruction, qubits: tuple[int, ...]) -> QuantumError | None:
        name = kind_of(operation.name)
        listed = self.model._local_quantum_errors.get(name, {}).get(qubits)
        if listed is None:
            listed = self.model._default_quantum_errors.get(name)
        errors = [] if listed is None else [listed]
        if self.model._custom_noise_passes and name != "measure":
            errors += self._added_by_passes(operation, qubits)
        return reduce(QuantumError.compose, errors) if errors else None

    def confusion(self, name: str, qubit: int) -> Array:
        error = self.model._local_readout_errors.get((qubit,), self.model._default_readout_error)
        return np.eye(2) if error is None else np.asarray(error.probabilities)

    def noisy_pairs(self, name: str) -> list[tuple[int, int]]:
        """Where a two-qubit gate has an error, unless it has one everywhere."""
        everywhere = name in self.model._default_quantum_errors
        return [] if everywhere else list(self.model._local_quantum_errors.get(name, ()))

    @property
    def target(self) -> Target | None:
        """The device that the model was derived from, if its idle noise remembers it."""
        targets = (getattr(each, "_target", None) for each in self.model._custom_noise_passes)
        return next((target for target in targets if target is not None), None)

    def _added_by_passes(
        self, operation: Instruction, qubits: tuple[int, ...]
    ) -> list[QuantumError]:
        circuit = QuantumCircuit(max(qubits) + 1)
        circuit.append(operation, qubits)
        added = QuantumCircuit([circuit.qubits[qubit] for qubit in qubits])
        instructions = list(self.model._pass_manager().run(circuit).data)
        if circuit.data[0] in instructions:
            instructions.remove(circuit.data[0])
        for each in instructions:
            added.append(each)
        return [QuantumError(Kraus(added))] if instructions else []


def properties_of(target: Target, name: str, qubits: tuple[int, ...]) -> Any:
    """An instruction's duration and error, or None if the target gives none."""
    return target[name].get(qubits) if name in target else None


def coherence_times(target: Target, qubit: int) -> tuple[float, float]:
    """T1 and T2 in seconds. A reported T2 above 2 T1 is a measuring error."""
    properties = target.qubit_properties[qubit] if target.qubit_properties else None
    t1, t2 = (getattr(properties, name, None) or math.inf for name in ("t1", "t2"))
    return t1, min(t2, 2 * t1)


def tick_seconds(target: Target) -> float:
    """The unit in which all durations are counted."""
    return target.dt or 1e-9
