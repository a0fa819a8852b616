"""Following a model's memory along observed symbols, Eq. 5 and 15."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from scipy.special import logsumexp

from qcircsim.exact import filter_kernels
from qcircsim.exact.evolution import aligned_tensor, resolution
from qcircsim.exact.reduction import cheapest_form
from qcircsim.linalg.matrices import dagger, psd_factor
from qcircsim.models.alphabet import Alphabet, Encoded
from qcircsim.models.hmm import HMM
from qcircsim.models.model import Model
from qcircsim.support.arguments import Array
from qcircsim.support.progress import progress
from qcircsim.support.threads import thread_map

Summary = TypeVar("Summary")

CHUNK_ENTRIES = 2**17
# Round-off enters amplitudes once and is then squared, but enters a density matrix directly.
AMPLITUDE_RESOLUTION = 1e-20
DENSITY_RESOLUTION = 1e-14


@dataclass(frozen=True)
class Chunk:
    """What a model expected at consecutive positions of the data.

    Attributes:
        begin: The first position.
        symbols: The observed symbols.
        steps: Each position's step within its sequence.
        log_chances: ln P(observed symbol | past).
        forecasts: ``[position, x]`` is P(x | past), if that was asked for.
    """

    begin: int
    symbols: Array
    steps: Array
    log_chances: Array
    forecasts: Array


class Filter(ABC):
    """The memory of a model, given the symbols so far."""

    _state: Array

    def __init__(self, tensor: Array) -> None:
        self._symbol_count = len(tensor)

    @abstractmethod
    def _follow(self, symbols: Array, starts: Array, forecasts: Array) -> Array:
        """Advance, fill ``forecasts``, and return the logarithms of the symbols' chances."""

    @abstractmethod
    def state(self) -> Array:
        """The current state, in the form of a model's ``initial``."""

    def scan(self, data: Encoded, *, forecasts: bool = False) -> Iterator[Chunk]:
        """Follow each sequence from the initial state, in constant memory."""
        self._state = self._state.copy()
        width = self._symbol_count if forecasts else 1
        size = max(CHUNK_ENTRIES // width, 64)
        for begin in range(data.offsets[0], data.offsets[-1], size):
            end = min(begin + size, data.offsets[-1])
            symbols, steps = data.indices[begin:end], data.steps(begin, end)
            table = np.empty((end - begin if forecasts else 0, self._symbol_count))
            with np.errstate(divide="ignore"):
                log_chances = self._follow(symbols, steps == 0, table)
            yield Chunk(begin, symbols, steps, log_chances, table)

    def summarize(
        self, data: Encoded, summary: Callable[[Iterator[Chunk]], Summary], *, forecasts: bool
    ) -> list[Summary]:
        """Scan groups of sequences on separate threads, and summarize each group."""

        def chunks(group: Encoded) -> Iterator[Chunk]:
            for chunk in copy.copy(self).scan(group, forecasts=forecasts):
                yield chunk
                report(len(chunk.symbols))

        with progress("Following the data", len(data.indices)) as report:
            return thread_map(lambda group: summary(chunks(group)), data.groups())


def make_filter(
    model: Model, alphabet: Alphabet | None = None, *, own_memory: bool = False
) -> Filter:
    """A filter for symbols of ``alphabet``, which must include the model's.

    Unless ``own_memory`` is set, it may follow a cheaper model that has the same output.
    """
    model = model if own_memory else cheapest_form(model)
    tensor = aligned_tensor(model, alphabet or model.alphabet)
    if isinstance(model, HMM):
        return _DistributionFilter(tensor, model.initial)
    return quantum_filter(tensor, model.initial)


def quantum_filter(tensor: Array, initial: Array) -> Filter:
    dtype = np.result_type(tensor, initial)
    kind = _FactorFilter if tensor.shape[1] == 1 else _DensityFilter
    return kind(tensor.astype(dtype), initial.astype(dtype))


class _DistributionFilter(Filter):
    """Keeps logarithms between chunks, because a state that was all but ruled out may return."""

    def __init__(self, tensor: Array, initial: Array) -> None:
        super().__init__(tensor)
        self._tensor, self._initial = tensor, initial
        self._outgoing = np.ascontiguousarray(tensor.swapaxes(1, 2))
        self._emission = tensor.sum(axis=1)
        self._faintest = 1e-300 / tensor.min(initial=1, where=tensor > 0)
        with np.errstate(divide="ignore"):
            self._state = np.log(initial)

    def _follow(self, symbols: Array, starts: Array, forecasts: Array) -> Array:
        chances = np.empty(len(symbols))
        outputs = symbols, starts, chances, forecasts
        # A weight too small to hold must look faint to the fast loop, not zero.
        state = np.where(np.isfinite(self._state), np.exp(np.maximum(self._state, -700)), 0)
        if filter_kernels.follow_distribution(
            self._outgoing, self._emission, self._faintest, self._initial, state, *outputs
        ):
            self._state = np.log(state)
            return np.log(chances)
        filter_kernels.follow_log_distribution(
            np.log(self._tensor), self._emission, np.log(self._initial), self._state, *outputs
        )
        return chances

    def state(self) -> Array:
        return np.exp(self._state - logsumexp(self._state))


class _FactorFilter(Filter):
    """Keeps the state as a mixture of vectors, which soon becomes a single vector."""

    def __init__(self, tensor: Array, initial: Array) -> None:
        super().__init__(tensor)
        self._kraus = np.ascontiguousarray(tensor[:, 0])
        self._floors = resolution(tensor, AMPLITUDE_RESOLUTION)
        self._initial = np.ascontiguousarray(psd_factor(initial).T)
        self._state, self._rank = np.zeros_like(initial), len(self._initial)
        self._state[: self._rank] = self._initial

    def _follow(self, symbols: Array, starts: Array, forecasts: Array) -> Array:
        chances = np.empty(len(symbols))
        model = self._kraus, self._floors, self._initial
        self._rank = filter_kernels.follow_factor(
            *model, self._state, self._rank, symbols, starts, chances, forecasts
        )
        return np.log(chances)

    def state(self) -> Array:
        rows = self._state[: self._rank]
        return rows.T @ rows.conj()


class _DensityFilter(Filter):
    def __init__(self, tensor: Array, initial: Array) -> None:
        super().__init__(tensor)
        shape = (len(tensor), -1, len(initial))
        stacks = tensor.reshape(shape)
        self._model = (
            np.ascontiguousarray(tensor.swapaxes(1, 2)).reshape(shape),
            np.ascontiguousarray(dagger(tensor)).reshape(shape),
            (dagger(stacks) @ stacks).reshape(len(tensor), -1),
            resolution(tensor, DENSITY_RESOLUTION),
            initial,
        )
        self._state = initial

    def _follow(self, symbols: Array, starts: Array, forecasts: Array) -> Array:
        chances = np.empty(len(symbols))
        filter_kernels.follow_density(
            *self._model, self._state, symbols, starts, chances, forecasts
        )
        return np.log(chances)

    def state(self) -> Array:
        return self._state
