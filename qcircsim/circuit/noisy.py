"""What a step does on a device, as a model."""

import numpy as np

from qcircsim.circuit.device_compiler import as_device_step
from qcircsim.circuit.device_step import DeviceStep, RepeatedStep
from qcircsim.devices.device import Backend
from qcircsim.devices.transfer import density_of, kraus_of
from qcircsim.linalg.matrices import nearest_kraus, padded
from qcircsim.models.alphabet import with_invalid_codes
from qcircsim.models.minimization import reachable_part
from qcircsim.models.model import Model
from qcircsim.models.quantization import as_quantum
from qcircsim.models.quantum import QuantumModel
from qcircsim.support import limits
from qcircsim.support.errors import InputError
from qcircsim.synthesis.step import CompiledStep


def noisy_model(
    model: Model | CompiledStep | DeviceStep,
    backend: Backend | None = None,
    *,
    form: str | None = None,
    effort: str = "default",
) -> QuantumModel:
    """The process that `run` really samples on the device, with no shots.

    It has the gate, readout, reset and idle errors of the device's calibration, or those of an Aer
    noise model. Its memory is all levels of the memory qubits, and any qubit that is not reset
    exactly. Its ``initial`` is the noisy preparation's, and its alphabet has a label for each
    invalid code. The arguments are those of `compile_for_device`, or just a result of that.
    """
    if isinstance(model, Model):  # Refuse before any synthesis.
        limits.NOISY_LEVELS.check("The noisy step", reachable_part(as_quantum(model)).memory_dim)
    step = repeated_step(as_device_step(model, backend, form, effort))
    start, transfers = step.noisy.matrices
    stacks = [kraus_of(transfer) for transfer in transfers]
    size = stacks[0].shape[-1]
    kraus = np.array([padded(stack, (max(map(len, stacks)), size, size)) for stack in stacks])
    # Operators of negligible weight were left out, and the others make up for them.
    used = kraus.any(axis=(2, 3))
    kraus[used] = nearest_kraus(kraus[used])
    return QuantumModel(kraus, density_of(start), with_invalid_codes(step.model.alphabet))


def repeated_step(step: DeviceStep) -> RepeatedStep:
    if not isinstance(step, RepeatedStep):
        raise InputError(
            f"form must be static or feed_forward, but is unrolled on {step.device.name}, where "
            "each step has other qubits. Use circuit_probabilities(circuit, backend=...)."
        )
    return step
