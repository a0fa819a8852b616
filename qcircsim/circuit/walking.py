"""The unrolled form on a device: the memory walks along a line, and leaves its symbols behind."""

from dataclasses import dataclass, field, replace

from qcircsim.circuit.device_step import DeviceStep, Program
from qcircsim.circuit.preparation import initial_ensemble, preparation
from qcircsim.devices.device import Device
from qcircsim.devices.native import lowered
from qcircsim.devices.placement import place
from qcircsim.devices.schedule import scheduled
from qcircsim.linalg.matrices import bit_count, padded
from qcircsim.models.quantum import QuantumModel
from qcircsim.support.errors import InputError
from qcircsim.synthesis import routes
from qcircsim.synthesis.columns import shortened
from qcircsim.synthesis.fitting import EFFORTS
from qcircsim.synthesis.gates import Gate, cx, measurements, relabeled, two_qubit_count, width
from qcircsim.synthesis.instrument import Instrument
from qcircsim.synthesis.layout import Layout
from qcircsim.synthesis.step import finished_step


@dataclass(frozen=True, eq=False)
class WalkingStep(DeviceStep):
    """An unrolled step. Its qubits are chosen once the number of steps is known.

    ``opening`` leaves a mixed state's purifying qubits just above the memory.
    """

    opening: list[Gate] = field(repr=False)

    @classmethod
    def of(cls, model: QuantumModel, device: Device, effort: str) -> "WalkingStep":
        instrument = Instrument.from_kraus(model.kraus)
        # A line without room for work qubits, which would have to pass the symbols.
        line = Layout.line(instrument.outcome.stop)
        construction = routes.cheapest(instrument, "unrolled", line, EFFORTS[effort])
        step = finished_step(model, construction, "unrolled", line)

        weights, states = initial_ensemble(step)
        copies = range(len(step.memory), len(step.memory) + bit_count(len(weights)))
        wider = replace(step, layout=Layout.line(copies.stop))
        opening = preparation(wider, copies, fit=effort != "low")
        if copies and effort != "low":
            purified = padded(weights[:, None] ** 0.5 * states, (2 ** len(copies), len(step.gauge)))
            opening = shortened(opening, purified.reshape(-1, 1), wider.layout)
        return cls(model, device, step, opening)

    @property
    def gate_counts(self) -> tuple[int, int]:
        return two_qubit_count(self.opening), two_qubit_count(self._advance(0) + self.step.gates)

    def program(self, steps: int) -> Program:
        memory, stride = self.step.memory, self._stride
        purified = width(self.opening) > len(memory)
        last = (steps - 1 + purified) * stride
        size = last + max(width(self.opening), len(memory)) if purified else last + self.step.qubits
        line = f"{size:,} qubits in a line for {steps:,} unrolled steps"
        if size > self.device.size:
            raise InputError(f"backend must have {line}, but has {self.device.size} in all.")

        body = [gate for gate in self.step.gates if gate.name not in ("measure", "reset")]
        gates = relabeled(self.opening, range(last, size))
        symbols: list[int] = []
        for base in range((steps - 1) * stride, -1, -stride):
            gates += self._advance(base) * (base < last) + relabeled(body, range(base, size))
            symbols += range(base + len(memory), base + len(memory) + self.step.symbol_bits)
        found = place(gates + measurements(symbols), self.device, size, range(size))
        if found is None:
            raise InputError(f"backend must have {line}, but none was found. Use fewer steps.")

        # A device without reset may not measure mid-circuit either, so the symbols wait.
        timed = scheduled(
            lowered(relabeled(gates, found.qubits), self.device), self.device, found.qubits
        )
        readout = lowered(relabeled(measurements(symbols), found.qubits), self.device)
        return Program(timed + readout, found.qubits[: len(memory)])

    @property
    def _stride(self) -> int:
        """The fresh qubits of each step."""
        return self.step.qubits - len(self.step.memory)

    def _advance(self, base: int) -> list[Gate]:
        """Move the memory down to ``base``. Moving onto a qubit in zero takes two gates."""
        return [
            gate
            for goal in range(base, base + len(self.step.memory))
            for at in reversed(range(goal, goal + self._stride))
            for gate in (cx(at + 1, at), cx(at, at + 1))
        ]
