"""The compiled loops that follow a model's memory along observed symbols.

Each takes ``symbols`` and ``starts`` (where a sequence begins), and updates ``state`` in place. It
fills ``chances`` with each symbol's probability given its past and, unless it is empty,
``forecasts`` with the probabilities of all symbols. After an impossible symbol the memory is
unknown, so the loop starts again from the uniform state.
"""

import numpy as np

from qcircsim.support.arguments import Array
from qcircsim.support.jit import kernel


@kernel
def follow_distribution(
    outgoing: Array,
    emission: Array,
    faintest: float,
    initial: Array,
    state: Array,
    symbols: Array,
    starts: Array,
    chances: Array,
    forecasts: Array,
) -> bool:
    """An HMM, as ``outgoing[x, old, new]``. Gives up if a state's weight might underflow."""
    size = len(state)
    image = np.empty(size)
    for t in range(len(symbols)):
        symbol = symbols[t]
        if starts[t]:
            for i in range(size):
                state[i] = initial[i]
        if len(forecasts):
            for other in range(len(emission)):
                total = 0.0
                for i in range(size):
                    total += emission[other, i] * state[i]
                forecasts[t, other] = total
        for attempt in range(2):
            for i in range(size):
                image[i] = 0
            total = 0.0
            for old in range(size):
                weight = state[old]
                if weight > 0:
                    if weight < faintest:
                        return False
                    total += weight * emission[symbol, old]
                    for i in range(size):
                        image[i] += weight * outgoing[symbol, old, i]
            if attempt == 0:
                chances[t] = total
            for i in range(size):
                state[i] = image[i] / total if total > 0 else 1 / size
            if total > 0:
                break
    return True


@kernel
def _log_sum(terms: Array) -> float:
    largest = terms.max()
    return largest if largest == -np.inf else largest + np.log(np.exp(terms - largest).sum())


@kernel
def follow_log_distribution(
    transitions: Array,
    emission: Array,
    initial: Array,
    state: Array,
    symbols: Array,
    starts: Array,
    chances: Array,
    forecasts: Array,
) -> None:
    """An HMM, slowly and safely. All but ``emission`` and ``forecasts`` are logarithms."""
    image = np.empty(len(state))
    for t in range(len(symbols)):
        if starts[t]:
            state[:] = initial
        if len(forecasts):
            forecasts[t] = emission @ np.exp(state)
        for attempt in range(2):
            for new in range(len(state)):
                image[new] = _log_sum(transitions[symbols[t], new] + state)
            total = _log_sum(image)
            if attempt == 0:
                chances[t] = total
            if total > -np.inf:
                state[:] = image - total
                break
            state[:] = -np.log(len(state))


@kernel
def _copy_rows(source: Array, target: Array, rows: int, scale: float) -> None:
    for row in range(rows):
        for i in range(source.shape[1]):
            target[row, i] = source[row, i] * scale


@kernel
def _apply_to_rows(operator: Array, state: Array, rank: int, image: Array) -> float:
    """Apply the operator to the first ``rank`` rows, and return the image's squared norm."""
    size = len(operator)
    blas = rank * size >= 64 and rank > 1
    if blas:
        np.dot(state[:rank], operator.T, image[:rank])
    total = 0.0
    for row in range(rank):
        for new in range(size):
            if not blas:
                amplitude = operator[new, 0] * state[row, 0]
                for old in range(1, size):
                    amplitude += operator[new, old] * state[row, old]
                image[row, new] = amplitude
            total += image[row, new].real ** 2 + image[row, new].imag ** 2
    return total


@kernel
def _purify(state: Array, rank: int) -> int:
    """If the rows have become parallel, fold them into the first. Return the new rank."""
    size = state.shape[1]
    heaviest, weight = 0, 0.0
    for row in range(rank):
        row_weight = np.vdot(state[row], state[row]).real
        if row_weight > weight:
            heaviest, weight = row, row_weight
    for row in range(rank):
        overlap = np.vdot(state[heaviest], state[row]) / weight
        for i in range(size):
            if abs(state[row, i] - overlap * state[heaviest, i]) > 1e-13:
                return rank
    _copy_rows(state[heaviest:], state, 1, 1 / np.sqrt(weight))
    return 1


@kernel
def follow_factor(
    kraus: Array,
    floors: Array,
    initial: Array,
    state: Array,
    rank: int,
    symbols: Array,
    starts: Array,
    chances: Array,
    forecasts: Array,
) -> int:
    """One operator per symbol, on a mixture of the first ``rank`` rows. Returns the last rank."""
    size = len(state)
    image = np.empty_like(state)
    uniform = np.eye(size, dtype=state.dtype)
    for t in range(len(symbols)):
        symbol = symbols[t]
        if starts[t]:
            rank = len(initial)
            _copy_rows(initial, state, rank, 1.0)
        if len(forecasts):
            for other in range(len(kraus)):
                if other != symbol:
                    total = _apply_to_rows(kraus[other], state, rank, image)
                    forecasts[t, other] = total if total > floors[other] else 0
        for attempt in range(2):
            total = _apply_to_rows(kraus[symbol], state, rank, image)
            possible = total > floors[symbol]
            if attempt == 0:
                chances[t] = total if possible else 0
            if possible:
                _copy_rows(image, state, rank, 1 / np.sqrt(total))
                break
            rank = size
            _copy_rows(uniform, state, size, 1 / np.sqrt(size))
        if len(forecasts):
            forecasts[t, symbol] = chances[t]
        if rank > 1 and t % 4 == 0:
            rank = _purify(state, rank)
    return rank


@kernel
def follow_density(
    rows: Array,
    columns: Array,
    effects: Array,
    floors: Array,
    initial: Array,
    state: Array,
    symbols: Array,
    starts: Array,
    chances: Array,
    forecasts: Array,
) -> None:
    """Any quantum model. ``rows`` and ``columns`` are the two halves of each symbol's map."""
    size = len(state)
    half = np.empty(rows.shape[1:], state.dtype)
    uniform = np.eye(size, dtype=state.dtype)
    for t in range(len(symbols)):
        symbol = symbols[t]
        if starts[t]:
            _copy_rows(initial, state, size, 1.0)
        if len(forecasts):
            for other in range(len(effects)):
                total = np.vdot(effects[other], state.ravel()).real
                forecasts[t, other] = total if total > floors[other] else 0
        for attempt in range(2):
            total = np.vdot(effects[symbol], state.ravel()).real
            possible = total > floors[symbol]
            if attempt == 0:
                chances[t] = total if possible else 0
            if possible:
                np.dot(rows[symbol], state, half)
                np.dot(half.reshape(size, -1), columns[symbol], state)
                _copy_rows(state, state, size, 1 / total)
                break
            _copy_rows(uniform, state, size, 1 / size)
