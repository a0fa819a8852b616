"""Drawing sequences from a model, at once or as a stream."""

import math
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any

import numpy as np

from qcircsim.exact import sampling_kernels
from qcircsim.exact.reduction import cheapest_form
from qcircsim.linalg.decisions import decision_tree
from qcircsim.linalg.matrices import bit_count, padded
from qcircsim.models.alphabet import index_dtype, to_labels
from qcircsim.models.hmm import HMM
from qcircsim.models.model import Model, check_model
from qcircsim.models.quantum import QuantumModel
from qcircsim.support import limits
from qcircsim.support.arguments import Array, Seed, generator, integer
from qcircsim.support.progress import progress
from qcircsim.support.tasks import Client, task_map
from qcircsim.support.threads import serial_blas, thread_count, thread_map

CHUNK_SYMBOLS = 2**22
TASK_SHOTS = 2**14
REMOTE_TASKS = 64
THREADED_WORK = 2**24
# Each is compiled on its own. Wider states go to BLAS.
REGISTER_WIDTHS = (2, 4, 8, 16, 24, 32, 48, 64)


def sample(
    model: Model, steps: int, *, shots: int = 1, seed: Seed = None, client: Client = None
) -> Array:
    """Independent sequences from ``model.initial`` (Algorithm 4), with shape ``(shots, steps)``.

    A shot depends only on the seed and its own position: more shots or steps extend the result.
    With a Dask ``client``, its workers share the shots.
    """
    return to_labels(sample_indices(model, steps, shots, seed, client), model.alphabet)


def sample_indices(
    model: Model, steps: int, shots: int, seed: Seed, client: Client = None
) -> Array:
    """As `sample`, with positions in the alphabet in place of labels."""
    steps, shots = _checked_sizes(model, steps, shots)
    limits.SYMBOLS.check(f"Sampling {shots:,} shots of {steps:,} steps", max(steps, 1) * shots)
    draw, keys = partial(_Sampler(model).whole_shots, steps=steps), _keys(shots, generator(seed))
    if client is None:
        return draw(keys)
    return np.concatenate(task_map(draw, np.array_split(keys, min(shots, REMOTE_TASKS)), client))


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
        layout = _edge_layout(model) if isinstance(model, HMM) else _tree_layout(model)
        self._tables, weights, self._initial_states = layout
        self._thresholds = np.cumsum(weights)[:-1] * 2.0**64

    def whole_shots(self, keys: Array, steps: int) -> Array:
        """One row for each key, drawn on several threads."""
        out = np.empty((len(keys), steps), self._dtype)
        work = out.size * (self._initial_states[0].size ** 2 + 64)
        # Several tasks for each thread keep all busy if one is held up.
        share = -(-len(keys) // thread_count())
        size = len(keys) if work < THREADED_WORK else min(share, max(share // 4, 512), TASK_SHOTS)

        def draw(first: int) -> None:
            task = keys[first : first + size]
            self._advance(self._start(task), task, 0, out[first : first + size])
            report(len(task))

        with progress("Sampling", len(keys)) as report:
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
        states = self._initial_states[np.searchsorted(self._thresholds, keys, side="right")]
        return states if self._classical else _aligned(states, states.shape)

    def _advance(self, states: Array, keys: Array, first_step: int, out: Array) -> None:
        arguments: tuple[Any, ...] = *self._tables, states, keys, first_step, out
        if self._classical:
            sampling_kernels.walk_edges(*arguments)
        elif states.shape[1] <= REGISTER_WIDTHS[-1]:
            sampling_kernels.walk_tree((0,) * states.shape[1], *arguments)
        else:
            sampling_kernels.walk_wide_tree(*arguments)


@lru_cache(maxsize=2)
def _edge_layout(hmm: HMM) -> tuple[tuple[Array, ...], Array, Array]:
    """The kernel's tables, and the initial states with their weights."""
    laws = hmm.transitions.reshape(-1, hmm.memory_dim).T
    # With a power of two, a draw divides exactly into its slot and its place within that.
    slots = 2 ** bit_count(int(np.count_nonzero(laws, axis=1).max()))
    laws = padded(laws, (len(laws), max(slots, laws.shape[1])))
    edges = np.argsort(laws == 0, axis=1, kind="stable")[:, :slots]
    thresholds = np.ascontiguousarray(slots * np.take_along_axis(laws, edges, 1))
    aliases = np.empty(edges.shape, np.int64)
    sampling_kernels.fill_aliases(thresholds, aliases)
    pairs = np.stack([edges, np.take_along_axis(edges, aliases, 1)], axis=2).astype(np.uint32)
    symbols, targets = np.divmod(pairs.reshape(len(laws), -1), hmm.memory_dim)
    (starts,) = np.nonzero(hmm.initial)
    return (thresholds, symbols, targets), hmm.initial[starts], starts


@lru_cache(maxsize=2)
def _tree_layout(model: QuantumModel) -> tuple[tuple[Array, ...], Array, Array]:
    """As `_edge_layout`. Drawing which Kraus operator acts, too, keeps every state pure."""
    (used,) = np.nonzero(model.operators.any(axis=(1, 2)))
    used = np.resize(used, max(len(used), 2))
    operators = model.operators[used] / np.sqrt(1 + (used[0] == used[1]))
    with serial_blas():
        tree, (weights, states) = decision_tree(operators), model.ensemble()
    chances, matrices, states = tree.chances, tree.matrices, states @ tree.basis.conj()
    if np.iscomplexobj(states):
        real, imag = matrices.real, matrices.imag
        matrices = np.block([[real, -imag], [imag, real]])
        chances, states = np.hstack([chances, chances]), np.hstack([states.real, states.imag])
    width = next((each for each in REGISTER_WIDTHS if each >= states.shape[1]), states.shape[1])
    tables = (
        _aligned(chances, (len(chances), width)),
        _aligned(matrices.swapaxes(1, 2), (len(matrices), width, width)),
        tree.targets,
        used[tree.outcomes] // model.kraus_rank,
    )
    return tables, weights, padded(states, (len(states), width))


def _aligned(array: Array, shape: tuple[int, ...]) -> Array:
    """Padded, and starting on a cache line: a vector load across two takes twice as long."""
    room = np.zeros(math.prod(shape) + 8)
    copy = room[-room.ctypes.data % 64 // 8 :][: math.prod(shape)].reshape(shape)
    copy[tuple(map(slice, array.shape))] = array
    return copy
