"""A model without the memory that makes no difference."""

import numpy as np
import scipy.sparse

from qcircsim.linalg.markov import reachable_states
from qcircsim.linalg.matrices import dagger, psd_factor, reachable_subspace
from qcircsim.models.hmm import HMM
from qcircsim.models.model import check_model
from qcircsim.models.quantum import QuantumModel
from qcircsim.support.arguments import Array

TOLERANCE = 1e-13


def minimize(hmm: HMM) -> HMM:
    """Drop the states that are never visited, and merge the equivalent ones.

    States are equivalent if each symbol takes them to each class of equivalent states with the
    same probability. For a unifilar HMM that means the same future, and the result is minimal.
    A merged state keeps the name of its first member.
    """
    check_model(hmm, "hmm", HMM)
    visited = reachable_states(hmm.transition_matrix, hmm.initial)
    transitions = hmm.transitions[:, visited[:, None], visited]
    _, first, block = np.unique(_blocks(transitions), return_index=True, return_inverse=True)
    if len(first) == hmm.memory_dim:
        return hmm
    order = np.argsort(first)
    members = (block == order[:, None]).astype(float)
    return HMM(
        members @ transitions[:, :, first[order]],
        members @ hmm.initial[visited],
        hmm.alphabet,
        states=[hmm.states[state] for state in visited[first[order]]],
    )


def reachable_part(model: QuantumModel) -> QuantumModel:
    """The model on the memory levels that it can reach from its initial state."""
    basis = reachable_subspace(model.operators, psd_factor(model.initial), tolerance=1e-12)
    if basis.shape[1] == model.memory_dim:
        return model
    kraus, initial = (dagger(basis) @ array @ basis for array in (model.kraus, model.initial))
    return QuantumModel(kraus, initial, model.alphabet)


def _blocks(transitions: Array) -> Array:
    """Number the classes of equivalent states, by splitting one class until none splits.

    A state's probabilities of (symbol, next class) are compared through random projections, so
    that a round costs one sparse product.
    """
    symbols, size, _ = transitions.shape
    outgoing = scipy.sparse.csr_array(transitions.reshape(-1, size).T)
    rng = np.random.default_rng(0)
    block = np.zeros(size, int)
    quiet_rounds = 0
    while quiet_rounds < 3 and (count := block.max() + 1) < size:
        signature = outgoing @ rng.uniform(-1, 1, (symbols, count))[:, block].ravel()
        order = np.lexsort((signature, block))
        starts = (np.diff(block[order]) != 0) | (np.diff(signature[order]) > TOLERANCE)
        block[order] = np.concatenate([[0], np.cumsum(starts)])
        quiet_rounds = quiet_rounds + 1 if block.max() + 1 == count else 0
    return block
