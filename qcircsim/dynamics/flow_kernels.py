"""Compiled solvers of y' = A(t) y, where A is a real sparse matrix or a polynomial of them."""

from typing import NamedTuple

import numpy as np

from qcircsim.support.arguments import Array
from qcircsim.support.jit import kernel

MAX_TERMS = 96


class Blocks(NamedTuple):
    """A `MatrixPolynomial` as plain arrays."""

    indptr: Array
    indices: Array
    values: Array
    coefficients: Array
    center: float
    radius: float
    norm: float


class Flow(NamedTuple):
    """How to solve one equation: leap by the exponentials that fit, then sum Taylor series.

    Attributes:
        rungs: exp(A t) for each of ``lengths``, which halve. There may be none.
        max_step: The longest step of one Taylor series.
        precision: The size of the terms at which a series stops, relative to the state.
        slack: Times closer than this are equal.
    """

    generator: Blocks
    rungs: Array
    lengths: Array
    max_step: float
    precision: float
    slack: float


@kernel
def follow(flow: Flow, start: Array, times: Array) -> Array:
    """The solution at each time, from ``start`` at the first."""
    path = np.empty((len(times), len(start)))
    state, (terms, scratch) = start.copy(), workspace(flow, start)
    for index in range(len(times)):
        time, end = times[max(index - 1, 0)], times[index]
        time = leap(flow, state, time, end, 0.0, scratch)
        crawl(flow, state, time, end, 0.0, terms, scratch)
        for level in range(len(state)):
            path[index, level] = state[level]
    return path


@kernel
def workspace(flow: Flow, state: Array) -> tuple[Array, Array]:
    terms = np.empty((MAX_TERMS, len(state)))
    return terms, np.empty(len(flow.generator.coefficients) * len(state))


@kernel
def leap(flow: Flow, state: Array, time: float, end: float, floor: float, scratch: Array) -> float:
    """Apply the exponentials that fit before ``end`` and keep |state|^2 above ``floor``.

    Return the time that they reach.
    """
    rungs, lengths, size, covered = flow.rungs, flow.lengths, len(state), 0.0
    for rung in range(len(lengths)):
        if covered + lengths[rung] > end - time + flow.slack:
            continue
        weight = 0.0
        for row in range(size):
            total = 0.0
            for column in range(size):
                total += rungs[rung, row, column] * state[column]
            scratch[row] = total
            weight += total * total
        if weight >= floor:
            covered += lengths[rung]
            for row in range(size):
                state[row] = scratch[row]
    return time + covered


@kernel
def crawl(
    flow: Flow, state: Array, time: float, end: float, floor: float, terms: Array, scratch: Array
) -> float:
    """Sum Taylor series up to ``end``, and return ``inf``.

    If |state|^2 falls to ``floor`` before, stop there and return that time.
    """
    while end - time > flow.slack:
        step = min(time + flow.max_step, end) - time
        weight = squared_norm(state)
        tiny = flow.precision * np.sqrt(weight)
        for level in range(len(state)):
            terms[0, level] = state[level]
        if len(flow.generator.coefficients) == 1:
            count = _expand(flow.generator, step, tiny, terms)
        else:
            count = _expand_varying(flow.generator, time, step, tiny, terms, scratch)
        remaining = _evaluate(terms, count, 1.0, state)
        if remaining < floor:
            fraction = _crossing(terms, count, weight, remaining, floor, flow.precision, state)
            return time + fraction * step
        time += step
    return np.inf


@kernel
def squared_norm(vector: Array) -> float:
    total = 0.0
    for index in range(len(vector)):
        total += vector[index] * vector[index]
    return total


@kernel
def multiply(matrix: Blocks, vector: Array, factor: float, out: Array) -> float:
    """Set ``out`` to ``factor`` times the product, and return its squared norm."""
    indptr, indices, values, weight = matrix.indptr, matrix.indices, matrix.values, 0.0
    entry = np.uint64(0)
    for row in range(len(out)):
        total, last = 0.0, np.uint64(indptr[row + 1])
        while entry < last:  # A for loop would be vectorised, which slows such short rows.
            total += values[entry] * vector[indices[entry]]
            entry += np.uint64(1)
        total *= factor
        out[row] = total
        weight += total * total
    return weight


@kernel
def _local_coefficients(matrix: Blocks, time: float, step: float) -> Array:
    """Those of each c_r(time + u step), in powers of u, by Horner's rule."""
    local = matrix.coefficients.copy()
    origin, degree = (time - matrix.center) / matrix.radius, local.shape[1] - 1
    for block in range(len(local)):
        scale = 1.0
        for power in range(degree + 1):
            for higher in range(degree - 1, power - 1, -1):
                local[block, higher] += origin * local[block, higher + 1]
            local[block, power] *= scale
            scale *= step / matrix.radius
    return local


@kernel
def _expand(matrix: Blocks, step: float, tiny: float, terms: Array) -> int:
    """Continue the series of y(t + u step) in u, down to terms of norm ``tiny``. Count them."""
    for order in range(1, MAX_TERMS):
        if multiply(matrix, terms[order - 1], step / order, terms[order]) <= tiny**2:
            break
    return order + 1


@kernel
def _expand_varying(
    matrix: Blocks, time: float, step: float, tiny: float, terms: Array, sources: Array
) -> int:
    """Like `_expand`, where each term draws on as many earlier ones as c has coefficients."""
    local, size = _local_coefficients(matrix, time, step), terms.shape[1]
    blocks, length = local.shape
    # What the terms so far add to each later one, at most, through the time dependence.
    pending, norm = np.zeros(MAX_TERMS + length), np.sqrt(squared_norm(terms[0]))
    for order in range(1, MAX_TERMS):
        sources.fill(0)
        for block in range(blocks):
            source = sources[block * size : (block + 1) * size]
            for power in range(length if block else 1):
                weight = local[block, power]
                pending[order + power] += abs(weight) * norm * matrix.norm * step / (order + power)
                if power < order:
                    for level in range(size):
                        source[level] += weight * terms[order - 1 - power, level]
        norm = np.sqrt(multiply(matrix, sources, step / order, terms[order]))
        remainder = norm
        for later in range(order + 1, order + length):
            remainder += pending[later]
        if remainder <= tiny:
            break
    return order + 1


@kernel
def _evaluate(terms: Array, count: int, fraction: float, out: Array) -> float:
    """Sum the series at ``fraction`` of its step, and return the squared norm."""
    out.fill(0)
    power = 1.0
    for order in range(count):
        for level in range(len(out)):
            out[level] += power * terms[order, level]
        power *= fraction
    return squared_norm(out)


@kernel
def _crossing(
    terms: Array, count: int, first: float, last: float, floor: float, precision: float, out: Array
) -> float:
    """Where the squared norm, which falls from ``first`` to ``last``, equals ``floor``.

    This is the Illinois method on its logarithm, which is nearly linear.
    """
    older, newer, guess = 0.0, 1.0, 1.0
    older_excess, newer_excess = np.log(first / floor), np.log(last / floor)
    for _ in range(64):
        guess = newer - newer_excess * (newer - older) / (newer_excess - older_excess)
        excess = np.log(_evaluate(terms, count, guess, out) / floor)
        if abs(excess) <= max(precision, 1e-15):
            break
        if excess * newer_excess < 0:
            older, older_excess = newer, newer_excess
        else:
            older_excess /= 2
        newer, newer_excess = guess, excess
    return guess
