"""Drawing sequences from a model, at once or as a stream."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from qcircsim.exact import sampling_kernels
from qcircsim.exact.reduction import cheapest_form
from qcircsim.linalg.matrices import dagger, padded
from qcircsim.models.alphabet import index_dtype, to_labels
from qcircsim.models.hmm import HMM
from qcircsim.models.model import Model, check_model
from qcircsim.models.quantum import QuantumModel
from qcircsim.support import limits
from qcircsim.support.arguments import Array, Seed, generator, integer
from qcircsim.support.threads import thread_count, thread_map

CHUNK_SYMBOLS = 2**22
TASK_SHOTS = 2**14
THREADED_SYMBOLS = 2**15
LANE_SHOTS = 16
UNROLLED_WIDTH = 16
# From this many Kraus operators on, as in a noisy model, finding one beats applying them all.
SEARCHED_OPERATORS = 24


def sample(model: Model, steps: int, *, shots: int = 1, seed: Seed = None) -> Array:
    """Independent sequences from ``model.initial`` (Algorithm 4), with shape ``(shots, steps)``.

    A shot depends only on the seed and its own position: more shots or steps extend the result.
    """
    return to_labels(sample_indices(model, steps, shots, seed), model.alphabet)


def sample_indices(model: Model, steps: int, shots: int, seed: Seed) -> Array:
    """As `sample`, with positions in the alphabet in place of labels."""
    steps, shots = _checked_sizes(model, steps, shots)
    limits.SYMBOLS.check(f"Sampling {shots:,} shots of {steps:,} steps", max(steps, 1) * shots)
    return _Sampler(model).whole_shots(_keys(shots, generator(seed)), steps)


def stream(
    model: Model,
    steps: int,
    *,
    shots: int = 1,
    seed: Seed = None,
    chunk_size: int = CHUNK_SYMBOLS,
) -> Iterator[Array]:
    """The result of `sample`, in reading order, in 2-D chunks of at most ``chunk_size`` symbols.

    A chunk holds several whole shots or, if a shot is longer than ``chunk_size``, part of one.
    """
    chunks = stream_indices(model, steps, shots, seed, chunk_size)
    return (to_labels(chunk, model.alphabet) for chunk in chunks)


def stream_indices(
    model: Model, steps: int, shots: int, seed: Seed, chunk_size: int = CHUNK_SYMBOLS
) -> Iterator[Array]:
    """As `stream`, with positions in the alphabet in place of labels."""
    steps, shots = _checked_sizes(model, steps, shots)
    chunk_size = integer("chunk_size", chunk_size)
    sampler, rng = _Sampler(model), generator(seed)
    group = max(1, chunk_size // max(steps, 1))

    def chunks() -> Iterator[Array]:
        for first_shot in range(0, shots, group):
            keys = _keys(min(group, shots - first_shot), rng)
            if steps > chunk_size:
                yield from sampler.pieces(keys, steps, chunk_size)
            else:
                yield sampler.whole_shots(keys, steps)

    return chunks()


def _keys(shots: int, rng: np.random.Generator) -> Array:
    return rng.integers(2**64, size=shots, dtype=np.uint64)


def _checked_sizes(model: Model, steps: int, shots: int) -> tuple[int, int]:
    check_model(model)
    return integer("steps", steps, minimum=0), integer("shots", shots)


class _Sampler:
    """A model, laid out for the kernels. A shot is identified by a random 64-bit key."""

    def __init__(self, model: Model) -> None:
        model = cheapest_form(model)
        self._dtype = index_dtype(len(model.alphabet))
        self._classical = isinstance(model, HMM)
        layout = _edge_layout(model) if isinstance(model, HMM) else _operator_layout(model)
        self._tables, weights, self._initial_states = layout
        self._thresholds = np.cumsum(weights)[:-1] * 2.0**64

    def whole_shots(self, keys: Array, steps: int) -> Array:
        """One row for each key, drawn on several threads."""
        out = np.empty((len(keys), steps), self._dtype)
        threads = thread_count() if out.size >= THREADED_SYMBOLS else 1
        size = min(TASK_SHOTS, -(-len(keys) // threads))

        def draw(first: int) -> None:
            task = keys[first : first + size]
            self._advance(self._start(task), task, 0, out[first : first + size])

        thread_map(draw, range(0, len(keys), size))
        return out

    def pieces(self, key: Array, steps: int, size: int) -> Iterator[Array]:
        """One long shot, ``size`` steps at a time."""
        state = self._start(key)
        for first_step in range(0, steps, size):
            out = np.empty((1, min(size, steps - first_step)), self._dtype)
            self._advance(state, key, first_step, out)
            yield out

    def _start(self, keys: Array) -> Array:
        return self._initial_states[np.searchsorted(self._thresholds, keys, side="right")]

    def _advance(self, states: Array, keys: Array, first_step: int, out: Array) -> None:
        arguments: tuple[Any, ...] = *self._tables, states, keys, first_step, out
        if self._classical:
            sampling_kernels.walk_edges(*arguments)
            return
        width = states.shape[1]
        columns = (0,) * (width if width <= UNROLLED_WIDTH else 1)
        if len(self._tables[0]) >= SEARCHED_OPERATORS:
            sampling_kernels.measure_by_search(columns, *arguments)
        elif len(keys) < LANE_SHOTS:
            sampling_kernels.measure_each(*arguments)
        else:
            sampling_kernels.measure_in_lanes(columns, *arguments)


def _edge_layout(hmm: HMM) -> tuple[tuple[Array, ...], Array, Array]:
    """The kernel's tables, and the initial states with their weights."""
    outgoing = hmm.transitions.transpose(2, 0, 1)
    source, symbol, target = np.nonzero(outgoing)
    bounds = np.searchsorted(source, np.arange(hmm.memory_dim + 1))
    laws = np.split(outgoing[source, symbol, target], bounds[1:-1])
    thresholds = np.concatenate([np.cumsum(law) - law for law in laws])
    (starts,) = np.nonzero(hmm.initial)
    return (bounds, thresholds, symbol.copy(), target.copy()), hmm.initial[starts], starts


def _operator_layout(model: QuantumModel) -> tuple[tuple[Array, ...], Array, Array]:
    """As `_edge_layout`. Drawing which Kraus operator acts, too, keeps every state pure."""
    (used,) = np.nonzero(model.operators.any(axis=(1, 2)))
    searched = len(used) >= SEARCHED_OPERATORS
    if searched:
        used = used[np.argsort(-np.linalg.norm(model.operators[used], axis=(1, 2)), kind="stable")]
    operators = model.operators[used]
    tables = [used // model.kraus_rank]
    if searched:
        cumulative = np.cumsum(dagger(operators) @ operators, axis=0)
        tables.append(cumulative.real + cumulative.imag)
    weights, states = model.ensemble()
    if searched or np.iscomplexobj(operators) or np.iscomplexobj(states):
        real, imag = operators.real, operators.imag
        operators = np.block([[real, -imag], [imag, real]])
        states = np.hstack([states.real, states.imag])
    width = states.shape[1] + states.shape[1] % 2
    operators = np.ascontiguousarray(padded(operators, (len(used), width, width)))
    states = np.ascontiguousarray(padded(states, (len(states), width)))
    return (operators, *tables), weights, states
