"""Scoring and conditioning on observed sequences."""

from collections.abc import Iterator
from typing import cast

import numpy as np

from qcircsim.exact import blocks
from qcircsim.exact.filters import Chunk, Filter, make_filter, quantum_filter
from qcircsim.exact.reduction import cheapest_form
from qcircsim.exact.words import probabilities
from qcircsim.models.alphabet import Data, Encoded, Label, encode
from qcircsim.models.hmm import HMM
from qcircsim.models.model import Model, SameKind, check_model
from qcircsim.models.quantum import QuantumModel
from qcircsim.support.arguments import Array
from qcircsim.support.errors import InputError
from qcircsim.support.threads import thread_map

LONG_DATA = 1000
# A quantum word that is less likely than this may be a forbidden one, with round-off.
TRUSTED_CHANCE = 1e-14


def log_likelihood(model: Model, data: Data) -> float:
    """ln P(data), summed over the sequences, each from ``model.initial`` (Eq. 39).

    It is ``-inf`` if the model forbids a sequence.
    """
    check_model(model)
    encoded, model = encode(data, model.alphabet), cheapest_form(model)
    # The fast ways take a word at a time. They give -inf wherever the careful way has to decide.
    total = -np.inf
    if len(encoded.indices) >= LONG_DATA:
        total = (
            _hmm_by_words(model, encoded)
            if isinstance(model, HMM)
            else _quantum_by_words(model, encoded)
        )
    return total if total > -np.inf else _summed(make_filter(model), encoded, -np.inf)


def _summed(memory: Filter, data: Encoded, lowest: float) -> float:
    def total(chunks: Iterator[Chunk]) -> float:
        return sum(
            c.log_chances.sum() if c.log_chances.min() >= lowest else -np.inf for c in chunks
        )

    return float(sum(memory.summarize(data, total, forecasts=False)))


def _quantum_by_words(model: QuantumModel, data: Encoded) -> float:
    symbols, positions = len(model.alphabet), len(data.indices)
    length = blocks.best_length(
        symbols, model.memory_dim, positions, max(2**16, 2**8 * model.initial.size)
    )
    if model.kraus_rank > 1 or length == 1:
        return -np.inf
    table = blocks.word_table(model.kraus[:, 0], length).swapaxes(1, 2)
    words = blocks.Blocks.of(data, symbols, length).words
    return _summed(quantum_filter(table[:, None], model.initial), words, np.log(TRUSTED_CHANCE))


def _hmm_by_words(hmm: HMM, data: Encoded) -> float:
    size, symbols = hmm.memory_dim, len(hmm.alphabet)
    length = blocks.best_length(symbols, size, len(data.indices))
    # No product may underflow, neither within the table nor with the faintest weight.
    rarest = hmm.transitions.min(initial=1, where=hmm.transitions > 0)
    length = min(length, int(-150 / np.log10(rarest / 2)))
    if length < 1:
        return -np.inf
    table = blocks.word_table(hmm.transitions, length)
    start = hmm.initial[None].copy()

    def score(group: Encoded) -> float:
        words = blocks.Blocks.of(group, symbols, length).words
        return blocks.total_forward(
            table, words.indices, words.offsets, start, np.ones(size), 1e-150
        )

    return float(sum(thread_map(score, data.groups())))


def symbol_scores(model: Model, data: Data) -> list[Array]:
    """For each sequence, ln P(symbol | the symbols before it) at each step.

    An impossible symbol scores ``-inf``, and the model then starts again from an unknown state.
    """
    check_model(model)
    encoded = encode(data, model.alphabet)
    return np.split(encoded_scores(model, encoded), encoded.offsets[1:-1])


def encoded_scores(model: Model, data: Encoded) -> Array:
    scores = np.empty(len(data.indices))

    def store(chunks: Iterator[Chunk]) -> None:
        for chunk in chunks:
            scores[chunk.begin : chunk.begin + len(chunk.symbols)] = chunk.log_chances

    make_filter(model).summarize(data, store, forecasts=False)
    return scores


def predict(model: Model, past: Data = ()) -> dict[Label, float]:
    """The probability of each label to come next, after the sequence ``past``."""
    chances = probabilities(condition(model, past), 1)
    return dict(zip(model.alphabet, chances.tolist(), strict=True))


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
    return cast(SameKind, model.starting_from(memory.state()))
