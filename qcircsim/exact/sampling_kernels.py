"""The compiled loops that draw symbols.

Each fills ``out[shot, step]``, and advances ``states``. A shot's random numbers depend only on its
key and the step, so the result does not depend on how the work is divided.
"""

from typing import TypeAlias

import numpy as np

from qcircsim.exact.vector_product import multiply
from qcircsim.support.arguments import Array
from qcircsim.support.jit import kernel

# Shots advance in small groups, so that their chains of dependent operations overlap.
GROUP = 8
AHEAD = 32
BATCH_SHOTS = 512
FAINT = 2.0**-200

Step: TypeAlias = int | np.signedinteger


@kernel
def _uniform(key: np.uint64, step: Step) -> float:
    """Output number ``step`` of the SplitMix64 generator that ``key`` seeds, in [0, 1)."""
    bits = key + np.uint64(step + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


@kernel
def _draw_ahead(keys: Array, first_step: Step, draws: Array) -> None:
    """Each key's next numbers, in a loop that vectorises."""
    for lane in range(np.uint64(len(keys))):
        key, at = keys[lane], lane * np.uint64(AHEAD)
        for t in range(np.uint64(AHEAD)):
            draws[at + t] = _uniform(key, first_step + np.intp(t))


@kernel
def fill_aliases(thresholds: Array, aliases: Array) -> None:
    """Turn rows of mean 1 into Walker's tables: slot i is i below its threshold, else its alias."""
    for row in range(len(thresholds)):
        mass, alias = thresholds[row], aliases[row]
        alias[:] = mass.argmax()
        light, heavy = list(np.flatnonzero(mass < 1)), list(np.flatnonzero(mass >= 1))
        while light and heavy:
            slot, donor = light.pop(), heavy[-1]
            alias[slot] = donor
            mass[donor] -= 1 - mass[slot]
            if mass[donor] < 1:
                light.append(heavy.pop())


@kernel
def walk_edges(
    thresholds: Array,
    symbols: Array,
    targets: Array,
    states: Array,
    keys: Array,
    first_step: int,
    out: Array,
) -> None:
    """An HMM. Slot i of a state has its own edge at 2i, and its alias at 2i + 1."""
    slots = np.uint64(thresholds.shape[1])
    for first in range(0, len(out), GROUP):
        for t in range(np.uint64(out.shape[1])):
            for shot in range(np.uint64(first), np.uint64(min(first + GROUP, len(out)))):
                draw = _uniform(keys[shot], first_step + np.intp(t)) * slots
                slot, state = np.uint64(np.int64(draw)), np.uint64(states[shot])
                edge = slot + slot + np.uint64(draw - np.floor(draw) >= thresholds[state, slot])
                out[shot, t], states[shot] = symbols[state, edge], targets[state, edge]


@kernel
def _weights(state: Array, chances: Array) -> tuple[float, float]:
    """The state's squared norm, and the part of it that takes a node's first edge."""
    total = first = 0.0
    for i in range(len(state)):
        total += state[i] * state[i]
        first += chances[i] * (state[i] * state[i])
    return total, first


@kernel
def walk_tree(
    columns: tuple[int, ...],
    chances: Array,
    matrices: Array,
    targets: Array,
    symbols: Array,
    states: Array,
    keys: Array,
    first_step: int,
    out: Array,
) -> None:
    """Algorithm 4 on a real `DecisionTree` of width ``len(columns)``. States are not normalized."""
    totals, firsts, draws = np.empty(GROUP), np.empty(GROUP), np.empty(GROUP * AHEAD)
    for first in range(0, len(out), GROUP):
        count = min(GROUP, len(out) - first)
        for lane in range(count):
            totals[lane], firsts[lane] = _weights(states[first + lane], chances[0])
        for t in range(np.uint64(out.shape[1])):
            drawn = t & np.uint64(AHEAD - 1)
            if not drawn:
                _draw_ahead(keys[first : first + count], first_step + np.intp(t), draws)
            for lane in range(np.uint64(count)):
                shot = np.uint64(first) + lane
                total, part, node = totals[lane], firsts[lane], 0
                draw = total * draws[lane * np.uint64(AHEAD) + drawn]
                while True:
                    second = draw >= part
                    edge = np.uint64(2 * node + second)
                    draw -= second * part
                    node = targets[edge]
                    total, part = multiply(columns, matrices, edge, chances, node, states, shot)
                    if node == 0:
                        break
                out[shot, t] = symbols[edge]
                if total < FAINT:
                    for i in range(len(columns)):
                        states[shot, i] /= FAINT**0.5
                    total, part = total / FAINT, part / FAINT
                totals[lane], firsts[lane] = total, part


@kernel
def walk_wide_tree(
    chances: Array,
    matrices: Array,
    targets: Array,
    symbols: Array,
    states: Array,
    keys: Array,
    first_step: int,
    out: Array,
) -> None:
    """As `walk_tree`. Each node sorts its shots by edge, so that each edge is one BLAS product."""
    width = states.shape[1]
    size = min(len(out), BATCH_SHOTS)
    vectors, draws, shots = np.empty((size, width)), np.empty(size), np.empty(size, np.int64)
    ordered, ordered_draws, ordered_shots = vectors.copy(), draws.copy(), shots.copy()
    for first in range(0, len(out), size):
        count = min(size, len(out) - first)
        vectors[:count], shots[:count] = (
            states[first : first + count],
            np.arange(first, first + count),
        )
        for t in range(out.shape[1]):
            for lane in range(count):
                draws[lane] = _uniform(keys[shots[lane]], first_step + t)
            pending = [(0, 0, count)]
            while pending:
                node, begin, end = pending.pop()
                low, high = begin, end
                for lane in range(begin, end):
                    total, part = _weights(vectors[lane], chances[node])
                    draw = draws[lane] * (total if node == 0 else 1)
                    second = draw >= part
                    place = high - 1 if second else low
                    low, high = low + 1 - second, high - second
                    scale = 1 / np.sqrt(total)
                    source, copy = vectors[lane], ordered[place]
                    for i in range(width):
                        copy[i] = scale * source[i]
                    ordered_draws[place], ordered_shots[place] = (
                        (draw - second * part) / total,
                        shots[lane],
                    )
                for edge, a, b in ((2 * node, begin, low), (2 * node + 1, low, end)):
                    if b - a == 1:
                        np.dot(ordered[a], matrices[edge], vectors[a])
                    elif b > a:
                        np.dot(ordered[a:b], matrices[edge], vectors[a:b])
                    for lane in range(a, b):
                        draws[lane], shots[lane] = ordered_draws[lane], ordered_shots[lane]
                        out[shots[lane], t] = symbols[edge]
                    if b > a and targets[edge]:
                        pending.append((targets[edge], a, b))
        for lane in range(count):
            states[shots[lane]] = vectors[lane]
