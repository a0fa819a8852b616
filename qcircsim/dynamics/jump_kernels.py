"""The compiled loop of quantum-jump trajectories."""

import numpy as np

from qcircsim.dynamics.flow_kernels import (
    Blocks,
    Flow,
    crawl,
    leap,
    multiply,
    squared_norm,
    workspace,
)
from qcircsim.support.arguments import Array
from qcircsim.support.jit import kernel


@kernel
def unravel(
    flow: Flow,
    jumps: Blocks,
    times: Array,
    states: Array,
    floors: Array,
    rng: np.random.Generator,
    path: Array,
    first: int,
    room: int,
) -> Array:
    """Carry each state over ``times``, and return rows of (trajectory, time, channel).

    A state decays under the drift, and jumps when its squared norm reaches its floor. ``states``
    and ``floors`` are updated, and ``path[index, first + row]`` gets the unit state at each time
    after the first. It gives up once the record has more than ``room`` numbers.
    """
    count, size = states.shape
    terms, scratch = workspace(flow, states[0])
    state, images, ahead = np.empty(size), np.empty(len(jumps.indptr) - 1), np.zeros((count, size))
    events = [0.0 for _ in range(0)]
    for index in range(len(times) - 1):
        start, end = times[index], times[index + 1]
        # Most trajectories do not jump between two times, and one matrix product serves them all.
        whole = len(flow.lengths) > 0 and abs(end - start - flow.lengths[0]) <= flow.slack
        if whole:
            np.dot(states, flow.rungs[0].T, ahead)
        for row in range(count):
            weight = 0.0
            for level in range(size):
                state[level] = ahead[row, level]
                weight += state[level] * state[level]
            if not whole or weight < floors[row]:
                for level in range(size):
                    state[level] = states[row, level]
                time = _next_jump(flow, state, start, end, floors[row], terms, scratch)
                while time < np.inf:
                    channel = _jump(jumps, state, time, rng.random(), scratch, images)
                    if channel >= 0:
                        events.append(first + row)
                        events.append(time)
                        events.append(channel)
                    if len(events) > room:
                        return np.array(events)
                    floors[row] = rng.random()
                    time = _next_jump(flow, state, time, end, floors[row], terms, scratch)
                weight = squared_norm(state)
            scale = 1 / np.sqrt(weight)
            for level in range(size):
                states[row, level] = state[level]
                path[index, first + row, level] = scale * state[level]
    return np.array(events)


@kernel
def _next_jump(
    flow: Flow, state: Array, time: float, end: float, floor: float, terms: Array, scratch: Array
) -> float:
    """Carry ``state`` to its next jump and return that time, or to ``end`` and return ``inf``."""
    time = leap(flow, state, time, end, floor, scratch)
    if len(flow.lengths) == 0 or time + flow.lengths[-1] >= end:
        return crawl(flow, state, time, end, floor, terms, scratch)
    # The leaps fell short, so the jump is within the shortest rung. If the series is too coarse to
    # see so small a decay, the jump is put at that rung's end.
    stop = time + flow.lengths[-1]
    return min(crawl(flow, state, time, stop, floor, terms, scratch), stop)


@kernel
def _jump(
    jumps: Blocks, state: Array, time: float, draw: float, scratch: Array, images: Array
) -> int:
    """Apply a jump operator, chosen by its rate, and renormalize. Return its index.

    It is -1 if none can act, so that only round-off has lowered the norm.
    """
    size, place = len(state), (time - jumps.center) / jumps.radius
    for block in range(len(jumps.coefficients)):
        weight = 0.0
        for power in range(jumps.coefficients.shape[1] - 1, -1, -1):
            weight = weight * place + jumps.coefficients[block, power]
        for level in range(size):
            scratch[block * size + level] = weight * state[level]
    remaining = draw * multiply(jumps, scratch, 1.0, images)
    channel, chosen = -1, state
    for candidate in range(len(images) // size):
        image = images[candidate * size : (candidate + 1) * size]
        rate = squared_norm(image)
        if remaining >= 0 and rate > 0:
            channel, chosen = candidate, image
            remaining -= rate
    scale = 1 / np.sqrt(squared_norm(chosen))
    for level in range(size):
        state[level] = scale * chosen[level]
    return channel
