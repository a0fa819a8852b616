"""Training data, and the gradient of its likelihood under any product of real matrices."""

from collections import Counter
from functools import cached_property
from itertools import pairwise

import numpy as np

from qcircsim.exact import blocks
from qcircsim.learning.learner import Score
from qcircsim.models.alphabet import Encoded
from qcircsim.support.arguments import Array
from qcircsim.support.jit import kernel
from qcircsim.support.threads import thread_map

# Longer sequences are learned in pieces, which bounds the memory and lets threads share them.
PIECE_SYMBOLS = 2**18
SHORT_SEQUENCE = 64
THREADED_WORK = 3_000_000


def joined(sequences: list[Array]) -> Encoded:
    lengths = [len(sequence) for sequence in sequences]
    return Encoded(np.concatenate(sequences), np.cumsum([0, *lengths]))


def pieces_of(sequence: Array, longest: int) -> list[Array]:
    count = -(-len(sequence) // longest)
    return np.array_split(sequence, count) if count > 1 else [sequence]


class Corpus:
    """Sequences of indices into an alphabet of ``symbols``."""

    def __init__(self, sequences: list[Array], symbols: int) -> None:
        self.sequences, self.symbols = sequences, symbols
        self.size = sum(map(len, sequences))
        self._blocks: dict[int, blocks.Blocks] = {}

    @cached_property
    def frequencies(self) -> Array:
        """The symbols' frequencies, with half an occurrence added so that none is zero."""
        pieces, counts = self._distinct[0], np.full(self.symbols, 0.5)
        for begin in range(0, len(pieces.indices), PIECE_SYMBOLS):
            end = min(begin + PIECE_SYMBOLS, len(pieces.indices))
            owners = np.searchsorted(pieces.offsets, np.arange(begin, end), side="right") - 1
            counts += np.bincount(
                pieces.indices[begin:end], self._distinct[1][owners], self.symbols
            )
        return counts / counts.sum()

    def score(self, matrices: Array, start: Array, effect: Array | None) -> Score:
        width, (pieces, repeats) = matrices.shape[1], self._distinct
        length = blocks.best_length(self.symbols, width, len(start) * len(pieces.indices))
        if length not in self._blocks:
            self._blocks[length] = blocks.Blocks.of(pieces, self.symbols, length)
        words = self._blocks[length].words
        table = blocks.word_table(matrices, length)
        model = table, np.ascontiguousarray(start), np.zeros(0) if effect is None else effect

        def run(bounds: tuple[int, int]) -> Score:
            part = Score(0.0, np.zeros_like(table), np.zeros(start.shape))
            offsets, weights = words.offsets[bounds[0] : bounds[1] + 1], repeats[slice(*bounds)]
            value = _forward_backward(*model, words.indices, offsets, weights, *part[1:])
            return part._replace(value=value)

        # The division depends on the work alone, so that the threads do not change the rounding.
        work = len(words.indices) * (start.size * width + 60)
        count = 1 if work < THREADED_WORK else 2 if work < 60 * THREADED_WORK else 8
        cuts = np.searchsorted(words.offsets, np.arange(count) * words.offsets[-1] / count)
        parts = thread_map(run, pairwise(np.unique([*cuts, len(words)])))
        value, by_table, by_start = (
            sum(column[1:], column[0]) for column in zip(*parts, strict=True)
        )
        return Score(value, blocks.matrix_gradient(table, by_table, self.symbols), by_start)

    @cached_property
    def _distinct(self) -> tuple[Encoded, Array]:
        """The pieces to score, and how often each occurs."""
        dtype = self.sequences[0].dtype
        short = Counter(each.tobytes() for each in self.sequences if len(each) <= SHORT_SEQUENCE)
        pieces = [np.frombuffer(key, dtype) for key in short]
        for sequence in self.sequences:
            if len(sequence) > SHORT_SEQUENCE:
                pieces += pieces_of(sequence, PIECE_SYMBOLS)
        return joined(pieces), np.array(
            [*short.values(), *[1.0] * (len(pieces) - len(short))], float
        )


@kernel
def _forward_backward(
    table: Array,
    start: Array,
    effect: Array,
    words: Array,
    offsets: Array,
    repeats: Array,
    by_table: Array,
    by_start: Array,
) -> float:
    """Eq. 36 to 39. The backward state is scaled so that its product with the forward one is 1."""
    rows, width = start.shape
    longest = np.diff(offsets).max()
    states, scales = np.empty((longest + 1, rows, width)), np.empty(longest + 1)
    back, scaled = np.empty((rows, width)), np.empty(width)
    total = 0.0
    for sequence in range(len(repeats)):
        own = words[offsets[sequence] : offsets[sequence + 1]]
        total += repeats[sequence] * blocks.forward(table, own, start, effect, 0.0, states, scales)
        if total == -np.inf:
            break
        for row in range(rows):
            for i in range(width):
                last = effect[i] if len(effect) else 2 * states[len(own), row, i]
                back[row, i] = repeats[sequence] * last
        for t in range(len(own) - 1, -1, -1):
            word = own[t]
            for row in range(rows):
                for i in range(width):
                    scaled[i] = back[row, i] * scales[t]
                for old in range(width):
                    weight, pulled = states[t, row, old], 0.0
                    for i in range(width):
                        by_table[word, old, i] += weight * scaled[i]
                        pulled += table[word, old, i] * scaled[i]
                    back[row, old] = pulled
        by_start += back
    return total
