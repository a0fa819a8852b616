"""The compiled loops that draw symbols.

Each fills ``out[shot, step]``, starting from ``states``. A shot's random numbers depend only
on its key and the step, so the result does not depend on how the work is divided.
"""

import numpy as np

from qcircsim.support.arguments import Array
from qcircsim.support.jit import kernel

LANES = 64


@kernel
def _uniform(key: np.uint64, step: int) -> float:
    """Output number ``step`` of the SplitMix64 generator that ``key`` seeds, in [0, 1)."""
    bits = key + np.uint64(step + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53


@kernel
def walk_edges(
    bounds: Array,
    thresholds: Array,
    symbols: Array,
    targets: Array,
    states: Array,
    keys: Array,
    first_step: int,
    out: Array,
) -> None:
    """An HMM. State s owns edges ``bounds[s]:bounds[s + 1]``, each taken from its threshold up."""
    # Shots advance in small groups, so that their chains of dependent loads overlap.
    for first in range(0, len(out), 8):
        for t in range(out.shape[1]):
            for shot in range(first, min(first + 8, len(out))):
                draw = _uniform(keys[shot], first_step + t)
                edge = bounds[states[shot]]
                count = bounds[states[shot] + 1] - edge
                while count > 1:
                    half = count >> 1
                    edge += half * (thresholds[edge + half] <= draw)
                    count -= half
                out[shot, t] = symbols[edge]
                states[shot] = targets[edge]


@kernel
def measure_each(
    operators: Array, symbols: Array, states: Array, keys: Array, first_step: int, out: Array
) -> None:
    """Algorithm 4 on real operators, shot by shot. Operators are tried until one is drawn.

    Like `walk_edges`, it leaves the last states in ``states``.
    """
    branches, width, _ = operators.shape
    image = np.empty(width)
    for shot in range(len(out)):
        state = states[shot]
        for t in range(out.shape[1]):
            draw = _uniform(keys[shot], first_step + t)
            branch = 0
            while True:
                weight = 0.0
                for new in range(width):
                    amplitude = 0.0
                    for old in range(width):
                        amplitude += operators[branch, new, old] * state[old]
                    image[new] = amplitude
                    weight += amplitude * amplitude
                draw -= weight
                if draw < 0:
                    break
                # Only round-off can leave a draw after the last operator. It then goes round.
                branch = branch + 1 if branch + 1 < branches else 0
            scale = 1 / np.sqrt(weight)
            for i in range(width):
                state[i] = image[i] * scale
            out[shot, t] = symbols[branch]


@kernel
def measure_by_search(
    columns: tuple[int, ...],
    operators: Array,
    symbols: Array,
    cumulative: Array,
    states: Array,
    keys: Array,
    first_step: int,
    out: Array,
) -> None:
    """Algorithm 4 for many operators, the heaviest first, of which it applies only the one drawn.

    ``cumulative[k]`` is the sum of K^dagger K up to operator k. A Hermitian matrix is held as its
    real part plus its imaginary part, which keeps inner products. ``columns`` is as in
    `measure_in_lanes`.
    """
    width = np.uint64(len(columns) if len(columns) > 1 else operators.shape[1])
    size, flat_operators, flat_sums = width >> np.uint64(1), operators.ravel(), cumulative.ravel()
    state, image, density = np.empty(width), np.empty(width), np.empty(size * size)
    for shot in range(len(out)):
        state[:] = states[shot]
        for t in range(out.shape[1]):
            for row in range(size):
                real, imag = state[row], state[size + row]
                for old in range(size):
                    density[row * size + old] = (real + imag) * state[old] + (imag - real) * state[
                        size + old
                    ]
            draw = _uniform(keys[shot], first_step + t)
            low, high = 0, len(operators) - 1
            while low < high:
                # The reach doubles until it passes the draw, and then the range is halved.
                probe = min(max(2 * low - 1, 0), (low + high) >> 1)
                chance, at = 0.0, np.uint64(probe) * size * size
                for i in range(size * size):
                    chance += flat_sums[at + i] * density[i]
                low, high = (low, probe) if draw < chance else (probe + 1, high)
            weight, at = 0.0, np.uint64(low) * width * width
            for row in range(width):
                amplitude = 0.0
                for old in range(width):
                    amplitude += flat_operators[at + row * width + old] * state[old]
                image[row] = amplitude
                weight += amplitude * amplitude
            scale = 1 / np.sqrt(weight)
            for i in range(width):
                state[i] = image[i] * scale
            out[shot, t] = symbols[low]
        states[shot] = state


@kernel
def measure_in_lanes(
    columns: tuple[int, ...],
    operators: Array,
    symbols: Array,
    states: Array,
    keys: Array,
    first_step: int,
    out: Array,
) -> None:
    """Algorithm 4 on real operators of even width, with one shot in each vector lane.

    ``columns`` has one entry per column, which makes the width a constant, so that the products
    unroll into registers. With a single entry they go to BLAS instead.
    """
    branches, width, _ = operators.shape
    stack = operators.reshape(-1, width).copy()
    vectors, images = np.zeros(width * LANES), np.empty(branches * width * LANES)
    draws, weights, scales = np.empty(LANES), np.empty(LANES), np.ones(LANES)
    lane_keys, chosen = np.zeros(LANES, np.uint64), np.zeros(LANES, np.int64)
    for first in range(0, len(out), LANES):
        lanes = min(LANES, len(out) - first)
        for lane in range(lanes):
            lane_keys[lane] = keys[first + lane]
            for i in range(width):
                vectors[i * LANES + lane] = states[first + lane, i]
        for t in range(out.shape[1]):
            if len(columns) == 1:
                np.dot(stack, vectors.reshape(width, LANES), images.reshape(len(stack), LANES))
            for lane in range(LANES):
                draws[lane] = _uniform(lane_keys[lane], first_step + t)
            for branch in range(branches):
                for lane in range(LANES):
                    weights[lane] = 0
                for row in range(branch * width, (branch + 1) * width, 2):
                    at = np.uint64(row * LANES)
                    for lane in range(np.uint64(LANES)):
                        if len(columns) == 1:
                            upper, lower = images[at + lane], images[at + lane + np.uint64(LANES)]
                        else:
                            upper = lower = 0.0
                            for old in range(len(columns)):
                                amplitude = vectors[np.uint64(old * LANES) + lane]
                                upper += stack[row, old] * amplitude
                                lower += stack[row + 1, old] * amplitude
                            images[at + lane], images[at + lane + np.uint64(LANES)] = upper, lower
                        weights[lane] += upper * upper + lower * lower
                for lane in range(LANES):
                    take = (draws[lane] >= 0) & (weights[lane] > 0)
                    chosen[lane] = branch if take else chosen[lane]
                    scales[lane] = weights[lane] if take else scales[lane]
                    draws[lane] -= weights[lane]
            for lane in range(LANES):
                scales[lane] = 1 / np.sqrt(scales[lane])
            for branch in range(branches):
                for i in range(width):
                    source, target = np.uint64((branch * width + i) * LANES), np.uint64(i * LANES)
                    for lane in range(np.uint64(LANES)):
                        value, previous = (
                            images[source + lane] * scales[lane],
                            vectors[target + lane],
                        )
                        vectors[target + lane] = value if chosen[lane] == branch else previous
            for lane in range(lanes):
                out[first + lane, t] = symbols[chosen[lane]]
