"""The instructions and the noise that a backend or sampler stands for."""

from typing import Any

from qiskit.circuit import IfElseOp
from qiskit.primitives import BackendSamplerV2, StatevectorSampler
from qiskit.providers import BackendV2
from qiskit.transpiler import CouplingMap, Target
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel

from qcircsim.devices import backends
from qcircsim.devices.noise import (
    CalibratedNoise,
    ModelNoise,
    Noise,
)
from qcircsim.support.errors import InputError

# Qiskit's names for the ways to write a one-qubit gate, and the instructions that each needs.
EULER_BASES = {
    "ZSXX": {"rz", "sx", "x"},
    "ZSX": {"rz", "sx"},
    "PSX": {"p", "sx"},
    "U": {"u"},
    "U3": {"u3"},
    "ZYZ": {"rz", "ry"},
    "ZXZ": {"rz", "rx"},
    "XYX": {"rx", "ry"},
    "RR": {"r"},
}
ENTANGLERS = ("cz", "cx", "ecr", "rzz", "rxx", "iswap")
# The qubits of a simulator that names no number of its own.
UNBOUNDED_QUBITS = 128


def target_and_noise(backend: BackendV2 | None, sampler: Any) -> tuple[Target, Noise]:
    """A simulator without a calibration gets a target that suits its noise model."""
    if backend is None:
        dynamic = not isinstance(sampler, StatevectorSampler)
        target = _plain_target({"u", "cz"}, None, dynamic=dynamic)
        return target, CalibratedNoise(target)
    run_options = getattr(getattr(sampler, "options", None), "run_options", None) or {}
    model = run_options.get("noise_model")
    if not isinstance(backend, AerSimulator) and backend.target.num_qubits and model is None:
        # IBM's sampler simulates a fake backend from its target alone.
        plain = backends.is_ibm_fake(backend) and not isinstance(sampler, BackendSamplerV2 | None)
        properties = backend.properties() if backends.is_ibm(backend) and not plain else None
        return backend.target, CalibratedNoise(backend.target, properties)
    noise = ModelNoise(model or getattr(backend.options, "noise_model", None) or NoiseModel())
    for target in (backend.target, noise.target):
        if target is not None and target.dt:
            return target, noise
    names = set(backend.target.operation_names)
    basis, entangler = gate_set(names, noise)
    # A pair that the model says nothing about is not a perfect pair, but no pair.
    couplings = backend.coupling_map or CouplingMap(noise.noisy_pairs(entangler))
    dynamic = isinstance(backend, AerSimulator)
    return _plain_target({entangler, *EULER_BASES[basis]}, couplings, dynamic=dynamic), noise


def _plain_target(gates: set[str], couplings: CouplingMap | None, *, dynamic: bool) -> Target:
    couplings = couplings if couplings and couplings.size() else None
    target = Target.from_configuration(
        [*sorted(gates), "measure", *["reset"] * dynamic],
        couplings.size() if couplings else UNBOUNDED_QUBITS,
        couplings,
    )
    if dynamic:
        target.add_instruction(IfElseOp, name="if_else")
    return target


def gate_set(names: set[str], noise: Noise) -> tuple[str, str]:
    """An Euler basis and an entangler. Those that a noise model acts on come first."""
    noisy = set(noise.model.noise_instructions) if isinstance(noise, ModelNoise) else set()
    bases = [basis for basis, needed in EULER_BASES.items() if needed <= names]
    entanglers = [name for name in ENTANGLERS if name in names]
    if not bases or not entanglers:
        raise InputError(
            f"backend must offer general one-qubit gates and one of {', '.join(ENTANGLERS)}, but "
            f"offers {', '.join(sorted(names))}."
        )
    basis = max(bases, key=lambda basis: len(noisy & EULER_BASES[basis]))
    entangler = max(entanglers, key=lambda name: name in noisy)
    used, gates = {entangler, *EULER_BASES[basis]}, noisy - {"measure", "reset", "delay"}
    # Aer would run such a circuit without gate errors, and say nothing.
    if gates and not gates & used:
        raise InputError(
            f"backend's noise model must act on gates that a step is written in, such as "
            f"{', '.join(sorted(used))}, but acts on {', '.join(sorted(gates))}."
        )
    return basis, entangler
