"""Quantum models whose output a cheaper classical model reproduces exactly."""

from functools import lru_cache

import numpy as np

from qcircsim.linalg.matrices import rank_one_factors
from qcircsim.models.hmm import HMM
from qcircsim.models.model import Model
from qcircsim.models.quantum import QuantumModel
from qcircsim.support import limits


def cheapest_form(model: Model) -> Model:
    """The model, or an HMM with the same output if it measures its memory and prepares it anew."""
    if isinstance(model, HMM) or model.kraus_rank == 1:
        return model
    return _chain_of_prepared_states(model) or model


@lru_cache(maxsize=4)
def _chain_of_prepared_states(model: QuantumModel) -> HMM | None:
    """With K = |ket><bra|, the memory is always one of the kets, or else the initial state."""
    if len(model.operators) > 2 * limits.MEMORY.maximum:
        return None
    factors = rank_one_factors(model.operators)
    if factors is None:
        return None
    kets, bras = factors
    same_ket = np.abs(kets.conj() @ kets.T) > 1 - 1e-12
    first = same_ket.argmax(axis=0)
    overlap = np.sum(kets[first].conj() * kets, axis=1, keepdims=True)
    apart = np.linalg.norm(kets - overlap * kets[first], axis=1) > 1e-12
    distinct, state = np.unique(np.where(apart, np.arange(len(kets)), first), return_inverse=True)
    size = len(distinct) + 1
    if size > limits.MEMORY.maximum or len(model.alphabet) * size**2 > limits.TENSOR.maximum:
        return None

    scale = np.sum(np.abs(bras) ** 2, axis=1)
    later = np.abs(bras @ kets[distinct].T) ** 2
    start = np.sum((bras @ model.initial) * bras.conj(), axis=1).real
    chances = np.column_stack(
        [
            np.where(later > 1e-22 * scale[:, None], later, 0),
            np.where(start > 1e-14 * scale, start, 0),
        ]
    )
    transitions = np.zeros((len(model.alphabet), size, size))
    np.add.at(transitions, (np.arange(len(kets)) // model.kraus_rank, state), chances)
    return HMM(transitions, np.eye(size)[-1], model.alphabet)
