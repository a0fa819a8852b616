"""Long-run states of quantum channels."""

import numpy as np

from qcircsim.linalg.krylov import leading_eigenpair
from qcircsim.linalg.matrices import dagger, gaussian
from qcircsim.linalg.transfer import Map, transfer_map, unit_trace
from qcircsim.support.arguments import Array

# Loose enough that round-off in the operators does not split a degenerate eigenvalue.
DEGENERACY_TOLERANCE = 1e-12


def long_run_state(operators: Array, start: Array) -> Array:
    """The time average of the channel's states, from ``start``."""
    if np.linalg.norm(transfer_map(operators)(start) - start) < 1e-13:
        return start
    state = unique_fixed_point(operators, start)
    if state is None:
        start = start.astype(np.result_type(start, operators))
        state = _average(transfer_map(operators), start, DEGENERACY_TOLERANCE)
    return state


def unique_fixed_point(operators: Array, start: Array) -> Array | None:
    """The channel's fixed point, or None if ``start`` and a random state reach different ones."""
    jump, wait = _jump_chain(operators)
    start = start.astype(np.result_type(start, operators))
    vector = gaussian((len(start), 1), np.random.default_rng(0), real=np.isrealobj(start))
    first = _average(jump, start, DEGENERACY_TOLERANCE)
    second = _average(jump, vector @ dagger(vector), DEGENERACY_TOLERANCE)
    if np.linalg.norm(first - second) > 1e-6 * np.linalg.norm(first):
        return None
    return unit_trace(wait(_average(jump, first, 1e-15)))


def _average(apply: Map, start: Array, tolerance: float) -> Array:
    _, state = leading_eigenpair(apply, start, lambda value: -abs(value - 1), tolerance=tolerance)
    state = unit_trace(state)
    return state.real if np.isrealobj(start) else state


def _jump_chain(operators: Array) -> tuple[Map, Map]:
    """A channel that mixes fast, and the map from its fixed points to the original ones.

    Clocks mix slowly because one operator K acts nearly all the time. Then the waits,
    sum_t K^t X K^t^dagger, are summed by repeated squaring, and only the jumps are iterated.
    """
    weights = np.linalg.norm(operators, axis=(1, 2)) ** 2
    dominant = weights.argmax()
    powers = _vanishing_powers(operators[dominant]) if weights.max() > 0.9 * weights.sum() else []
    if not powers:
        return transfer_map(operators), lambda state: state
    others = transfer_map(np.delete(operators, dominant, axis=0))

    def wait(state: Array) -> Array:
        for power in powers:
            state = state + power @ state @ dagger(power)
        return state

    return lambda state: others(wait(state)), wait


def _vanishing_powers(operator: Array) -> list[Array]:
    """K, K^2, K^4, ... up to the last that matters, or nothing if they do not decay."""
    powers = []
    for _ in range(36):
        powers.append(operator)
        operator = operator @ operator
        if np.linalg.norm(operator) < 1e-9:
            return powers
    return []
