"""The uniform renewal process of any period N, in O(log N) gates: a binary counter."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from qcircsim.support.arguments import Array
from qcircsim.synthesis.gates import Gate, X, conditional, cx, inverse, layer, single
from qcircsim.synthesis.instrument import Construction, Instrument
from qcircsim.synthesis.multiplexers import open_rotations, rotations


def uniform_counter(
    instrument: Instrument, countdown: Array, tick: int, feed_forward: bool
) -> Construction:
    """The step for a reload that is uniform in the ``countdown`` basis. N is no power of two."""
    period, memory, (flag,) = instrument.memory_dim, instrument.memory, instrument.outcome
    work = range(flag + 1, flag + len(memory) - 1)
    # The counter holds the countdown's complement, so it counts up and overflows into the flag.
    gates = _increment(memory, work, flag)
    readout = [single(X, flag)] * (1 - tick) + instrument.readout()
    if feed_forward:
        gates += readout + conditional({0: tick}, _uniform(period, {}) + layer(X, memory))
    else:
        gates += _uniform(period, {flag: 1}) + [cx(flag, qubit) for qubit in memory] + readout
    return Construction("renewal counter", gates, countdown[::-1], work)


def _increment(memory: Sequence[int], work: Sequence[int], overflow: int) -> list[Gate]:
    carries = [memory[0], *work, overflow]

    def carry_out_of(bit: int) -> list[Gate]:
        """The AND of two qubits, onto one that is zero."""
        inputs = [carries[bit - 1], memory[bit]]
        return open_rotations("y", np.pi * np.eye(4)[-1], inputs, carries[bit])

    gates = [gate for bit in range(1, len(memory)) for gate in carry_out_of(bit)]
    for bit in reversed(range(1, len(memory))):
        gates.append(cx(carries[bit - 1], memory[bit]))
        gates += inverse(carry_out_of(bit - 1)) if bit > 1 else []
    return [*gates, single(X, memory[0])]


def _uniform(count: int, condition: Mapping[int, int]) -> list[Gate]:
    """From zero to the uniform state on ``0 .. count-1``, if the qubits in ``condition`` agree.

    The range is a block of 2^b values for each bit b of ``count``. The blocks are split off from
    the smallest up, and qubit b is 0 while a larger one is still to come (Shukla and Vedula, 2024).
    """
    ones = [bit for bit in range(count.bit_length()) if count >> bit & 1]
    gates = [gate for qubit in range(ones[0]) for gate in _turn(np.pi / 2, 0, qubit, condition)]
    for lower, upper in pairwise(ones):
        share = 2**lower / (count >> lower << lower)
        undecided = {} if lower == ones[0] else {lower: 0}
        gates += _turn(2 * np.arcsin(np.sqrt(share)), np.pi, upper, condition, undecided)
        for qubit in range(lower, upper):
            gates += _turn(np.pi / 2, 0, qubit, condition, {upper: 0})
    return gates


def _turn(
    angle: float,
    otherwise: float,
    target: int,
    condition: Mapping[int, int],
    selector: Mapping[int, int] | None = None,
) -> list[Gate]:
    """Under ``condition``, Ry by ``angle`` if the selector agrees and by ``otherwise`` if not."""
    selector = selector or {}
    angles = np.zeros((2,) * (len(condition) + len(selector)))
    angles[*condition.values()] = otherwise
    angles[*condition.values(), *selector.values()] = angle
    return rotations("y", angles.ravel(), [*selector, *condition], target)
