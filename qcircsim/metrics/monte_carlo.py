"""Models' forecasts along sampled sequences, for the averages that no finite sum gives."""

from collections.abc import Iterator

import numpy as np

from qcircsim.exact.filters import Chunk, make_filter
from qcircsim.exact.reduction import cheapest_form
from qcircsim.exact.sampling import sample_indices
from qcircsim.models.alphabet import Alphabet, Encoded
from qcircsim.models.hmm import HMM
from qcircsim.models.model import Model
from qcircsim.support import limits
from qcircsim.support.arguments import Array, Seed, integer

MIN_SEQUENCES = 32


def sample_size(models: list[Model], symbols: int | None) -> int:
    """The number of symbols to draw. By default, as many as take about a second."""
    if symbols is not None:
        return integer("symbols", symbols, minimum=1000)
    cost = 0.0
    for model in map(cheapest_form, models):
        if isinstance(model, HMM):
            cost += model.tensor.size / 4
        else:
            # One operator per symbol soon makes the state a vector; several keep it a matrix.
            width = model.memory_dim / (16 if model.kraus_rank == 1 else 1)
            cost += model.tensor.nbytes / 8 * (1 + width)
    return int(np.clip(4e9 / cost, 2**15, max(2**22 // len(models[0].alphabet), 2**15)))


def long_sequences(source: Model, symbols: int, seed: Seed) -> tuple[Array, int]:
    """Stationary sequences, and the number of steps that a filter gets to forget its start."""
    count = max(MIN_SEQUENCES, symbols // 8192)
    steps = max(symbols // count, 8 * source.memory_dim)
    return sample_indices(source.starting_from(None), steps, count, seed), steps // 4


def forecast_table(model: Model, sequences: Array, alphabet: Alphabet) -> Array:
    """Entry ``[sequence, step, x]`` is the model's probability of x, given the steps before."""
    limits.TENSOR.check("An estimate from that many symbols", sequences.size * len(alphabet))
    table = np.empty((sequences.size, len(alphabet)))

    def store(chunks: Iterator[Chunk]) -> None:
        for chunk in chunks:
            table[chunk.begin : chunk.begin + len(chunk.symbols)] = chunk.forecasts

    make_filter(model, alphabet).summarize(Encoded.from_rows(sequences), store, forecasts=True)
    return table.reshape(*sequences.shape, -1)
