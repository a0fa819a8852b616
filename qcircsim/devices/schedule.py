"""Making every wait explicit, so that the device keeps the timing that was simulated.

Qiskit's own scheduling refuses circuits with ``if_test``.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from qcircsim.devices.device import Device
from qcircsim.synthesis.gates import Branch, Gate, conditional, kind_of, qubits_of, with_cases

# A shorter wait loses less to slow dephasing than the echo's two pulses cost.
SHORTEST_ECHO = 500e-9


def scheduled(
    program: Sequence[Gate], device: Device, qubits: Iterable[int], echoed: Collection[int] = ()
) -> list[Gate]:
    """The native gates with a delay in every gap, so that all ``qubits`` end together.

    Gates start as early as they can, but a qubit keeps its basis until its next two-qubit gate is
    due. Long waits of the ``echoed`` qubits get two X pulses. Barriers become waits.
    """
    timeline = _Timeline(device, program, echoed)
    timeline.align(list(qubits))
    return timeline.gates


def duration(program: Sequence[Gate], device: Device) -> float:
    """The seconds that the native gates take."""
    timeline = _Timeline(device, program)
    return timeline.align(qubits_of(program)) * device.tick


class _Timeline:
    def __init__(
        self, device: Device, program: Sequence[Gate], echoed: Collection[int] = ()
    ) -> None:
        self.gates: list[Gate] = []
        self._device, self._echoed = device, echoed
        self._grid = math.lcm(device.target.pulse_alignment, device.target.acquire_alignment)
        self._busy_until: Counter[int] = Counter()
        self._bit_known_at: Counter[int] = Counter()
        self._held: dict[int, list[Gate]] = {}
        for each in with_cases(program):
            if isinstance(each, list):
                self._branch(each)
            elif each.name == "barrier":
                self.align(each.qubits)
            elif len(each.qubits) > 1:
                self._entangle(each)
            elif kind_of(each.name) in ("measure", "reset"):
                self._read_out(each)
            else:
                self._held.setdefault(each.qubits[0], []).append(each)

    def align(self, qubits: Sequence[int], earliest: int = 0) -> int:
        """Finish the qubits' gates, let them wait for each other, and return that time."""
        for qubit in qubits:
            self._release(qubit)
        end = max([earliest, *(self._busy_until[qubit] for qubit in qubits)])
        for qubit in qubits:
            self._wait(qubit, end - self._busy_until[qubit])
        return end

    def _entangle(self, gate: Gate) -> None:
        ready = {
            qubit: self._busy_until[qubit] + sum(map(self._device.ticks, self._held.get(qubit, ())))
            for qubit in gate.qubits
        }
        for qubit in gate.qubits:
            self._wait(qubit, max(ready.values()) - ready[qubit])
            self._release(qubit)
        self._run(gate)

    def _read_out(self, gate: Gate) -> None:
        self._release(gate.qubits[0])
        self._run(gate)
        # A target without durations has no time at all, and so no latency either.
        if kind_of(gate.name) == "measure" and self._device.ticks(gate):
            latency = self._device.branch_latency / self._device.tick
            rounded = self._grid * math.ceil(latency / self._grid - 1e-9)
            self._bit_known_at[gate.data] = self._busy_until[gate.qubits[0]] + rounded

    def _branch(self, cases: list[Branch]) -> None:
        """All cases last as long as the slowest, so that the other qubits can keep time."""
        qubits = qubits_of([gate for case in cases for gate in case.gates])
        self.align(qubits, max(self._bit_known_at[bit] for bit in cases[0].condition))
        bodies = [_Timeline(self._device, case.gates, self._echoed) for case in cases]
        for body in bodies:
            for qubit in qubits:
                body._release(qubit)
        length = max(body._busy_until[qubit] for body in bodies for qubit in qubits)
        for case, body in zip(cases, bodies, strict=True):
            body.align(qubits, length)
            self.gates += conditional(case.condition, body.gates)
        self._busy_until.update(dict.fromkeys(qubits, length))

    def _wait(self, qubit: int, ticks: int) -> None:
        pulse = Gate("x", (qubit,), ())
        if qubit in self._echoed and ticks * self._device.tick >= SHORTEST_ECHO:
            free = ticks - 2 * self._device.ticks(pulse)
            quarter = free // (4 * self._grid) * self._grid
            for gap in (quarter, 2 * quarter):
                self._run(Gate("delay", (qubit,), (gap,)))
                self._run(pulse)
            ticks = free - 3 * quarter
        if ticks:
            self._run(Gate("delay", (qubit,), (ticks,)))

    def _release(self, qubit: int) -> None:
        for gate in self._held.pop(qubit, ()):
            self._run(gate)

    def _run(self, gate: Gate) -> None:
        self.gates.append(gate)
        self._busy_until.update(dict.fromkeys(gate.qubits, self._device.ticks(gate)))
