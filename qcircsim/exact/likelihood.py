"""Scoring and conditioning on observed sequences."""

import numpy as np

from qcircsim.exact.filters import make_filter
from qcircsim.models.alphabet import Data, encode
from qcircsim.models.model import Model, SameKind, check_model
from qcircsim.support.errors import InputError


def log_likelihood(model: Model, data: Data) -> float:
    """ln P(data), summed over the sequences, each from ``model.initial`` (Eq. 39).

    It is ``-inf`` if the model forbids a sequence.
    """
    check_model(model)
    totals = make_filter(model).summarize(
        encode(data, model.alphabet),
        lambda chunks: sum(chunk.log_chances.sum() for chunk in chunks),
        forecasts=False,
    )
    return float(sum(totals))


def condition(model: SameKind, past: Data) -> SameKind:
    """The same model, starting from its state after the sequence ``past`` (Eq. 5 or 15)."""
    check_model(model)
    observed = encode(past, model.alphabet, "past")
    if len(observed) != 1:
        raise InputError(f"past must be one sequence, but is {len(observed)} sequences.")
    if len(observed.indices) == 0:
        return model
    memory = make_filter(model, own_memory=True)
    for chunk in memory.scan(observed):
        if (impossible := np.isneginf(chunk.log_chances)).any():
            at = impossible.argmax()
            raise InputError(
                "past must be possible under the model, but the symbol "
                f"{model.alphabet[chunk.symbols[at]]!r} at step {chunk.steps[at]} is not."
            )
    return model.starting_from(memory.state())
