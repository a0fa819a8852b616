"""Matrix products along long sequences, several symbols at a time.

The products for all words of up to k symbols are multiplied out once. A pass over the data then
takes one step per word, and a gradient is taken back through the table.
"""

from dataclasses import dataclass

import numpy as np

from qcircsim.models.alphabet import Encoded
from qcircsim.support.arguments import Array
from qcircsim.support.jit import kernel

# A larger table falls out of the processor's cache.
TABLE_ENTRIES = 2**17
MAX_LENGTH = 12


def best_length(symbols: int, width: int, positions: int, entries: int = TABLE_ENTRIES) -> int:
    """The word length that best trades the cost of the table against that of the pass."""

    def cost(length: int) -> float:
        return positions / length * (width**2 + 60) + 2 * symbols**length * (width**3 / 4 + 150)

    fitting = [k for k in range(2, MAX_LENGTH + 1) if symbols**k * width**2 <= entries]
    return min([1, *fitting], key=cost)


@dataclass(frozen=True)
class Blocks:
    """Sequences cut into words of ``length`` symbols. The last word of each may be shorter."""

    words: Encoded
    length: int

    @classmethod
    def of(cls, data: Encoded, symbols: int, length: int) -> "Blocks":
        offsets = np.concatenate([[0], np.cumsum(-(-np.diff(data.offsets) // length))])
        words = np.empty(offsets[-1], np.uint32)
        _number_words(data.indices, data.offsets, symbols, length, words)
        return cls(Encoded(words, offsets), length)


def word_table(matrices: Array, length: int) -> Array:
    """The product for each word, by length and then by symbols, indexed ``[word, old, new]``."""
    levels = [np.ascontiguousarray(matrices.swapaxes(1, 2))]
    for _ in range(length - 1):
        levels.append((levels[-1][:, None] @ levels[0]).reshape(-1, *matrices.shape[1:]))
    return np.concatenate(levels)


def matrix_gradient(table: Array, table_gradient: Array, symbols: int) -> Array:
    """The gradient by the matrices, from that by their table, which is overwritten."""
    width, end = table.shape[1], len(table)
    while end > symbols:
        # Word w followed by symbol x is entry (w + 1) d + x.
        begin = end // symbols - 1 if symbols > 1 else end - 1
        parents = slice(begin // symbols - 1, begin)
        children = table_gradient[begin:end].reshape(-1, symbols, width, width)
        table_gradient[parents] += np.tensordot(children, table[:symbols], ([1, 3], [0, 2]))
        table_gradient[:symbols] += np.tensordot(
            children, table[parents], ([0, 2], [0, 1])
        ).swapaxes(1, 2)
        end = begin
    return table_gradient[:symbols].swapaxes(1, 2)


@kernel
def _number_words(indices: Array, offsets: Array, symbols: int, length: int, words: Array) -> None:
    count = 0
    for sequence in range(len(offsets) - 1):
        end = offsets[sequence + 1]
        for first in range(offsets[sequence], end, length):
            word = 0
            for position in range(np.uint64(first), np.uint64(min(first + length, end))):
                word = word * symbols + 1 + indices[position]
            words[count] = word - 1
            count += 1


@kernel
def forward(
    table: Array,
    words: Array,
    start: Array,
    effect: Array,
    faintest: float,
    states: Array,
    scales: Array,
) -> float:
    """The log-likelihood of one sequence, with the state rescaled after each word (Eq. 37, 39).

    The state is a few rows. Its probability is its product with ``effect`` or, if that is empty,
    its squared norm. ``states`` and ``scales`` keep the last values that they have room for, in a
    ring. The result is -inf if a probability is zero, or if an entry falls below ``faintest``.
    """
    rows, width = start.shape
    for row in range(rows):
        for i in range(width):
            states[0, row, i] = start[row, i]
    total, product, now = 0.0, 1.0, 0
    for t in range(len(words)):
        word, following = words[t], now + 1 if now + 1 < len(states) else 0
        scale = 0.0
        for row in range(rows):
            for i in range(width):
                states[following, row, i] = 0
            for old in range(width):
                weight = states[now, row, old]
                if weight != 0:
                    if abs(weight) < faintest:
                        return -np.inf
                    for i in range(width):
                        states[following, row, i] += weight * table[word, old, i]
            for i in range(width):
                value = states[following, row, i]
                scale += value * (effect[i] if len(effect) else value)
        if not scale > 1e-200:
            return -np.inf
        product *= scale
        if product < 1e-100:
            total, product = total + np.log(product), 1.0
        scales[now] = inverse = 1 / (scale if len(effect) else np.sqrt(scale))
        for row in range(rows):
            for i in range(width):
                states[following, row, i] *= inverse
        now = following
    return total + np.log(product)


@kernel
def total_forward(
    table: Array, words: Array, offsets: Array, start: Array, effect: Array, faintest: float
) -> float:
    """The sum of `forward` over several sequences, in constant memory."""
    states, scales = np.empty((2, *start.shape)), np.empty(2)
    total = 0.0
    for sequence in range(len(offsets) - 1):
        own = words[offsets[sequence] : offsets[sequence + 1]]
        total += forward(table, own, start, effect, faintest, states, scales)
    return total
