"""The quantum model that has exactly the statistics of an HMM."""

from functools import lru_cache

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import lgmres, spsolve

from qcircsim.linalg.gauge import isometric_gauge
from qcircsim.models.hmm import HMM
from qcircsim.models.minimization import minimize
from qcircsim.models.model import Model, check_model
from qcircsim.models.quantum import QuantumModel, with_stationary_state
from qcircsim.support import limits
from qcircsim.support.arguments import Array

# Beyond this many mutually reachable pairs of states, a sparse factorization fills in.
DIRECT_SOLVE_PAIRS = 1000


def quantize(hmm: HMM) -> QuantumModel:
    """K^x = W A^x W^-1 with A = sqrt(T) (Eq. 13), or Appendix A if the HMM is not unifilar.

    The memory has one level for each linearly independent memory state, so it can be smaller
    than the HMM's. A distribution p over states becomes W diag(p) W^dagger (Eq. 19).
    """
    kraus, states = _encoding(hmm)
    model = QuantumModel(kraus, (states * hmm.initial) @ states.T, hmm.alphabet)
    return with_stationary_state(model, (states * hmm.stationary) @ states.T)


def memory_states(hmm: HMM) -> Array:
    """W, whose column b is the memory state of HMM state b, in the basis of ``quantize(hmm)``."""
    return _encoding(hmm)[1]


def gram_matrix(hmm: HMM) -> Array:
    """G[a, b], the overlap of the memory states of HMM states a and b, Eq. 12."""
    check_model(hmm, "hmm", HMM)
    if hmm.is_unifilar:
        return _unifilar_gram(hmm)
    amplitudes = np.sqrt(hmm.transitions).reshape(-1, hmm.memory_dim)
    return amplitudes.T @ amplitudes


def as_quantum(model: Model) -> QuantumModel:
    """The model itself if it is quantum, and otherwise its minimized and quantized form."""
    check_model(model)
    return model if isinstance(model, QuantumModel) else _smallest_quantization(model)


@lru_cache(maxsize=2)
def _smallest_quantization(hmm: HMM) -> QuantumModel:
    return quantize(minimize(hmm))


def _encoding(hmm: HMM) -> tuple[Array, Array]:
    """The Kraus operators and the memory states."""
    check_model(hmm, "hmm", HMM)
    if hmm.is_unifilar:
        return isometric_gauge(np.sqrt(hmm.transitions), _unifilar_gram(hmm))
    return _measure_and_prepare(hmm.transitions)


def _measure_and_prepare(transitions: Array) -> tuple[Array, Array]:
    """K^(x,a) = |sigma_a><a| A^x W^-1, Eq. A1. One SVD of A gives both W and A W^-1."""
    symbol, target = np.nonzero(transitions.any(axis=2))
    bras, weights, rows = np.linalg.svd(np.sqrt(transitions[symbol, target]), full_matrices=False)
    kept = weights > 1e-12
    states = weights[kept, None] * rows[kept]
    branch = np.arange(len(symbol)) - np.searchsorted(symbol, symbol)
    shape = (len(transitions), int(branch.max()) + 1, len(states), len(states))
    limits.TENSOR.check("Quantizing this non-unifilar HMM", np.prod(shape, dtype=float))
    kraus = np.zeros(shape)
    kraus[symbol, branch] = states.T[target, :, None] * bras[:, None, kept]
    return kraus, states


def _unifilar_gram(hmm: HMM) -> Array:
    """The limit of Eq. 12 from the all-ones matrix, as one sparse linear system.

    The unknowns are 1 - G[a, b] for a < b. A pair's value is its squared Hellinger distance over
    one symbol, plus the values of the pairs that it moves to.
    """
    size = hmm.memory_dim
    first, second = np.triu_indices(size, 1)
    count = len(first)
    pair = np.full((size, size), -1)
    pair[first, second] = pair[second, first] = np.arange(count)
    distance = np.zeros(count)
    moves = scipy.sparse.csr_array((count, count))
    successors = hmm.transitions.argmax(axis=1)
    for amplitude, successor in zip(np.sqrt(hmm.emission_matrix), successors, strict=True):
        distance += (amplitude[first] - amplitude[second]) ** 2 / 2
        weight = amplitude[first] * amplitude[second]
        target = pair[successor[first], successor[second]]
        (source,) = np.nonzero((weight > 0) & (target >= 0))
        moves += scipy.sparse.csr_array((weight[source], (source, target[source])), moves.shape)

    gram = np.eye(size)
    if count:
        gram[first, second] = gram[second, first] = 1 - _smallest_solution(moves, distance)
    return gram


def _smallest_solution(moves: scipy.sparse.csr_array, source: Array) -> Array:
    """The least ``h >= 0`` with ``h = source + moves @ h``."""
    # Equivalent states that never meet make the system singular. A leak at round-off picks h = 0.
    system = scipy.sparse.eye_array(len(source), format="csr") * (1 + 2e-15) - moves
    _, component = connected_components(moves, connection="strong")
    if np.bincount(component).max() > DIRECT_SOLVE_PAIRS:
        solution, _ = lgmres(system, source, rtol=1e-15, maxiter=20)
        if np.abs(system @ solution - source).max() < 1e-14:
            return solution
    return spsolve(system, source, permc_spec="COLAMD")
