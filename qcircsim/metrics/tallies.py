"""Observed against expected symbols, summed over cells of positions.

A position's cell depends only on its past. Under the model, "observed minus expected" is then a
sum of martingale differences, and different cells are uncorrelated however the words overlap.
There are three ways to cut the positions into cells: by context, by step and by forecast.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from qcircsim.exact.filters import Chunk, make_filter
from qcircsim.linalg.matrices import bit_count
from qcircsim.models.alphabet import Alphabet, Encoded
from qcircsim.models.model import Model
from qcircsim.support.arguments import Array
from qcircsim.support.jit import kernel

# The sums on the last axis of every table. RESIDUAL and VARIANCE belong to the question "is it x,
# given that it is no later symbol?", which makes the symbols of a cell uncorrelated too.
TRIALS, OBSERVED, EXPECTED, RESIDUAL, VARIANCE = range(5)

CONTEXT_ENTRIES = 2**13
MAX_STEP_BLOCKS = 256
FORECAST_BINS = 64


@dataclass(frozen=True)
class Tallies:
    """The tables, each ending in the axes ``[symbol, sum]``.

    Attributes:
        alphabet: The model's, with the labels of invalid codes if the data has any.
        contexts: For each depth k, ``[context]`` over positions with at least k symbols before
            them. A context is a number in base d, whose leading digit is the latest symbol.
        steps: ``[block of steps, group]``. Group x + 1 follows symbol x. Group 0 is the first
            step or, for a large alphabet, the only group.
        forecasts: ``[bin]`` of the odds that the model gave to that symbol.
        length: The length of the longest sequence, which the blocks divide evenly.
        impossible: The positions of the symbols that the model forbids.
    """

    alphabet: Alphabet
    contexts: list[Array]
    steps: Array
    forecasts: Array
    length: int
    impossible: Array

    def steps_in(self, blocks: int) -> Array:
        """The table by step, pooled into at most ``blocks`` (a power of two) blocks."""
        return self.steps.reshape(min(blocks, len(self.steps)), -1, *self.steps.shape[1:]).sum(1)

    def block_edges(self, blocks: int) -> Array:
        """The first step of each of ``blocks`` blocks, and then ``length``."""
        return -(-np.arange(blocks + 1) * self.length // blocks)


def tally(model: Model, data: Encoded, alphabet: Alphabet) -> Tallies:
    """Follow the model along the data, and sum up its forecasts."""
    symbols, length = len(alphabet), int(np.diff(data.offsets).max())
    depth = int(symbols <= 512)
    while max(symbols, 2) ** (depth + 2) <= CONTEXT_ENTRIES:
        depth += 1
    level_starts = np.cumsum([0, *(symbols**level for level in range(depth + 1))])
    blocks = 2 ** bit_count(min(length, MAX_STEP_BLOCKS, max(2**16 // symbols, 2)))
    groups = symbols + 1 if symbols <= 8 else 1
    sizes = [level_starts[-1], blocks * groups, FORECAST_BINS]

    def summary(chunks: Iterator[Chunk]) -> tuple[Array, list[Array]]:
        table, impossible = np.zeros((sum(sizes), symbols, 5)), []
        for chunk in chunks:
            step_cells = sizes[0] + chunk.steps * blocks // length * groups
            _accumulate(
                data.indices,
                chunk.begin,
                chunk.steps,
                chunk.forecasts,
                depth,
                step_cells,
                groups > 1,
                table,
            )
            impossible.append(chunk.begin + np.flatnonzero(np.isneginf(chunk.log_chances)))
        return table, impossible

    parts = make_filter(model, alphabet).summarize(data, summary, forecasts=True)
    tree, steps, forecasts = np.split(sum(table for table, _ in parts), np.cumsum(sizes)[:-1])
    contexts = np.split(tree, level_starts[1:-1])
    for level in range(depth, 0, -1):
        contexts[level - 1] += contexts[level].reshape(-1, symbols, symbols, 5).sum(axis=1)
    impossible = np.concatenate([found for _, founds in parts for found in founds])
    return Tallies(
        alphabet, contexts, steps.reshape(blocks, groups, symbols, 5), forecasts, length, impossible
    )


@kernel
def _accumulate(
    indices: Array,
    begin: int,
    steps: Array,
    forecasts: Array,
    depth: int,
    step_cells: Array,
    grouped: bool,
    table: Array,
) -> None:
    """Add each position to its deepest context, to its block of steps and to its forecast bins."""
    symbols = forecasts.shape[1]
    middle_bin, half = len(table) - FORECAST_BINS // 2, FORECAST_BINS // 2
    for t in range(len(steps)):
        position = begin + t
        context = 0
        for lag in range(1, min(depth, steps[t]) + 1):
            context = context * symbols + 1 + indices[position - lag]
        step_cell = step_cells[t]
        if grouped and steps[t] > 0:
            step_cell += 1 + indices[position - 1]
        mass = 0.0
        for symbol in range(symbols):
            chance = min(forecasts[t, symbol], 1.0)
            mass += chance
            hit = 1.0 if symbol == indices[position] else 0.0
            asked = mass > 0 and indices[position] <= symbol
            hazard = chance / mass if asked else 0.0
            log_odds = 2 * np.log2(chance / (1 - chance))
            forecast_cell = middle_bin + int(np.rint(min(max(log_odds, -half), half - 1)))
            for cell in (context, step_cell, forecast_cell):
                table[cell, symbol, TRIALS] += 1
                table[cell, symbol, OBSERVED] += hit
                table[cell, symbol, EXPECTED] += chance
                table[cell, symbol, RESIDUAL] += hit - hazard if asked else 0.0
                table[cell, symbol, VARIANCE] += hazard * (1 - hazard)
