"""The probability of every word of one length."""

import numpy as np

from qcircsim.exact.evolution import branch, unit_effect
from qcircsim.linalg.matrices import dagger
from qcircsim.models.model import Model, check_model
from qcircsim.support import limits
from qcircsim.support.arguments import Array, integer


def probabilities(model: Model, steps: int) -> Array:
    """P(x1, ..., xL) from ``model.initial`` (Eq. 3 or 14), with shape ``(d,) * steps``.

    The earliest symbol is on the first axis, and each axis follows ``model.alphabet``.
    """
    check_model(model)
    steps = integer("steps", steps, minimum=0)
    symbols, subject = len(model.alphabet), f"Listing the words of {steps} steps"
    limits.WORD_LENGTH.check(subject, steps)
    limits.WORDS.check(subject, symbols**steps)
    limits.TENSOR.check(subject, symbols ** ((steps + 1) // 2) * model.initial.size)

    # The two halves of a word meet in one product, so only sqrt(words) states are ever held.
    states = model.initial[None]
    for _ in range(steps // 2):
        states = branch(model.tensor, states).reshape(-1, *model.initial.shape)
    effects = unit_effect(model)[None]
    for _ in range(steps - steps // 2):
        effects = branch(dagger(model.tensor), effects).swapaxes(0, 1)
        effects = effects.reshape(-1, *model.initial.shape)
    table = states.reshape(len(states), -1) @ effects.reshape(len(effects), -1).conj().T
    return np.maximum(table.real, 0).reshape((symbols,) * steps)
