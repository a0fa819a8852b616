"""The unrolled form on a device: the memory walks along a line, and leaves its symbols behind."""

from dataclasses import dataclass, field, replace

from qcircsim.circuit.device_step import DeviceStep, Program
from qcircsim.circuit.preparation import initial_ensemble, preparation, with_cheaper_start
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

        start = with_cheaper_start(step)
        weights, states = initial_ensemble(start)
        copies = range(len(step.memory), len(step.memory) + bit_count(len(weights)))
        wider = replace(start, layout=Layout.line(copies.stop))
        opening = preparation(wider, copies, fit=effort != "low")
        if copies and effort != "low":
            purified = padded(weights[:, None] ** 0.5 * states, (2 ** len(copies), len(step.gauge)))
            opening = shortened(opening, purified.reshape(-1, 1), wider.layout)
        return cls(model, device, step, opening)

    @property
    def gate_counts(self) -> tuple[int, int]:
        moves = 0 if self.device.all_to_all else 2 * len(self._hops(0))
        return two_qubit_count(self.opening), two_qubit_count(self.step.gates) + moves

    def program(self, steps: int) -> Program:
        memory, stride = self.step.memory, self._stride
        # The purifying qubits are where the first step's symbol would be, so it needs a walk too.
        copies = max(0, width(self.opening) - len(memory))
        start = (steps if copies else steps - 1) * stride
        size = start + len(memory) + (copies or stride)
        line = f"{size:,} qubits in a line for {steps:,} unrolled steps"
        if size > self.device.size:
            raise InputError(f"backend must have {line}, but has {self.device.size} in all.")

        body = [gate for gate in self.step.gates if gate.name not in ("measure", "reset")]
        qubits = list(range(size))
        gates = relabeled(self.opening, qubits[start:])
        symbols: list[int] = []
        for base in range((steps - 1) * stride, -1, -stride):
            for old, new in self._hops(base) if base < start else ():
                if self.device.all_to_all:
                    qubits[old], qubits[new] = qubits[new], qubits[old]
                else:
                    gates += [cx(old, new), cx(new, old)]  # A swap with a qubit that is zero.
            gates += relabeled(body, qubits[base:])
            symbols += qubits[base + len(memory) :][: self.step.symbol_bits]
        found = place(gates + measurements(symbols), self.device, size, range(size))
        if found is None:
            raise InputError(f"backend must have {line}, but none was found. Use fewer steps.")

        # A device without reset may not measure mid-circuit either, so the symbols wait.
        unitary, readout = (
            lowered(relabeled(each, found.qubits), self.device)
            for each in (gates, measurements(symbols))
        )
        ending = [found.qubits[qubit] for qubit in qubits[: len(memory)]]
        return Program(scheduled(unitary, self.device, found.qubits) + readout, ending)

    @property
    def _stride(self) -> int:
        """The fresh qubits of each step."""
        return self.step.qubits - len(self.step.memory)

    def _hops(self, base: int) -> list[tuple[int, int]]:
        """The moves between neighbours that take the memory down to ``base``."""
        return [
            (at + 1, at)
            for goal in range(base, base + len(self.step.memory))
            for at in reversed(range(goal, goal + self._stride))
        ]
