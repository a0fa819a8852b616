"""The quantum model that has exactly the statistics of an HMM."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from qcircsim.linalg.gauge import ACCEPTED_RESIDUAL, TARGET_RESIDUAL, isometric_gauge
from qcircsim.linalg.matrices import dagger
from qcircsim.linalg.overlaps import Overlaps
from qcircsim.models.checks import numeric_array
from qcircsim.models.hmm import HMM
from qcircsim.models.minimization import minimize
from qcircsim.models.model import Model, check_model
from qcircsim.models.quantum import QuantumModel, with_stationary_state
from qcircsim.support import limits
from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError


def quantize(hmm: HMM, *, phases: ArrayLike | None = None) -> QuantumModel:
    """K^x = W A^x W^-1 with A = sqrt(T) (Eq. 13), or Appendix A if the HMM is not unifilar.

    The memory has one level for each linearly independent memory state, so it can be smaller
    than the HMM's. A distribution p over states becomes W diag(p) W^dagger (Eq. 19).

    With ``phases``, in radians and indexed ``[x, new, old]`` or ``[x, old]``, each entry of A gets
    one. The output stays the same, but the memory changes: see `best_phases`.
    """
    kraus, states = _encoding(hmm, phases)
    model = QuantumModel(kraus, (states * hmm.initial) @ dagger(states), hmm.alphabet)
    return with_stationary_state(model, (states * hmm.stationary) @ dagger(states))


def memory_states(hmm: HMM, *, phases: ArrayLike | None = None) -> Array:
    """W, whose column b is the memory state of HMM state b, in the basis of ``quantize(hmm)``."""
    return _encoding(hmm, phases)[1]


def gram_matrix(hmm: HMM, *, phases: ArrayLike | None = None) -> Array:
    """G[a, b], the overlap of the memory states of HMM states a and b, Eq. 12."""
    amplitudes = _amplitudes(hmm, phases)
    if hmm.is_unifilar:
        return Overlaps(amplitudes).gram()
    rows = amplitudes.reshape(-1, hmm.memory_dim)
    return dagger(rows) @ rows


def as_quantum(model: Model) -> QuantumModel:
    """The model itself if it is quantum, and otherwise its minimized and quantized form."""
    check_model(model)
    return model if isinstance(model, QuantumModel) else _smallest_quantization(model)


@lru_cache(maxsize=2)
def _smallest_quantization(hmm: HMM) -> QuantumModel:
    return quantize(minimize(hmm))


def _amplitudes(hmm: HMM, phases: ArrayLike | None) -> Array:
    check_model(hmm, "hmm", HMM)
    roots = np.sqrt(hmm.transitions)
    if phases is None:
        return roots
    angles = numeric_array(phases, "phases", real=True)
    if angles.shape not in (roots.shape, roots.shape[:2]):
        raise InputError(
            f"phases must have shape {roots.shape} or {roots.shape[:2]}, but has {angles.shape}."
        )
    turns = np.exp(1j * angles.reshape(len(roots), -1, hmm.memory_dim))
    return roots * turns if angles.any() else roots


def _encoding(hmm: HMM, phases: ArrayLike | None) -> tuple[Array, Array]:
    """The Kraus operators and the memory states."""
    amplitudes = _amplitudes(hmm, phases)
    # Phases from a search remove a level only to within that search's precision.
    error = ACCEPTED_RESIDUAL if np.iscomplexobj(amplitudes) else TARGET_RESIDUAL
    if hmm.is_unifilar:
        return isometric_gauge(amplitudes, Overlaps(amplitudes).gram(), error)
    return _measure_and_prepare(amplitudes, error)


def _measure_and_prepare(amplitudes: Array, error: float) -> tuple[Array, Array]:
    """K^(x,a) = |sigma_a><a| A^x W^-1, Eq. A1. One SVD of A gives both W and A W^-1."""
    symbol, target = np.nonzero(amplitudes.any(axis=2))
    bras, weights, rows = np.linalg.svd(amplitudes[symbol, target], full_matrices=False)
    kept = weights > error / 2
    states = weights[kept, None] * rows[kept]
    branch = np.arange(len(symbol)) - np.searchsorted(symbol, symbol)
    shape = (len(amplitudes), int(branch.max()) + 1, len(states), len(states))
    limits.TENSOR.check("Quantizing this non-unifilar HMM", np.prod(shape, dtype=float))
    kraus = np.zeros(shape, amplitudes.dtype)
    kraus[symbol, branch] = states.T[target, :, None] * bras[:, None, kept]
    return kraus, states
