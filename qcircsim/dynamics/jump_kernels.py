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
    size, rungs, lengths, slack = states.shape[1], flow.rungs, flow.lengths, flow.slack
    terms, scratch = workspace(flow, states[0])
    images = np.empty(len(jumps.indptr) - 1)
    events = [0.0 for _ in range(0)]
    for row in range(len(states)):
        state, floor = states[row], floors[row]
        for index in range(len(times) - 1):
            time, end = times[index], times[index + 1]
            while True:
                time += leap(rungs, lengths, state, end - time + slack, floor, scratch)
                if end - time <= slack:
                    break
                # If the leaps fell short, the jump is within the shortest rung. The series may be
                # too coarse to see so small a decay, and then it is put at that rung's end.
                stop = min(end, time + lengths[-1]) if len(lengths) else end
                time = crawl(flow, state, time, stop, floor, terms, scratch)
                if time == np.inf and stop == end:
                    break
                time = min(time, stop)
                channel = _jump(jumps, state, time, rng.random(), scratch, images)
                floor = rng.random()
                if channel >= 0:
                    events.append(first + row)
                    events.append(time)
                    events.append(channel)
                if len(events) > room:
                    return np.array(events)
            scale = 1 / np.sqrt(squared_norm(state))
            for level in range(size):
                path[index, first + row, level] = scale * state[level]
        floors[row] = floor
    return np.array(events)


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
