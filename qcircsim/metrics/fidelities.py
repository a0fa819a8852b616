"""How close the coherent outputs of two models are. These measures depend on phases."""

import numpy as np

from qcircsim.exact.evolution import aligned_tensor
from qcircsim.linalg.matrices import dagger, psd_factor
from qcircsim.linalg.transfer import dominant_eigenpair
from qcircsim.models.alphabet import Alphabet, joint_alphabet
from qcircsim.models.minimization import reachable_part
from qcircsim.models.model import Model, check_model
from qcircsim.models.normalization import carry_state
from qcircsim.models.quantization import as_quantum
from qcircsim.models.quantum import QuantumModel
from qcircsim.support import limits
from qcircsim.support.arguments import Array, integer
from qcircsim.support.errors import InputError


def fidelity(a: Model, b: Model, steps: int) -> float:
    """F = ||E_ab^L(|a><b|)||_1, the fidelity of the coherent outputs over L steps, Eq. 27.

    Mixed initial states are purified, as in Eq. 30, and an HMM is quantized. The value depends on
    the operators' phases, and needs one Kraus operator per symbol. `kl_rate` has neither limit.
    """
    steps = integer("steps", steps, minimum=0)
    (left, left_start), (right, right_start) = _coherent_pair(a, b, "fidelity")
    limits.FIDELITY.check("The fidelity of these mixed states", left_start.size * right_start.size)
    # The axes are a's memory, the two purifying systems, and b's memory.
    overlap = np.multiply.outer(left_start, dagger(right_start))
    dtype = np.result_type(overlap, left, right)
    for _ in range(steps):
        rows = overlap.reshape(len(left_start), -1)
        overlap = np.zeros((overlap.size // len(right_start), len(right_start)), dtype)
        for first, second in zip(left, right, strict=True):
            overlap += (first @ rows).reshape(overlap.shape) @ dagger(second)
    return min(1.0, float(np.linalg.norm(overlap.reshape(left_start.size, -1), "nuc")))


def stationary_fidelity(a: Model, b: Model, steps: int) -> float:
    """`fidelity` with both memories in their stationary states, Eq. 30."""
    check_model(a, "a")
    check_model(b, "b")
    return fidelity(a.starting_from(None), b.starting_from(None), steps)


def divergence_rate(a: Model, b: Model) -> float:
    """-ln |lambda|, the rate at which `fidelity` decays per step, Eq. 29.

    It has the same two limits as `fidelity`.
    """
    check_model(a, "a")
    check_model(b, "b")
    a, b = (reachable_part(as_quantum(model)) for model in (a, b))
    (left, _), (right, _) = _coherent_pair(a, b, "divergence_rate")
    radius = abs(dominant_eigenpair(left, right)[0])
    return max(0.0, -float(np.log(radius))) if radius > 0 else np.inf


def best_start(source: Model, model: Model) -> QuantumModel:
    """``model`` from the state that maximises its `fidelity` with ``source`` over many steps.

    That state is Lambda_L applied to the source's (section III C).
    """
    check_model(source, "source")
    source, model = reachable_part(as_quantum(source)), as_quantum(model)
    (left, _), (right, _) = _coherent_pair(source, model, "best_start")
    _, eigenvector = dominant_eigenpair(dagger(left), dagger(right))
    return model.starting_from(carry_state(source.initial, dagger(eigenvector)))


def coherent_operators(model: QuantumModel, alphabet: Alphabet, measure: str, name: str) -> Array:
    """The model's one operator for each symbol of ``alphabet``."""
    tensor = aligned_tensor(model, alphabet)
    if (rank := tensor.any(axis=(2, 3)).sum(axis=1).max()) > 1:
        raise InputError(
            f"{measure} needs one Kraus operator per symbol, but {name} has {rank}. "
            "Use kl_rate, which compares the outputs of any two models."
        )
    return tensor.sum(axis=1)


def _coherent_pair(a: Model, b: Model, measure: str) -> list[tuple[Array, Array]]:
    """Each model's operators over the joint alphabet, and a factor of its initial state."""
    check_model(a, "a")
    check_model(b, "b")
    alphabet = joint_alphabet(a.alphabet, b.alphabet)
    return [
        (coherent_operators(model, alphabet, measure, name), psd_factor(model.initial))
        for name, model in (("a", as_quantum(a)), ("b", as_quantum(b)))
    ]
