"""Steps that are compiled for one device, in its own instructions and on its own qubits."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister

from qcircsim.devices.device import Device
from qcircsim.devices.job_limits import check_limits
from qcircsim.devices.native import append_program
from qcircsim.devices.schedule import duration
from qcircsim.devices.transfer import NoisyStep, recorded_bits, word_table
from qcircsim.models.quantum import QuantumModel
from qcircsim.support import limits
from qcircsim.support.arguments import Array
from qcircsim.synthesis.conversion import SYMBOLS
from qcircsim.synthesis.gates import Gate, bit_width, flattened, two_qubit_count, with_bits
from qcircsim.synthesis.layout import Layout
from qcircsim.synthesis.metadata import Metadata
from qcircsim.synthesis.step import CompiledStep


class Program(NamedTuple):
    """The native gates of a whole circuit, and the qubits on which the memory ends."""

    gates: list[Gate]
    memory: Sequence[int]


@dataclass(frozen=True, eq=False)
class DeviceStep(ABC):
    """The result of `compile_for_device`. It stands in for a model and a backend together.

    Attributes:
        model: What its output is meant to be.
        step: The synthesised step, before it was placed and timed.
        tuned: Whether `tune` changed it, so that it is no longer exact without noise.
    """

    model: QuantumModel
    device: Device
    step: CompiledStep = field(repr=False)
    tuned: bool = field(default=False, kw_only=True)

    @property
    def form(self) -> str:
        return self.step.form

    @property
    def seconds(self) -> float | None:
        """The duration of one step, if it is repeated and the device reports durations."""
        return None

    @property
    @abstractmethod
    def gate_counts(self) -> tuple[int, int]:
        """The two-qubit gates of the preparation, and of each step."""

    @abstractmethod
    def program(self, steps: int) -> Program: ...

    def noisy_words(self, steps: int) -> Array:
        """The exact law of the codes that the device records, laid out like `probabilities`."""
        bits = self.step.symbol_bits
        limits.WORDS.check(f"Listing the words of {steps} steps", 2 ** (bits * steps))
        law = recorded_bits(self.program(steps).gates, self.device, bits * steps)
        return law.reshape((2**bits,) * steps).T

    def circuit(self, program: Program, steps: int) -> QuantumCircuit:
        """The program of that many steps, if the device's limits allow it."""
        check_limits(program.gates, self.device)
        symbols = ClassicalRegister(steps * self.step.symbol_bits, SYMBOLS)
        circuit = QuantumCircuit(QuantumRegister(self.device.size, "q"), symbols)
        if hidden := bit_width(program.gates) - symbols.size:
            circuit.add_register(ClassicalRegister(hidden, "hidden"))
        append_program(circuit, program.gates, self.device)
        metadata = replace(self.step.metadata(steps, Layout()), memory=list(program.memory))
        circuit.metadata = self._described(circuit, metadata).as_json()
        return circuit

    def _described(self, circuit: QuantumCircuit, metadata: Metadata) -> Metadata:
        return metadata


@dataclass(frozen=True, eq=False)
class RepeatedStep(DeviceStep):
    """A static or feed-forward step. Qubit ``i`` of ``step`` is the device's ``qubits[i]``."""

    qubits: tuple[int, ...]
    opening: list[Gate] = field(repr=False)
    body: list[Gate] = field(repr=False)
    echo: bool = field(kw_only=True)

    @property
    def memory(self) -> Sequence[int]:
        return self.qubits[: len(self.step.memory)]

    @property
    def gate_counts(self) -> tuple[int, int]:
        return two_qubit_count(self.opening), two_qubit_count(self.body)

    @property
    def seconds(self) -> float | None:
        return duration(self.body, self.device) or None

    @cached_property
    def noisy(self) -> NoisyStep:
        return NoisyStep(self.opening, self.body, self.device, self.memory, self.step.symbol_bits)

    def noisy_words(self, steps: int) -> Array:
        return word_table(*self.noisy.matrices, steps)

    def program(self, steps: int) -> Program:
        size = steps * len(flattened(self.body))
        limits.OPERATIONS.check(f"A circuit of {steps:,} steps", size)
        bits = self.step.symbol_bits
        hidden = range(steps * bits, steps * bits + bit_width(self.body))
        # The preparation's draws land in bits that the steps overwrite.
        gates = with_bits(self.opening, [bit % (steps * bits) for bit in self.step.memory])
        for first in range(0, steps * bits, bits):
            gates += with_bits(self.body, [*range(first, first + bits), *hidden])
        return Program(gates, self.memory)

    def _described(self, circuit: QuantumCircuit, metadata: Metadata) -> Metadata:
        opening = QuantumCircuit(self.device.size, len(self.memory))
        append_program(opening, self.opening, self.device)
        return metadata.prepared_by(circuit, len(opening.data))
