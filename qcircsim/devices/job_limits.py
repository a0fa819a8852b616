"""IBM's documented limits on a job. Its fake backends accept much that its devices refuse."""

from collections import Counter
from collections.abc import Sequence

from qcircsim.devices.backends import is_ibm
from qcircsim.devices.device import Device
from qcircsim.devices.schedule import duration
from qcircsim.support.errors import InputError
from qcircsim.support.limits import Limit
from qcircsim.synthesis.gates import Gate, flattened, kind_of

SHORTER = "Use fewer steps or a smaller memory."
BROADCASTS = Limit("one-bit broadcasts", 2400, "Use fewer steps or the static form.")
CONDITION_BITS = Limit("bits in one condition", 32, "Use the static form.")
STATIC_GATES = Limit("two-qubit gates", 5_000_000, SHORTER)
DYNAMIC_GATES = Limit("two-qubit gates", 100_000, "Use fewer steps or the static form.")
CONTROL_INSTRUCTIONS = Limit("control instructions on one qubit", 26_800_000, SHORTER)
CONTROL_COSTS = {"rz": 1, "delay": 1, "sx": 2, "x": 2, "measure": 10, "reset": 17}
TWO_QUBIT_COST = 5
MAX_EXECUTIONS = 10_000_000
# A third of the three hours after which a job is cancelled, since the time is only an estimate.
MAX_SECONDS = 3600
DEFAULT_SHOT_GAP = 250e-6


def check_limits(program: Sequence[Gate], device: Device, *, copies: int = 1) -> None:
    """Refuse a job of such programs that an IBM device would refuse only after submission."""
    if not is_ibm(device.backend):
        return
    subject = f"On {device.name}, the circuit"
    conditions = [gate.data.condition for gate in program if gate.name == "if"]
    CONDITION_BITS.check(subject, max(map(len, conditions), default=0))
    BROADCASTS.check(subject, copies * _broadcasts(program))
    gates = flattened(program)
    entanglers = sum(len(gate.qubits) == 2 for gate in gates)
    (DYNAMIC_GATES if conditions else STATIC_GATES).check(subject, entanglers)
    load: Counter[int] = Counter()
    for gate in gates:
        for qubit in gate.qubits:
            load[qubit] += CONTROL_COSTS.get(kind_of(gate.name), TWO_QUBIT_COST)
    CONTROL_INSTRUCTIONS.check(subject, max(load.values()))


def shot_seconds(program: Sequence[Gate], device: Device) -> float:
    """The device time of one shot, with the pause before the next."""
    return duration(program, device) + (_setting(device, "default_rep_delay") or DEFAULT_SHOT_GAP)


def shots_per_job(seconds: float, device: Device) -> int:
    """The most shots of that length in one job. IBM no longer enforces its ``max_shots``."""
    listed = None if is_ibm(device.backend) or device.simulated else _setting(device, "max_shots")
    shots = int(min(listed or MAX_EXECUTIONS, MAX_SECONDS / seconds))
    if shots < 1:
        raise InputError(f"A shot must take under an hour, but takes {seconds:.3g} s.")
    return shots


def _broadcasts(program: Sequence[Gate]) -> float:
    """A tested value is sent once until it changes. The budget fits 2,400 of 1 bit or 300 of 60."""
    versions: Counter[int] = Counter()
    sent = set()
    for gate in program:
        if kind_of(gate.name) == "measure":
            versions[gate.data] += 1
        elif gate.name == "if":
            sent.add(frozenset((bit, versions[bit]) for bit in gate.data.condition))
    return sum(1 + 7 * (len(bits) - 1) / 59 for bits in sent)


def _setting(device: Device, name: str) -> float | None:
    configuration = getattr(device.backend, "configuration", None)
    return getattr(configuration() if callable(configuration) else device.backend, name, None)
