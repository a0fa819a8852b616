"""The compiled loops that draw symbols.

Each fills ``out[shot, step]`` and updates ``states`` in place. A shot's random numbers depend only
on its key and the step, so the result does not depend on how the work is divided.
"""

import numpy as np

from qcircsim.support.arguments import Array
from qcircsim.support.jit import kernel

LANES = 128
BLAS_WIDTH = 8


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
    """Algorithm 4 on real operators, shot by shot. Operators are tried until one is drawn."""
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
def _multiply(stack: Array, vectors: Array, images: Array) -> None:
    """images = stack @ vectors. The width is even."""
    if stack.shape[1] >= BLAS_WIDTH:
        np.dot(stack, vectors, images)
        return
    lanes = vectors.shape[1]
    for row in range(len(stack)):
        a, b = stack[row, 0], stack[row, 1]
        for lane in range(lanes):
            images[row, lane] = a * vectors[0, lane] + b * vectors[1, lane]
        for old in range(2, len(vectors), 2):
            a, b = stack[row, old], stack[row, old + 1]
            for lane in range(lanes):
                images[row, lane] += a * vectors[old, lane] + b * vectors[old + 1, lane]


@kernel
def measure_in_lanes(
    operators: Array, symbols: Array, states: Array, keys: Array, first_step: int, out: Array
) -> None:
    """Algorithm 4 on real operators, with one shot in each vector lane and no branches."""
    branches, width, _ = operators.shape
    stack = operators.reshape(-1, width)
    for first in range(0, len(out), LANES):
        lanes = min(LANES, len(out) - first)
        lane_keys = keys[first : first + lanes]
        vectors = np.ascontiguousarray(states[first : first + lanes].T)
        images = np.empty((branches * width, lanes))
        draws, weights, scales = np.empty(lanes), np.empty(lanes), np.ones(lanes)
        chosen = np.zeros(lanes, np.int64)
        for t in range(out.shape[1]):
            _multiply(stack, vectors, images)
            for lane in range(lanes):
                draws[lane] = _uniform(lane_keys[lane], first_step + t)
            for branch in range(branches):
                weights[:] = 0
                for row in range(branch * width, (branch + 1) * width, 2):
                    for lane in range(lanes):
                        weights[lane] += images[row, lane] ** 2 + images[row + 1, lane] ** 2
                for lane in range(lanes):
                    take = (draws[lane] >= 0) & (weights[lane] > 0)
                    chosen[lane] = branch if take else chosen[lane]
                    scales[lane] = weights[lane] if take else scales[lane]
                    draws[lane] -= weights[lane]
            for lane in range(lanes):
                scales[lane] = 1 / np.sqrt(scales[lane])
            for branch in range(branches):
                for i in range(width):
                    row = branch * width + i
                    for lane in range(lanes):
                        value, previous = images[row, lane] * scales[lane], vectors[i, lane]
                        vectors[i, lane] = value if chosen[lane] == branch else previous
            for lane in range(lanes):
                out[first + lane, t] = symbols[chosen[lane]]
        for lane in range(lanes):
            for i in range(width):
                states[first + lane, i] = vectors[i, lane]
