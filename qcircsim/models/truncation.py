"""The paper's direct ways to cut a model's memory: Algorithms 1, 3 and 5."""

import numpy as np

from qcircsim.linalg.matrices import dagger, gaussian, orthonormalize, psd_factor
from qcircsim.models.hmm import HMM
from qcircsim.models.normalization import carry_state, kraus_form
from qcircsim.models.quantum import QuantumModel
from qcircsim.support.arguments import Array
from qcircsim.support.errors import ConvergenceError


def truncate_spectrum(model: QuantumModel, memory_dim: int) -> QuantumModel:
    """Algorithm 1: project on the stationary state's heaviest eigenvectors, and normalize."""
    kept = np.linalg.eigh(model.stationary)[1][:, ::-1][:, :memory_dim]
    normal_form = kraus_form(dagger(kept) @ model.kraus @ kept)
    if normal_form is None:
        # The cut removed a whole phase of a periodic process. Keep a blend of all phases instead.
        factor = psd_factor(model.stationary)
        blend = gaussian((factor.shape[1], memory_dim), np.random.default_rng(0), real=True)
        kept = orthonormalize(factor @ blend)
        normal_form = kraus_form(dagger(kept) @ model.kraus @ kept)
    if normal_form is None:
        raise ConvergenceError(
            f"No subspace of {memory_dim} levels that sustains output was found."
        )
    kraus, gauge = normal_form
    kraus[np.abs(kraus).max(axis=(2, 3)) < 1e-12] = 0  # The cut removed these, but for round-off.
    initial = carry_state(model.initial, gauge @ dagger(kept))
    start = np.eye(len(gauge)) / len(gauge) if initial is None else initial
    small = QuantumModel(kraus, start, model.alphabet)
    return small.starting_from(None) if model.starts_stationary or initial is None else small


def truncate_states(hmm: HMM, memory_dim: int) -> HMM:
    """Algorithm 3: keep the likeliest states, and share the others among them (Eq. 21 to 23)."""
    weights = hmm.stationary
    kept = np.argsort(-weights, kind="stable")[:memory_dim]
    kept = kept[weights[kept] > 0]
    levels = np.arange(len(kept))
    kept_weight = weights[kept].sum()
    recover = np.tile(weights[:, None], len(kept))
    recover[kept] = 0
    recover[kept, levels] = kept_weight
    encode = np.tile(weights[kept, None] / kept_weight, hmm.memory_dim)
    encode[:, kept] = np.eye(len(kept))
    return _started_like(hmm, encode @ hmm.transitions @ recover, encode @ hmm.initial)


def truncate_frequencies(hmm: HMM, memory_dim: int) -> HMM:
    """Algorithm 5: project on the leading singular vectors of J diag(pi), and clip at zero."""
    left, weights, right = np.linalg.svd(hmm.transition_matrix * hmm.stationary)
    encode, recover = weights[:memory_dim, None] * right[:memory_dim], left[:, :memory_dim]
    tensor = (encode * hmm.emission_matrix[:, None, :]) @ recover
    signs = _least_clipping_signs(tensor.sum(axis=0))
    tensor = np.maximum(tensor * np.outer(signs, signs), 0)
    tensor[:, :, tensor.sum(axis=(0, 1)) <= 1e-14 * tensor.max()] = 1
    initial = np.abs(encode @ hmm.initial)
    return _started_like(hmm, tensor / tensor.sum(axis=(0, 1)), initial if initial.any() else None)


def _least_clipping_signs(mass: Array) -> Array:
    """Signs s of the singular vectors that locally maximise s^T mass s, and so clip the least."""
    coupling = mass + mass.T
    np.fill_diagonal(coupling, 0)
    signs = np.where(np.linalg.eigh(coupling)[1][:, -1] < 0, -1, 1)
    while (support := signs * (coupling @ signs)).min() < -1e-14:
        signs[support.argmin()] *= -1
    return signs


def _started_like(source: HMM, transitions: Array, weights: Array | None) -> HMM:
    weights = np.ones(transitions.shape[1]) if weights is None else weights
    small = HMM(transitions, weights / weights.sum(), source.alphabet)
    return small.starting_from(None) if source.starts_stationary else small
