"""Measured and exact frequencies of short words."""

import numpy as np

from qcircsim.exact.evolution import branch
from qcircsim.exact.words import probabilities
from qcircsim.models.alphabet import Data, encode
from qcircsim.models.model import Model
from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError

# Later steps are taken to be stationary.
TRANSIENT_STEPS = 4096


def word_frequencies(model: Model, sequences: Data, length: int) -> tuple[Array, Array]:
    """How often each word stands anywhere in the sequences, and how often the model expects it.

    Both are laid out like `probabilities`.
    """
    data = encode(sequences, model.alphabet, "sequences", invalid_codes=True)
    windows = np.diff(data.offsets) - length + 1
    if windows.max(initial=0) < 1:
        raise InputError(f"sequences must hold a word of {length} symbols, but are all shorter.")
    exact = probabilities(model.starting_from(_mean_state(model, windows[windows > 0])), length)
    words = np.lib.stride_tricks.sliding_window_view(data.indices, length)
    words = words[data.steps(length - 1, len(data.indices)) >= length - 1]
    valid = words[(words < len(model.alphabet)).all(axis=1)]
    counts = np.bincount(np.ravel_multi_index(tuple(valid.T), exact.shape), minlength=exact.size)
    return counts.reshape(exact.shape) / len(words), exact


def _mean_state(model: Model, windows: Array) -> Array:
    """The memory's state, averaged over the first ``windows[i]`` steps of each sequence i."""
    if model.starts_stationary:
        return model.initial
    state, total = model.initial, np.maximum(windows - TRANSIENT_STEPS, 0).sum() * model.stationary
    for step in range(min(windows.max(), TRANSIENT_STEPS)):
        total = total + np.sum(windows > step) * state
        state = branch(model.tensor, state[None])[0].sum(axis=0)
    return total / windows.sum()
