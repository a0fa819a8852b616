"""The cosine of the angle between two distributions over words (section III D)."""

import numpy as np

from qcircsim.exact.evolution import aligned_tensor, branch, unit_effect
from qcircsim.exact.reduction import cheapest_form
from qcircsim.linalg.krylov import leading_eigenpair
from qcircsim.linalg.transfer import survivor
from qcircsim.models.alphabet import joint_alphabet
from qcircsim.models.hmm import HMM
from qcircsim.models.minimization import reachable_part
from qcircsim.models.model import Model, check_model
from qcircsim.support import limits
from qcircsim.support.arguments import Array, integer


def cosine_similarity(a: Model, b: Model, steps: int) -> float:
    """P_a . P_b / (|P_a| |P_b|) over words of ``steps`` symbols, in time linear in ``steps``."""
    steps = integer("steps", steps, minimum=0)
    shared, first, second = (pair.log_agreement(steps) for pair in _pairs(a, b))
    return min(1.0, float(np.exp(shared - (first + second) / 2)))


def cosine_rate(a: Model, b: Model) -> float:
    """The rate at which `cosine_similarity` decays per step, in nats."""
    shared, first, second = (pair.log_growth() for pair in _pairs(a, b))
    return max(0.0, (first + second) / 2 - shared)


class _Pair:
    """The joint memory of two independent models, given that their outputs have agreed so far."""

    def __init__(self, a: Model, b: Model) -> None:
        limits.SIMILARITY.check("The cosine similarity", a.initial.size * b.initial.size)
        alphabet = joint_alphabet(a.alphabet, b.alphabet)
        self._models = a, b
        self._tensors = [aligned_tensor(model, alphabet) for model in (a, b)]

    def log_agreement(self, steps: int) -> float:
        """ln P_a . P_b, the chance that the first ``steps`` symbols agree."""
        first, second = (unit_effect(model).ravel() for model in self._models)
        joint, total = self._start(), 0.0
        for _ in range(steps):
            joint = self._step(joint)
            if not (chance := (first @ joint @ second).real) > 0:
                return -np.inf
            joint, total = joint / chance, total + np.log(chance)
        return total

    def log_growth(self) -> float:
        """The map is positive, so its largest eigenvalue is real."""
        start = survivor(self._step, self._start(), sum(m.memory_dim for m in self._models))
        if start is None:
            return -np.inf
        value, _ = leading_eigenpair(self._step, start, np.real, tolerance=1e-12)
        return float(np.log(value.real)) if value.real > 0 else -np.inf

    def _start(self) -> Array:
        states = [model.initial for model in self._models]
        return np.outer(*states).astype(np.result_type(*states, *self._tensors))

    def _step(self, joint: Array) -> Array:
        total = np.zeros_like(joint)
        for symbol in range(len(self._tensors[0])):
            image = joint
            for model, tensor in zip(self._models, self._tensors, strict=True):
                states = image.T.reshape(-1, *model.initial.shape)
                image = branch(tensor[symbol : symbol + 1], states).reshape(len(states), -1)
            total += image
        return total


def _pairs(a: Model, b: Model) -> list[_Pair]:
    check_model(a, "a")
    check_model(b, "b")
    a, b = (m if isinstance(m, HMM) else cheapest_form(reachable_part(m)) for m in (a, b))
    return [_Pair(a, b), _Pair(a, a), _Pair(b, b)]
