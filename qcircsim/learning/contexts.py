"""A variable-order Markov estimate, from which fits take their informed starts."""

import heapq
import math
from contextlib import suppress

import numpy as np

from qcircsim.learning.corpus import Corpus
from qcircsim.models.hmm import HMM
from qcircsim.models.model import Model
from qcircsim.models.quantization import as_quantum
from qcircsim.models.truncation import truncate_spectrum, truncate_states
from qcircsim.support.errors import ConvergenceError

MAX_SYMBOLS = 200_000
MAX_ENTRIES = 2**19
MAX_DEPTH = 64
MAX_CONTEXTS = 128
SYMBOLS_PER_CONTEXT = 50


def classical_guesses(corpus: Corpus, memory_dim: int) -> list[Model]:
    """Context models, cut to size by Algorithm 3."""
    counts = [memory_dim, _affordable(corpus, 4 * memory_dim, memory_dim)]
    return [truncate_states(context_model(corpus, count), memory_dim) for count in counts]


def quantum_guesses(corpus: Corpus, memory_dim: int) -> list[Model]:
    """Context models, quantized and cut to size by Algorithm 1."""
    most = _affordable(corpus, min(corpus.size // SYMBOLS_PER_CONTEXT, MAX_CONTEXTS), memory_dim)
    guesses: list[Model] = []
    for count in sorted({most, max(most // 4, memory_dim)}, reverse=True):
        with suppress(ConvergenceError):
            guesses.append(truncate_spectrum(as_quantum(context_model(corpus, count)), memory_dim))
    return guesses


def _affordable(corpus: Corpus, contexts: int, memory_dim: int) -> int:
    return max(memory_dim, min(contexts, math.isqrt(MAX_ENTRIES // corpus.symbols)))


def context_model(corpus: Corpus, contexts: int) -> HMM:
    """The unifilar HMM whose state is the longest of the commonest words that the past ends in.

    Any part of a common word is at least as common, so a state and a symbol give the next state.
    """
    data = np.concatenate([each[:MAX_SYMBOLS] for each in corpus.sequences])[:MAX_SYMBOLS]
    # Each word, with the positions that follow it.
    words: dict[tuple[int, ...], np.ndarray] = {}
    queue: list[tuple[int, int, tuple[int, ...], np.ndarray]] = [
        (-len(data), 0, (), np.arange(len(data)))
    ]
    while queue and len(words) < contexts:
        *_, word, following = heapq.heappop(queue)
        words[word] = following
        for symbol in np.unique(data[following]).tolist() if len(word) < MAX_DEPTH else ():
            longer = following[data[following] == symbol] + 1
            longer = longer[longer < len(data)]
            heapq.heappush(queue, (-len(longer), len(word) + 1, (*word, symbol), longer))

    index = {word: state for state, word in enumerate(words)}
    states = np.zeros(len(data), int)
    for word in sorted(words, key=len):
        states[words[word]] = index[word]
    counts = np.tile(corpus.frequencies[:, None] / 2, len(words))
    np.add.at(counts, (data, states), 1)
    transitions = np.zeros((corpus.symbols, len(words), len(words)))
    for word, state in index.items():
        for symbol in range(corpus.symbols):
            longer = (*word, symbol)
            target = next(
                index[longer[cut:]] for cut in range(len(longer) + 1) if longer[cut:] in index
            )
            transitions[symbol, target, state] = counts[symbol, state]
    visits = np.bincount(states, minlength=len(words)) / len(states)
    return HMM(transitions / counts.sum(axis=0), visits).starting_from(None)
