"""The state of a smaller model that stands for its source's initial state."""

import numpy as np

from qcircsim.exact.sampling import sample_indices
from qcircsim.linalg.fixed_points import unique_fixed_point
from qcircsim.linalg.markov import closed_classes
from qcircsim.linalg.matrices import dagger, hermitian_part
from qcircsim.models.hmm import HMM
from qcircsim.models.model import Model
from qcircsim.support.arguments import Array

ITERATIONS = 300


def started_like(source: Model, model: Model, rng: np.random.Generator) -> Model:
    """The model from the state that best predicts the source's first symbols.

    That of a stationary source is the stationary state, unless the source has several.
    """
    if source.starts_stationary and _is_ergodic(source):
        return model.starting_from(None)
    steps = int(np.clip(2 * source.memory_dim, 8, 64))
    shots = int(np.clip(2**28 // (steps * model.tensor[0].size * model.memory_dim), 512, 2**15))
    words, counts = np.unique(sample_indices(source, steps, shots, rng), axis=0, return_counts=True)
    return model.starting_from(_likeliest_state(_effects(model, words), counts / shots))


def _is_ergodic(model: Model) -> bool:
    if isinstance(model, HMM):
        return len(closed_classes(model.transition_matrix)) == 1
    return unique_fixed_point(model.operators, model.stationary) is not None


def _effects(model: Model, words: Array) -> Array:
    """For each word, up to a factor, the vector or matrix whose overlap with a state is P(word)."""
    size, classical = model.memory_dim, isinstance(model, HMM)
    effects = np.ones((1, 1, size)) if classical else np.eye(size)[None]
    for symbols in words.T[::-1]:
        step = model.tensor[symbols]
        effects = effects @ step if classical else (dagger(step) @ effects[:, None] @ step).sum(1)
        effects /= np.abs(effects).max(axis=(1, 2), keepdims=True) + 1e-300
    return effects[:, 0] if classical else effects


def _likeliest_state(effects: Array, weights: Array) -> Array:
    """EM for a distribution, and Hradil's iteration, damped, for a density matrix."""
    size, rows = effects.shape[1], effects.reshape(len(effects), -1)
    state = np.full(size, 1 / size) if effects.ndim == 2 else np.eye(size) / size
    for _ in range(ITERATIONS):
        chances = np.maximum((rows @ state.ravel().conj()).real, 1e-300)
        slope = (weights / chances @ rows).reshape(state.shape)
        if state.ndim == 1:
            state = state * slope / (state @ slope)
        else:
            push = slope + np.eye(size)
            state = hermitian_part(push @ state @ push)
            state /= np.trace(state).real
    return state
